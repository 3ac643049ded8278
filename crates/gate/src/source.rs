//! What the gate reads.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::{Path, PathBuf};

use docket_base::{IoContext, Result};
use docket_receipt::RepoPath;
use docket_receipt::folder::{self, BOOKKEEPING, Listing, Symlinks};

/// A set of files, wherever they are kept.
pub trait Source: Sync {
    /// Each file with its size, in path order, and each entry that is no regular file.
    fn listing(&self) -> &Listing;

    /// Some bytes of one file.
    fn read(&self, path: &RepoPath, range: Range<u64>) -> Result<Box<dyn Read + '_>>;
}

/// A folder on this disk, less what git and the Hub's clients leave in it.
pub struct Folder {
    root: PathBuf,
    listing: Listing,
}

impl Folder {
    /// Lists the folder, and reads no file.
    pub fn open(root: &Path) -> Result<Self> {
        Ok(Self { root: root.to_owned(), listing: folder::list(root, Symlinks::Refuse, &BOOKKEEPING)? })
    }
}

impl Source for Folder {
    fn listing(&self) -> &Listing {
        &self.listing
    }

    fn read(&self, path: &RepoPath, range: Range<u64>) -> Result<Box<dyn Read + '_>> {
        let location = path.under(&self.root);
        let mut file = File::open(&location).reading(&location)?;
        if range.start > 0 {
            file.seek(SeekFrom::Start(range.start)).reading(&location)?;
        }
        Ok(Box::new(file.take(range.end.saturating_sub(range.start))))
    }
}
