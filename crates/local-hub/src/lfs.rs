//! Large files: the pointers that git holds, and the bytes beside it.

use std::fs;
use std::io::{BufRead, Write};
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use docket_receipt::{Hasher, Sha256};
use serde::Deserialize;
use tempfile::NamedTempFile;

use crate::http::{Failure, Outcome};
use crate::store::optional;

/// Where in a repo's folder the bytes are, each file named by its SHA-256.
pub const FOLDER: &str = "lfs";
/// The largest file that may be stored in git itself.
pub const MAX_INLINE_BYTES: u64 = 10 << 20;
const VERSION: &str = "version https://git-lfs.github.com/spec/v1\n";

#[derive(Clone, Copy, Deserialize)]
pub struct Pointer {
    pub oid: Sha256,
    pub size: u64,
}

impl Pointer {
    /// How long a pointer's text can be.
    pub const SIZES: RangeInclusive<usize> = 126..=145;

    pub fn parse(blob: &[u8]) -> Option<Self> {
        let fields = str::from_utf8(blob.strip_prefix(VERSION.as_bytes())?).ok()?;
        let (oid, size) = fields.strip_prefix("oid sha256:")?.strip_suffix('\n')?.split_once("\nsize ")?;
        Some(Self { oid: oid.parse().ok()?, size: size.parse().ok()? })
    }

    pub fn text(self) -> String {
        format!("{VERSION}oid sha256:{}\nsize {}\n", self.oid, self.size)
    }

    /// Stands in for a Xet hash: it names the content, and is not its SHA-256.
    pub fn xet_hash(self) -> Sha256 {
        Sha256::of(self.oid.0)
    }

    pub fn is_stored(self, repo: &Path) -> Outcome<bool> {
        Ok(stored_size(repo, self.oid)? == Some(self.size))
    }

    /// Stores `content` if it is what this pointer describes.
    pub fn store(self, repo: &Path, scratch: &Path, content: impl BufRead) -> Outcome<()> {
        let mut hasher = Hasher::default();
        let file = receive(scratch, content, self.size, |chunk| hasher.update(chunk))?;
        if hasher.finish().sha256 != Some(self.oid) {
            return Err(Failure::bad(format!("The bytes sent do not have the SHA-256 {}", self.oid)));
        }
        file.persist(object_path(repo, self.oid))?;
        Ok(())
    }
}

pub fn object_path(repo: &Path, oid: Sha256) -> PathBuf {
    repo.join(FOLDER).join(oid.to_string())
}

pub fn stored_size(repo: &Path, oid: Sha256) -> Outcome<Option<u64>> {
    Ok(optional(fs::metadata(object_path(repo, oid)))?.map(|metadata| metadata.len()))
}

/// Copies exactly `size` bytes to a temporary file, showing each chunk to `watch`.
pub fn receive(
    scratch: &Path,
    content: impl BufRead,
    size: u64,
    mut watch: impl FnMut(&[u8]),
) -> Outcome<NamedTempFile> {
    let mut file = NamedTempFile::new_in(scratch)?;
    let mut content = content.take(size + 1);
    loop {
        let chunk = content.fill_buf()?;
        if chunk.is_empty() {
            break;
        }
        watch(chunk);
        file.write_all(chunk)?;
        let amount = chunk.len();
        content.consume(amount);
    }
    if content.limit() == 1 { Ok(file) } else { Err(Failure::bad(format!("Expected exactly {size} bytes"))) }
}
