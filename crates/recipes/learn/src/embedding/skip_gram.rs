//! Skip-gram with negative sampling, on walks through a graph or on the records themselves.
//!
//! A batch is a table of how often each pair occurs in it. Negatives count by their expectation and are not drawn.

use docket_base::progress;
use docket_corpus::Chemistry;
use docket_search::Ingredient;
use rand::distr::weighted::WeightedIndex;
use rand::prelude::*;

use super::descent::{Parameters, Schedule, gradients, sigmoid};
use super::graph::Graph;
use crate::matrix::Matrix;
use crate::random::Random;

const NEGATIVES: f32 = 5.0;
const WALK: usize = 50;
const WINDOW: usize = 7;

/// A weighted graph to walk on.
pub struct WalkGraph(Vec<Option<(Vec<u16>, WeightedIndex<f32>)>>);

impl WalkGraph {
    /// Each of `edges` leads both ways.
    fn new(nodes: usize, edges: impl Iterator<Item = (usize, usize, f32)>) -> Self {
        let mut lists = vec![(Vec::new(), Vec::new()); nodes];
        for (from, to, weight) in edges.flat_map(|(a, b, weight)| [(a, b, weight), (b, a, weight)]) {
            lists[from].0.push(to as u16);
            lists[from].1.push(weight);
        }
        Self(lists.into_iter().map(|(ends, weights)| Some((ends, WeightedIndex::new(weights).ok()?))).collect())
    }

    /// With `chemistry`, compounds are further nodes, and an average edge between ingredients weighs ten of theirs.
    pub fn through(graph: &Graph, chemistry: Option<&Chemistry>) -> Self {
        let size = graph.size();
        let weights = graph.weights();
        let scale = 20.0 * graph.edges().count() as f32 / weights.row_sums().iter().sum::<f32>();
        let pairs: std::collections::BTreeSet<_> = chemistry.iter().flat_map(|it| it.pairs()).collect();
        let compounds = pairs.into_iter().map(|(ingredient, compound)| (ingredient, size + compound, 1.0));
        let ingredients = graph.edges().map(|(a, b, _)| (a, b, scale * weights[[a, b]]));
        Self::new(size + chemistry.map_or(0, |it| it.compounds.len()), ingredients.chain(compounds))
    }

    /// One graph of ingredients and compounds for each class.
    pub fn by_class(chemistry: &Chemistry, size: usize) -> Vec<Self> {
        let class = |pairs: &Vec<(Ingredient, usize)>| {
            let edges = pairs.iter().map(|&(ingredient, compound)| (ingredient.into(), size + compound, 1.0));
            Self::new(size + chemistry.compounds.len(), edges)
        };
        chemistry.classes.iter().map(class).collect()
    }

    fn walk(&self, mut node: usize, rng: &mut Random) -> [usize; WALK] {
        std::array::from_fn(|_| {
            let (ends, odds) = self.0[node].as_ref().expect("a walk starts on an edge, and edges lead both ways");
            std::mem::replace(&mut node, ends[odds.sample(rng)].into())
        })
    }
}

struct SkipGram {
    centres: Parameters,
    contexts: Parameters,
    /// Each node's share of the negatives.
    negative_shares: Vec<f32>,
    pairs: Matrix,
}

impl SkipGram {
    /// Nodes past the end of `frequency` are in no record.
    fn new(nodes: usize, frequency: &[f32], dimension: usize, rng: &mut Random) -> Self {
        let [centres, contexts] =
            [(); 2].map(|()| Parameters::uniform(nodes, dimension, (dimension as f64).sqrt().recip(), rng));
        let negative_shares: Vec<_> =
            (0..nodes).map(|node| (frequency.get(node).unwrap_or(&0.0) + 1.0).powf(0.75)).collect();
        let total: f32 = negative_shares.iter().sum();
        Self {
            centres,
            contexts,
            negative_shares: negative_shares.iter().map(|odds| odds / total).collect(),
            pairs: Matrix::zeros(nodes, nodes),
        }
    }

    /// Learns from the pairs that were counted since the last step.
    fn step(&mut self, rate: f32) {
        let pairs = &self.pairs;
        let totals = self.pairs.row_sums();
        let [_, for_centres, for_contexts] = gradients(&self.centres.values, &self.contexts.values, |a, b, dot| {
            (pairs[[a, b]] + NEGATIVES * totals[a] * self.negative_shares[b]) * sigmoid(dot) - pairs[[a, b]]
        });
        self.centres.adam(&for_centres, rate);
        self.contexts.adam(&for_contexts, rate);
        self.pairs.values.fill(0.0);
    }
}

