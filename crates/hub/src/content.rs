//! Bytes on their way to the Hub, hashed again as they go so that only what was gated can arrive.

use std::fs::File;
use std::io::{Cursor, Read};
use std::path::{Path, PathBuf};

use bytes::Bytes;
use docket_base::{Error, IoContext, Result};
use docket_receipt::{FileRecord, Hasher, RepoPath, Sha256};

/// Where an upload's bytes are.
#[derive(Clone, Debug)]
pub enum Content {
    /// On this disk.
    File(PathBuf),
    /// In memory.
    Text(String),
}

/// A file to send, and what it must turn out to be.
#[derive(Clone, Debug)]
pub struct Upload {
    /// Its place in the repo.
    pub path: RepoPath,
    /// Its size.
    pub bytes: u64,
    /// The digest that the gate saw.
    pub sha256: Sha256,
    /// Where to read it.
    pub content: Content,
}

impl Upload {
    /// An upload of text that docket wrote.
    pub fn of_text(path: RepoPath, text: &str) -> Self {
        Self { path, bytes: text.len() as u64, sha256: Sha256::of(text), content: Content::Text(text.to_owned()) }
    }

    /// Its size and digest, as a receipt lists them.
    pub fn record(&self) -> FileRecord {
        FileRecord { bytes: self.bytes, sha256: Some(self.sha256), ..FileRecord::default() }
    }

    /// The error for a file that no longer has that digest.
    pub fn edited(&self) -> Error {
        let message = format!("{} changed after it passed the gate", self.path);
        Error::refused(message, "let nothing write to the folder, then run the command again")
    }

    pub(crate) fn open(&self) -> Result<Pieces> {
        let reader: Box<dyn Read + Send> = match &self.content {
            Content::File(path) => Box::new(File::open(path).reading(path)?),
            Content::Text(text) => Box::new(Cursor::new(text.clone())),
        };
        Ok(Pieces { reader, hasher: Hasher::default(), left: self.bytes, upload: self.clone() })
    }

    /// The start of the file, from which the Hub decides how to store it.
    pub fn sample(&self) -> Result<Bytes> {
        self.open()?.take(512)
    }
}

/// Reads an upload in order. The last piece is withheld unless the whole had the gated digest.
pub(crate) struct Pieces {
    reader: Box<dyn Read + Send>,
    hasher: Hasher,
    left: u64,
    upload: Upload,
}

impl Pieces {
    pub(crate) fn take(&mut self, most: u64) -> Result<Bytes> {
        let wanted = most.min(self.left);
        self.left -= wanted;
        let mut piece = Vec::with_capacity(wanted as usize);
        (&mut self.reader).take(wanted).read_to_end(&mut piece).reading(Path::new(&*self.upload.path))?;
        self.hasher.update(&piece);
        if self.left == 0 && !std::mem::take(&mut self.hasher).finish().is_same(&self.upload.record()) {
            return Err(self.upload.edited());
        }
        Ok(piece.into())
    }

    pub(crate) fn of_size(mut self, size: u64) -> impl Iterator<Item = Result<Bytes>> {
        std::iter::from_fn(move || (self.left > 0).then(|| self.take(size)))
    }
}
