//! A repo's files on this disk, for as long as they are needed or in a cache.

use std::path::{Path, PathBuf};
use std::{env, fs};

use docket_base::scratch::{PRIVATE, Scratch};
use docket_base::{IoContext, Result};
use docket_receipt::folder::{self, Symlinks};
use docket_receipt::{FileRecord, GitId, Inventory, RepoId, Sha256, changes};

use crate::Hub;

/// A folder with a repo's files.
pub enum LocalCopy {
    /// It stays for later commands.
    Cached(PathBuf),
    /// It is removed when dropped.
    Temporary(Scratch),
}

impl LocalCopy {
    /// Where the folder is.
    pub fn path(&self) -> &Path {
        match self {
            Self::Cached(path) => path,
            Self::Temporary(scratch) => scratch.path(),
        }
    }
}

/// Whether `folder` has exactly `files`, by their content.
fn holds(folder: &Path, files: &Inventory) -> bool {
    let held = folder::list(folder, Symlinks::Refuse, &[])
        .and_then(|listing| folder::hash_files(folder, &listing.files, |path| files.get(path)?.blob_format()));
    held.is_ok_and(|held| changes(files, &held).is_empty())
}

impl Hub {
    /// A folder with just `files`, each as the Hub states it. What `cache` holds is hashed, and never taken on trust.
    pub fn copy(&self, repo: &RepoId, commit: &GitId, files: &Inventory, cache: Option<&Path>) -> Result<LocalCopy> {
        let can_be_checked = |file: &FileRecord| file.sha256.is_some() || file.git_blob.is_some();
        let cache = if files.values().all(can_be_checked) { cache } else { None };
        let name = format!("{}--{}-{}", repo.owner, repo.name, Sha256::of_json(files).short());
        if let Some(entry) = cache.map(|cache| cache.join(&name)).filter(|entry| holds(entry, files)) {
            return Ok(LocalCopy::Cached(entry));
        }
        // A cache that cannot be written, as in a read-only home, only costs time.
        let cached = cache.and_then(|cache| Some((Scratch::folder_in(cache, PRIVATE).ok()?, cache.join(&name))));
        let Some((scratch, entry)) = cached else {
            let scratch = Scratch::folder_in(&env::temp_dir(), PRIVATE)?;
            return self.fetch(repo, commit, files, Some(scratch.path())).map(|_| LocalCopy::Temporary(scratch));
        };
        self.fetch(repo, commit, files, Some(scratch.path()))?;
        // Another docket may have filled the entry meanwhile, and be reading it.
        if !holds(&entry, files) {
            let _ = fs::remove_dir_all(&entry);
            let placed = scratch.finish(|path| fs::rename(path, &entry));
            placed.or_else(|cause| if holds(&entry, files) { Ok(()) } else { Err(cause) }).writing(&entry)?;
        }
        Ok(LocalCopy::Cached(entry))
    }
}
