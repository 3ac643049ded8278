//! Recall and reciprocal rank, beside popularity.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use docket_base::Result;
use docket_corpus::Vocabulary;
use docket_receipt::facts::Score;

use super::cases::{EncodedCase, read_cases};
use crate::files::cases_name;
use crate::statistics::mean;

/// The commonest ingredients, which any model finds, and which hide how it does on the rest.
const STAPLES: usize = 20;
pub(crate) const NON_STAPLE: &str = "non-staple";

/// The target's rank, from 1, with the context ruled out and ties at their middle rank.
pub(crate) fn rank(scores: &[f32], (target, context): &EncodedCase) -> f64 {
    let own = scores[usize::from(*target)];
    let weight = |score: f32| if score > own { 1.0 } else { 0.5 * f64::from(u8::from(score == own)) };
    let ruled_out: BTreeSet<_> = context.iter().map(|&id| usize::from(id)).collect();
    if ruled_out.contains(&usize::from(*target)) {
        return f64::INFINITY;
    }
    0.5 + scores.iter().map(|&score| weight(score)).sum::<f64>()
        - ruled_out.iter().map(|&id| weight(scores[id])).sum::<f64>()
}

pub(crate) fn hits(ranks: &[f64], top: f64) -> Vec<f64> {
    ranks.iter().map(|&rank| f64::from(rank <= top)).collect()
}

pub(crate) fn mrr(ranks: &[f64]) -> f64 {
    ranks.iter().map(|rank| rank.recip()).sum::<f64>() / ranks.len() as f64
}

pub(crate) fn recall(ranks: &[f64]) -> f64 {
    mean(&hits(ranks, 10.0))
}

pub(crate) fn recall_of(members: &[usize], ranks: &[f64]) -> f64 {
    recall(&members.iter().map(|&case| ranks[case]).collect::<Vec<_>>())
}

/// One file's cases. Lists of ranks go on past `known`, with a miss for each case that has an unknown name.
pub(crate) struct Cases {
    pub name: String,
    pub known: Vec<EncodedCase>,
    pub n: usize,
    pub popularity: Option<Vec<f64>>,
    /// Whether each case hides one of the commonest ingredients.
    staples: Option<Vec<bool>>,
}

impl Cases {
    /// `frequency` is how many training records hold each ingredient, where that is known.
    pub fn read(path: &Path, vocabulary: &Vocabulary, frequency: Option<&[u32]>) -> Result<Self> {
        let (known, n) = read_cases(path, vocabulary)?;
        let mut cases = Self { name: cases_name(path), known, n, popularity: None, staples: None };
        if let Some(counts) = frequency.filter(|counts| counts.len() == vocabulary.size()) {
            let counts = Vec::from_iter(counts.iter().map(|&count| count as f32));
            let is_staple = |(target, _): &EncodedCase| rank(&counts, &(*target, Vec::new())) <= STAPLES as f64;
            cases.popularity = Some(cases.padded(cases.known.iter().map(|case| rank(&counts, case))));
            cases.staples = Some(cases.known.iter().map(is_staple).collect());
        }
        Ok(cases)
    }

    pub fn unknown(&self) -> usize {
        self.n - self.known.len()
    }

    /// From the ranks of the `known` cases to those of all.
    pub fn padded(&self, ranks: impl IntoIterator<Item = f64>) -> Vec<f64> {
        ranks.into_iter().chain(std::iter::repeat(f64::INFINITY)).take(self.n).collect()
    }

    /// One `measure` of `ranks`, which counts `n` of them, beside the same of popularity's.
    pub fn score(&self, metric: &str, n: usize, ranks: &[f64], measure: impl Fn(&[f64]) -> f64) -> Score {
        let controls = self.popularity.iter().map(|ranks| ("popularity".to_owned(), measure(ranks))).collect();
        Score { cases: self.name.clone(), n: n as u64, metric: metric.to_owned(), value: measure(ranks), controls }
    }

    pub fn scores(&self, ranks: &[f64], subgroups: bool) -> Vec<Score> {
        let mut scores = vec![self.score("recall@10", self.n, ranks, recall), self.score("mrr", self.n, ranks, mrr)];
        for (name, members) in self.groups().into_iter().filter(|(name, _)| subgroups || *name == NON_STAPLE) {
            let measure = |ranks: &[f64]| recall_of(&members, ranks);
            scores.push(self.score(&format!("recall@10 {name}"), members.len(), ranks, measure));
        }
        let by_target = |ranks: &[f64]| self.recall_by_target(ranks);
        if subgroups {
            scores.push(self.score("recall@10 by target", self.known.len(), ranks, by_target));
        }
        scores
    }

    /// Each subgroup that has cases, with their places.
    pub fn groups(&self) -> Vec<(&'static str, Vec<usize>)> {
        let members = |belongs: &dyn Fn(usize) -> bool| (0..self.n).filter(|&case| belongs(case)).collect::<Vec<_>>();
        let mut groups = Vec::new();
        if let Some(staples) = &self.staples {
            let is_staple = |case: usize| staples.get(case) == Some(&true);
            groups.extend([(NON_STAPLE, members(&|case| !is_staple(case))), ("staple", members(&is_staple))]);
        }
        for (name, given) in [("0-4 given", 0..5), ("5-8 given", 5..9), ("9+ given", 9..usize::MAX)] {
            groups.push((name, members(&|case| self.known.get(case).is_some_and(|it| given.contains(&it.1.len())))));
        }
        groups.retain(|(_, members)| !members.is_empty());
        groups
    }

    /// Every hidden ingredient counts the same, however often it is hidden.
    fn recall_by_target(&self, ranks: &[f64]) -> f64 {
        let mut by_target = BTreeMap::<_, Vec<_>>::new();
        for (case, (target, _)) in self.known.iter().enumerate() {
            by_target.entry(target).or_default().push(case);
        }
        mean(&by_target.values().map(|members| recall_of(members, ranks)).collect::<Vec<_>>())
    }
}

#[test]
fn ranks_skip_the_context_and_share_ties() {
    let scores = [9.0, 5.0, 5.0, 5.0, 7.0, 1.0];
    assert_eq!(rank(&scores, &(1, vec![])), 4.0);
    assert_eq!(rank(&scores, &(1, vec![0, 2])), 2.5);
    assert_eq!(rank(&scores, &(0, vec![5])), 1.0);
}
