//! The tags that a model can give. Letter case does not tell two apart.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use docket_corpus::Written;
use rustc_hash::FxHashMap;

use crate::t5::joined;

const MOST_TAGS: usize = 2000;

/// Tag ids, each with its confidence.
pub(super) type ScoredTags = Vec<(usize, f32)>;

/// What a tag is known by. It is also how a T5 writes it.
pub(super) fn key(tag: &str) -> String {
    joined([tag.trim().to_lowercase()])
}

pub(super) fn keys(recipe: &Written) -> BTreeSet<String> {
    recipe.tags.iter().map(|tag| key(tag)).collect()
}

#[derive(Clone)]
pub(super) struct Tags {
    /// By id, commonest first.
    pub names: Vec<String>,
    ids: FxHashMap<String, usize>,
}

impl Tags {
    pub fn new(names: Vec<String>) -> Self {
        Self { ids: names.iter().map(|name| key(name)).zip(0..).collect(), names }
    }

    /// Each as it was first spelled.
    pub fn learn(recipes: &[Written]) -> Self {
        let mut counts = BTreeMap::<String, (&String, usize)>::new();
        for tag in recipes.iter().flat_map(|recipe| &recipe.tags) {
            counts.entry(key(tag)).or_insert((tag, 0)).1 += 1;
        }
        let mut counts = Vec::from_iter(counts.into_values());
        counts.sort_by_key(|&(_, count)| Reverse(count));
        Self::new(counts.into_iter().take(MOST_TAGS).map(|(name, _)| name.clone()).collect())
    }

    pub fn id(&self, tag: &str) -> Option<usize> {
        self.ids.get(&key(tag)).copied()
    }

    /// Of the recipe's known tags, in alphabetical order.
    pub fn ids(&self, recipe: &Written) -> Vec<usize> {
        keys(recipe).iter().filter_map(|key| self.ids.get(key).copied()).collect()
    }
}
