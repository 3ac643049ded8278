//! Chooses a policy on validation queries, and only then scores the test queries.

use std::collections::BTreeMap;
use std::time::Instant;

use docket_base::{Document, progress};
use docket_corpus::Split;
use docket_receipt::facts::Score;
use docket_receipt::{Check, CheckName};
use docket_search::Ranker;
use rand::SeedableRng;
use rayon::prelude::*;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::declaration::Declaration;
use super::lists::{Candidate, Negatives};
use super::policy::Policy;
use super::queries::{Protocol, QuerySampler};
use crate::random::Random;
use crate::statistics::{Gain, mean, quantile};

const MOST_EMPTY_SHARE: f64 = 0.05;
const TIMEOUT_MILLISECONDS: f64 = 5000.0;

/// Counts and shares only: no query and no recipe.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Report {
    pub selection: Selection,
    pub test: Partition,
    /// The time that each policy took to train, the making of its queries included.
    pub stage_seconds: BTreeMap<Policy, f64>,
    pub generated: bool,
}

impl Document for Report {
    const SCHEMA: &'static str = "recipe-evaluation.v1";
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Selection {
    /// The winner of the contests if it also beats the heuristic in the whole finder, or else the heuristic.
    pub policy: Policy,
    pub protocol: Protocol,
    pub contests: Vec<Contest>,
    pub validation: Partition,
}

impl Document for Selection {
    const SCHEMA: &'static str = "recipe-selection.v1";
}

/// On the validation lists. The challenger wins if its gain is surely above zero.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Contest {
    challenger: Policy,
    holder: Policy,
    gain: Gain,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Partition {
    /// How many lists had a negative.
    lists: usize,
    /// The share of positives among each list's best scores.
    list_accuracy: BTreeMap<Policy, f64>,
    live: Vec<Live>,
}

/// The whole finder, with one policy, on the queries of one protocol. Any recipe with the source's set is a hit.
#[derive(Serialize, Deserialize, JsonSchema)]
struct Live {
    protocol: Protocol,
    policy: Policy,
    queries: usize,
    recall_at_1: f64,
    recall_at_5: f64,
    /// In recall at 5.
    gain_over_heuristic: Gain,
    empty: usize,
    /// Results that broke a limit of their query.
    violations: usize,
    timeouts: usize,
    median_milliseconds: f64,
    p95_milliseconds: f64,
}

pub struct Evaluator<'a> {
    pub declaration: &'a Declaration,
    pub sampler: &'a QuerySampler<'a>,
    pub negatives: &'a Negatives<'a>,
    /// In the order of [`Policy::ALL`].
    pub rankers: Vec<Ranker>,
}

impl Evaluator<'_> {
    pub fn select(&self) -> Selection {
        let accuracy = self.lists(Split::Validation, self.declaration.validation_lists);
        let protocol = self.declaration.protocol;
        let mut holder = Policy::Heuristic;
        let mut contests = Vec::new();
        for challenger in Policy::LEARNED {
            let gain = Gain::of(&accuracy[challenger as usize], &accuracy[holder as usize]);
            contests.push(Contest { challenger, holder, gain });
            if gain.is_established() {
                holder = challenger;
            }
        }
        let validation = self.partition(Split::Validation, &accuracy);
        let promoted = validation.live(protocol, holder).is_some_and(|live| live.gain_over_heuristic.is_established());
        Selection { policy: if promoted { holder } else { Policy::Heuristic }, protocol, contests, validation }
    }

    pub fn test(&self) -> Partition {
        self.partition(Split::Test, &self.lists(Split::Test, 2 * self.declaration.validation_lists))
    }

    fn partition(&self, split: Split, accuracy: &[Vec<f64>]) -> Partition {
        Partition {
            lists: accuracy[0].len(),
            list_accuracy: Policy::ALL.into_iter().zip(accuracy.iter().map(|values| mean(values))).collect(),
            live: Protocol::ALL.into_iter().flat_map(|protocol| self.live(split, protocol)).collect(),
        }
    }

    /// Each policy's accuracy on each list that has a negative.
    fn lists(&self, split: Split, count: usize) -> Vec<Vec<f64>> {
        let queries = self
            .sampler
            .held_out(split, count, |row, _, rng| Some(self.sampler.query(self.declaration.protocol, row, rng)));
        let list = |(row, query): &(usize, _)| {
            self.negatives.list(self.sampler.index, *row, query, &mut Random::seed_from_u64(*row as u64))
        };
        let lists: Vec<_> =
            queries.par_iter().map(list).filter(|list| list.iter().any(|negative| !negative.positive)).collect();
        self.rankers.iter().map(|ranker| lists.iter().map(|list| accuracy(ranker, list)).collect()).collect()
    }

    fn live(&self, split: Split, protocol: Protocol) -> Vec<Live> {
        let index = self.sampler.index;
        let count = self.declaration.live_queries;
        let queries =
            self.sampler.held_out(split, count, |row, number, rng| self.sampler.live_query(protocol, row, number, rng));
        let bar = progress::steps(split.name(), (queries.len() * self.rankers.len()) as u64);
        let mut baseline = None;
        let measure = |(policy, ranker): (Policy, &Ranker)| {
            let mut places = Vec::new();
            let mut milliseconds = Vec::new();
            let mut empty = 0;
            let mut violations = 0;
            for (source, query) in &queries {
                let started = Instant::now();
                let hits = index.find(query, ranker, 5).hits;
                milliseconds.push(started.elapsed().as_micros() as f64 / 1000.0);
                places.push(hits.iter().position(|hit| hit.set == index.sets.get(*source)));
                empty += usize::from(hits.is_empty());
                violations += hits.iter().filter(|hit| !query.admits(hit.set, &index.details[hit.row])).count();
                bar.inc(1);
            }
            let within = |top: usize| {
                places.iter().map(|place| f64::from(place.is_some_and(|place| place < top))).collect::<Vec<_>>()
            };
            Live {
                protocol,
                policy,
                queries: queries.len(),
                recall_at_1: mean(&within(1)),
                recall_at_5: mean(&within(5)),
                gain_over_heuristic: Gain::of(&within(5), baseline.get_or_insert_with(|| within(5))),
                empty,
                violations,
                timeouts: milliseconds.iter().filter(|&&taken| taken > TIMEOUT_MILLISECONDS).count(),
                median_milliseconds: quantile(&milliseconds, 0.5),
                p95_milliseconds: quantile(&milliseconds, 0.95),
            }
        };
        Policy::ALL.into_iter().zip(&self.rankers).map(measure).collect()
    }
}

