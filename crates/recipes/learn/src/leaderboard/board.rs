//! The standings on one file of cases, and how they are worked out.

use docket_base::{Result, progress};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::bootstrap::Resampled;
use crate::completion::{Cases, Entry, EvalSet, NON_STAPLE, Scoring, hits, mrr, recall_of};
use crate::statistics::{Gain, mean};

/// The standings on one file of cases.
#[derive(Serialize, Deserialize, JsonSchema)]
pub(super) struct Board {
    pub cases: String,
    pub n: usize,
    /// Cases with a name that the first model lacks. Each is a miss for all.
    pub unknown: usize,
    /// By the first model's training records.
    pub popularity: Option<Measure>,
    /// Best first.
    pub entries: Vec<Standing>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "Entry")]
pub(super) struct Standing {
    pub name: String,
    /// As its run recorded them.
    pub training_seconds: Option<f64>,
    /// Its recall@10 less that of the first entry.
    pub to_leader: Gain,
    /// The first decides its place: native if it has that, and else centred.
    pub scorings: Vec<Scored>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub(super) struct Scored {
    pub scoring: Scoring,
    #[serde(flatten)]
    pub measure: Measure,
    /// Its recall@10 less that of popularity.
    pub lift: Option<Gain>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub(super) struct Measure {
    pub recall_at_10: f64,
    pub interval_95: [f64; 2],
    pub non_staple_recall_at_10: Option<f64>,
    pub recall_at_50: f64,
    pub mrr: f64,
    /// Nothing if half of the targets have no rank.
    pub median_rank: Option<f64>,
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

/// An entry's ranks and its resampled recall@10, by each of its scorings.
struct RankedEntry<'a> {
    entry: &'a Entry,
    ranks: &'a [(Scoring, Vec<f64>)],
    recalls: Vec<Resampled>,
}

impl Board {
    pub fn new(eval_set: &EvalSet, cases: &Cases, entries: &[Entry]) -> Result<Self> {
        let bar = progress::steps("scoring", entries.len() as u64);
        let ranked: Vec<_> =
            bar.wrap_iter(entries.iter()).map(|it| eval_set.ranks(it, cases)).collect::<Result<_>>()?;
        let series = ranked.iter().flatten().map(|(_, ranks)| ranks).chain(&cases.popularity);
        let mut recalls = Resampled::together(&series.map(|ranks| hits(ranks, 10.0)).collect::<Vec<_>>()).into_iter();
        let mut best_first = Vec::new();
        for (entry, ranks) in entries.iter().zip(&ranked) {
            best_first.push(RankedEntry { entry, ranks, recalls: recalls.by_ref().take(ranks.len()).collect() });
        }
        let control = recalls.next();
        best_first.sort_by(|one, other| other.recalls[0].mean.total_cmp(&one.recalls[0].mean));

        let scored = |((scoring, ranks), recall): (&(Scoring, Vec<f64>), &Resampled)| Scored {
            scoring: *scoring,
            measure: Measure::new(cases, ranks, recall),
            lift: control.as_ref().map(|control| recall.over(control)),
        };
        let standings = best_first.iter().map(|RankedEntry { entry, ranks, recalls }| Standing {
            name: entry.name.replace(char::is_control, " "),
            training_seconds: entry.manifest.as_ref().map(|manifest| manifest.training.seconds),
            to_leader: recalls[0].over(&best_first[0].recalls[0]),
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
            entries: standings.collect(),
        })
    }

    pub fn title(&self, generated: bool) -> String {
        let noun = if generated { "generated case" } else { "case" };
        format!("Recall@10 on {} ({})", self.cases, progress::counted(self.n, noun))
    }
}
