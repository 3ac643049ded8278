//! Facts about a repo on a Hub. The receipt's subjects are the files on its `main` branch.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Access, Difference, Gating, NamedPolicy, Visibility};
use crate::{FileChange, FileRecord, GitId, HubId, Inventory, RepoId, Sha256, TagName};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct RepoState {
    pub hub: HubId,
    pub id: RepoId,
    /// The head of `main`.
    pub commit: GitId,
    pub visibility: Visibility,
    /// How access requests are approved, if the repo is gated.
    #[serde(default, serialize_with = "Gating::serialize_for_receipt")]
    #[schemars(with = "Option<String>", !default)]
    pub gated: Gating,
    /// The licences that the card names.
    pub licenses: Vec<String>,
    /// `.gitattributes`, which belongs to the Hub.
    pub attributes: Option<FileRecord>,
    /// Only the tags that earlier receipts do not already record, so a long chain grows linearly.
    pub tags: BTreeMap<TagName, TagState>,
}

impl RepoState {
    pub fn access(&self) -> Access {
        Access { visibility: self.visibility, gating: self.gated }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct TagState {
    pub commit: GitId,
    /// The id that the Hub's list of refs gives: the tag object's if the tag is annotated, else the commit's.
    /// Null if an imported receipt gave a single id, in which case `commit` may be either.
    pub target: Option<GitId>,
    /// The licences that the card names at this tag.
    pub licenses: Vec<String>,
    /// The tag's files, where they were seen and are not this receipt's subjects.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub files: Option<Inventory>,
}

/// The workspace's own git commit.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct SourceCommit {
    pub commit: GitId,
}

/// A folder passed the gate and was published.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Release {
    pub repo: RepoState,
    /// The digest of this repo's part of the plan.
    pub plan: Sha256,
    pub policy: NamedPolicy,
    pub source: Option<SourceCommit>,
    /// What became readable without having passed a gate. The signer accepted each with `--expose-history`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub exposed: Vec<Exposed>,
}

/// Something from a repo's private past that passed no gate.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Exposed {
    /// One version of a file, and the oldest commit that holds it.
    File { path: String, commit: GitId },
    /// The name of a file that is gone, which `.gitattributes` or a receipt still holds.
    Name { path: String },
    /// A pull request, with its discussion.
    PullRequest { number: String },
}

/// The licence was changed, and nothing else.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Relicense {
    pub repo: RepoState,
    pub plan: Sha256,
    pub policy: Option<NamedPolicy>,
    pub source: Option<SourceCommit>,
    pub previous_licenses: Vec<String>,
    pub changed: Vec<FileChange>,
}

/// The signer saw the repo in this state. It says nothing of who made it so, and no gate was run.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Adoption {
    pub repo: RepoState,
    pub renamed_from: Option<RepoId>,
    /// How the Hub differed from the last receipt.
    pub differences: Vec<Difference>,
    /// Commits on `main` since the last receipt, newest first.
    pub commits: Vec<Commit>,
    /// The last receipt's commit is no longer in the history of `main`.
    pub history_rewritten: bool,
    pub removed_tags: Vec<TagName>,
}

/// A half-done change was given up, and left this.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Abandonment {
    pub repo: RepoState,
    pub differences: Vec<Difference>,
    pub commits: Vec<Commit>,
}

/// A claim copied from an unsigned receipt of llmmm. The signer observed none of it.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Import {
    pub repo: RepoState,
    pub original: FileRecord,
    pub status: String,
    /// When the original says that it was made.
    pub stated_time: String,
    pub deleted: bool,
}

/// The repo is gone. Its state and subjects are the last that were seen.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Deletion {
    pub repo: RepoState,
    pub reason: String,
    /// Read by the deleting token just beforehand. Null if the repo was already gone when docket looked.
    pub before: Option<BeforeDeletion>,
    /// The Hub's answers afterwards.
    pub absence: Vec<Probe>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct BeforeDeletion {
    pub branches: BTreeMap<String, GitId>,
    pub commits: Vec<Commit>,
}

/// One question put to the Hub, about the repo and about a name that was never created.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Probe {
    pub question: String,
    pub answer: String,
    pub control_name: RepoId,
    pub control_answer: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Commit {
    pub id: GitId,
    pub title: String,
    pub date: String,
}
