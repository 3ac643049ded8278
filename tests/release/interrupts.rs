//! Ctrl-C, SIGTERM and closed pipes.

use std::os::unix::process::ExitStatusExt;
use std::process::{Command, Stdio};
use std::sync::{Mutex, mpsc};

use docket_local_hub::Fault;
use docket_receipt::folder::{self, Symlinks};

use crate::rig::*;

/// Every `.partial-*` file or folder at the top of the workspace.
fn partials(rig: &Rig) -> usize {
    let names = rig.path("").read_dir().unwrap().map(|entry| entry.unwrap().file_name());
    names.filter(|name| name.to_string_lossy().starts_with(".partial-")).count()
}

#[test]
fn a_signal_in_the_middle_of_a_download_leaves_the_workspace_as_it_was() {
    let mut lines = vec![
        (libc::SIGINT, "delete acme/model --reason old --keep copy --publish --confirm acme/model"),
        (libc::SIGTERM, "adopt acme/model --pull copy"),
    ];
    lines.extend(cfg!(feature = "recipes").then_some((libc::SIGINT, "recipe check acme/model")));
    for (signal, line) in lines {
        let rig = Rig::released();
        let files = || folder::list(&rig.path(""), Symlinks::Refuse, &[".docket"]).unwrap().files;
        let before = files();
        let (arrive, arrived) = mpsc::channel();
        let (release, released) = mpsc::channel::<()>();
        let released = Mutex::new(released);
        rig.server.intercept(move |request| {
            if request.path.ends_with("/model.safetensors") {
                arrive.send(()).unwrap();
                released.lock().unwrap().recv().unwrap_err();
            }
            Fault::None
        });
        let mut child = rig.command(line).env("TMPDIR", rig.path("")).spawn().unwrap();
        arrived.recv_timeout(std::time::Duration::from_secs(120)).unwrap();
        assert_eq!(partials(&rig), 1, "{line}");

        expect(0, Command::new("sh").args(["-c", &format!("kill -{signal} {}", child.id())]).output().unwrap());
        assert_eq!(child.wait().unwrap().signal(), Some(signal), "{line}");
        assert_eq!((partials(&rig), files()), (0, before), "{line}");
        drop(release);
    }
}

#[test]
fn a_closed_pipe_changes_no_exit_code() {
    let rig = Rig::new();
    for (code, line) in [
        (0, "--help"),
        (2, "no-such-command"),
        (0, "completions bash"),
        (0, "license mit"),
        (0, PUBLISH),
        (0, "--json audit --deep"),
        (1, "audit --head 000000000000"),
        (2, "release missing.toml"),
    ] {
        let (reader, closed) = std::io::pipe().unwrap();
        drop(reader);
        let mut command = rig.command(line);
        command.stdout(closed.try_clone().unwrap()).stderr(closed).stdin(Stdio::null());
        assert_eq!(command.status().unwrap().code(), Some(code), "{line}");
    }
}
