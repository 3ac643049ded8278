//! Listing and hashing the files of a local folder.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use docket_base::progress::{self, ProgressBar};
use docket_base::{Error, IoContext, Result};
use rayon::prelude::*;
use walkdir::WalkDir;

use crate::{FileRecord, Hasher, Inventory, ObjectFormat, RepoPath};

/// The Hub's own file, which no inventory lists.
pub const ATTRIBUTES: &str = ".gitattributes";

/// What git and the Hub's clients leave in a folder. It is no part of a release.
pub const BOOKKEEPING: [&str; 3] = [".git", ATTRIBUTES, ".cache/huggingface"];

/// What a listing does with symbolic links.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Symlinks {
    /// Count each as irregular.
    Refuse,
    /// Read links to files, as the Hub client's cache is made of them.
    Follow,
}

/// What a folder holds, in path order.
#[derive(Default)]
pub struct Listing {
    /// Each regular file and its size.
    pub files: Vec<(RepoPath, u64)>,
    /// Each entry that is not one, and why.
    pub irregular: Vec<(String, String)>,
}

/// Lists `root`, leaving out the `skipped` paths and all below them.
pub fn list(root: &Path, symlinks: Symlinks, skipped: &[&str]) -> Result<Listing> {
    if !root.metadata().reading(root)?.is_dir() {
        return Err(Error::input(
            format!("{} is not a folder", root.display()),
            "name the folder that holds the files",
        ));
    }
    let relative = |path: &Path| path.strip_prefix(root).unwrap_or(path).to_owned();
    let mut listing = Listing::default();
    let entries = WalkDir::new(root).min_depth(1).into_iter();
    for entry in entries.filter_entry(|entry| !skipped.iter().any(|name| relative(entry.path()) == Path::new(name))) {
        let entry = entry.reading(root)?;
        if entry.file_type().is_dir() {
            continue;
        }
        let path = relative(entry.path());
        let name = path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
        let file = match entry.path().metadata() {
            _ if entry.path_is_symlink() && symlinks == Symlinks::Refuse => Err("it is a symbolic link".to_owned()),
            _ if path.to_str().is_none() => Err("its name is not UTF-8".to_owned()),
            Ok(metadata) if metadata.is_file() => name.parse().map(|path| (path, metadata.len())),
            _ => Err("it is not a regular file".to_owned()),
        };
        match file {
            Ok(file) => listing.files.push(file),
            Err(reason) => listing.irregular.push((name, reason)),
        }
    }
    listing.files.sort();
    listing.irregular.sort();
    Ok(listing)
}

/// Hashes one file, with its git blob id too if `blob_format` is given.
pub fn hash_file(path: &Path, blob_format: Option<ObjectFormat>, bar: &ProgressBar) -> Result<FileRecord> {
    let mut file = File::open(path).reading(path)?;
    let mut hasher = Hasher::with_blob_id(blob_format, file.metadata().reading(path)?.len());
    // Small enough to stay in the core's cache between the read and the hash.
    let mut buffer = [0; 128 << 10];
    loop {
        match file.read(&mut buffer).reading(path)? {
            0 => return Ok(hasher.finish()),
            count => {
                hasher.update(&buffer[..count]);
                bar.inc(count as u64);
            }
        }
    }
}

/// Hashes `files` under `root` on every core.
pub fn hash_files(
    root: &Path,
    files: &[(RepoPath, u64)],
    blob_format: impl Fn(&RepoPath) -> Option<ObjectFormat> + Sync,
) -> Result<Inventory> {
    let bar = progress::bytes("hashing", files.iter().map(|(_, size)| size).sum());
    let hash = |(path, _): &(RepoPath, u64)| Ok((path.clone(), hash_file(&path.under(root), blob_format(path), &bar)?));
    files.par_iter().with_max_len(1).map(hash).collect()
}

/// The files of a folder that must hold only regular ones.
pub fn regular_files(root: &Path) -> Result<Vec<(RepoPath, u64)>> {
    let listing = list(root, Symlinks::Refuse, &BOOKKEEPING)?;
    if let Some((name, reason)) = listing.irregular.first() {
        return Err(Error::input(format!("{}: {reason}", root.join(name).display()), "put a regular file there"));
    }
    Ok(listing.files)
}

/// Hashes every file of a folder that must hold only regular ones.
pub fn inventory(root: &Path) -> Result<Inventory> {
    hash_files(root, &regular_files(root)?, |_| None)
}
