//! What a cook has, and the limits that no score may relax.

use blake2::digest::CustomizedInit;
use blake2::{Blake2b128, Digest};
use serde::Deserialize;

use crate::{Details, Ingredient, Screen};

/// The most ingredients that a query may have at hand.
pub const MAX_PANTRY: usize = 100;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Query {
    pub pantry: Vec<Ingredient>,
    /// Needs that the pantry meets under another name, as cheddar meets cheese.
    pub covered: Vec<Ingredient>,
    /// Taken to be at hand. They earn no rank, and a recipe that uses nothing else is no match.
    pub staples: Vec<Ingredient>,
    pub must_use: Vec<Ingredient>,
    pub exclude: Vec<Ingredient>,
    /// The rows that an exclusion of foods bars.
    #[serde(skip)]
    pub screen: Option<Screen>,
    pub max_missing: Option<usize>,
    pub max_minutes: Option<f32>,
    pub min_servings: Option<u16>,
    pub language: Option<u8>,
    /// Only records with a title and steps.
    pub readable: bool,
}

impl Query {
    /// Everything at hand, sorted.
    pub fn available(&self) -> Vec<Ingredient> {
        self.unexcluded(&[&self.pantry, &self.must_use, &self.covered, &self.staples])
    }

    /// What the cook named, sorted.
    pub fn named(&self) -> Vec<Ingredient> {
        self.unexcluded(&[&self.pantry, &self.must_use])
    }

    fn unexcluded(&self, lists: &[&[Ingredient]]) -> Vec<Ingredient> {
        let mut all = lists.concat();
        all.retain(|ingredient| !self.exclude.contains(ingredient));
        all.sort_unstable();
        all.dedup();
        all
    }

    /// Whether a match on this available ingredient is enough to list a recipe, and earns rank.
    pub(crate) fn names(&self, ingredient: Ingredient) -> bool {
        [&self.pantry, &self.must_use, &self.covered].iter().any(|list| list.contains(&ingredient))
    }

    /// Whether the limit on what is missing holds, where each unmatched line is missing too.
    pub(crate) fn is_within_reach(&self, set: &[Ingredient], unmatched: u8) -> bool {
        let missing = || set.iter().filter(|&&id| !self.names(id) && !self.staples.contains(&id)).count();
        self.max_missing.is_none_or(|limit| missing() + usize::from(unmatched) <= limit)
    }

    /// The limits on time, servings and language. An unknown value fails.
    #[inline]
    pub(crate) fn admits_details(&self, details: &Details) -> bool {
        self.max_minutes.is_none_or(|limit| details.minutes().is_some_and(|minutes| minutes <= limit))
            && self.min_servings.is_none_or(|limit| details.servings().is_some_and(|servings| servings >= limit))
            && self.language.is_none_or(|language| details.language() == Some(language))
            && (!self.readable || details.is_readable())
    }

    /// The limits that need no text; see [`crate::Index::admits`].
    pub fn admits(&self, set: &[Ingredient], details: &Details) -> bool {
        self.is_within_reach(set, 0)
            && set.iter().any(|&id| self.names(id))
            && self.must_use.iter().all(|id| set.contains(id))
            && !self.exclude.iter().any(|id| set.contains(id))
            && self.admits_details(details)
    }
}

/// A sorted pantry's bucket, 0 to 9, by the reference's hash. It keeps training and held-out queries apart.
pub fn pantry_bucket(pantry: &[Ingredient]) -> u8 {
    let mut hasher = Blake2b128::new_customized(b"llmmm-query-v1");
    pantry.iter().for_each(|ingredient| hasher.update(ingredient.to_le_bytes()));
    (u128::from_le_bytes(hasher.finalize().into()) as u64 % 10) as u8
}

#[test]
fn buckets_are_those_of_the_reference() {
    assert_eq!(pantry_bucket(&[1, 2, 3]), 7);
}
