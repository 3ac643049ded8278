//! Whole recipes, for the models that read their text.

use std::path::Path;

use docket_base::{Error, Result, output};
use serde::Serialize;

use crate::read::Source;
use crate::{Columns, Corpus, Input, Split, Text};

/// Saved under the column names that docket reads, so a file of these is a recipe file like any other.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Written {
    pub title: Option<String>,
    pub total_minutes: Option<f32>,
    /// Lines, as the source has them.
    pub ingredients: Vec<String>,
    pub instructions: Vec<String>,
    pub tags: Vec<String>,
}

impl Written {
    fn new(text: Text, total_minutes: Option<f32>) -> Self {
        Self { title: text.title, total_minutes, ingredients: text.lines, instructions: text.steps, tags: text.tags }
    }

    /// Every recipe of a file or folder, in order. None is dropped: a faulty one is an error. `warn` is told of each
    /// time that is stated but cannot be read.
    pub fn read(path: &Path, columns: &Columns, mut warn: impl FnMut(String)) -> Result<Vec<Self>> {
        let mut recipes = Vec::new();
        for source in Source::find(&Input { path: path.to_owned(), repo: None })? {
            source.read(columns, &mut |number, raw| {
                let place = || format!("{}: {}", source.path.display(), source.place(number));
                let recipe = raw.into_recipe(columns).map_err(|fault| {
                    let message = format!("{}: {}: {}", place(), fault.reason.replace('_', " "), fault.detail);
                    Error::input(message, "correct or remove that record")
                })?;
                for (_, time) in recipe.unclear.iter().filter(|(field, _)| *field == "total_minutes") {
                    warn(format!("{}: the time {time:.60} is unclear, so it counts as unknown", place()));
                }
                recipes.push(Self::new(recipe.text, recipe.minutes));
                Ok(())
            })?;
        }
        if recipes.is_empty() {
            return Err(Error::input(format!("{} holds no recipes", path.display()), "check that this is the file"));
        }
        Ok(recipes)
    }

    /// Writes a new file of JSON Lines.
    pub fn save<'a>(recipes: impl IntoIterator<Item = &'a Self>, path: &Path) -> Result<()> {
        let line = |recipe| serde_json::to_string(recipe).expect("strings are always JSON") + "\n";
        output::create(path, recipes.into_iter().map(line).collect::<String>())
    }
}

impl Corpus {
    /// The recipes of a split, each with its row, in the order of their sources.
    pub fn written(&self, split: Split) -> Result<Vec<(usize, Written)>> {
        let index = self.index()?;
        let catalog = self.catalog()?;
        let mut rows: Vec<_> = index.details.iter().enumerate().filter(|&(row, _)| self.is_in(row, split)).collect();
        rows.sort_unstable_by_key(|(_, details)| details.id);
        rows.into_iter().map(|(row, it)| Ok((row, Written::new(catalog.text(it.id)?, it.minutes())))).collect()
    }
}
