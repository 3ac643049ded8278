//! Progress bars on standard error. They draw only on a terminal and clear themselves when dropped.

use std::io::Write;
use std::sync::LazyLock;
use std::time::Duration;

pub use indicatif::{HumanBytes, HumanCount, ProgressBar};
use indicatif::{MultiProgress, ProgressDrawTarget, ProgressFinish, ProgressStyle};

/// A command that is done sooner shows no spinner.
const PATIENCE: Duration = Duration::from_millis(1500);
const TICK: Duration = Duration::from_millis(200);

static BARS: LazyLock<MultiProgress> = LazyLock::new(MultiProgress::new);

/// Shows that the process is at work, and for how long, through the stretches that no bar measures.
pub fn spin() {
    if !BARS.is_hidden() {
        std::thread::spawn(|| {
            std::thread::sleep(PATIENCE);
            let spinner = bar("working", 0, "{spinner} {prefix}, {elapsed}").with_elapsed(PATIENCE);
            while !BARS.is_hidden() {
                spinner.tick();
                std::thread::sleep(TICK);
            }
        });
    }
}

/// Clears all progress, and shows no more.
pub fn stop() {
    let _ = BARS.clear();
    BARS.set_draw_target(ProgressDrawTarget::hidden());
}

/// Lends the terminal to `write`, so that no bar draws over what it prints or asks.
pub fn suspend<T>(write: impl FnOnce() -> T) -> T {
    BARS.suspend(write)
}

/// A line on standard error.
pub fn note(text: &str) {
    // There is nowhere left to report a failure of standard error.
    let _ = suspend(|| writeln!(std::io::stderr(), "{text}"));
}

/// A bar for `total` bytes.
pub fn bytes(label: &str, total: u64) -> ProgressBar {
    bar(label, total, "{prefix} {wide_bar} {bytes}/{total_bytes} {bytes_per_sec} {eta} left {msg}")
}

/// A bar for `total` pieces of work.
pub fn steps(label: &str, total: u64) -> ProgressBar {
    bar(label, total, "{prefix} {wide_bar} {human_pos}/{human_len} {eta} left {msg}")
}

fn bar(label: &str, total: u64, template: &str) -> ProgressBar {
    let style = ProgressStyle::with_template(template).expect("the templates above are valid");
    let bar = ProgressBar::with_draw_target(Some(total), ProgressDrawTarget::hidden());
    BARS.add(bar.with_style(style).with_prefix(label.to_owned()).with_finish(ProgressFinish::AndClear))
}

/// "1 file", "2,873 files".
pub fn counted(count: usize, noun: &str) -> String {
    format!("{} {noun}{}", HumanCount(count as u64), if count == 1 { "" } else { "s" })
}
