//! Anything that can rank ingredients, in each of the ways that it can.

use docket_base::{Error, Result};
use docket_corpus::Vocabulary;
use docket_search::Ingredient;
use rayon::prelude::*;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::cases::EncodedCase;
use super::scores::rank;
use crate::manifest::TrainingManifest;
use crate::matrix::{Matrix, add_scaled};

const MAX_INGREDIENTS: usize = 5_000;

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Scoring {
    /// The model's own prediction.
    Native,
    /// As raw, after the mean vector is subtracted.
    Centred,
    /// The sum of the cosines with the context.
    Raw,
}

impl Scoring {
    pub fn name(self) -> &'static str {
        ["native", "centred", "raw"][self as usize]
    }
}

/// A model's own scoring: for each context, a score for every ingredient of its vocabulary.
pub(crate) type NativeScorer = Box<dyn Fn(&[&[Ingredient]]) -> Result<Vec<f32>>>;

/// One model, as it is scored.
pub struct Entry {
    pub(crate) name: String,
    pub(crate) vocabulary: Vocabulary,
    /// Of a run or package of docket's.
    pub(crate) manifest: Option<TrainingManifest>,
    vectors: Matrix,
    native: Option<NativeScorer>,
}

impl Entry {
    pub(crate) fn new(vocabulary: Vocabulary, vectors: Matrix, native: Option<NativeScorer>) -> Self {
        Self { name: "the model".into(), vocabulary, manifest: None, vectors, native }
    }

    /// The row of a name, unless it is all zeros.
    fn row_of(&self, name: &str) -> Option<usize> {
        let row = usize::from(self.vocabulary.id(name)?);
        self.vectors.row(row).iter().any(|&value| value != 0.0).then_some(row)
    }

    /// A line for a report, if some of `names` have no vector.
    pub fn gaps(&self, names: &Vocabulary) -> Option<String> {
        let found = names.names().iter().filter_map(|name| self.row_of(name)).count();
        let all = names.size();
        (found < all).then(|| format!("{} has vectors for {found} of {all} ingredients.", self.name))
    }

    /// The ranks of `cases`, whose ids are of `names`, by each scoring. The one that stands for the model is first.
    pub(crate) fn ranks(&self, names: &Vocabulary, cases: &[EncodedCase]) -> Result<Vec<(Scoring, Vec<f64>)>> {
        check_size(names.size(), &self.name)?;
        let mut all = Vec::new();
        if let Some(native) = &self.native {
            let ids: Vec<_> = names.names().iter().map(|name| self.vocabulary.id(name)).collect();
            all.push((Scoring::Native, rank_all(cases, &ids, native)?));
        }
        let mut rows = Vec::new();
        let mut places = Vec::new();
        for row in names.names().iter().map(|name| self.row_of(name)) {
            places.push(row.map(|_| rows.len() as Ingredient));
            rows.extend(row);
        }
        if rows.is_empty() {
            let message = format!("{} has a vector for no ingredient of the cases", self.name);
            return Err(Error::input(message, "check its names; a vector of zeros counts as none"));
        }
        let vectors = self.vectors.select(rows);
        for (scoring, unit) in [(Scoring::Centred, vectors.centred().unit()), (Scoring::Raw, vectors.unit())] {
            let cosines = unit.dots(&unit);
            all.push((scoring, rank_all(cases, &places, |contexts| Ok(sum_rows(&cosines, contexts)))?));
        }
        Ok(all)
    }
}

/// For each context, the sum of its ingredients' rows of `table`.
pub(crate) fn sum_rows(table: &Matrix, contexts: &[&[Ingredient]]) -> Vec<f32> {
    let mut sums = Matrix::zeros(contexts.len(), table.columns);
    for (sum, context) in sums.each_row_mut().zip(contexts) {
        for &id in context.iter() {
            add_scaled(sum, 1.0, table.row(id.into()));
        }
    }
    sums.values
}

/// `own` translates the cases' ids into the scorer's. An ingredient that the scorer lacks is left out of a context,
/// and counts as a miss when it is the target.
fn rank_all(
    cases: &[EncodedCase],
    own: &[Option<Ingredient>],
    score: impl Fn(&[&[Ingredient]]) -> Result<Vec<f32>>,
) -> Result<Vec<f64>> {
    let mut ranks = Vec::new();
    for batch in cases.chunks(512) {
        let translate = |(_, context): &EncodedCase| context.iter().filter_map(|&id| own[usize::from(id)]).collect();
        let contexts: Vec<Vec<_>> = batch.iter().map(translate).collect();
        let scores = score(&contexts.iter().map(Vec::as_slice).collect::<Vec<_>>())?;
        ranks.par_extend(scores.par_chunks(scores.len() / batch.len()).zip(batch).map(|(scores, case)| {
            let scores: Vec<_> = own.iter().map(|id| id.map_or(f32::MIN, |id| scores[usize::from(id)])).collect();
            if own[usize::from(case.0)].is_some() { rank(&scores, case) } else { f64::INFINITY }
        }));
    }
    Ok(ranks)
}

/// Embeddings and their scoring hold a number for every pair of ingredients.
pub(crate) fn check_size(size: usize, origin: impl std::fmt::Display) -> Result<()> {
    if size <= MAX_INGREDIENTS {
        return Ok(());
    }
    let message = format!("{origin} has {size} names, and embeddings may have {MAX_INGREDIENTS}");
    Err(Error::input(message, "use fewer: see `corpus build --min-count` and `eval --like`"))
}
