//! Many models on the same cases, with paired intervals.

mod bootstrap;
mod chart;
mod contestant;
mod course;
mod outside;
mod table;

use std::path::Path;

use docket_base::{Document, Result, document, output, progress};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use contestant::{Contestant, Scoring, holds_vectors};
pub use course::Course;
pub(crate) use course::held_out_scores;

use crate::completion::{Cases, NON_STAPLE, hits, mrr, recall_of};
use crate::statistics::{Gain, mean};
use bootstrap::Resampled;

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Leaderboard {
    /// The cases are of a generated corpus.
    generated: bool,
    boards: Vec<Board>,
}

impl Document for Leaderboard {
    const SCHEMA: &'static str = "leaderboard.v1";
}

/// The standings on one file of cases.
#[derive(Serialize, Deserialize, JsonSchema)]
struct Board {
    cases: String,
    n: usize,
    /// Cases with a name that the first model lacks. Each is a miss for all.
    unknown: usize,
    /// By the first model's training records.
    popularity: Option<Measure>,
    /// Best first.
    entries: Vec<Entry>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct Entry {
    name: String,
    /// As its run recorded them.
    training_seconds: Option<f64>,
    /// Its recall@10 less that of the first entry.
    to_leader: Gain,
    /// The first decides its place: native if it has that, and else centred.
    scorings: Vec<Scored>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct Scored {
    scoring: Scoring,
    #[serde(flatten)]
    measure: Measure,
    /// Its recall@10 less that of popularity.
    lift: Option<Gain>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct Measure {
    recall_at_10: f64,
    interval_95: [f64; 2],
    non_staple_recall_at_10: Option<f64>,
    recall_at_50: f64,
    mrr: f64,
    /// Nothing if half of the targets have no rank.
    median_rank: Option<f64>,
}

impl Measure {
    fn new(cases: &Cases, ranks: &[f64], recall: &Resampled) -> Self {
        let mut sorted = ranks.to_vec();
        sorted.sort_by(f64::total_cmp);
        let median = (sorted[(ranks.len() - 1) / 2] + sorted[ranks.len() / 2]) / 2.0;
        let non_staples = cases.groups().into_iter().find(|(name, _)| *name == NON_STAPLE);
        Self {
            recall_at_10: recall.mean,
            interval_95: recall.interval(),
            non_staple_recall_at_10: non_staples.map(|(_, members)| recall_of(&members, ranks)),
            recall_at_50: mean(&hits(ranks, 50.0)),
            mrr: mrr(ranks),
            median_rank: median.is_finite().then_some(median),
        }
    }
}

impl Board {
    fn new(course: &Course, cases: &Cases, contestants: &[Contestant]) -> Result<Self> {
        let bar = progress::steps("scoring", contestants.len() as u64);
        let ranked: Vec<_> =
            bar.wrap_iter(contestants.iter()).map(|it| course.ranks(it, cases)).collect::<Result<_>>()?;
        let series = ranked.iter().flatten().map(|(_, ranks)| ranks).chain(&cases.popularity);
        let mut recalls = Resampled::together(&series.map(|ranks| hits(ranks, 10.0)).collect::<Vec<_>>()).into_iter();
        let mut field: Vec<_> = (contestants.iter().zip(&ranked))
            .map(|(contestant, ranks)| (contestant, ranks, recalls.by_ref().take(ranks.len()).collect::<Vec<_>>()))
            .collect();
        let control = recalls.next();
        field.sort_by(|one, other| other.2[0].mean.total_cmp(&one.2[0].mean));

        let scored = |((scoring, ranks), recall): (&(Scoring, Vec<f64>), &Resampled)| Scored {
            scoring: *scoring,
            measure: Measure::new(cases, ranks, recall),
            lift: control.as_ref().map(|control| recall.over(control)),
        };
        let entries = field.iter().map(|(contestant, ranks, recalls)| Entry {
            name: contestant.name.replace(char::is_control, " "),
            training_seconds: contestant.manifest.as_ref().map(|manifest| manifest.training.seconds),
            to_leader: recalls[0].over(&field[0].2[0]),
            scorings: ranks.iter().zip(recalls).map(scored).collect(),
        });
        Ok(Self {
            cases: cases.name.replace(char::is_control, " "),
            n: cases.n,
            unknown: cases.unknown(),
            popularity: cases
                .popularity
                .as_ref()
                .zip(control.as_ref())
                .map(|(ranks, it)| Measure::new(cases, ranks, it)),
            entries: entries.collect(),
        })
    }

    fn title(&self, generated: bool) -> String {
        let noun = if generated { "generated case" } else { "case" };
        format!("Recall@10 on {} ({})", self.cases, progress::counted(self.n, noun))
    }
}

impl Leaderboard {
    /// There must be a contestant.
    pub fn new(course: &Course, contestants: &[Contestant]) -> Result<Self> {
        let boards = course.files.iter().map(|cases| Board::new(course, cases, contestants));
        Ok(Self { generated: course.generated, boards: boards.collect::<Result<_>>()? })
    }

    /// Tables that read well as plain text and as Markdown.
    pub fn tables(&self) -> String {
        self.boards.iter().map(|board| table::table(board, self.generated)).collect::<Vec<_>>().join("\n")
    }

    pub fn write(&self, folder: &Path) -> Result<()> {
        document::write_json(&folder.join("leaderboard.json"), self)?;
        output::create(&folder.join("leaderboard.md"), self.tables())?;
        output::create(&folder.join("leaderboard.svg"), chart::chart(&self.boards, self.generated))
    }
}
