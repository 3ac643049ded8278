//! Recall and reciprocal rank of a hidden ingredient, beside popularity.

use std::path::{Path, PathBuf};

use docket_base::{Document, Error, Result, document, output};
use docket_corpus::{Split, Vocabulary, json_lines};
use docket_receipt::facts::Score;
use docket_search::{Ingredient, MAX_LENGTH, Sets};
use rand::prelude::*;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Predictor;
use super::network::Network;
use crate::files::cases_name;
use crate::layers::{Noise, to_host};
use crate::run::Job;
use crate::{Evaluation, Random};

/// A run's held-out cases. They are never exported.
const CASES: &str = "cases";
const TEST_SETS: [&str; 2] = ["test", "test-two-given"];
const MOST_CASES: usize = 20_000;
const CURVE_CASES: usize = 2_000;
/// The commonest ingredients, which any model finds, and which hide how it does on the rest.
pub(crate) const STAPLES: usize = 20;

/// A name, and the credit for a rank.
type Metric = (&'static str, fn(f64) -> f64);
const METRICS: [Metric; 2] = [("recall@10", |rank| f64::from(u8::from(rank <= 10.0))), ("mrr", f64::recip)];

/// One line of a file of cases.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Case {
    #[schemars(length(max = MAX_LENGTH))]
    context: Vec<String>,
    target: String,
}

impl Document for Case {
    const SCHEMA: &'static str = "completion-case.v1";
}

fn case_file(folder: &Path, name: &str) -> PathBuf {
    folder.join(CASES).join(format!("{name}.jsonl"))
}

pub(crate) fn test_files(folder: &Path) -> [PathBuf; 2] {
    TEST_SETS.map(|name| case_file(folder, name))
}

/// Hides one ingredient of each of up to `most` recipes of a split.
fn draw(job: &Job, sets: &Sets, split: Split, most: usize) -> Vec<Known> {
    // One seed for every run, so that models of a corpus meet the same cases.
    let mut rng = Random::seed_from_u64(0);
    let rows: Vec<_> =
        (0..sets.len()).filter(|&row| job.corpus.is_in(row, split) && sets.get(row).len() >= 3).collect();
    let hide = |&row: &usize| {
        let mut context = sets.get(row).to_vec();
        context.shuffle(&mut rng);
        (context.remove(0), context)
    };
    rows.sample(&mut Random::seed_from_u64(0), most).map(hide).collect()
}

/// Few enough validation cases to score after every epoch.
pub(super) fn for_the_curve(job: &Job, sets: &Sets) -> Vec<Known> {
    let mut cases = draw(job, sets, Split::Validation, CURVE_CASES);
    cases.sort_by_key(|(_, context)| context.len());
    cases
}

fn ranks(network: &Network, cases: &[Known]) -> Result<Vec<f64>> {
    let mut ranks = Vec::new();
    for batch in cases.chunks(256) {
        let contexts: Vec<_> = batch.iter().map(|(_, context)| &context[..]).collect();
        let logits = to_host(network.forward(&contexts, &mut Noise::off()))?;
        ranks.extend(logits.chunks(logits.len() / batch.len()).zip(batch).map(|(logits, case)| rank(logits, case)));
    }
    Ok(ranks)
}

/// Recall@10, if there are any cases.
pub(super) fn recall(network: &Network, cases: &[Known]) -> Result<Option<f64>> {
    let hits: f64 = ranks(network, cases)?.into_iter().map(METRICS[0].1).sum();
    Ok((!cases.is_empty()).then(|| hits / cases.len() as f64))
}

/// Saves the held-out cases in the run. False if there are no test cases.
pub(crate) fn save_cases(job: &Job, sets: &Sets) -> Result<bool> {
    let save = |name: &str, split: Split, most_shown: usize| {
        let (cases, mut lines) = (draw(job, sets, split, MOST_CASES), String::new());
        let named = |&id: &Ingredient| job.corpus.vocabulary.name(id).to_owned();
        for (target, context) in &cases {
            let case = Case { context: context.iter().take(most_shown).map(named).collect(), target: named(target) };
            lines += &format!("{}\n", document::checked_value(&case, name)?);
        }
        output::create(&case_file(job.folder, name), lines).map(|()| cases.len())
    };
    save("validation", Split::Validation, MAX_LENGTH)?;
    Ok(save(TEST_SETS[0], Split::Test, MAX_LENGTH)? + save(TEST_SETS[1], Split::Test, 2)? > 0)
}

