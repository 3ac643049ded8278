//! The files that every package has.

use std::path::Path;

use docket_base::{IoContext, Result, output};
use docket_receipt::FileRecord;

pub const CARD: &str = "README.md";
pub const VERIFICATION: &str = "training_verification.json";

/// Other processors add floats in other orders.
pub const TOLERANCE: f32 = 1e-3;

pub fn hash(path: &Path) -> Result<FileRecord> {
    docket_receipt::folder::hash_file(path, None, &docket_base::progress::ProgressBar::hidden())
}

/// Whether `folder` holds a package, as against a run.
pub fn is_package(folder: &Path) -> bool {
    folder.join(VERIFICATION).exists()
}

pub fn copy(from: &Path, to: &Path) -> Result<()> {
    output::create(to, std::fs::read(from).reading(from)?)
}
