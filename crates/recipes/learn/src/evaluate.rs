//! Scores a run or package of any model.

use std::path::Path;

use docket_base::{Error, Result, document};
use docket_receipt::facts::Training;

use crate::completion::test_files;
use crate::export::RANKER_MANIFEST;
use crate::manifest::TrainingManifest;
use crate::predictor::{self, Predictor};
use crate::registry::load_text_model;
use crate::scores::Evaluation;
use crate::text;

/// Scores the model in `folder` on `cases`, or on the recipes that its training held out.
pub fn evaluate(folder: &Path, cases: Option<&Path>) -> Result<Evaluation> {
    let manifest = TrainingManifest::read(folder);
    let held_out = text::held_out(folder);
    if let Some(file) = cases.or(held_out.as_deref())
        && let Some(model) = load_text_model(folder)?
    {
        let generated = cases.is_none() && manifest?.training.generated;
        return Ok(Evaluation {
            scores: text::score_file(&*model, folder, file)?,
            unknown: 0,
            generated,
            computed: true,
        });
    }
    if let Some(cases) = cases {
        // llmmm's manifest is of another form, so its packages get no popularity control.
        let frequency = manifest.ok().map(|manifest| manifest.ingredient_frequency);
        return predictor::score_files(&Predictor::load(folder)?, &[cases.to_owned()], frequency.as_deref());
    }
    let TrainingManifest { training: Training { mut scores, generated, .. }, ingredient_frequency, .. } = manifest?;
    if folder.join(RANKER_MANIFEST).exists() {
        scores.extend(document::read_json::<TrainingManifest>(&folder.join(RANKER_MANIFEST))?.training.scores);
    }
    if scores.is_empty() {
        let message =
            format!("{} has no held-out recipes to be scored on, so it has no quality score", folder.display());
        return Err(Error::refused(
            message,
            "train with hold_out = true on enough recipes, or give --cases from recipes it never saw",
        ));
    }
    let files = test_files(folder);
    if !files[0].exists() {
        return Ok(Evaluation { scores, unknown: 0, generated, computed: false });
    }
    Ok(Evaluation {
        generated,
        ..predictor::score_files(&Predictor::load(folder)?, &files, Some(&ingredient_frequency))?
    })
}
