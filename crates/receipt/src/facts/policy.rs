//! What a repo admits. A release receipt holds the policy that admitted it.

use docket_base::Document;
use docket_base::document::VersionOne;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Kind, RepoPath};

/// Whatever is not listed is refused.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Policy {
    #[serde(default)]
    pub version: VersionOne,
    /// Licences that the repo may carry, in Hub or SPDX spelling.
    #[schemars(length(min = 1))]
    pub licenses: Vec<String>,
    /// Files that must be there.
    #[serde(default)]
    pub require: Vec<RepoPath>,
    /// Patterns of files that may be there. `*` stays within a folder; `**` crosses folders.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub allow: Vec<String>,
    /// Files that a release must leave as the repo's last receipt has them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub keep: Vec<RepoPath>,
    /// Keys that no JSON file may have. If any is listed, no JSON file or card may hold a local path either.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub private_keys: Vec<String>,
    /// Kinds of receipt. The first must list exactly the released files, and each must rest on the next.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub evidence: Vec<Kind>,
    /// The workspace's commit must be on its git remote.
    #[serde(default, skip_serializing_if = "is_default")]
    pub pushed: bool,
    /// Before tagging, a fresh process must load the model from the Hub and repeat its recorded predictions.
    #[serde(default, skip_serializing_if = "is_default")]
    pub reload: bool,
    /// Once the repo is public, every file must be downloaded without a token and hashed.
    #[serde(default, skip_serializing_if = "is_default")]
    pub download: bool,
    /// Where the evidence lists links: the least share that must open, with 95% confidence. Left out: 0.95.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 0, max = 1))]
    pub link_bound: Option<f64>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub except: Exceptions,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub json: Vec<JsonRule>,
}

impl Document for Policy {
    const SCHEMA: &'static str = "policy.v1";
}

impl Policy {
    pub fn link_bound(&self) -> f64 {
        self.link_bound.unwrap_or(0.95)
    }
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// Files, by exact name, that are let past one check.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Exceptions {
    /// May be a pickle.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub pickle: Vec<RepoPath>,
    /// May hold what looks like an access token or a private key.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub secret: Vec<RepoPath>,
    /// A licence file that may depart from the legal code's wording.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub wording: Vec<RepoPath>,
}

/// Fields of one JSON file that the gate checks and `relicense` rewrites.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct JsonRule {
    pub file: RepoPath,
    /// JSON pointers to strings that name the licence.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(inner(pattern("^/")))]
    pub license: Vec<String>,
    /// JSON pointers to file records (`bytes` or `size`, and `sha256`): an object keyed by path, or an array
    /// whose items have a `path` or `file`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(inner(pattern("^(/|$)")))]
    pub records: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct NamedPolicy {
    pub name: String,
    pub rules: Policy,
}