/// Each epoch, every one of the first `starts` nodes that has an edge begins `walks` walks, shared among `graphs`.
pub fn on_walks(
    graphs: &[WalkGraph],
    starts: usize,
    walks: usize,
    frequency: &[f32],
    schedule: &Schedule,
    rng: &mut Random,
) -> Matrix {
    let mut model = SkipGram::new(graphs[0].0.len(), frequency, schedule.dimension, rng);
    let connected = |paths| (0..starts).map(move |node| (paths, node));
    let starts: Vec<(&WalkGraph, usize)> =
        graphs.iter().flat_map(connected).filter(|(paths, node)| paths.0[*node].is_some()).collect();
    let mut plan = starts.repeat(walks.div_ceil(graphs.len()));
    let batches = (plan.len() * (WALK - WINDOW + 1)).div_ceil(schedule.batch_size).max(1);
    let bar = progress::steps("skip-gram", (schedule.epochs * plan.len()) as u64);
    for _ in 0..schedule.epochs {
        plan.shuffle(rng);
        for batch in plan.chunks(plan.len().div_ceil(batches).max(1)) {
            for &(paths, start) in batch {
                for window in paths.walk(start, rng).windows(WINDOW) {
                    for &context in window[1..].iter() {
                        model.pairs[[window[0], context]] += 1.0;
                    }
                }
            }
            model.step(schedule.learning_rate);
            bar.inc(batch.len() as u64);
        }
    }
    let mut vectors = model.centres.values.select(0..frequency.len());
    // What no walk reaches would keep its random start.
    let is_reached = |node: usize| graphs.iter().any(|paths| paths.0[node].is_some());
    for (_, row) in vectors.each_row_mut().enumerate().filter(|(node, _)| !is_reached(*node)) {
        row.fill(0.0);
    }
    vectors
}

/// Every pair within a record, in a random direction, after frequent ingredients are thinned.
pub fn item2vec(records: &[&[Ingredient]], frequency: &[f32], schedule: &Schedule, rng: &mut Random) -> Matrix {
    let threshold = 1e-4 * frequency.iter().sum::<f32>();
    let keeping: Vec<_> = frequency.iter().map(|count| (threshold / count).sqrt() + threshold / count).collect();
    let mut model = SkipGram::new(frequency.len(), frequency, schedule.dimension, rng);
    let mut records = records.to_vec();
    for _ in progress::steps("skip-gram", schedule.epochs as u64).wrap_iter(0..schedule.epochs) {
        records.shuffle(rng);
        let mut counted = 0;
        for (index, record) in records.iter().enumerate() {
            let kept: Vec<_> =
                record.iter().map(|&id| usize::from(id)).filter(|&id| rng.random::<f32>() < keeping[id]).collect();
            for (place, &one) in kept.iter().enumerate() {
                for &other in &kept[..place] {
                    model.pairs[if rng.random() { [one, other] } else { [other, one] }] += 1.0;
                }
                counted += place;
            }
            if counted >= schedule.batch_size || index + 1 == records.len() {
                model.step(schedule.learning_rate);
                counted = 0;
            }
        }
    }
    model.centres.values
}

#[test]
fn the_fit_is_shifted_pointwise_mutual_information() {
    let counts = Matrix::from_fn(3, 3, |a, b| (1 + (a * 5 + b * b * 3) % 7) as f32);
    let mut model = SkipGram::new(3, &[0.0, 15.0, 80.0], 8, &mut Random::seed_from_u64(1));
    for _ in 0..400 {
        model.pairs = counts.clone();
        model.step(0.02);
    }
    let totals = counts.row_sums();
    let shares = [1.0 / 36.0, 8.0 / 36.0, 27.0 / 36.0];
    let optimum = Matrix::from_fn(3, 3, |a, b| (counts[[a, b]] / (5.0 * totals[a] * shares[b])).ln());
    let gaps = model.centres.values.dots(&model.contexts.values).plus(-1.0, &optimum);
    assert!(gaps.values.iter().all(|gap| gap.abs() < 0.01), "{gaps:?}");
}
