//! The recipes that a model can use, by split, and the files in which a run keeps them. Those are never exported.

use std::path::{Path, PathBuf};

use docket_base::{Document, Error, Result};
use docket_corpus::{Columns, Split, Written};
use docket_receipt::facts::{Score, TrainingPass};

use super::model::TextModel;
use crate::files::cases_name;
use crate::training::{Job, RunResult, Trained, coverage};

const TEST: &str = "cases/test.jsonl";
const TRAINING: &str = "cases/training.jsonl";

#[derive(Clone, Default)]
pub(crate) struct Recipes {
    pub recipes: Vec<Written>,
    /// Each one's row in the corpus.
    pub rows: Vec<usize>,
}

impl Recipes {
    /// The training, validation and test recipes that are `usable`, which is to say that they have `needed`.
    pub fn split(job: &Job, needed: &str, usable: impl Fn(&Written) -> bool) -> Result<[Self; 3]> {
        let [train, validation, test] = Split::ALL.map(|split| -> Result<Self> {
            let (rows, recipes) = job.corpus.written(split)?.into_iter().filter(|(_, recipe)| usable(recipe)).unzip();
            Ok(Self { recipes, rows })
        });
        let splits = [train?, validation?, test?];
        if splits[0].recipes.is_empty() {
            let help = "build the corpus from recipes that have them; --column names a column that docket missed";
            return Err(Error::input(format!("no training recipe of the corpus has {needed}"), help));
        }
        Ok(splits)
    }

    /// Moves the recipes of `other` here.
    pub fn absorb(&mut self, other: &mut Self) {
        self.recipes.append(&mut other.recipes);
        self.rows.append(&mut other.rows);
    }
}

/// Ends a run by scoring its model on `test`. `loaded` is read back from the saved files, as a user would get it.
pub(crate) fn finish(
    job: &Job,
    model: &str,
    loaded: &dyn TextModel,
    declaration: &impl Document,
    parameters: u64,
    passes: Vec<TrainingPass>,
    [trained, test]: [&[Written]; 2],
) -> Result<Trained> {
    let mut scores = Vec::new();
    if !test.is_empty() {
        if loaded.has_trained_controls() {
            Written::save(trained, &job.folder.join(TRAINING))?;
        }
        Written::save(test, &job.folder.join(TEST))?;
        scores = score_file(loaded, job.folder, &job.folder.join(TEST))?;
    }
    let checks = vec![coverage::check(&passes, trained.len() as u64)];
    let result = RunResult { parameters, passes, scores, ingredient_frequency: Vec::new() };
    Ok(Trained { manifest: job.manifest(model, declaration, result)?, checks })
}

/// A run's file of test recipes. A package has none.
pub(crate) fn held_out(folder: &Path) -> Option<PathBuf> {
    Some(folder.join(TEST)).filter(|path| path.exists())
}

/// Scores the model of `folder` on a file of recipes.
pub(crate) fn score_file(model: &dyn TextModel, folder: &Path, cases: &Path) -> Result<Vec<Score>> {
    let read = |path: &Path| Written::read(path, &Columns::default(), drop);
    let training = folder.join(TRAINING);
    let recipes = read(cases)?;
    let training = training.exists().then(|| read(&training)).transpose()?;
    let scores = model.score(&recipes, training.as_deref()).map_err(|error| error.within(cases.display()))?;
    Ok(scores.into_iter().map(|score| Score { cases: cases_name(cases), ..score }).collect())
}
