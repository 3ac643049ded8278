//! Ingredient names in id order.

use std::path::Path;

use docket_base::{Error, IoContext, Result, document};
use docket_search::Ingredient;
use rustc_hash::FxHashMap;
use serde_json::Value;

/// One id stays free for the predictor's mask token.
pub const MAX_NAMES: usize = Ingredient::MAX as usize;

/// Lower case, with underscores for spaces.
pub fn canonical(name: &str) -> String {
    name.to_lowercase().split_whitespace().collect::<Vec<_>>().join("_")
}

#[derive(Clone, Debug)]
pub struct Vocabulary {
    names: Vec<String>,
    ids: FxHashMap<String, Ingredient>,
}

impl Vocabulary {
    /// `origin` names the list in errors.
    pub fn new(names: Vec<String>, origin: impl std::fmt::Display) -> Result<Self> {
        let refuse = |fault: String| {
            Error::input(format!("{origin} {fault}"), format!("list 1 to {MAX_NAMES} names, each once"))
        };
        if !(1..=MAX_NAMES).contains(&names.len()) {
            return Err(refuse(format!("has {} ingredient names", names.len())));
        }
        let mut ids = FxHashMap::default();
        for (id, name) in names.iter().enumerate() {
            if ids.insert(name.clone(), id as Ingredient).is_some() {
                return Err(refuse(format!("lists {name} twice")));
            }
        }
        Ok(Self { names, ids })
    }

    /// Reads one name a line, a CSV with a `name` column, a JSON array, or a published `config.json`.
    pub fn read(path: &Path) -> Result<Self> {
        let names: Vec<String> = match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
            Some("json") => {
                let mut value: Value = serde_json::from_str(&document::read_text(path)?).reading(path)?;
                let names = if value.is_object() { value["vocabulary"].take() } else { value };
                serde_json::from_value(names).map_err(|_| "it has no `vocabulary` array of names").reading(path)?
            }
            Some("csv" | "tsv") => crate::read::name_column(path)?,
            _ => {
                let text = document::read_text(path)?;
                text.split(['\n', '\r']).filter(|line| !line.trim_start().starts_with('#')).map(str::to_owned).collect()
            }
        };
        Self::new(names.iter().map(|name| canonical(name)).filter(|name| !name.is_empty()).collect(), path.display())
    }

    pub fn names(&self) -> &[String] {
        &self.names
    }

    pub fn size(&self) -> usize {
        self.names.len()
    }

    pub fn name(&self, id: Ingredient) -> &str {
        self.names.get(usize::from(id)).map_or("", String::as_str)
    }

    /// The id of a name, whatever its letter case and spacing.
    pub fn id(&self, name: &str) -> Option<Ingredient> {
        self.ids.get(name).or_else(|| self.ids.get(&canonical(name))).copied()
    }
}
