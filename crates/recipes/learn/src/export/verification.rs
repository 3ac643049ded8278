//! Evidence that a package loads as the model that was trained, and the check of it by anyone later.

use std::cmp::Reverse;
use std::path::Path;

use docket_base::{Document, Result, document};
use docket_receipt::{Check, CheckName, FileRecord, Sha256};
use docket_search::{Ingredient, MAX_LENGTH};
use rand::prelude::*;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::files::{CONFIG, WEIGHTS};
use crate::manifest::TrainingManifest;
use crate::package::{TOLERANCE, VERIFICATION, hash};
use crate::predictor::{Predictor, Suggestion};
use crate::random::Random;

const PARITY_SIZES: [usize; 6] = [2, 3, 8, 16, 32, 97];
const PARITY_CONTEXTS: usize = 32;

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Verification {
    pub corpus_sha256: Sha256,
    pub config_sha256: Sha256,
    pub model_file: FileRecord,
    pub checks: Vec<Check>,
    /// What `docket recipe check` must get again.
    #[schemars(length(min = 1, max = 100))]
    pub predictions: Vec<Prediction>,
}

impl Document for Verification {
    const SCHEMA: &'static str = "training-verification.v1";
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Prediction {
    #[schemars(length(max = MAX_LENGTH))]
    pub context: Vec<String>,
    #[schemars(length(min = 1))]
    pub top: Vec<Suggestion>,
}

impl Verification {
    /// Loads the package in `folder` and compares it with `trained`.
    pub(super) fn make(trained: &Predictor, manifest: &TrainingManifest, folder: &Path) -> Result<Self> {
        let reloaded = Predictor::load(folder)?;
        let checkpoint = reloaded.checkpoint()?;
        let mut ids: Vec<_> = (0..trained.vocabulary.size() as Ingredient).collect();
        let mut rng = Random::seed_from_u64(0);
        let mut equal = 0;
        for size in PARITY_SIZES {
            let contexts: Vec<Vec<_>> =
                (0..PARITY_CONTEXTS).map(|_| ids.sample(&mut rng, size).copied().collect()).collect();
            let contexts: Vec<_> = contexts.iter().map(Vec::as_slice).collect();
            let before = trained.logits(&contexts)?;
            let after = reloaded.logits(&contexts)?;
            equal +=
                before.chunks(ids.len()).zip(after.chunks(ids.len())).filter(|(before, after)| before == after).count();
        }
        let contexts = PARITY_SIZES.len() * PARITY_CONTEXTS;
        let checks = vec![
            Check::new(
                CheckName::Tensors,
                checkpoint == trained.checkpoint()?,
                format!("{} reloaded tensors compared with the run's", checkpoint.0.len()),
            ),
            Check::new(
                CheckName::ReloadParity,
                equal == contexts,
                format!("{equal} of {contexts} seeded contexts gave identical logits"),
            ),
        ];

        // The contexts are made of common ingredients, so that none gives away a training recipe.
        ids.sort_by_key(|&id| Reverse(manifest.ingredient_frequency.get(usize::from(id))));
        let predict = |size: usize| {
            let context: Vec<_> = ids.iter().skip(1).step_by(2 * size + 1).take(size).copied().collect();
            let names = context.iter().map(|&id| trained.vocabulary.name(id).to_owned()).collect();
            Ok(Prediction { context: names, top: trained.complete(&context, 10)? })
        };
        Ok(Self {
            corpus_sha256: manifest.corpus_sha256,
            config_sha256: Sha256::of(document::read_bytes(&folder.join(CONFIG))?),
            model_file: hash(&folder.join(WEIGHTS))?,
            checks,
            predictions: [2, 3, 4].into_iter().map(predict).collect::<Result<_>>()?,
        })
    }
}

/// Loads the predictor in `folder` and repeats the predictions that its export recorded.
pub fn check(folder: &Path) -> Result<Vec<Check>> {
    let predictor = Predictor::load(folder)?;
    let recorded = document::read_json::<Verification>(&folder.join(VERIFICATION))?;
    let repeat = |Prediction { context, top }: &Prediction| {
        let ids: Option<Vec<_>> = context.iter().map(|name| predictor.vocabulary.id(name)).collect();
        let all = ids.map(|ids| predictor.complete(&ids, usize::MAX)).transpose()?.unwrap_or_default();
        // Each name must have its score and each place its score, so only a near tie may swap.
        let repeated = |&(place, recorded): &(usize, &Suggestion)| {
            let found = [all.get(place), all.iter().find(|other| other.ingredient == recorded.ingredient)];
            found.iter().all(|found| found.is_some_and(|found| (found.score - recorded.score).abs() <= TOLERANCE))
        };
        let count = top.iter().enumerate().filter(repeated).count();
        let how = format!(
            "{count} of {} suggestions for {} are as recorded, within {TOLERANCE}",
            top.len(),
            context.join(", ")
        );
        Ok(Check::new(CheckName::Prediction, count == top.len(), how))
    };
    recorded.predictions.iter().map(repeat).collect()
}
