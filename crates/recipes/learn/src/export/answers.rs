//! Evidence that the package of a text model answers as its run did, and the check of it by anyone later.

use std::path::Path;

use docket_base::{Document, Result, document};
use docket_receipt::{Check, CheckName, FileRecord, Sha256};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::files::{CONFIG, WEIGHTS};
use crate::manifest::TrainingManifest;
use crate::package::{TOLERANCE, VERIFICATION, hash};
use crate::text::{Answer, TextModel};

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Answers {
    corpus_sha256: Sha256,
    config_sha256: Sha256,
    model_file: FileRecord,
    /// The run's. `docket recipe check` must get them again.
    #[schemars(length(min = 1, max = 100))]
    answers: Vec<Answer>,
}

impl Document for Answers {
    const SCHEMA: &'static str = "text-verification.v1";
}

/// Writes what `trained` answers into the package in `folder`.
pub fn record(trained: &dyn TextModel, manifest: &TrainingManifest, folder: &Path) -> Result<()> {
    let answers = Answers {
        corpus_sha256: manifest.corpus_sha256,
        config_sha256: Sha256::of(document::read_bytes(&folder.join(CONFIG))?),
        model_file: hash(&folder.join(WEIGHTS))?,
        answers: trained.answers()?,
    };
    document::write_json(&folder.join(VERIFICATION), &answers)
}

/// Asks the `model` of the package in `folder` what its run was asked.
pub fn check(model: &dyn TextModel, folder: &Path) -> Result<Vec<Check>> {
    let recorded = document::read_json::<Answers>(&folder.join(VERIFICATION))?;
    let answers = model.answers()?;
    let repeat = |Answer { question, values }: &Answer| {
        let answer = answers.iter().find(|answer| answer.question == *question);

        let is_repeated = |(name, value): &(&String, &f32)| {
            answer.and_then(|answer| answer.values.get(*name)).is_some_and(|found| (found - *value).abs() <= TOLERANCE)
        };
        let count = values.iter().filter(is_repeated).count();
        let total = values.len();
        let how = format!("{count} of {total} values for {question:?} are as recorded, within {TOLERANCE}");
        Check::new(CheckName::Prediction, count == total, how)
    };
    Ok(recorded.answers.iter().map(repeat).collect())
}
