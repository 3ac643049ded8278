//! Scores every feasible record and keeps the best.

use std::ops::Range;

use rayon::prelude::*;

use crate::features::MEASURES;
use crate::index::Filter;
use crate::vectors::widest;
use crate::{FEATURES, Featurizer, Index, Ingredient, Query, Ranker};

/// As many records as keep the network's sums in the vector registers.
const BATCH: usize = if cfg!(target_arch = "wasm32") { 16 } else { 64 };

/// Short rows come first and match most often, so the work is cut finely.
const BLOCKS_A_TASK: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Hit<'a> {
    pub row: usize,
    pub id: u32,
    pub set: &'a [Ingredient],
    pub score: f32,
}

impl Hit<'_> {
    fn beats(&self, other: &Self) -> bool {
        self.score > other.score || (self.score == other.score && self.id < other.id)
    }
}

#[derive(Debug, Default)]
pub struct Found<'a> {
    /// How many records met the limits. Each was scored.
    pub feasible: usize,
    /// How many more met every limit but an exclusion, which they failed only because they cannot be read.
    pub unreadable: usize,
    /// By score and then id, with only the best record of each ingredient set.
    pub hits: Vec<Hit<'a>>,
}

impl<'a> Found<'a> {
    /// Counts `feasible` more records, of which `hits` may be among the `top` best.
    fn add(&mut self, hits: &[Hit<'a>], feasible: usize, top: usize) {
        self.feasible += feasible;
        for hit in hits {
            if self.hits.len() < top || self.hits.last().is_some_and(|worst| hit.beats(worst)) {
                self.insert(*hit, top);
            }
        }
    }

    fn insert(&mut self, hit: Hit<'a>, top: usize) {
        // Equal sets are rare, and the last ingredient tells most apart without a call to compare memory.
        match self.hits.iter().position(|kept| kept.set.last() == hit.set.last() && kept.set == hit.set) {
            Some(twin) if self.hits[twin].beats(&hit) => return,
            Some(twin) => drop(self.hits.remove(twin)),
            None => {}
        }
        self.hits.insert(self.hits.partition_point(|kept| kept.beats(&hit)), hit);
        self.hits.truncate(top);
    }
}

/// Scores one query's feasible records, a batch at a time.
struct Scorer<'s, 'q> {
    filter: Filter<'s, 'q>,
    featurizer: Featurizer,
    ranker: &'q Ranker,
}

impl<'s> Scorer<'s, '_> {
    /// Returns how many rows failed only for being unreadable.
    fn score_blocks(&self, blocks: Range<usize>, mut take: impl FnMut(&[Hit<'s>])) -> usize {
        let mut hits = Vec::with_capacity(BATCH);
        let mut measures = [[1.0; BATCH]; MEASURES];
        let mut unreadable = 0;
        for block in blocks {
            unreadable += widest(
                #[inline(always)]
                || {
                    self.filter.scan(
                        block,
                        #[inline(always)]
                        |row, set, unmatched, details| {
                            let measured = self.featurizer.measure(set, unmatched, details.minutes());
                            for (column, measure) in measures.iter_mut().zip(measured) {
                                column[hits.len()] = measure;
                            }
                            hits.push(Hit { row, id: details.id, set, score: 0.0 });
                            if hits.len() == BATCH {
                                take(self.score_batch(&mut hits, &measures));
                                hits.clear();
                            }
                        },
                    )
                },
            );
        }
        take(self.score_batch(&mut hits, &measures));
        unreadable
    }

    #[inline(never)]
    fn score_batch<'h>(&self, hits: &'h mut [Hit<'s>], measures: &[[f32; BATCH]; MEASURES]) -> &'h [Hit<'s>] {
        let mut columns = [[0.0; BATCH]; FEATURES];
        widest(
            #[inline(always)]
            || {
                for lane in 0..BATCH {
                    let features = self.featurizer.derive(std::array::from_fn(|measure| measures[measure][lane]));
                    for (column, feature) in columns.iter_mut().zip(features) {
                        column[lane] = feature;
                    }
                }
            },
        );
        hits.iter_mut().zip(self.ranker.scores(&columns)).for_each(|(hit, score)| hit.score = score);
        hits
    }
}

impl Index<'_> {
    fn scorer<'q>(&self, query: &'q Query, ranker: &'q Ranker) -> Scorer<'_, 'q> {
        Scorer { filter: Filter::new(self, query), featurizer: self.featurizer(query), ranker }
    }

    pub fn find(&self, query: &Query, ranker: &Ranker, top: usize) -> Found<'_> {
        let scorer = self.scorer(query, ranker);
        // Each task ranks from nothing, so a single thread does best with one.
        let blocks = scorer.filter.blocks;
        let is_alone = rayon::current_num_threads() == 1;
        let size = if is_alone { blocks.max(1) } else { BLOCKS_A_TASK };
        let search = |task: usize| {
            let mut found = Found::default();
            let blocks = task * size..blocks.min((task + 1) * size);
            found.unreadable = scorer.score_blocks(blocks, |hits| found.add(hits, hits.len(), top));
            found
        };
        let parts = (0..blocks.div_ceil(size)).into_par_iter().with_max_len(1).map(search);
        parts.reduce(Found::default, |mut all, part| {
            all.add(&part.hits, part.feasible, top);
            all.unreadable += part.unreadable;
            all
        })
    }

