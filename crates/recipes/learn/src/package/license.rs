//! The licence of a package, and the files that state it.

use std::path::Path;

use docket_base::{Document, Result, document, output};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::input::ExportInput;

pub const LICENSE: &str = "cc-by-nc-4.0";

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct ReleasePolicy {
    pub license: String,
    /// What the licence covers.
    pub scope: String,
    /// The model learned from made-up recipes.
    pub generated: bool,
}

impl Document for ReleasePolicy {
    const SCHEMA: &'static str = "release-policy.v1";
}

pub fn write_release_policy(path: &Path, subject: &str, generated: bool) -> Result<()> {
    let scope = format!("{subject}, with their configuration and documents. No recipe text is included or licensed.");
    document::write_json(path, &ReleasePolicy { license: LICENSE.into(), scope, generated })
}

pub fn write_license(run: &ExportInput, subject: &str, folder: &Path) -> Result<()> {
    write_release_policy(&folder.join("release_policy.json"), subject, run.corpus.generated)?;
    output::create(&folder.join("LICENSE"), spdx::license_id("CC-BY-NC-4.0").expect("SPDX lists it").text())
}
