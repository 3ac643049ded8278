//! The twenty numbers that describe a recipe's fit to a pantry: the reference's `feature_version` 1.

use std::ops::Range;
use std::sync::LazyLock;

use crate::{Ingredient, MAX_LENGTH, Query};

pub const FEATURES: usize = 20;
pub type Features = [f32; FEATURES];

pub const FEATURE_NAMES: [&str; FEATURES] = [
    "overlap_log_fraction",
    "missing_log_fraction",
    "recipe_size_log_fraction",
    "pantry_size_log_fraction",
    "recipe_coverage",
    "pantry_coverage",
    "jaccard",
    "idf_recipe_coverage",
    "idf_pantry_coverage",
    "idf_jaccard",
    "missing_fraction",
    "unused_pantry_fraction",
    "exact_set_match",
    "fully_available",
    "time_known",
    "budget_known",
    "time_log_fraction",
    "time_budget_fraction",
    "time_budget_slack",
    "within_time_budget",
];

pub const TIME_FEATURES: Range<usize> = 14..FEATURES;

pub(crate) const MEASURES: usize = 9;
type Measures = [f32; MEASURES];

/// Part of the published format, so it stays the same for a vocabulary of any size.
const SIZE_SCALE: f32 = 1790.0;
const WEEK_MINUTES: f32 = 10_080.0;

fn log_fraction(value: f32, scale: f32) -> f32 {
    libm::log1pf(value.min(scale)) / libm::log1pf(scale)
}

static SIZE_FRACTIONS: LazyLock<[f32; MAX_LENGTH + 1]> =
    LazyLock::new(|| std::array::from_fn(|size| log_fraction(size as f32, SIZE_SCALE)));

/// Computes features for one pantry and time budget.
pub struct Featurizer {
    /// Each ingredient's IDF, and the same again if it is at hand or else zero. Both are zero for an assumed staple,
    /// which is thus in neither the recipe nor the pantry.
    weights: Vec<[f32; 2]>,
    /// The IDF of a line that matched no name.
    unmatched_weight: f32,
    size: f32,
    size_fraction: f32,
    weight: f32,
    /// Zero for none.
    budget: f32,
    size_fractions: &'static [f32; MAX_LENGTH + 1],
}

impl Featurizer {
    pub(crate) fn new(idf: &[f32], unmatched_weight: f32, query: &Query) -> Self {
        let mut weights: Vec<_> = idf.iter().map(|&idf| [idf, 0.0]).collect();
        for id in query.available() {
            let weight = if query.names(id) { idf[usize::from(id)] } else { 0.0 };
            weights[usize::from(id)] = [weight; 2];
        }
        let named = query.named();
        Self {
            weights,
            unmatched_weight,
            size: named.len() as f32,
            size_fraction: log_fraction(named.len() as f32, SIZE_SCALE),
            weight: named.iter().map(|&id| idf[usize::from(id)]).sum(),
            budget: query.max_minutes.unwrap_or(0.0),
            size_fractions: &SIZE_FRACTIONS,
        }
    }

    pub fn features(&self, set: &[Ingredient], minutes: Option<f32>) -> Features {
        self.derive(self.measure(set, 0, minutes))
    }

    /// The part of the work that needs look-ups.
    #[inline(always)]
    pub(crate) fn measure(&self, set: &[Ingredient], unmatched: u8, minutes: Option<f32>) -> Measures {
        let mut overlap = 0u8;
        let mut length = 0u8;
        let mut weight = f32::from(unmatched) * self.unmatched_weight;
        let mut shared = 0.0;
        for &[idf, at_hand] in set.iter().filter_map(|&id| self.weights.get(usize::from(id))) {
            overlap += u8::from(at_hand > 0.0);
            length += u8::from(idf > 0.0);
            weight += idf;
            shared += at_hand;
        }
        let length = length.saturating_add(unmatched);
        let log = |size: u8| self.size_fractions[usize::from(size)];
        let [minutes, minutes_log] = minutes.map_or([0.0; 2], |minutes| [minutes, log_fraction(minutes, WEEK_MINUTES)]);
        [
            overlap.into(),
            length.into(),
            weight,
            shared,
            minutes,
            log(overlap),
            log(length - overlap),
            log(length),
            minutes_log,
        ]
    }

    /// The part that is plain arithmetic, which vectors can do for many records at once.
    #[inline(always)]
    pub(crate) fn derive(&self, measures: Measures) -> Features {
        let [overlap, length, weight, shared, minutes, overlap_log, missing_log, length_log, minutes_log] = measures;
        let missing = length - overlap;
        let budget = self.budget;
        // Cheddar meets two needs of a recipe that lists both cheddar and cheese.
        let pantry_size = self.size.max(overlap);
        let pantry_weight = self.weight.max(shared);
        let when = |truth: bool, value: f32| if truth { value } else { 0.0 };
        let timed = (minutes > 0.0) & (budget > 0.0);
        let budget_fraction = minutes.min(budget) / budget;
        [
            overlap_log,
            missing_log,
            length_log,
            self.size_fraction,
            overlap / length,
            overlap / pantry_size,
            overlap / (pantry_size + missing),
            shared / weight,
            shared / pantry_weight,
            shared / (pantry_weight + (weight - shared)),
            missing / length,
            1.0 - overlap / pantry_size,
            when((missing == 0.0) & (overlap == pantry_size), 1.0),
            when(missing == 0.0, 1.0),
            when(minutes > 0.0, 1.0),
            when(budget > 0.0, 1.0),
            minutes_log,
            when(timed, budget_fraction),
            when(timed, 1.0 - budget_fraction),
            when(timed & (minutes <= budget), 1.0),
        ]
    }
}

#[test]
fn features_follow_their_definitions() {
    let query = Query { pantry: vec![0, 1, 2, 4], max_minutes: Some(40.0), ..Query::default() };
    let features = Featurizer::new(&[1.0, 2.0, 3.0, 4.0, 5.0], 9.0, &query).features(&[1, 2, 3], Some(30.0));
    let g = |size: f32| (1.0 + size).ln() / 1791f32.ln();
    let sets = [g(2.0), g(1.0), g(3.0), g(4.0), 2.0 / 3.0, 0.5, 0.4, 5.0 / 9.0, 5.0 / 11.0, 5.0 / 15.0, 1.0 / 3.0, 0.5];
    let rest = [0.0, 0.0, 1.0, 1.0, 31f32.ln() / 10081f32.ln(), 0.75, 0.25, 1.0];
    for ((name, value), expected) in FEATURE_NAMES.iter().zip(features).zip(sets.iter().chain(&rest)) {
        assert!((value - expected).abs() < 1e-6, "{name}: {value}, not {expected}");
    }
}

#[test]
fn an_assumed_staple_changes_no_feature() {
    let featurizer =
        |staples| Featurizer::new(&[2.0; 5], 9.0, &Query { pantry: vec![0, 1], staples, ..Query::default() });
    assert_eq!(featurizer(vec![1, 3, 4]).features(&[1, 2, 3], None), featurizer(vec![]).features(&[1, 2], None));
}