    /// Every feasible record with its score, in row order, on this thread.
    pub fn score_all(&self, query: &Query, ranker: &Ranker) -> Vec<Hit<'_>> {
        let scorer = self.scorer(query, ranker);
        let mut all = Vec::new();
        scorer.score_blocks(0..scorer.filter.blocks, |hits| all.extend_from_slice(hits));
        all
    }

    /// The other feasible rows that a hit stands for.
    pub fn merged_with(&self, hit: &Hit, query: &Query) -> impl Iterator<Item = usize> {
        let shown = hit.row;
        self.sets.equal_rows(shown).filter(move |&row| row != shown && self.admits(row, query))
    }
}

#[cfg(test)]
mod tests {
    use rand::prelude::*;

    use crate::*;

    const SIZE: usize = 300;

    /// Skewed, so that some postings are bitmaps and others lists.
    fn ingredients(rng: &mut StdRng, sizes: std::ops::Range<usize>) -> Vec<Ingredient> {
        let count = rng.random_range(sizes);
        let mut set: Vec<_> = (0..count).map(|_| (rng.random::<f32>().powi(4) * SIZE as f32) as Ingredient).collect();
        set.sort_unstable();
        set.dedup();
        set
    }

    fn maybe<T>(rng: &mut StdRng, chance: f64, make: impl FnOnce(&mut StdRng) -> T) -> Option<T> {
        rng.random_bool(chance).then(|| make(rng))
    }

