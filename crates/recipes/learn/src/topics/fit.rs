//! Factorises the TF-IDF of the training recipes into topics and word vectors.

use std::collections::BTreeMap;

use docket_base::{Error, Result, progress};
use docket_corpus::{Split, Written};
use docket_receipt::facts::TrainingPass;
use docket_receipt::{Check, CheckName};
use rayon::prelude::*;

use super::declaration::{Declaration, MODEL};
use super::factors::{Factors, SparseMatrix};
use super::keywords;
use super::model::{Config, TopicModel, tf_idf};
use super::ranking::Ranking;
use super::words::{Lexer, Posting, bag};
use crate::matrix::Matrix;
use crate::random::stream;
use crate::text::{TermIndex, TermList};
use crate::training::{Coverage, Job};

/// Starting with spare topics, and shedding them over the epochs up to this one, ends in a deeper minimum.
const SETTLED_EPOCH: usize = 11;
const SHEDDING_EPOCHS: usize = 5;

/// What was factorised, and its relative error after each epoch.
pub(super) struct Fit {
    table: SparseMatrix,
    errors: Vec<f64>,
}

pub(super) fn fit(declaration: &Declaration, recipes: &[Written]) -> Result<(TopicModel, Fit)> {
    let mut lexer = Lexer::new();
    let read = |recipe: &Written| lexer.read(recipe.title.as_deref(), &recipe.ingredients, &recipe.instructions);
    let mut texts: Vec<Vec<Posting>> = recipes.iter().map(read).collect();
    let bags = texts.par_iter().cloned().map(bag).collect::<Vec<_>>();
    let mut holders = vec![0; lexer.terms.len()];
    for word in bags.iter().flatten() {
        holders[word.id as usize] += 1;
    }
    let terms = TermList::of_counts(lexer.terms.iter().zip(holders), recipes.len(), declaration.max_terms);
    if terms.0.is_empty() {
        return Err(Error::input(
            "the corpus is too small to train on",
            "it needs a word that two training recipes share",
        ));
    }
    let known = TermIndex::new(&terms).find_each(&lexer.terms);
    let table = SparseMatrix::new(bags.into_par_iter().map(|bag| tf_idf(&bag, &known)).collect(), terms.0.len());

    let spare = declaration.topics.div_ceil(3);
    let count = (declaration.topics + spare).max(declaration.dimension);
    let vectors = table.singular_vectors(count, &mut stream(declaration.seed, [0; 3]))?;
    let mut factors = Factors::new(&table, &vectors.first_columns(declaration.topics + spare));
    let mut errors = Vec::new();
    let settled = SETTLED_EPOCH.min(declaration.max_epochs - 1);
    for epoch in progress::steps("epochs", declaration.max_epochs as u64).wrap_iter(0..declaration.max_epochs) {
        let before = factors.error;
        factors.keep(declaration.topics + spare * settled.saturating_sub(epoch) / SHEDDING_EPOCHS)?;
        factors.improve(&table);
        errors.push(factors.error);
        if epoch > settled && (before - factors.error).abs() < declaration.tolerance {
            break;
        }
    }
    let [mixtures, loadings] = factors.finish();
    let vectors = vectors.first_columns(declaration.dimension);

    let usual = lexer.usual_spellings();
    let mut spellings = vec![""; terms.0.len()];
    for (known, spelling) in known.iter().zip(&usual) {
        if let Some((id, _)) = *known {
            spellings[id as usize] = spelling;
        }
    }
    for words in &mut texts {
        // From here on a word has its id in the model, and words that the model lacks are left out.
        words.retain_mut(|word| {
            let Some((id, _)) = known[word.id as usize] else { return false };
            word.id = id;
            true
        });
    }
    let topics = keywords::describe(&texts, [&mixtures, &loadings], &spellings, declaration.keywords);
    let config =
        Config { ranking: Ranking::Topics, validation: BTreeMap::new(), dimension: vectors.columns, topics, terms };
    Ok((TopicModel::new(config, loadings, vectors), Fit { table, errors }))
}

impl Fit {
    /// Every epoch goes over the whole table, whose rows are made from the corpus's `rows`.
    pub fn passes(&self, rows: &[usize], hold_out: bool, job: &Job) -> Result<Vec<TrainingPass>> {
        let sets = job.corpus.index()?.sets;
        let mut coverage = Coverage::default();
        coverage.step(rows.iter().zip(&self.table.rows).map(|(&row, _)| (row, sets.get(row).len())));
        let pass = coverage.close(MODEL, 1, 0.0, &sets, |row| !hold_out || job.corpus.is_in(row, Split::Train))?;
        Ok((1..).zip(&self.errors).map(|(epoch, &loss)| TrainingPass { epoch, loss, ..pass.clone() }).collect())
    }

    /// Finds the mixtures afresh, as an index does, and compares their error with that of training.
    pub fn check(&self, saved: &TopicModel) -> Check {
        let rows = self.table.rows.len();
        let columns = saved.loadings.columns;
        let values = self.table.rows.par_iter().flat_map_iter(|row| saved.mixture(row)).collect();
        let error = self.table.relative_error(&Matrix { rows, columns, values }, &saved.loadings);
        let fitted = self.errors.last().copied().unwrap_or(1.0);
        let terms = saved.loadings.rows;
        let how = format!(
            "the {columns} saved topics rebuild the TF-IDF of {rows} recipes and {terms} terms with a relative error \
             of {error:.4}; training reached {fitted:.4}"
        );
        Check::new(CheckName::Topics, error.powi(2) < fitted.powi(2) + 0.01, how)
    }
}
