//! TF-IDF: the terms that a model knows, and a text as a sparse vector over them.

use std::cmp::Reverse;

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Term ids, each once, with their weights.
pub(crate) type Sparse = Vec<(u32, f32)>;

/// The inverse document frequency of a term that `holders` of the `documents` have.
pub(crate) fn idf(holders: usize, documents: usize) -> f32 {
    1.0 + ((1.0 + documents as f32) / (1.0 + holders as f32)).ln()
}

/// Of length 1, unless it is empty.
pub(crate) fn unit(mut vector: Sparse) -> Sparse {
    let length = vector.iter().map(|(_, weight)| weight * weight).sum::<f32>().sqrt().max(f32::MIN_POSITIVE);
    for (_, weight) in vector.iter_mut() {
        *weight /= length;
    }
    vector
}

/// Each term with its inverse document frequency, commonest first. A term's id is its place.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct TermList(pub Vec<(String, f32)>);

impl TermList {
    /// The `most` commonest of the terms that two documents or more have.
    pub(crate) fn learn(documents: &[Vec<String>], most: usize) -> Self {
        let count = |mut counts: FxHashMap<_, usize>, document| {
            let mut terms: Vec<&String> = Vec::from_iter(document);
            terms.sort_unstable();
            terms.dedup();
            for term in terms {
                *counts.entry(term).or_default() += 1;
            }
            counts
        };
        Self::of_counts(documents.iter().fold(FxHashMap::default(), count), documents.len(), most)
    }

    /// About the mean of the documents' vectors, worked out from how rare each term is.
    pub(crate) fn mean_vector(&self) -> Sparse {
        let share = |idf: f32| (1.0 - idf).exp();
        let usual_length = self.0.iter().map(|&(_, idf)| share(idf) * idf * idf).sum::<f32>().sqrt();
        (0..).zip(&self.0).map(|(id, &(_, idf))| (id, share(idf) * idf / usual_length)).collect()
    }

    /// The same as `learn`, from how many of the `documents` have each term.
    pub(crate) fn of_counts<'a>(
        counts: impl IntoIterator<Item = (&'a String, usize)>,
        documents: usize,
        most: usize,
    ) -> Self {
        let mut counts: Vec<_> = counts.into_iter().filter(|&(_, count)| count >= 2).collect();
        counts.par_sort_unstable_by_key(|&(term, count)| (Reverse(count), term));
        Self(counts.into_iter().take(most).map(|(term, count)| (term.clone(), idf(count, documents))).collect())
    }
}

pub(crate) struct TermIndex(FxHashMap<String, (u32, f32)>);

impl TermIndex {
    pub fn new(list: &TermList) -> Self {
        Self((0..).zip(&list.0).map(|(id, (term, idf))| (term.clone(), (id, *idf))).collect())
    }

    /// The id and inverse document frequency of each that is known.
    pub fn find_each(&self, terms: &[impl AsRef<str>]) -> Vec<Option<(u32, f32)>> {
        terms.iter().map(|term| self.0.get(term.as_ref()).copied()).collect()
    }

    /// Of length 1, in the order of ids, with counts on a log scale. Empty if no term is known.
    pub fn weigh(&self, document: &[String]) -> Sparse {
        let mut known: Vec<_> = document.iter().filter_map(|term| self.0.get(term)).collect();
        known.sort_unstable_by_key(|(id, _)| id);
        let weigh = |run: &[&(u32, f32)]| (run[0].0, run[0].1 * (1.0 + (run.len() as f32).ln()));
        unit(known.chunk_by(|one, other| one.0 == other.0).map(weigh).collect())
    }
}

#[test]
fn rare_terms_weigh_more_and_lone_ones_nothing() {
    let documents = ["egg egg salt", "egg salt", "salt", "yuzu salt"].map(docket_corpus::stems);
    let vector = TermIndex::new(&TermList::learn(&documents, 9)).weigh(&docket_corpus::stems("Eggs, salt, yuzu, egg"));
    let egg = (1.0 + (5f32 / 3.0).ln()) * (1.0 + 2f32.ln());
    assert_eq!(vector.iter().map(|(id, _)| *id).collect::<Vec<_>>(), [0, 1]);
    assert!((vector[1].1 - egg / egg.hypot(1.0)).abs() < 1e-6, "{vector:?}");
}
