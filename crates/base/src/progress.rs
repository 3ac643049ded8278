//! Progress bars on standard error. They draw only on a terminal and clear themselves when dropped.

pub use indicatif::{HumanBytes, HumanCount, ProgressBar};
use indicatif::{ProgressFinish, ProgressStyle};

pub fn bytes(label: &str, total: u64) -> ProgressBar {
    bar(label, total, "{prefix} {wide_bar} {bytes}/{total_bytes} {bytes_per_sec} {eta} left {msg}")
}

pub fn steps(label: &str, total: u64) -> ProgressBar {
    bar(label, total, "{prefix} {wide_bar} {human_pos}/{human_len} {eta} left {msg}")
}

fn bar(label: &str, total: u64, template: &str) -> ProgressBar {
    let style = ProgressStyle::with_template(template).expect("the templates above are valid");
    ProgressBar::new(total).with_style(style).with_prefix(label.to_owned()).with_finish(ProgressFinish::AndClear)
}

/// "1 file", "2,873 files".
pub fn counted(count: usize, noun: &str) -> String {
    format!("{} {noun}{}", HumanCount(count as u64), if count == 1 { "" } else { "s" })
}
