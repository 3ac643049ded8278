//! SHA-256 digests and git object ids.

use std::io::Write;
use std::str::FromStr;

use serde::Serialize;
use sha2::Digest;

use crate::FileRecord;
use crate::names::{string_form, string_newtype};

/// A digest, written as 64 hexadecimal digits.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Sha256(pub [u8; 32]);
string_form!(Sha256, "^[0-9a-f]{64}$");

impl Sha256 {
    /// Hashes bytes that are in memory.
    pub fn of(bytes: impl AsRef<[u8]>) -> Self {
        Self(sha2::Sha256::digest(bytes).into())
    }

    /// The digest of a value's canonical JSON (RFC 8785).
    pub fn of_json(value: &impl Serialize) -> Self {
        Self::of(serde_json_canonicalizer::to_vec(value).expect("docket's own values are plain JSON"))
    }

    /// Enough digits for a person to tell digests apart.
    pub fn short(&self) -> String {
        hex::encode(&self.0[..6])
    }
}

impl std::fmt::Display for Sha256 {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.pad(&hex::encode(self.0))
    }
}

impl std::fmt::Debug for Sha256 {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        std::fmt::Display::fmt(self, formatter)
    }
}

impl FromStr for Sha256 {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        hex::FromHex::from_hex(text).map(Self).map_err(|_| format!("{text:?} is not 64 hexadecimal digits"))
    }
}

/// The hash that a git repo names its objects with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ObjectFormat {
    /// Ids of 40 digits.
    Sha1,
    /// Ids of 64 digits.
    Sha256,
}

/// A commit, tag or blob id of 40 or 64 digits.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct GitId(String);
string_newtype!(GitId, "^[0-9a-f]{40}([0-9a-f]{24})?$");

impl GitId {
    /// Told by its length.
    pub fn format(&self) -> ObjectFormat {
        if self.0.len() == 40 { ObjectFormat::Sha1 } else { ObjectFormat::Sha256 }
    }

    /// Enough digits for a person to tell ids apart.
    pub fn short(&self) -> &str {
        &self.0[..12]
    }
}

impl FromStr for GitId {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if matches!(text.len(), 40 | 64) && text.bytes().all(|digit| digit.is_ascii_hexdigit()) {
            Ok(Self(text.to_ascii_lowercase()))
        } else {
            Err(format!("{text:?} is not a git id of 40 or 64 hexadecimal digits"))
        }
    }
}

/// Turns a stream of bytes into a [`FileRecord`].
#[derive(Default)]
pub struct Hasher {
    bytes: u64,
    sha256: sha2::Sha256,
    blob: Option<Box<dyn sha2::digest::DynDigest + Send>>,
}

impl Hasher {
    /// Also computes the git blob id, which is all that the Hub states for a small file.
    pub fn with_blob_id(format: Option<ObjectFormat>, size: u64) -> Self {
        let mut blob = format.map(|format| -> Box<dyn sha2::digest::DynDigest + Send> {
            match format {
                ObjectFormat::Sha1 => Box::new(sha1::Sha1::new()),
                ObjectFormat::Sha256 => Box::new(sha2::Sha256::new()),
            }
        });
        if let Some(blob) = &mut blob {
            blob.update(format!("blob {size}\0").as_bytes());
        }
        Self { blob, ..Self::default() }
    }

    /// Takes the next bytes.
    pub fn update(&mut self, bytes: &[u8]) {
        self.bytes += bytes.len() as u64;
        self.sha256.update(bytes);
        if let Some(blob) = &mut self.blob {
            blob.update(bytes);
        }
    }

    /// Ends with the SHA-256 alone.
    pub fn sha256(self) -> Sha256 {
        Sha256(self.sha256.finalize().into())
    }

    /// Ends with the size and every digest.
    pub fn finish(mut self) -> FileRecord {
        FileRecord {
            bytes: self.bytes,
            git_blob: self.blob.take().map(|blob| GitId(hex::encode(blob.finalize()))),
            sha256: Some(self.sha256()),
            xet: None,
        }
    }
}

impl Write for Hasher {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        self.update(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn blob_ids_are_those_of_git() {
        let blob = |format| FileRecord::of(b"hello\n", Some(format)).git_blob.unwrap().to_string();
        assert_eq!(blob(ObjectFormat::Sha1), "ce013625030ba8dba906f756967f9e9ca394464a");
        assert_eq!(blob(ObjectFormat::Sha256), "2cf8d83d9ee29543b34a87727421fdecb7e3f3a183d337639025de576db9ebb4");
    }
}
