//! For each query, a short list of candidates: its source and some negatives.

use std::cmp::Reverse;

use docket_search::{Features, Index, Query, Ranker};
use rand::distr::weighted::WeightedIndex;
use rand::prelude::*;
use rayon::prelude::*;

use crate::random::Random;

pub const LIST: usize = 16;

/// How many of a retrieved list's negatives are the heuristic's best. The others are a sample of the rest.
const HARDEST: usize = 10;

pub struct Candidate {
    pub features: Features,
    /// It has exactly the source's ingredients.
    pub positive: bool,
    /// The log of how many feasible records it stands for. Without it a list of the heuristic's favourites would
    /// teach that the answer is whichever the heuristic likes least.
    pub log_weight: f32,
}

/// Where negatives come from.
pub enum Negatives<'a> {
    /// 128 random draws, as llmmm makes them. Holds the rows of each ingredient.
    Sampled(Vec<Vec<u32>>),
    /// Every feasible record of the corpus.
    Retrieved,
    /// Every feasible record of the source's pool, as a search of millions for each of millions would take hours.
    Pooled { pools: Vec<Index<'a>>, pool_of: Vec<u32> },
}

impl Negatives<'_> {
    pub fn sampled(index: &Index) -> Self {
        let mut rows = vec![Vec::new(); index.idf().len()];
        for (row, set) in (0..).zip(index.sets.iter()) {
            for &id in set.iter() {
                rows[usize::from(id)].push(row);
            }
        }
        Self::Sampled(rows)
    }

    /// Pools of at most `size` records. Recipes that share their rarest ingredients are pooled together, since
    /// they make the hardest negatives.
    pub fn pooled(index: &Index, frequency: &[u32], size: usize) -> Self {
        let rarest = |row: &u32| {
            let mut set = index.sets.get(*row as usize).to_vec();
            set.sort_unstable_by_key(|&id| frequency[usize::from(id)]);
            [set.first(), set.get(1)].map(|id| id.map(|&id| (Reverse(frequency[usize::from(id)]), id)))
        };
        let mut rows: Vec<u32> = (0..index.sets.len() as u32).collect();
        rows.par_sort_by_cached_key(rarest);
        let mut pool_of = vec![0; rows.len()];
        let size = rows.len().div_ceil(rows.len().div_ceil(size));
        let pool = |(number, rows): (u32, &mut [u32])| {
            rows.sort_unstable();
            for &row in rows.iter() {
                pool_of[row as usize] = number;
            }
            index.subset(rows)
        };
        let pools = (0..).zip(rows.chunks_mut(size)).map(pool).collect();
        Self::Pooled { pools, pool_of }
    }

    /// The source comes first.
    pub fn list(&self, index: &Index, source: usize, query: &Query, rng: &mut Random) -> Vec<Candidate> {
        let featurizer = index.featurizer(query);
        let wanted = index.sets.get(source);
        let candidate = |index: &Index, row: usize, log_weight: f32| {
            let set = index.sets.get(row);
            Candidate {
                features: featurizer.features(set, index.details[row].minutes()),
                positive: set == wanted,
                log_weight,
            }
        };
        let mut list = vec![candidate(index, source, 0.0)];
        let pool = match self {
            Self::Retrieved => index,
            Self::Pooled { pools, pool_of } => &pools[pool_of[source] as usize],
            Self::Sampled(rows_of) => {
                let rows = draw_rows(index, rows_of, query, rng).into_iter().filter(|&row| row != source);
                let (positives, mut negatives): (Vec<_>, Vec<_>) =
                    rows.map(|row| candidate(index, row, 0.0)).partition(|other| other.positive);
                negatives.sort_by(|a, b| {
                    Ranker::Heuristic.score(&b.features).total_cmp(&Ranker::Heuristic.score(&a.features))
                });
                let leftovers = negatives.split_off(negatives.len().min(LIST - 2));
                let mut positives = positives.into_iter();
                list.extend(
                    negatives.into_iter().chain(positives.next()).chain(leftovers).chain(positives).take(LIST - 1),
                );
                return list;
            }
        };
        let mut negatives = pool.score_all(query, &Ranker::Heuristic);
        // Comparing the last ingredient first settles most cases cheaply.
        negatives.retain(|other| other.set.last() != wanted.last() || other.set != wanted);
        if negatives.len() > HARDEST {
            negatives.select_nth_unstable_by(HARDEST, |a, b| b.score.total_cmp(&a.score));
        }
        let (hardest, rest) = negatives.split_at(negatives.len().min(HARDEST));
        let sampled = rest.len().min(LIST - 1 - HARDEST);
        list.extend(hardest.iter().map(|other| candidate(pool, other.row, 0.0)));
        let log_weight = (rest.len() as f32 / sampled as f32).ln();
        list.extend(rest.sample(rng, sampled).map(|other| candidate(pool, other.row, log_weight)));
        list
    }
}

/// The feasible rows among 112 drawn through the pantry's ingredients, rare ones more often, and 16 drawn from all.
fn draw_rows(index: &Index, rows_of: &[Vec<u32>], query: &Query, rng: &mut Random) -> Vec<usize> {
    let by_idf = WeightedIndex::new(query.pantry.iter().map(|&id| index.idf()[usize::from(id)]))
        .expect("a pantry is never empty");
    let through_pantry =
        |_| rows_of[usize::from(query.pantry[by_idf.sample(rng)])].choose(rng).map(|&row| row as usize);
    let mut rows: Vec<usize> = (0..112).filter_map(through_pantry).collect();
    rows.extend((0..16).map(|_| rng.random_range(0..index.sets.len())));
    rows.sort_unstable();
    rows.dedup();
    // Few rows are close, and counting without a branch lets their fetches from memory overlap.
    let mut lacking = vec![1; rows_of.len()];
    for &id in query.pantry.iter() {
        lacking[usize::from(id)] = 0;
    }
    let sets: Vec<_> = rows.iter().map(|&row| index.sets.get(row)).collect();
    let missing: Vec<usize> = sets.iter().map(|set| set.iter().map(|&id| lacking[usize::from(id)]).sum()).collect();
    let close =
        rows.into_iter().zip(missing).filter(|&(_, missing)| query.max_missing.is_none_or(|limit| missing <= limit));
    let mut rows: Vec<usize> = close.map(|(row, _)| row).collect();
    rows.retain(|&row| query.admits(index.sets.get(row), &index.details[row]));
    rows
}
