//! The keys that a check relies on, and where they came from.

use std::path::{Path, PathBuf};

use docket_base::{IoContext, Result};
use docket_receipt::{KeyChoice, TrustFile};

/// A trust file, and who chose it.
pub struct Keys {
    /// Its keys and revocations.
    pub file: TrustFile,
    /// Absolute, so that a report leaves no doubt which file it was.
    pub path: PathBuf,
    /// Whether the person who checks chose it.
    pub choice: KeyChoice,
}

impl Keys {
    /// Reads a trust file or a PEM public key.
    pub fn read(path: &Path, choice: KeyChoice) -> Result<Self> {
        Ok(Self { file: TrustFile::read(path)?, path: path.canonicalize().reading(path)?, choice })
    }

    /// With no keys, signers are taken at their word.
    pub fn choice(keys: Option<&Self>) -> KeyChoice {
        keys.map_or(KeyChoice::Unpinned, |keys| keys.choice)
    }

    /// Where a key that is not trusted by rotation came from.
    pub fn origin(keys: Option<&Self>) -> String {
        match keys {
            Some(Self { path, choice: KeyChoice::Pinned, .. }) => format!("pinned in {}", path.display()),
            Some(Self { path, .. }) => format!("not pinned: the workspace lists it in {}", path.display()),
            None => "not pinned: only the receipt names it".to_owned(),
        }
    }
}