/// Saves the held-out cases, and scores those of the test split.
pub(super) fn hold_out(predictor: &Predictor, job: &Job, sets: &Sets, frequency: &[u32]) -> Result<Vec<Score>> {
    if !save_cases(job, sets)? {
        return Ok(Vec::new());
    }
    Ok(score_files(predictor, &test_files(job.folder), Some(frequency))?.scores)
}

/// A target and its context.
pub(crate) type Known = (Ingredient, Vec<Ingredient>);

/// The cases whose names are all in the vocabulary, shortest first, and the number of all.
pub(crate) fn read_cases(path: &Path, vocabulary: &Vocabulary) -> Result<(Vec<Known>, usize)> {
    let cases = json_lines::<Case>(path, r#"{"context": ["egg", "flour"], "target": "milk"}"#)?;
    let mut known = Vec::new();
    for (line, case) in &cases {
        document::checked_value(case, format_args!("{}: line {line}", path.display()))?;
        let context: Option<Vec<_>> = case.context.iter().map(|name| vocabulary.id(name)).collect();
        known.extend(vocabulary.id(&case.target).zip(context));
    }
    if known.is_empty() {
        let message = format!("every case in {} names an ingredient that the model lacks", path.display());
        return Err(Error::input(message, "use the names in the model's config.json"));
    }
    known.sort_by_key(|(_, context)| context.len());
    Ok((known, cases.len()))
}

/// With the context ruled out, and ties at their middle rank.
pub(crate) fn rank(scores: &[f32], (target, context): &Known) -> f64 {
    let own = scores[usize::from(*target)];
    let weight = |score: f32| if score > own { 1.0 } else { 0.5 * f64::from(u8::from(score == own)) };
    let ruled_out: std::collections::BTreeSet<_> = context.iter().map(|&id| usize::from(id)).collect();
    if ruled_out.contains(&usize::from(*target)) {
        return f64::INFINITY;
    }
    0.5 + scores.iter().map(|&score| weight(score)).sum::<f64>()
        - ruled_out.iter().map(|&id| weight(scores[id])).sum::<f64>()
}

pub(crate) fn score_files(predictor: &Predictor, paths: &[PathBuf], frequency: Option<&[u32]>) -> Result<Evaluation> {
    let size = predictor.vocabulary.size();
    let popularity: Option<Vec<f32>> = frequency
        .filter(|counts| counts.len() == size)
        .map(|counts| counts.iter().map(|&count| count as f32).collect());
    let mut evaluation = Evaluation { scores: Vec::new(), unknown: 0, generated: false, computed: true };
    for path in paths {
        let (cases, n) = read_cases(path, &predictor.vocabulary)?;
        let ranks = ranks(&predictor.network, &cases)?;
        let control: Option<Vec<f64>> =
            popularity.as_ref().map(|counts| cases.iter().map(|case| rank(counts, case)).collect());
        // A case with an unknown name has no rank, and is a miss in every group.
        let score = |metric: &str, credit: fn(f64) -> f64, counts: &dyn Fn(&Known) -> bool| {
            let n = n - cases.iter().filter(|case| !counts(case)).count();
            let mean = |ranks: &[f64]| {
                let counted = ranks.iter().zip(&cases).filter(|(_, case)| counts(case));
                counted.map(|(&rank, _)| credit(rank)).sum::<f64>() / n as f64
            };
            (n > 0).then(|| Score {
                cases: cases_name(path),
                n: n as u64,
                metric: metric.to_owned(),
                value: mean(&ranks),
                controls: control.iter().map(|ranks| ("popularity".to_owned(), mean(ranks))).collect(),
            })
        };
        evaluation.scores.extend(METRICS.into_iter().filter_map(|(metric, credit)| score(metric, credit, &|_| true)));
        if let Some(counts) = &popularity {
            let is_no_staple = |(target, _): &Known| rank(counts, &(*target, Vec::new())) > STAPLES as f64;
            evaluation.scores.extend(score("recall@10 non-staple", METRICS[0].1, &is_no_staple));
        }
        evaluation.unknown += n - cases.len();
    }
    Ok(evaluation)
}

#[test]
fn ranks_skip_the_context_and_share_ties() {
    let scores = [9.0, 5.0, 5.0, 5.0, 7.0, 1.0];
    assert_eq!(rank(&scores, &(1, vec![])), 4.0);
    assert_eq!(rank(&scores, &(1, vec![0, 2])), 2.5);
    assert_eq!(rank(&scores, &(0, vec![5])), 1.0);
}
