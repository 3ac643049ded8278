//! A predictor's ranks for hidden ingredients.

use std::path::PathBuf;

use docket_base::Result;
use docket_corpus::Split;
use docket_receipt::facts::Score;
use docket_search::Sets;

use super::model::Predictor;
use super::network::Network;
use crate::completion::{self, Cases, EncodedCase, draw, rank, save_cases, test_files};
use crate::layers::{Dropout, to_host};
use crate::scores::Evaluation;
use crate::training::Job;

const CURVE_CASES: usize = 2_000;

/// Few enough validation cases to score after every epoch.
pub(super) fn for_the_curve(job: &Job, sets: &Sets) -> Vec<EncodedCase> {
    let mut cases = draw(job, sets, Split::Validation, CURVE_CASES);
    cases.sort_by_key(|(_, context)| context.len());
    cases
}

fn ranks(network: &Network, cases: &[EncodedCase]) -> Result<Vec<f64>> {
    let mut ranks = Vec::new();
    for batch in cases.chunks(256) {
        let contexts: Vec<_> = batch.iter().map(|(_, context)| &context[..]).collect();
        let logits = to_host(network.forward(&contexts, &mut Dropout::off()))?;
        ranks.extend(logits.chunks(logits.len() / batch.len()).zip(batch).map(|(logits, case)| rank(logits, case)));
    }
    Ok(ranks)
}

/// Recall@10, if there are any cases.
pub(super) fn recall(network: &Network, cases: &[EncodedCase]) -> Result<Option<f64>> {
    if cases.is_empty() {
        return Ok(None);
    }
    Ok(Some(completion::recall(&ranks(network, cases)?)))
}

/// Saves the held-out cases, and scores those of the test split.
pub(super) fn hold_out(predictor: &Predictor, job: &Job, sets: &Sets, frequency: &[u32]) -> Result<Vec<Score>> {
    if !save_cases(job, sets)? {
        return Ok(Vec::new());
    }
    Ok(score_files(predictor, &test_files(job.folder), Some(frequency))?.scores)
}

pub(crate) fn score_files(predictor: &Predictor, paths: &[PathBuf], frequency: Option<&[u32]>) -> Result<Evaluation> {
    let mut evaluation = Evaluation { scores: Vec::new(), unknown: 0, generated: false, computed: true };
    for path in paths {
        let cases = Cases::read(path, &predictor.vocabulary, frequency)?;
        evaluation.scores.extend(cases.scores(&cases.padded(ranks(&predictor.network, &cases.known)?), false));
        evaluation.unknown += cases.unknown();
    }
    Ok(evaluation)
}
