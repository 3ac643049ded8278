//! What every training run has in common.

use std::path::Path;
use std::time::Instant;

use docket_base::progress::HumanCount;
use docket_base::{Document, Error, Result, document};
use docket_corpus::Corpus;
use docket_receipt::facts::{self, Score, Training, TrainingPass};
use docket_receipt::{Check, Sha256};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::export::RANKER_MANIFEST;
use crate::predictor::{self, Predictor};
use crate::{Hardware, text};

/// In a run, and byte for byte in its package.
pub(crate) const MANIFEST: &str = "training_manifest.json";

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Manifest {
    #[serde(flatten)]
    pub training: Training,
    pub corpus_sha256: Sha256,
    /// How many training records hold each ingredient, for the popularity control. Empty for a model of text.
    pub ingredient_frequency: Vec<u32>,
}

impl Document for Manifest {
    const SCHEMA: &'static str = "training-manifest.v1";
}

impl Manifest {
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

pub struct Trained {
    pub manifest: Manifest,
    pub checks: Vec<Check>,
}

pub(crate) struct Job<'a> {
    pub corpus: &'a Corpus,
    pub receipt: &'a facts::Corpus,
    pub hardware: &'a Hardware,
    pub folder: &'a Path,
    pub started: Instant,
}

/// What a trainer has to report.
pub(crate) struct Outcome {
    pub parameters: u64,
    pub passes: Vec<TrainingPass>,
    pub scores: Vec<Score>,
    pub ingredient_frequency: Vec<u32>,
}

impl Job<'_> {
    pub fn manifest<D: Document>(&self, model: &str, declaration: &D, outcome: Outcome) -> Result<Manifest> {
        let training = Training {
            model: model.to_owned(),
            declaration: settings(declaration)?,
            base_model: None,
            base_folder: None,
            device: self.hardware.description.clone(),
            parameters: outcome.parameters,
            seconds: self.started.elapsed().as_millis() as f64 / 1000.0,
            passes: outcome.passes,
            scores: outcome.scores,
            generated: self.receipt.generated,
        };
        let corpus_sha256 = self.corpus.description.records_sha256;
        Ok(Manifest { training, corpus_sha256, ingredient_frequency: outcome.ingredient_frequency })
    }
}

/// Through text, which keeps a 32-bit 0.01 from becoming 0.009999999776.
pub(crate) fn settings(declaration: &impl Document) -> Result<serde_json::Value> {
    Ok(serde_json::from_str(&document::to_json(declaration)?).expect("it was just written as JSON"))
}

/// A score as one line of a report.
pub fn score_line(score: &Score, generated: bool) -> String {
    let controls: String = score.controls.iter().map(|(name, value)| format!("  {name} {value:.4}")).collect();
    let kind = if generated { "generated cases" } else { "cases" };
    format!("{:<16} {:<20} {:.4}{controls}  ({} {kind})", score.cases, score.metric, score.value, HumanCount(score.n))
}

#[derive(Serialize)]
pub struct Evaluation {
    pub scores: Vec<Score>,
    /// Cases that name an ingredient outside the vocabulary. Each counts as a miss.
    pub unknown: usize,
    /// The cases are of a generated corpus.
    pub generated: bool,
    /// False for recorded scores, whose cases are not in the folder.
    pub computed: bool,
}

/// Scores the model in `folder` on `cases`, or on the recipes that its training held out.
pub fn evaluate(folder: &Path, cases: Option<&Path>) -> Result<Evaluation> {
    let (manifest, held_out) = (Manifest::read(folder), text::held_out(folder));
    if let Some(file) = cases.or(held_out.as_deref())
        && let Some(model) = text::load(folder)?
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
        // The reference's manifest is of another kind, and gives no control.
        let frequency = manifest.ok().map(|manifest| manifest.ingredient_frequency);
        return predictor::score_files(&Predictor::load(folder)?, &[cases.to_owned()], frequency.as_deref());
    }
    let Manifest { training: Training { mut scores, generated, .. }, ingredient_frequency, .. } = manifest?;
    if folder.join(RANKER_MANIFEST).exists() {
        scores.extend(document::read_json::<Manifest>(&folder.join(RANKER_MANIFEST))?.training.scores);
    }
    if scores.is_empty() {
        let message =
            format!("{} has no held-out recipes to be scored on, so it has no quality score", folder.display());
        return Err(Error::refused(
            message,
            "train with hold_out = true on enough recipes, or give --cases from recipes it never saw",
        ));
    }
    let files = crate::completion::test_files(folder);
    if !files[0].exists() {
        return Ok(Evaluation { scores, unknown: 0, generated, computed: false });
    }
    Ok(Evaluation {
        generated,
        ..predictor::score_files(&Predictor::load(folder)?, &files, Some(&ingredient_frequency))?
    })
}
