//! What to relicense, and how: from the command line, a file, or both.

use std::path::{Path, PathBuf};

use docket_base::document::{self, VersionOne};
use docket_base::{Document, Error, Result};
use docket_receipt::{RepoId, TagName};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use docket_license::License;

/// Licence changes for many repos. Each repo takes from `[defaults]` what it does not set.
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[expect(missing_docs, reason = "a comment here would change a released schema")]
pub struct RelicenseFile {
    #[serde(default)]
    pub version: VersionOne,
    #[serde(default)]
    pub defaults: Settings,
    /// By repo.
    #[serde(default)]
    pub repos: std::collections::BTreeMap<RepoId, Settings>,
}

impl Document for RelicenseFile {
    const SCHEMA: &'static str = "relicense.v1";
}

impl RelicenseFile {
    /// A `license_file` in it is relative to `root`.
    pub fn read(path: &Path, root: &Path) -> Result<Self> {
        let mut file: Self = document::read_toml(path)?;
        for settings in file.repos.values_mut().chain([&mut file.defaults]) {
            settings.license_file = settings.license_file.take().map(|path| root.join(path));
        }
        Ok(file)
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[expect(missing_docs, reason = "a comment here would change a released schema")]
pub struct Settings {
    /// The new licence, in Hub or SPDX spelling. With `license_file`, any name.
    pub to: Option<String>,
    pub tag: Option<TagName>,
    /// The copyright holder, for a legal code that names one.
    pub holder: Option<String>,
    /// The licence's text, relative to the workspace.
    pub license_file: Option<PathBuf>,
    /// Left out: the policy that the repo was last released under.
    pub policy: Option<String>,
    /// Changes to the card's prose.
    pub replace: Vec<Replacement>,
    /// Lines of the card that hold any of these may go on naming another licence.
    pub keep_prose: Vec<String>,
    /// Other files of licence terms that get the new text, by name or pattern.
    pub replace_files: Vec<String>,
    /// Those that are removed.
    pub remove_files: Vec<String>,
    /// Those that stay as they are.
    pub keep_files: Vec<String>,
}

/// `old` must be in the card exactly once.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[expect(missing_docs, reason = "a comment here would change a released schema")]
pub struct Replacement {
    #[schemars(length(min = 1))]
    pub old: String,
    pub new: String,
}

impl Settings {
    /// These settings, with `defaults` for what they leave out. Lists are joined.
    pub fn or(self, defaults: &Self) -> Self {
        let defaults = defaults.clone();
        Self {
            to: self.to.or(defaults.to),
            tag: self.tag.or(defaults.tag),
            holder: self.holder.or(defaults.holder),
            license_file: self.license_file.or(defaults.license_file),
            policy: self.policy.or(defaults.policy),
            replace: [self.replace, defaults.replace].concat(),
            keep_prose: [self.keep_prose, defaults.keep_prose].concat(),
            replace_files: [self.replace_files, defaults.replace_files].concat(),
            remove_files: [self.remove_files, defaults.remove_files].concat(),
            keep_files: [self.keep_files, defaults.keep_files].concat(),
        }
    }

    /// The new licence, and the text of its file.
    pub(super) fn terms(&self) -> Result<(License, String)> {
        let to = self
            .to
            .as_ref()
            .ok_or_else(|| Error::input("no new licence is named", "give --to, or `to` in the file"))?;
        let Some(path) = &self.license_file else {
            let license: License = to.parse()?;
            if license.needs_holder() && self.holder.as_ref().is_none_or(|holder| holder.trim().is_empty()) {
                return Err(Error::input(
                    format!("the text of {license} names a copyright holder"),
                    "give --holder NAME",
                ));
            }
            return license.legal_code(self.holder.as_deref()).map(|text| (license, text));
        };
        let license = to.parse().or_else(|_| License::custom(to))?;
        let text = document::read_text(path)?;
        if license.to_string() == "other" {
            return Err(Error::input(
                "a licence of your own needs a name",
                "give it as --to, such as --to acme-research-1.0",
            ));
        }
        match license.departure(&text).or_else(|| text.trim().is_empty().then(|| "it is empty".to_owned())) {
            None => Ok((license, text)),
            Some(departure) => Err(Error::refused(
                format!("{} is not the text of {license}: {departure}", path.display()),
                "leave out --license-file, or give changed terms a name of their own with --to",
            )),
        }
    }
}
