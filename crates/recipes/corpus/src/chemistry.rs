//! Which compounds each ingredient holds, from one table of names or from tables that are joined by id.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use docket_base::{Error, Result};
use docket_receipt::Sha256;
use docket_search::Ingredient;

use crate::read::{Row, table};
use crate::{Lexicon, Resolver, Vocabulary};

const MAX_COMPOUNDS: usize = 3_000;
const MAX_CLASSES: usize = 100;
const HELP: &str = "give a table with the columns `ingredient` and `compound`; or one with `ingredient id` and \
`compound id`, beside one with `id` and `ingredient name`";

/// The part of a table that concerns one vocabulary.
pub struct Chemistry {
    /// Sorted.
    pub compounds: Vec<String>,
    /// Each class's pairs of an ingredient and a place in `compounds`. A table without classes has one.
    pub classes: Vec<Vec<(Ingredient, usize)>>,
}

impl Chemistry {
    /// The files are told apart by their headers. Names that the vocabulary lacks are left out.
    pub fn read(paths: &[PathBuf], vocabulary: &Vocabulary, lexicon: &Lexicon) -> Result<Self> {
        let mut rows = Vec::new();
        for path in paths {
            let telling = ["ingredient", "ingredient name", "ingredient id", "compound name"];
            let table = table(path, &telling, &["id", "compound", "compound id", "class"])?;
            rows.extend(table.into_iter().map(|row| (path.as_path(), row)));
        }
        let (lists, pairs): (Vec<_>, Vec<_>) =
            rows.iter().partition(|(_, row)| !(has(row, "ingredient") && has(row, "compound")));
        let ingredients = Names::new("ingredient", &lists)?;
        let compounds = Names::new("compound", &lists)?;

        let resolver = Resolver::new(vocabulary, lexicon);
        let mut ids = BTreeMap::new();
        let mut classes = BTreeMap::<_, BTreeSet<_>>::new();
        for (path, row) in &pairs {
            let ingredient = ingredients.of(path, row)?;
            let compound = compounds.of(path, row)?.to_lowercase();
            if let Some(id) = *ids.entry(ingredient).or_insert_with(|| resolver.find(ingredient)) {
                classes.entry(row.cell("class").map(str::to_lowercase)).or_default().insert((id, compound));
            }
        }
        let compounds: BTreeSet<_> = classes.values().flatten().map(|(_, compound)| compound.clone()).collect();
        let compounds = Vec::from_iter(compounds);
        let files = paths.iter().map(|path| path.display().to_string()).collect::<Vec<_>>().join(", ");
        if compounds.is_empty() {
            return Err(Error::input(format!("{files}: no row pairs a known ingredient with a compound"), HELP));
        }
        if compounds.len() > MAX_COMPOUNDS || classes.len() > MAX_CLASSES {
            let message = format!("{files}: {} compounds in {} classes", compounds.len(), classes.len());
            return Err(Error::input(message, format!("keep at most {MAX_COMPOUNDS} in {MAX_CLASSES}")));
        }
        let placed = |(id, name): (_, String)| (id, compounds.partition_point(|other| *other < name));
        let classes = classes.into_values().map(|pairs| pairs.into_iter().map(placed).collect()).collect();
        Ok(Self { compounds, classes })
    }

    /// The same for the same content, however it was saved.
    pub fn digest(&self) -> Sha256 {
        Sha256::of_json(&(&self.compounds, &self.classes))
    }

    pub fn pairs(&self) -> impl Iterator<Item = (usize, usize)> {
        self.classes.iter().flatten().map(|&(ingredient, compound)| (ingredient.into(), compound))
    }
}

fn has(row: &Row, kind: &str) -> bool {
    ["", " name", " id"].iter().any(|suffix| row.has(&format!("{kind}{suffix}")))
}

fn name<'a>(row: &'a Row, kind: &str) -> Option<&'a str> {
    row.cell(kind).or_else(|| row.cell(&format!("{kind} name")))
}

fn fault(path: &Path, row: &Row, what: String) -> Error {
    Error::input(format!("{}: line {}: {what}", path.display(), row.line), HELP)
}

/// The names of ingredients, or of compounds, by id.
struct Names<'a> {
    kind: &'static str,
    by_id: BTreeMap<&'a str, &'a str>,
}

impl<'a> Names<'a> {
    fn new(kind: &'static str, lists: &[&'a (&Path, Row)]) -> Result<Self> {
        let mut by_id = BTreeMap::new();
        for (path, row) in lists.iter().filter(|(_, row)| has(row, kind)) {
            let id = row.cell("id").or_else(|| row.cell(&format!("{kind} id")));
            let neither = || fault(path, row, "this is neither a pair nor an id with its name".into());
            let (id, name) = id.zip(name(row, kind)).ok_or_else(neither)?;
            if by_id.insert(id, name).is_some_and(|other| other != name) {
                return Err(fault(path, row, format!("the {kind} id {id} has two names")));
            }
        }
        Ok(Self { kind, by_id })
    }

    fn of(&self, path: &Path, row: &'a Row) -> Result<&'a str> {
        let kind = self.kind;
        match (name(row, kind), row.cell(&format!("{kind} id"))) {
            (Some(name), _) => Ok(name),
            // A compound needs no name: its id tells it from the others.
            (None, Some(id)) if kind == "compound" && self.by_id.is_empty() => Ok(id),
            (None, Some(id)) => {
                self.by_id.get(id).copied().ok_or_else(|| fault(path, row, format!("no table names the {kind} {id}")))
            }
            (None, None) => Err(fault(path, row, format!("the {kind} is blank"))),
        }
    }
}
