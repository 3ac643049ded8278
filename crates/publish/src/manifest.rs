//! `releases/*.toml`: which folders go to which repos.

use std::collections::HashSet;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use docket_base::document::{self, VersionOne};
use docket_base::{Document, Error, Result};
use docket_receipt::facts::{Gating, Visibility};
use docket_receipt::{RepoId, RepoKind, TagName};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use docket_license::License;

/// One release of one or more repos.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[expect(missing_docs, reason = "a comment here would change a released schema")]
pub struct Manifest {
    #[serde(default)]
    pub version: VersionOne,
    pub tag: Option<TagName>,
    /// In Hub or SPDX spelling.
    pub license: Option<String>,
    /// False keeps receipts off the Hub.
    pub publish_receipts: Option<bool>,
    /// Splits a change into commits of at most this many files.
    pub files_per_commit: Option<NonZeroUsize>,
    #[schemars(length(min = 1))]
    pub repos: Vec<Entry>,
}

impl Document for Manifest {
    const SCHEMA: &'static str = "manifest.v1";
}

/// `tag`, `license` and `publish_receipts` default to the manifest's.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Entry {
    pub id: RepoId,
    /// Relative to the workspace.
    pub folder: PathBuf,
    /// `policies/NAME.toml`, or else the built-in policy of that name.
    pub policy: String,
    /// Left out: unchanged, or private for a new repo.
    pub visibility: Option<Visibility>,
    /// How requests for the files are approved. Left out: unchanged, or off for a new repo.
    pub gated: Option<Gating>,
    pub tag: Option<TagName>,
    pub license: Option<String>,
    pub publish_receipts: Option<bool>,
}

/// Fails on the second mention of a repo.
pub fn ensure_distinct<'a>(repos: impl IntoIterator<Item = &'a RepoId>, origin: &str) -> Result<()> {
    let mut seen = HashSet::new();
    match repos.into_iter().find(|repo| !seen.insert(repo.folded())) {
        Some(repo) => Err(Error::input(format!("{origin} names {repo} twice"), "name each repo once")),
        None => Ok(()),
    }
}

impl Manifest {
    /// Reads a manifest, and hands its defaults down to each repo.
    pub fn read(path: &Path) -> Result<Self> {
        let mut manifest: Self = document::read_toml(path)?;
        ensure_distinct(manifest.repos.iter().map(|entry| &entry.id), &path.display().to_string())?;
        for entry in &mut manifest.repos {
            if entry.folder.as_os_str().is_empty() {
                let message = format!("{}: the folder of {} is blank", path.display(), entry.id);
                return Err(Error::input(message, "name the folder to release"));
            }
            if entry.id.kind == RepoKind::Space && entry.gated.is_some_and(|gating| gating != Gating::Off) {
                let message = format!("{}: {} is a Space, which the Hub cannot gate", path.display(), entry.id);
                return Err(Error::input(message, "leave out `gated`, or keep the Space private"));
            }
            entry.tag = entry.tag.take().or(manifest.tag.clone());
            entry.license = entry.license.take().or(manifest.license.clone());
            entry.publish_receipts = entry.publish_receipts.or(manifest.publish_receipts);
            entry.license().map_err(|error| error.within(path.display()))?;
        }
        Ok(manifest)
    }
}

impl Entry {
    pub fn license(&self) -> Result<License> {
        let missing =
            || Error::input(format!("{} has no licence", self.id), "add a line such as license = \"mit\" at the top");
        self.license.as_ref().ok_or_else(missing)?.parse()
    }
}
