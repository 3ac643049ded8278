//! What is known of a set of files, and how two such sets differ.

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{GitId, Hasher, ObjectFormat, RepoPath, Sha256};

/// What is known of each file, by path.
pub type Inventory = BTreeMap<RepoPath, FileRecord>;

/// A file's size and every digest of its content that was seen. The Hub states only one for each file.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[expect(missing_docs, reason = "a comment here would change a released schema")]
pub struct FileRecord {
    pub bytes: u64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sha256: Option<Sha256>,
    /// Only for a file stored in git itself, never the id of an LFS pointer.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub git_blob: Option<GitId>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub xet: Option<Sha256>,
}

/// Whether two records are of the same content.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Likeness {
    /// A digest agrees, and none differs.
    Same,
    /// The size or a digest differs.
    Different,
    /// The sizes agree, and there is no kind of digest that both sides have.
    Unknown,
}

impl FileRecord {
    /// Hashes bytes that are in memory, for a git blob id too if `blob_format` is given.
    pub fn of(bytes: &[u8], blob_format: Option<ObjectFormat>) -> Self {
        let mut hasher = Hasher::with_blob_id(blob_format, bytes.len() as u64);
        hasher.update(bytes);
        hasher.finish()
    }

    /// A gated repo shows a stranger none.
    pub fn has_digest(&self) -> bool {
        self.sha256.is_some() || self.git_blob.is_some() || self.xet.is_some()
    }

    /// The kind of its git blob id, if it has one.
    pub fn blob_format(&self) -> Option<ObjectFormat> {
        self.git_blob.as_ref().map(GitId::format)
    }

    /// By size, and by each kind of digest that both have.
    pub fn compare(&self, other: &Self) -> Likeness {
        let blobs = self.git_blob.as_ref().zip(other.git_blob.as_ref());
        let verdicts = [
            self.sha256.zip(other.sha256).map(|(ours, theirs)| ours == theirs),
            blobs.filter(|(ours, theirs)| ours.format() == theirs.format()).map(|(ours, theirs)| ours == theirs),
            self.xet.zip(other.xet).map(|(ours, theirs)| ours == theirs),
        ];
        if self.bytes != other.bytes || verdicts.contains(&Some(false)) {
            Likeness::Different
        } else if verdicts.contains(&Some(true)) {
            Likeness::Same
        } else {
            Likeness::Unknown
        }
    }

    /// Whether the two are known to be the same, which sizes alone never show.
    pub fn is_same(&self, other: &Self) -> bool {
        self.compare(other) == Likeness::Same
    }

    /// Adds the digests of `other`, which must be a record of the same content.
    pub fn learn(&mut self, other: &Self) {
        self.sha256 = self.sha256.or(other.sha256);
        self.git_blob = self.git_blob.take().or_else(|| other.git_blob.clone());
        self.xet = self.xet.or(other.xet);
    }
}

impl std::fmt::Display for FileRecord {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "{} bytes", self.bytes)?;
        self.sha256.map_or(Ok(()), |digest| write!(formatter, ", sha256 {}", digest.short()))?;
        self.git_blob.as_ref().map_or(Ok(()), |id| write!(formatter, ", blob {}", id.short()))?;
        self.xet.map_or(Ok(()), |digest| write!(formatter, ", xet {}", digest.short()))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[expect(missing_docs, reason = "a comment here would change a released schema")]
pub enum Change {
    Added,
    Changed,
    Removed,
    /// The two records share no digest, so nothing is known either way.
    Unverified,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[expect(missing_docs, reason = "a comment here would change a released schema")]
pub struct FileChange {
    pub path: RepoPath,
    pub change: Change,
    pub before: Option<FileRecord>,
    pub after: Option<FileRecord>,
}

/// Every path that is not known to be the same on both sides, in path order.
pub fn changes(before: &Inventory, after: &Inventory) -> Vec<FileChange> {
    let paths: BTreeSet<&RepoPath> = before.keys().chain(after.keys()).collect();
    let change_at = |path: &RepoPath| {
        let before = before.get(path);
        let after = after.get(path);
        let change = match (before, after) {
            (None, _) => Change::Added,
            (_, None) => Change::Removed,
            (Some(before), Some(after)) => match before.compare(after) {
                Likeness::Same => return None,
                Likeness::Different => Change::Changed,
                Likeness::Unknown => Change::Unverified,
            },
        };
        Some(FileChange { path: path.clone(), change, before: before.cloned(), after: after.cloned() })
    };
    paths.into_iter().filter_map(change_at).collect()
}
