//! Ctrl-C and SIGTERM: remove what is half written, then end as the signal asks.

use std::io;

use docket_base::{Error, Result, progress, scratch};

/// Must come before any output is begun.
pub fn watch() -> Result<()> {
    let start = || {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_io().build()?;
        let arrival = runtime.block_on(async { listen() })?;
        std::thread::Builder::new().spawn(move || {
            let signal = runtime.block_on(arrival);
            scratch::abandon_all();
            progress::stop();
            end_by(signal)
        })
    };
    start().map(drop).map_err(|cause| Error::unfinished(format!("cannot start: {cause}"), "check the system's limits"))
}

#[cfg(unix)]
fn listen() -> io::Result<impl Future<Output = i32>> {
    use tokio::signal::unix::{SignalKind, signal};
    let mut interrupt = signal(SignalKind::interrupt())?;
    let mut terminate = signal(SignalKind::terminate())?;
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => libc::SIGINT,
            _ = terminate.recv() => libc::SIGTERM,
        }
    })
}

#[cfg(windows)]
fn listen() -> io::Result<impl Future<Output = i32>> {
    const SIGINT: i32 = 2;
    let mut interrupt = tokio::signal::windows::ctrl_c()?;
    Ok(async move {
        interrupt.recv().await;
        SIGINT
    })
}

/// A shell goes on to its script's next command unless this one died of the signal.
fn end_by(signal: i32) -> ! {
    #[cfg(unix)]
    #[expect(unsafe_code)]
    // SAFETY: neither call touches this process's memory.
    unsafe {
        libc::signal(signal, libc::SIG_DFL);
        libc::raise(signal);
    }
    std::process::exit(128 + signal)
}
