//! Indexes that are made from a corpus once, and kept in a folder of the user's cache.

use std::fs::{self, DirEntry};
use std::path::Path;

use docket_base::output::{StagedFile, parent_of};
use docket_base::{IoContext, Result};

const MOST_KEPT: usize = 8;

/// Writes the file, and removes the oldest of its kind beside it.
pub fn keep(path: &Path, bytes: &[u8]) -> Result<()> {
    // It tells of the words of a corpus that may be private.
    StagedFile::private(path)?.holding(bytes)?.replace()?;
    let folder = parent_of(path);
    let is_index = |entry: &DirEntry| entry.path().extension() == path.extension();
    let dated = |entry: DirEntry| Some((entry.metadata().ok()?.modified().ok()?, entry.path()));
    let mut kept: Vec<_> = fs::read_dir(folder).reading(folder)?.flatten().filter(is_index).filter_map(dated).collect();
    kept.sort_unstable();
    // Another command may have removed one first.
    kept.iter().rev().skip(MOST_KEPT).for_each(|(_, path)| _ = fs::remove_file(path));
    Ok(())
}
