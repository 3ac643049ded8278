//! The names of the files that a run and a package share.

use std::path::Path;

pub const CONFIG: &str = "config.json";
pub const WEIGHTS: &str = "model.safetensors";

/// What scores call a file of cases.
pub fn cases_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().trim_end_matches(".gz").trim_end_matches(".jsonl").to_owned()
}
