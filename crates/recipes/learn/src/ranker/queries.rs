//! Queries made from a source recipe, which the ranker should then find again.

use docket_corpus::Split;
use docket_search::{Index, Ingredient, Query, pantry_bucket};
use rand::distr::weighted::WeightedIndex;
use rand::prelude::*;
use rustc_hash::FxHashSet;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::random::Random;

const REDRAWS: usize = 1024;
const KITCHEN_SIZES: [usize; 2] = [5, 30];
const ROUND_LIMITS: [f32; 6] = [15.0, 30.0, 45.0, 60.0, 90.0, 120.0];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Protocol {
    /// Pantries of 5 to 30 items, round time limits, and negatives that the finder retrieves.
    Kitchen,
    /// llmmm's: pantries close to the recipe, time limits close to its time, and sampled negatives.
    Reference,
}

impl Protocol {
    pub const ALL: [Self; 2] = [Self::Kitchen, Self::Reference];

    pub fn name(self) -> &'static str {
        ["kitchen", "reference"][self as usize]
    }
}

/// The split that a query belongs to, by the hash of its pantry.
pub fn split_of(query: &Query) -> Split {
    Split::of_bucket(pantry_bucket(&query.pantry))
}

pub struct QuerySampler<'a> {
    pub index: &'a Index<'a>,
    by_frequency: WeightedIndex<f64>,
    by_root_frequency: WeightedIndex<f64>,
}

impl<'a> QuerySampler<'a> {
    pub fn new(index: &'a Index<'a>, frequency: &[u32]) -> Self {
        let [by_frequency, by_root_frequency] = [1.0, 0.5].map(|power| {
            WeightedIndex::new(frequency.iter().map(|&count| f64::from(count).powf(power)))
                .expect("a corpus has ingredients")
        });
        Self { index, by_frequency, by_root_frequency }
    }

    /// The source less `hidden` of its ingredients, with up to `extras` from outside it.
    fn pantry(
        &self,
        row: usize,
        hidden: usize,
        extras: usize,
        draw: impl Fn(&mut Random) -> usize,
        rng: &mut Random,
    ) -> Vec<Ingredient> {
        let source = self.index.sets.get(row);
        let mut pantry = source.to_vec();
        for _ in 0..hidden {
            pantry.swap_remove(rng.random_range(0..pantry.len()));
        }
        let size = pantry.len() + extras;
        // A small vocabulary may not have that many.
        for _ in 0..20 * extras {
            let extra = draw(rng) as Ingredient;
            if !source.contains(&extra) && !pantry.contains(&extra) {
                pantry.push(extra);
            }
            if pantry.len() == size {
                break;
            }
        }
        pantry.sort_unstable();
        pantry
    }

    /// A query for training, and for the lists that choose a policy.
    pub fn query(&self, protocol: Protocol, row: usize, rng: &mut Random) -> Query {
        let length = self.index.sets.get(row).len();
        let minutes = self.index.details[row].minutes();
        let limit = rng.random_range(0..=2);
        let hidden = rng.random_range(0..=limit.min(length - 1));
        let (extras, weights, max_minutes) = match protocol {
            Protocol::Reference => {
                let budget = match minutes {
                    Some(minutes) if rng.random() => Some((minutes * rng.random_range(1.0..1.5)).max(1.0)),
                    _ => None,
                };
                (rng.random_range(0..=4), &self.by_root_frequency, budget)
            }
            Protocol::Kitchen => {
                let [least, most] = KITCHEN_SIZES.map(|size| size.saturating_sub(length - hidden));
                // The limit is drawn without looking at the source, and dropped if the source takes longer. So
                // every recipe within a limit is as likely to get it, and the limit gives nothing away.
                let drawn = *ROUND_LIMITS.choose(rng).expect("the list is not empty");
                let is_limited = rng.random_ratio(1, 3) && minutes.is_some_and(|minutes| minutes <= drawn);
                let budget = is_limited.then_some(drawn);
                (rng.random_range(least..=most), &self.by_frequency, budget)
            }
        };
        let pantry = self.pantry(row, hidden, extras, |rng| weights.sample(rng), rng);
        Query { pantry, max_missing: Some(limit), max_minutes, ..Query::default() }
    }

    /// The `number`th query for the whole finder. `None` if the source is too short or too long.
    pub fn live_query(&self, protocol: Protocol, row: usize, number: usize, rng: &mut Random) -> Option<Query> {
        let source = self.index.sets.get(row);
        let details = &self.index.details[row];
        let size = self.index.idf().len();
        if !(2..=25).contains(&source.len()) {
            return None;
        }
        if protocol == Protocol::Kitchen {
            return Some(self.query(protocol, row, rng));
        }
        let hidden = rng.random_range(1..=2.min(source.len() - 1));
        let pantry = self.pantry(row, hidden, rng.random_range(0..=2), |rng| rng.random_range(0..size), rng);
        let unrelated = (0..size as Ingredient).filter(|id| !source.contains(id) && !pantry.contains(id));
        Some(Query {
            must_use: pantry.iter().copied().filter(|id| source.contains(id)).sample(rng, 1),
            exclude: unrelated.sample(rng, 1),
            pantry,
            max_missing: Some(hidden),
            max_minutes: if number.is_multiple_of(2) { details.minutes() } else { None },
            language: if number.is_multiple_of(3) { details.language() } else { None },
            min_servings: details.servings().map(|servings| servings.min(2)),
            ..Query::default()
        })
    }

    pub fn training_query(&self, protocol: Protocol, row: usize, rng: &mut Random) -> Option<Query> {
        (0..REDRAWS).map(|_| self.query(protocol, row, rng)).find(|query| split_of(query) == Split::Train)
    }

    /// Up to `count` sources and their queries in `split`, each with a pantry of its own.
    pub fn held_out(
        &self,
        split: Split,
        count: usize,
        ask: impl Fn(usize, usize, &mut Random) -> Option<Query>,
    ) -> Vec<(usize, Query)> {
        // One seed for every run, so that rankers of a corpus meet the same queries.
        let mut rng = Random::seed_from_u64(split as u64);
        let mut pantries = FxHashSet::default();
        let mut queries = Vec::new();
        for _ in 0..100 * count {
            let row = rng.random_range(0..self.index.sets.len());
            if let Some(query) = ask(row, queries.len(), &mut rng)
                && split_of(&query) == split
                && pantries.insert(query.pantry.clone())
            {
                queries.push((row, query));
            }
            if queries.len() == count {
                break;
            }
        }
        queries
    }
}