fn accuracy(ranker: &Ranker, list: &[Candidate]) -> f64 {
    let score = |candidate: &Candidate| ranker.score(&candidate.features);
    let best = list.iter().map(score).fold(f32::MIN, f32::max);
    let leaders = list.iter().filter(|candidate| best - score(candidate) <= 1e-6);
    mean(&leaders.map(|leader| f64::from(leader.positive)).collect::<Vec<_>>())
}

impl Partition {
    fn live(&self, protocol: Protocol, policy: Policy) -> Option<&Live> {
        self.live.iter().find(|live| live.protocol == protocol && live.policy == policy)
    }
}

impl Report {
    fn selected(&self) -> impl Iterator<Item = &Live> {
        self.selection.validation.live.iter().chain(&self.test.live).filter(|live| live.policy == self.selection.policy)
    }

    pub fn fewest_live_queries(&self) -> usize {
        self.selected().map(|live| live.queries).min().unwrap_or(0)
    }

    pub fn operational_check(&self) -> Check {
        let total = |count: fn(&Live) -> usize| self.selected().map(count).sum::<usize>();
        let [queries, empty] = [total(|live| live.queries), total(|live| live.empty)];
        let [violations, timeouts] = [total(|live| live.violations), total(|live| live.timeouts)];
        let how = format!(
            "the {} policy was selected; {queries} live queries gave {violations} results outside their limits, \
             {timeouts} timeouts and {empty} empty answers",
            self.selection.policy.name()
        );
        Check::new(
            CheckName::Finder,
            violations + timeouts == 0 && empty as f64 <= MOST_EMPTY_SHARE * queries as f64,
            how,
        )
    }

    /// The selected policy's test scores. The control is the heuristic, or the learned policies if the heuristic won.
    pub fn scores(&self) -> Vec<Score> {
        let chosen = self.selection.policy;
        let controls = if chosen == Policy::Heuristic { &Policy::LEARNED[..] } else { &[Policy::Heuristic] };
        let score = |selected: &Live, top: usize| {
            let recall = |live: &Live| if top == 1 { live.recall_at_1 } else { live.recall_at_5 };
            let controls = controls.iter().filter_map(|&policy| self.test.live(selected.protocol, policy));
            Score {
                cases: format!("{}-test", selected.protocol.name()),
                n: selected.queries as u64,
                metric: format!("recall@{top}"),
                value: recall(selected),
                controls: controls.map(|live| (live.policy.name().to_owned(), recall(live))).collect(),
            }
        };
        let selected = self.test.live.iter().filter(|live| live.policy == chosen);
        selected.flat_map(|live| [score(live, 1), score(live, 5)]).collect()
    }
}