    fn random_index(rng: &mut StdRng, rows: usize) -> Index<'static> {
        let mut sets: Vec<_> = (0..rows).map(|_| ingredients(rng, 1..14)).collect();
        sets.sort_by_key(|set| (set.len(), set.clone()));
        let mut ids: Vec<u32> = (0..rows as u32).collect();
        ids.shuffle(rng);
        let details = ids.into_iter().map(|id| {
            let minutes = maybe(rng, 0.6, |rng| rng.random_range(1..12u8) as f32 * 10.0);
            let servings = maybe(rng, 0.6, |rng| rng.random_range(1..8));
            Details::new(id, minutes, servings, maybe(rng, 0.8, |rng| rng.random_range(1..3)), rng.random())
        });
        let details = details.collect();
        let sets = Sets::collect(sets.iter().map(Vec::as_slice));
        let frequency = sets.frequency(SIZE);
        let postings = Postings::build(&sets, &frequency);
        let mut index = Index::new(sets, details, postings, &frequency);
        index.unmatched = (0..rows).map(|_| maybe(rng, 0.1, |rng| rng.random_range(1..4)).unwrap_or(0)).collect();
        index
    }

    fn random_screen(rng: &mut StdRng, rows: usize) -> Screen {
        let mut writer = TermIndexWriter::new(rows);
        for term in [UNREADABLE, 1] {
            writer.add(term, &Vec::from_iter((0..rows as u32).filter(|_| rng.random_bool(0.2))));
        }
        TermIndex::new(&writer.finish(), rows).unwrap().screen(&[1])
    }

    fn random_query(rng: &mut StdRng, rows: usize) -> Query {
        Query {
            covered: maybe(rng, 0.3, |rng| ingredients(rng, 1..4)).unwrap_or_default(),
            screen: maybe(rng, 0.3, |rng| random_screen(rng, rows)),
            pantry: ingredients(rng, 1..60),
            staples: maybe(rng, 0.3, |rng| ingredients(rng, 1..4)).unwrap_or_default(),
            must_use: maybe(rng, 0.3, |rng| ingredients(rng, 1..3)).unwrap_or_default(),
            exclude: maybe(rng, 0.3, |rng| ingredients(rng, 1..4)).unwrap_or_default(),
            max_missing: maybe(rng, 0.8, |rng| rng.random_range(0..5)),
            max_minutes: maybe(rng, 0.3, |rng| rng.random_range(1..12u8) as f32 * 10.0),
            min_servings: maybe(rng, 0.3, |rng| rng.random_range(1..8)),
            language: maybe(rng, 0.3, |rng| rng.random_range(1..3)),
            readable: rng.random_bool(0.2),
        }
    }

    fn brute_force<'a>(index: &'a Index, query: &Query, ranker: &Ranker) -> Vec<Hit<'a>> {
        let featurizer = index.featurizer(query);
        let rows = index.sets.iter().zip(index.details.iter()).enumerate();
        let feasible = rows.filter(|(row, _)| index.admits(*row, query));
        let scored = feasible.map(|(row, (set, details))| Hit {
            row,
            id: details.id,
            set,
            score: ranker.score(&featurizer.derive(featurizer.measure(set, index.unmatched[row], details.minutes()))),
        });
        let mut hits: Vec<_> = scored.collect();
        hits.sort_by(|a, b| b.score.total_cmp(&a.score).then(a.id.cmp(&b.id)));
        hits
    }

    #[test]
    fn find_equals_brute_force() {
        let mut rng = StdRng::seed_from_u64(1);
        let mut answered = 0;
        for rows in [1, 33, 700, 8192, 45_000] {
            let index = random_index(&mut rng, rows);
            for case in 0..80 {
                let weights: Vec<f32> = (0..705).map(|_| rng.random_range(-1.0..1.0)).collect();
                let network = Network::new(&[1.0; FEATURES], &weights, &weights[640..], &weights[672..], weights[704]);
                let ranker = if case % 4 == 0 { Ranker::Heuristic } else { Ranker::Learned(network.into()) };
                let query = random_query(&mut rng, rows);
                let top = rng.random_range(1..=100);
                let found = index.find(&query, &ranker, top);
                let all = brute_force(&index, &query, &ranker);
                let mut seen = std::collections::HashSet::new();
                let best: Vec<_> = all.iter().copied().filter(|hit| seen.insert(hit.set)).take(top).collect();
                assert_eq!((found.feasible, &found.hits), (all.len(), &best), "{rows} rows, {query:?}");
                let unscreened = Query { screen: None, ..query.clone() };
                let is_unreadable = |row| query.screen.as_ref().is_some_and(|screen| screen.is_unreadable(row));
                let unreadable = (0..rows).filter(|&row| is_unreadable(row) && index.admits(row, &unscreened));
                assert_eq!(found.unreadable, unreadable.count());
                if let Some(hit) = found.hits.first() {
                    let twins = all.iter().filter(|other| other.set == hit.set).count() - 1;
                    assert_eq!(index.merged_with(hit, &query).count(), twins);
                    answered += 1;
                }
            }
        }
        assert!(answered > 200, "only {answered} queries had results");
    }
}
