//! Writes the package of any model from its run, and proves it by loading it again.

mod answers;
mod card;
mod search;
mod verification;

use std::path::Path;

use docket_base::{Error, Result, document, output};
use docket_receipt::{Check, CheckName, Inventory, changes, facts};

use crate::files::{CONFIG, WEIGHTS};
use crate::manifest::MANIFEST;
use crate::package::{CARD, LICENSE, VERIFICATION, check_license, copy, render_card, write_license};
use crate::registry::load_text_model;
use crate::text::TextModel;
use crate::{predictor, ranker};

pub use answers::Answers;

pub use search::CatalogSummary;
pub(crate) use search::RANKER_MANIFEST;
pub use verification::Verification;

pub use crate::package::{ExportInput, is_package};

pub struct Exported {
    pub facts: facts::Export,
    pub checks: Vec<Check>,
}

/// Writes a package into `folder`, which must be empty.
pub fn export(parts: &[ExportInput], folder: &Path) -> Result<Exported> {
    parts.iter().try_for_each(|part| check_license(&part.manifest.training))?;
    let (checks, preserved) = match parts {
        [run]
            if run.exported.is_none()
                && let Some(model) = load_text_model(&run.folder)? =>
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
fn write_ingredient_models(parts: &[ExportInput], folder: &Path) -> Result<(Vec<Check>, Inventory)> {
    let of_kind = |kind: &str| parts.iter().filter(|part| part.manifest.training.model == kind).collect::<Vec<_>>();
    let (model, ranker) = match (&of_kind(predictor::MODEL)[..], &of_kind(ranker::MODEL)[..]) {
        ([model], []) if model.exported.is_none() => (*model, None),
        ([model], [ranker]) => (*model, Some(*ranker)),
        _ => {
            let help = "name one run of a predictor, tagger, topic model or writer; or a predictor's run or \
                        package, and a ranker's run";
            return Err(Error::input("these folders do not make a package", help));
        }
    };
    let mut checks = Vec::new();
    let mut preserved = Inventory::new();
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
    output::create(&folder.join(CARD), render_card(model, &card::of_predictor(ranker, folder)?))?;
    Ok((checks, preserved))
}

/// Loads each model of the package in `folder`, and repeats what was recorded of it.
pub fn check(folder: &Path) -> Result<Vec<Check>> {
    if let Some(model) = load_text_model(folder)? {
        return answers::check(&*model, folder);
    }
    let mut checks = verification::check(folder)?;
    if folder.join(ranker::SEARCH_CONFIG).exists() {
        checks.extend(ranker::check(folder)?);
    }
    Ok(checks)
}

fn write_predictor(run: &ExportInput, folder: &Path) -> Result<Vec<Check>> {
    [CONFIG, MANIFEST].iter().try_for_each(|name| copy(&run.folder.join(name), &folder.join(name)))?;
    let predictor = predictor::Predictor::load(&run.folder)?;
    predictor.checkpoint()?.write(&folder.join(WEIGHTS))?;
    let verification = Verification::make(&predictor, &run.manifest, folder)?;
    document::write_json(&folder.join(VERIFICATION), &verification)?;
    write_license(run, "The predictor's weights", folder)?;
    Ok(verification.checks)
}

fn write_text_model(run: &ExportInput, model: &dyn TextModel, folder: &Path) -> Result<Vec<Check>> {
    [CONFIG, WEIGHTS, MANIFEST].iter().try_for_each(|name| copy(&run.folder.join(name), &folder.join(name)))?;
    answers::record(model, &run.manifest, folder)?;
    write_license(run, "The model's weights", folder)?;
    output::create(&folder.join(CARD), render_card(run, &model.card()))?;
    check(folder)
}
