//! Anything that can rank ingredients, in each of the ways that it can.

use std::path::Path;

use docket_base::{Error, Result};
use docket_corpus::Vocabulary;
use docket_search::Ingredient;
use rayon::prelude::*;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::outside;
use crate::Manifest;
use crate::completion::{Known, rank};
use crate::embedding::{self, Embedding};
use crate::matrix::{Matrix, add_scaled};
use crate::predictor::Predictor;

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

enum Native {
    Predictor(Box<Predictor>),
    Weights(Matrix),
}

pub struct Contestant {
    pub(super) name: String,
    pub(super) vocabulary: Vocabulary,
    /// Of a run or package of docket's.
    pub(super) manifest: Option<Manifest>,
    vectors: Matrix,
    native: Option<Native>,
}

/// Whether `path` holds vectors, and neither a predictor nor a ranker.
pub fn holds_vectors(path: &Path) -> bool {
    path.is_file() || Embedding::is_in(path) || embedding::is_encoder(path) || path.join(outside::ROWS).exists()
}

impl Contestant {
    /// From a run, a package, a text model, or outside vectors. The last two give vectors for the `wanted` names.
    pub fn load(name: &str, path: &Path, wanted: Option<&Vocabulary>) -> Result<Self> {
        let mut contestant = if Embedding::is_in(path) {
            Self::from(Embedding::load(path)?)
        } else if embedding::is_encoder(path) {
            let unlisted =
                || Error::input(format!("{name} is a text model, and lists no ingredients"), "add --like RUN");
            let vocabulary = wanted.ok_or_else(unlisted)?;
            Self::new(vocabulary.clone(), embedding::embed(path, vocabulary)?, None)
        } else if holds_vectors(path) {
            let (vocabulary, vectors) = outside::read(path, wanted)?;
            Self::new(vocabulary, vectors, None)
        } else {
            let predictor = Predictor::load(path)?;
            let (shape, values) =
                predictor.checkpoint()?.0.remove("network.tok.weight").expect("a predictor has a table");
            let vectors = Matrix { rows: shape[0], columns: shape[1], values }.select(0..predictor.vocabulary.size());
            Self::new(predictor.vocabulary.clone(), vectors, Some(Native::Predictor(Box::new(predictor))))
        };
        // The reference's manifest is of another kind.
        (contestant.name, contestant.manifest) = (name.to_owned(), Manifest::read(path).ok());
        Ok(contestant)
    }

    fn new(vocabulary: Vocabulary, vectors: Matrix, native: Option<Native>) -> Self {
        Self { name: "the model".into(), vocabulary, manifest: None, vectors, native }
    }

    /// The row of a name, unless it is all zeros.
    fn row_of(&self, name: &str) -> Option<usize> {
        let row = usize::from(self.vocabulary.id(name)?);
        self.vectors.row(row).iter().any(|&value| value != 0.0).then_some(row)
    }

    /// A line for a report, if some of `names` have no vector.
    pub fn gaps(&self, names: &Vocabulary) -> Option<String> {
        let (found, all) = (names.names().iter().filter_map(|name| self.row_of(name)).count(), names.size());
        (found < all).then(|| format!("{} has vectors for {found} of {all} ingredients.", self.name))
    }

    /// The ranks of `cases`, whose ids are of `names`, by each scoring. The one that stands for the model is first.
    pub(super) fn ranks(&self, names: &Vocabulary, cases: &[Known]) -> Result<Vec<(Scoring, Vec<f64>)>> {
        embedding::check_size(names.size(), &self.name)?;
        let mut all = Vec::new();
        if let Some(native) = &self.native {
            let ids: Vec<_> = names.names().iter().map(|name| self.vocabulary.id(name)).collect();
            let ranks = rank_all(cases, &ids, |contexts| match native {
                Native::Predictor(predictor) => predictor.logits(contexts),
                Native::Weights(weights) => Ok(sum_rows(weights, contexts)),
            });
            all.push((Scoring::Native, ranks?));
        }
        let (mut rows, mut places) = (Vec::new(), Vec::new());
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

impl From<Embedding> for Contestant {
    fn from(embedding: Embedding) -> Self {
        Self::new(embedding.vocabulary, embedding.vectors, embedding.weights.map(Native::Weights))
    }
}

fn sum_rows(table: &Matrix, contexts: &[&[Ingredient]]) -> Vec<f32> {
    let mut sums = Matrix::zeros(contexts.len(), table.columns);
    for (sum, context) in sums.each_row_mut().zip(contexts) {
        context.iter().for_each(|&id| add_scaled(sum, 1.0, table.row(id.into())));
    }
    sums.values
}

/// `own` gives the scorer's id for each of the cases'. What it lacks leaves the context, and as a target is missed.
fn rank_all(
    cases: &[Known],
    own: &[Option<Ingredient>],
    score: impl Fn(&[&[Ingredient]]) -> Result<Vec<f32>>,
) -> Result<Vec<f64>> {
    let mut ranks = Vec::new();
    for batch in cases.chunks(512) {
        let translate = |(_, context): &Known| context.iter().filter_map(|&id| own[usize::from(id)]).collect();
        let contexts: Vec<Vec<_>> = batch.iter().map(translate).collect();
        let scores = score(&contexts.iter().map(Vec::as_slice).collect::<Vec<_>>())?;
        ranks.par_extend(scores.par_chunks(scores.len() / batch.len()).zip(batch).map(|(scores, case)| {
            let scores: Vec<_> = own.iter().map(|id| id.map_or(f32::MIN, |id| scores[usize::from(id)])).collect();
            if own[usize::from(case.0)].is_some() { rank(&scores, case) } else { f64::INFINITY }
        }));
    }
    Ok(ranks)
}
