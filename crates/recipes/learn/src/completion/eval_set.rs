//! What every entry is scored on: the same cases, candidates and popularity control.

use std::path::{Path, PathBuf};

use docket_base::{Error, Result};
use docket_corpus::Vocabulary;
use docket_receipt::Sha256;
use docket_receipt::facts::Score;

use super::cases::test_files;
use super::entry::{Entry, Scoring};
use super::scores::{Cases, recall};
use crate::scores::Evaluation;

pub struct EvalSet {
    pub vocabulary: Vocabulary,
    pub(crate) files: Vec<Cases>,
    /// The corpus whose held-out recipes the cases are. Nothing for a user's own.
    held_out_of: Option<Sha256>,
    pub(crate) generated: bool,
}

impl EvalSet {
    /// Takes the candidates and the popularity control from `host`, which is in `folder`. With no `files`, it takes
    /// the cases that `host` held out too.
    pub fn new(host: &Entry, folder: &Path, files: &[PathBuf]) -> Result<Self> {
        let own = test_files(folder);
        let manifest = host.manifest.as_ref();
        let held_out = if files.is_empty() { manifest } else { None };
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
        let files = files.iter().map(|path| Cases::read(path, vocabulary, frequency)).collect::<Result<_>>()?;
        Ok(Self { vocabulary: vocabulary.clone(), files, held_out_of: None, generated: false })
    }

    /// Fails for a run that may have trained on the held-out cases.
    pub(crate) fn ranks(&self, entry: &Entry, cases: &Cases) -> Result<Vec<(Scoring, Vec<f64>)>> {
        if let Some((corpus, manifest)) = self.held_out_of.zip(entry.manifest.as_ref())
            && (manifest.corpus_sha256 != corpus || manifest.training.scores.is_empty())
        {
            let message = format!("{} did not hold out the recipes that the cases are of", entry.name);
            return Err(Error::refused(message, "train it on the same corpus with hold_out = true, or give --cases"));
        }
        let ranks = entry.ranks(&self.vocabulary, &cases.known)?;
        Ok(ranks.into_iter().map(|(scoring, ranks)| (scoring, cases.padded(ranks))).collect())
    }

    /// The plain metrics are of the native score if there is one, and else of the centred.
    pub fn evaluate(&self, entry: &Entry, subgroups: bool) -> Result<Evaluation> {
        let mut scores = Vec::new();
        for cases in &self.files {
            let all = self.ranks(entry, cases)?;
            scores.extend(cases.scores(&all[0].1, subgroups));
            for (scoring, ranks) in &all[1..] {
                scores.push(cases.score(&format!("recall@10 {}", scoring.name()), cases.n, ranks, recall));
            }
        }
        let unknown = self.files.iter().map(Cases::unknown).sum();
        Ok(Evaluation { scores, unknown, generated: self.generated, computed: true })
    }
}

/// On the cases that were saved in the new run's `folder`.
pub(crate) fn held_out_scores(entry: &Entry, folder: &Path, frequency: &[u32]) -> Result<Vec<Score>> {
    let eval_set = EvalSet::of(&entry.vocabulary, &test_files(folder), Some(frequency))?;
    Ok(eval_set.evaluate(entry, false)?.scores)
}
