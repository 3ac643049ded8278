//! Packages: the files of a model repo, written from runs and proved by loading them again.

mod card;
mod verification;

use std::path::{Path, PathBuf};

use docket_base::{Document, Error, IoContext, Result, document, output};
use docket_receipt::{Check, facts};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use verification::{VERIFICATION, Verification, check};

use crate::predictor::{self, CONFIG, WEIGHTS};
use crate::run::{MANIFEST, Manifest};

const LICENSE: &str = "cc-by-nc-4.0";
const RELEASE_POLICY: &str = "release_policy.json";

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

/// A folder whose receipt has been found.
pub struct Part {
    pub folder: PathBuf,
    pub manifest: Manifest,
    /// What the receipt of its corpus states.
    pub corpus: facts::Corpus,
}

pub struct Exported {
    pub facts: facts::Export,
    pub checks: Vec<Check>,
}

/// Writes a package into `folder`, which must be empty.
pub fn export(parts: &[Part], folder: &Path) -> Result<Exported> {
    let [model] = parts else {
        return Err(Error::input("a package holds one predictor", "name one run"));
    };
    let checks = write_predictor(model, folder)?;
    output::create(&folder.join("README.md"), card::card(model, folder)?)?;
    let facts = facts::Export {
        models: vec![predictor::MODEL.to_owned()],
        license: LICENSE.to_owned(),
        base_models: Vec::new(),
        preserved: Vec::new(),
        generated: model.corpus.generated,
    };
    Ok(Exported { facts, checks })
}

fn copy(from: &Path, to: &Path) -> Result<()> {
    output::create(to, std::fs::read(from).reading(from)?)
}

fn write_predictor(run: &Part, folder: &Path) -> Result<Vec<Check>> {
    [CONFIG, MANIFEST].iter().try_for_each(|name| copy(&run.folder.join(name), &folder.join(name)))?;
    let predictor = predictor::Predictor::load(&run.folder)?;
    predictor.checkpoint()?.write(&folder.join(WEIGHTS))?;
    let verification = Verification::make(&predictor, &run.manifest, folder)?;
    document::write_json(&folder.join(VERIFICATION), &verification)?;
    let scope = "The weights, configuration and documents in this repo. No recipe text is included or licensed.";
    let policy = ReleasePolicy { license: LICENSE.into(), scope: scope.into(), generated: run.corpus.generated };
    document::write_json(&folder.join(RELEASE_POLICY), &policy)?;
    output::create(&folder.join("LICENSE"), spdx::license_id("CC-BY-NC-4.0").expect("SPDX lists it").text())?;
    Ok(verification.checks)
}
