//! What every contestant meets: the same cases, candidates and popularity control.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use docket_base::{Error, Result};
use docket_corpus::Vocabulary;
use docket_receipt::Sha256;
use docket_receipt::facts::Score;

use super::{Contestant, Scoring};
use crate::Evaluation;
use crate::embedding::Embedding;
use crate::files::cases_name;
use crate::predictor::evaluate::{Known, STAPLES, rank, read_cases, test_files};
use crate::statistics::mean;

pub struct Course {
    pub vocabulary: Vocabulary,
    pub(super) files: Vec<Cases>,
    /// The corpus whose held-out recipes the cases are. Nothing for a user's own.
    held_out_of: Option<Sha256>,
    pub(super) generated: bool,
}

/// One file's cases. Lists of ranks go on past `known`, with a miss for each case that has an unknown name.
pub(super) struct Cases {
    pub name: String,
    pub known: Vec<Known>,
    pub n: usize,
    pub popularity: Option<Vec<f64>>,
    /// Whether each case hides one of the commonest ingredients.
    staples: Option<Vec<bool>>,
}

pub(super) fn hits(ranks: &[f64], top: f64) -> Vec<f64> {
    ranks.iter().map(|&rank| f64::from(rank <= top)).collect()
}

pub(super) fn mrr(ranks: &[f64]) -> f64 {
    ranks.iter().map(|rank| rank.recip()).sum::<f64>() / ranks.len() as f64
}

impl Course {
    /// With the names and counts of `host`, which is in `folder`. Without `files`, on its held-out cases.
    pub fn new(host: &Contestant, folder: &Path, files: &[PathBuf]) -> Result<Self> {
        let (own, manifest) = (test_files(folder), host.manifest.as_ref());
        let held_out = manifest.filter(|_| files.is_empty());
        if files.is_empty() && held_out.is_none_or(|it| it.training.scores.is_empty() || !own[0].exists()) {
            let message = format!("{} has no held-out cases", host.name);
            return Err(Error::refused(
                message,
                "give --cases from recipes that it never saw, or --like a run that held some out",
            ));
        }
        let frequency = manifest.map(|manifest| &manifest.ingredient_frequency[..]);
        Ok(Self {
            held_out_of: held_out.map(|manifest| manifest.corpus_sha256),
            generated: held_out.is_some_and(|manifest| manifest.training.generated),
            ..Self::of(&host.vocabulary, if files.is_empty() { &own } else { files }, frequency)?
        })
    }

    fn of(vocabulary: &Vocabulary, files: &[PathBuf], frequency: Option<&[u32]>) -> Result<Self> {
        let counts = frequency.filter(|counts| counts.len() == vocabulary.size());
        let counts: Option<Vec<f32>> = counts.map(|counts| counts.iter().map(|&count| count as f32).collect());
        let read = |path: &PathBuf| {
            let (known, n) = read_cases(path, vocabulary)?;
            let popularity = counts.as_ref().map(|counts| padded(known.iter().map(|case| rank(counts, case)), n));
            let staples = counts.as_ref().map(|counts| {
                let is_staple = |(target, _): &Known| rank(counts, &(*target, Vec::new())) <= STAPLES as f64;
                known.iter().map(is_staple).collect()
            });
            Ok(Cases { name: cases_name(path), known, n, popularity, staples })
        };
        let files = files.iter().map(read).collect::<Result<_>>()?;
        Ok(Self { vocabulary: vocabulary.clone(), files, held_out_of: None, generated: false })
    }

    /// Fails for a run that may have trained on the held-out cases.
    pub(super) fn ranks(&self, contestant: &Contestant, cases: &Cases) -> Result<Vec<(Scoring, Vec<f64>)>> {
        if let Some((corpus, manifest)) = self.held_out_of.zip(contestant.manifest.as_ref())
            && (manifest.corpus_sha256 != corpus || manifest.training.scores.is_empty())
        {
            let message = format!("{} did not hold out the recipes that the cases are of", contestant.name);
            return Err(Error::refused(message, "train it on the same corpus with hold_out = true, or give --cases"));
        }
        let ranks = contestant.ranks(&self.vocabulary, &cases.known)?;
        Ok(ranks.into_iter().map(|(scoring, ranks)| (scoring, padded(ranks, cases.n))).collect())
    }

    /// The plain metrics are of the native score if there is one, and else of the centred.
    pub fn evaluate(&self, contestant: &Contestant, subgroups: bool) -> Result<Evaluation> {
        let mut scores = Vec::new();
        for cases in &self.files {
            let all = self.ranks(contestant, cases)?;
            let (ranks, recall) = (&all[0].1, |ranks: &[f64]| mean(&hits(ranks, 10.0)));
            let mut add = |metric: &str, n: usize, ranks: &[f64], measure: &dyn Fn(&[f64]) -> f64| {
                let controls = cases.popularity.iter().map(|ranks| ("popularity".to_owned(), measure(ranks))).collect();
                let (cases, metric) = (cases.name.clone(), metric.to_owned());
                scores.push(Score { cases, n: n as u64, metric, value: measure(ranks), controls });
            };
            add("recall@10", cases.n, ranks, &recall);
            add("mrr", cases.n, ranks, &mrr);
            for (name, members) in cases.groups().into_iter().filter(|(name, _)| subgroups || *name == NON_STAPLE) {
                add(&format!("recall@10 {name}"), members.len(), ranks, &|ranks| recall_of(&members, ranks));
            }
            if subgroups {
                add("recall@10 by target", cases.known.len(), ranks, &|ranks| cases.recall_by_target(ranks));
            }
            for (scoring, ranks) in &all[1..] {
                add(&format!("recall@10 {}", scoring.name()), cases.n, ranks, &recall);
            }
        }
        let unknown = self.files.iter().map(|cases| cases.n - cases.known.len()).sum();
        Ok(Evaluation { scores, unknown, generated: self.generated, computed: true })
    }
}

fn padded(ranks: impl IntoIterator<Item = f64>, n: usize) -> Vec<f64> {
    ranks.into_iter().chain(std::iter::repeat(f64::INFINITY)).take(n).collect()
}

pub(super) const NON_STAPLE: &str = "non-staple";

pub(super) fn recall_of(members: &[usize], ranks: &[f64]) -> f64 {
    mean(&hits(&members.iter().map(|&case| ranks[case]).collect::<Vec<_>>(), 10.0))
}

impl Cases {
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
        self.known.iter().enumerate().for_each(|(case, (target, _))| by_target.entry(target).or_default().push(case));
        mean(&by_target.values().map(|members| recall_of(members, ranks)).collect::<Vec<_>>())
    }
}

/// On the cases that were saved in the new run's `folder`.
pub(crate) fn held_out_scores(embedding: Embedding, folder: &Path, frequency: &[u32]) -> Result<Vec<Score>> {
    let course = Course::of(&embedding.vocabulary, &test_files(folder), Some(frequency))?;
    Ok(course.evaluate(&embedding.into(), false)?.scores)
}
