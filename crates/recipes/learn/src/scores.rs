//! Scores, as every model reports them.

use docket_base::progress::HumanCount;
use docket_receipt::facts::Score;
use schemars::JsonSchema;
use serde::Serialize;

/// A score as one line of a report.
pub fn score_line(score: &Score, generated: bool) -> String {
    let controls: String = score.controls.iter().map(|(name, value)| format!("  {name} {value:.4}")).collect();
    let kind = if generated { "generated cases" } else { "cases" };
    format!("{:<16} {:<20} {:.4}{controls}  ({} {kind})", score.cases, score.metric, score.value, HumanCount(score.n))
}

#[derive(Serialize, JsonSchema)]
pub struct Evaluation {
    pub scores: Vec<Score>,
    /// Cases that name an ingredient outside the vocabulary. Each counts as a miss.
    pub unknown: usize,
    /// The cases are of a generated corpus.
    pub generated: bool,
    /// False for recorded scores, whose cases are not in the folder.
    pub computed: bool,
}

/// A score whose `cases` is left blank, for the caller that knows the name of their file.
pub(crate) fn new(metric: &str, n: usize, value: f64, controls: impl IntoIterator<Item = (String, f64)>) -> Score {
    Score { cases: String::new(), n: n as u64, metric: metric.into(), value, controls: controls.into_iter().collect() }
}
