//! The file that says how a model was trained.

use std::path::Path;

use docket_base::{Document, Error, Result, document};
use docket_receipt::Sha256;
use docket_receipt::facts::Training;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// In a run, and byte for byte in its package.
pub(crate) const MANIFEST: &str = "training_manifest.json";

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct TrainingManifest {
    #[serde(flatten)]
    pub training: Training,
    pub corpus_sha256: Sha256,
    /// How many training records hold each ingredient, for the popularity control. Empty for a model of text.
    pub ingredient_frequency: Vec<u32>,
}

impl Document for TrainingManifest {
    const SCHEMA: &'static str = "training-manifest.v1";
}

impl TrainingManifest {
    pub fn is_in(folder: &Path) -> bool {
        folder.join(MANIFEST).exists()
    }

    /// Whether the model learned from text, which `corpus_sha256` does not cover.
    pub fn is_of_text(&self) -> bool {
        self.ingredient_frequency.is_empty()
    }

    pub fn read(folder: &Path) -> Result<Self> {
        let path = folder.join(MANIFEST);
        if !path.exists() {
            let message = format!("{} is neither a run nor a package: it has no {MANIFEST}", folder.display());
            return Err(Error::input(message, "name a folder that `docket train` or `docket export` wrote"));
        }
        document::read_json(&path)
    }
}

/// Fails if `folder` is a run or package of another kind than `model`.
pub(crate) fn expect_kind(folder: &Path, model: &str) -> Result<()> {
    // The manifest of one of llmmm's packages is of another form, and tells nothing.
    let found = TrainingManifest::read(folder).ok().map(|it| it.training.model);
    let message = match found {
        Some(found) if found != model => format!("{} holds a {found} model, not a {model} model", folder.display()),
        None if !folder.join(crate::files::CONFIG).exists() => format!("{} holds no model", folder.display()),
        _ => return Ok(()),
    };
    Err(Error::input(message, format!("name a run of `docket train {model}`, or its package")))
}
