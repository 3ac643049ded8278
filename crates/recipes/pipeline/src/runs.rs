//! Finding training runs on disk.

use std::fs::DirEntry;
use std::io;
use std::path::{Path, PathBuf};

use docket_base::{IoContext, Result};
use docket_learn::TrainingManifest;

/// The finished runs in a folder, by name.
pub fn runs_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let is_shown = |entry: &DirEntry| !entry.file_name().as_encoded_bytes().starts_with(b".");
    let entries = folder.read_dir().and_then(Iterator::collect::<io::Result<Vec<_>>>).reading(folder)?;
    let mut runs: Vec<_> = entries.into_iter().filter(is_shown).map(|entry| entry.path()).collect();
    runs.retain(|path| TrainingManifest::is_in(path));
    runs.sort();
    Ok(runs)
}
