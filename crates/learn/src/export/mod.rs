//! Packages: the files of a model repo, written from runs and proved by loading them again.

mod answers;
mod base;
mod card;
mod search;
mod verification;

use std::path::{Path, PathBuf};

use docket_base::{Document, Error, IoContext, Result, document, output};
use docket_receipt::{Check, CheckName, Inventory, changes, facts};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use answers::Answers;
pub(crate) use card::CardText;
pub use search::CatalogSummary;
pub(crate) use search::RANKER_MANIFEST;
pub use verification::{VERIFICATION, Verification};

use crate::files::{CONFIG, WEIGHTS};
use crate::predictor;
use crate::ranker;
use crate::run::{MANIFEST, Manifest};
use crate::text::{self, TextModel};

const LICENSE: &str = "cc-by-nc-4.0";
const CARD: &str = "README.md";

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
    /// For a package, as against a run, the files that its receipt lists.
    pub exported: Option<Inventory>,
}

pub struct Exported {
    pub facts: facts::Export,
    pub checks: Vec<Check>,
}

/// Writes a package into `folder`, which must be empty.
pub fn export(parts: &[Part], folder: &Path) -> Result<Exported> {
    parts.iter().try_for_each(|part| base::check_license(&part.manifest.training))?;
    let (checks, preserved) = match parts {
        [run]
            if run.exported.is_none()
                && let Some(model) = text::load(&run.folder)? =>
        {
            (write_text_model(run, &*model, folder)?, Inventory::new())
        }
        _ => write_ingredient_models(parts, folder)?,
    };
    let facts = facts::Export {
        models: parts.iter().map(|part| part.manifest.training.model.clone()).collect(),
        license: LICENSE.to_owned(),
        base_models: parts.iter().filter_map(|part| part.manifest.training.base_model.clone()).collect(),
        preserved: preserved.into_keys().collect(),
        generated: parts.iter().any(|part| part.corpus.generated),
    };
    Ok(Exported { facts, checks })
}

/// Returns the checks, and the files that were kept from an earlier package.
fn write_ingredient_models(parts: &[Part], folder: &Path) -> Result<(Vec<Check>, Inventory)> {
    let of_kind = |kind: &str| parts.iter().filter(|part| part.manifest.training.model == kind).collect::<Vec<_>>();
    let (model, ranker) = match (&of_kind(predictor::MODEL)[..], &of_kind(ranker::MODEL)[..]) {
        ([model], []) if model.exported.is_none() => (*model, None),
        ([model], [ranker]) => (*model, Some(*ranker)),
        _ => {
            let help = "name one run of a predictor, tagger, topic model or writer; or a predictor's run or package, and a ranker's run";
            return Err(Error::input("these folders do not make a package", help));
        }
    };
    let (mut checks, mut preserved) = (Vec::new(), Inventory::new());
    match &model.exported {
        None => checks.extend(write_predictor(model, folder)?),
        Some(files) => {
            preserved = files.clone();
            preserved.retain(|path, _| **path != *CARD && !path.starts_with("recipe_"));
            preserved.keys().try_for_each(|path| copy(&path.under(&model.folder), &path.under(folder)))?;
            let changed = changes(&preserved, &docket_receipt::folder::inventory(folder)?).len();
            let how = format!("{changed} of {} copied files differ from the earlier export's receipt", preserved.len());
            checks.push(Check::new(CheckName::EarlierFiles, changed == 0, how));
            checks.extend(verification::check(folder)?);
        }
    }
    if let Some(ranker) = ranker {
        checks.extend(search::write_ranker(ranker, model, folder)?);
    }
    output::create(&folder.join(CARD), card::card(model, &card::of_predictor(ranker, folder)?))?;
    Ok((checks, preserved))
}

/// Whether `folder` holds a package, as against a run.
pub fn is_package(folder: &Path) -> bool {
    folder.join(VERIFICATION).exists()
}

/// Loads each model of the package in `folder`, and repeats what was recorded of it.
pub fn check(folder: &Path) -> Result<Vec<Check>> {
    if let Some(model) = text::load(folder)? {
        return answers::check(&*model, folder);
    }
    let has_ranker = folder.join(ranker::SEARCH_CONFIG).exists();
    Ok([verification::check(folder)?, if has_ranker { ranker::check(folder)? } else { Vec::new() }].concat())
}

fn copy(from: &Path, to: &Path) -> Result<()> {
    output::create(to, std::fs::read(from).reading(from)?)
}

fn write_release_policy(path: &Path, subject: &str, generated: bool) -> Result<()> {
    let scope = format!("{subject}, with their configuration and documents. No recipe text is included or licensed.");
    document::write_json(path, &ReleasePolicy { license: LICENSE.into(), scope, generated })
}

fn write_predictor(run: &Part, folder: &Path) -> Result<Vec<Check>> {
    [CONFIG, MANIFEST].iter().try_for_each(|name| copy(&run.folder.join(name), &folder.join(name)))?;
    let predictor = predictor::Predictor::load(&run.folder)?;
    predictor.checkpoint()?.write(&folder.join(WEIGHTS))?;
    let verification = Verification::make(&predictor, &run.manifest, folder)?;
    document::write_json(&folder.join(VERIFICATION), &verification)?;
    write_terms(run, "The predictor's weights", folder)?;
    Ok(verification.checks)
}

fn write_text_model(run: &Part, model: &dyn TextModel, folder: &Path) -> Result<Vec<Check>> {
    [CONFIG, WEIGHTS, MANIFEST].iter().try_for_each(|name| copy(&run.folder.join(name), &folder.join(name)))?;
    answers::record(model, &run.manifest, folder)?;
    write_terms(run, "The model's weights", folder)?;
    output::create(&folder.join(CARD), card::card(run, &model.card()))?;
    check(folder)
}

fn write_terms(run: &Part, subject: &str, folder: &Path) -> Result<()> {
    write_release_policy(&folder.join("release_policy.json"), subject, run.corpus.generated)?;
    output::create(&folder.join("LICENSE"), spdx::license_id("CC-BY-NC-4.0").expect("SPDX lists it").text())
}
