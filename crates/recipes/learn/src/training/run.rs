//! What every training run has in common.

use std::path::Path;
use std::time::Instant;

use docket_base::{Document, Result, document};
use docket_corpus::Corpus;
use docket_receipt::Check;
use docket_receipt::facts::{self, Score, Training, TrainingPass};

use super::device::Hardware;
use crate::manifest::TrainingManifest;

/// A finished run, and the checks for its receipt.
pub struct Trained {
    pub manifest: TrainingManifest,
    pub checks: Vec<Check>,
}

/// What a run trains on, where, and into which folder.
pub(crate) struct Job<'a> {
    pub corpus: &'a Corpus,
    pub receipt: &'a facts::Corpus,
    pub hardware: &'a Hardware,
    pub folder: &'a Path,
    pub started: Instant,
}

/// What a trainer has to report.
pub(crate) struct RunResult {
    pub parameters: u64,
    pub passes: Vec<TrainingPass>,
    pub scores: Vec<Score>,
    pub ingredient_frequency: Vec<u32>,
}

impl Job<'_> {
    pub fn manifest<D: Document>(&self, model: &str, declaration: &D, result: RunResult) -> Result<TrainingManifest> {
        let training = Training {
            model: model.to_owned(),
            declaration: settings(declaration)?,
            base_model: None,
            base_folder: None,
            device: self.hardware.description.clone(),
            parameters: result.parameters,
            seconds: self.started.elapsed().as_millis() as f64 / 1000.0,
            passes: result.passes,
            scores: result.scores,
            generated: self.receipt.generated,
        };
        let corpus_sha256 = self.corpus.description.records_sha256;
        Ok(TrainingManifest { training, corpus_sha256, ingredient_frequency: result.ingredient_frequency })
    }
}

/// The declaration as JSON. Going through text keeps a 32-bit 0.01 from becoming 0.009999999776.
pub(crate) fn settings(declaration: &impl Document) -> Result<serde_json::Value> {
    Ok(serde_json::from_str(&document::to_json(declaration)?).expect("it was just written as JSON"))
}
