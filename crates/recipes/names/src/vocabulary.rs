//! Ingredient names in id order.

use docket_search::Ingredient;
use rustc_hash::FxHashMap;

use crate::NameError;

/// One id stays free for the predictor's mask token.
pub const MAX_NAMES: usize = Ingredient::MAX as usize;

/// Lower case, with underscores for spaces.
pub fn canonical(name: &str) -> String {
    name.to_lowercase().split_whitespace().collect::<Vec<_>>().join("_")
}

/// With spaces for underscores.
pub fn spoken(name: &str) -> String {
    name.replace('_', " ")
}

#[derive(Clone, Debug)]
pub struct Vocabulary {
    names: Vec<String>,
    ids: FxHashMap<String, Ingredient>,
}

impl Vocabulary {
    /// `origin` names the list in errors.
    pub fn new(names: Vec<String>, origin: impl std::fmt::Display) -> Result<Self, NameError> {
        if !(1..=MAX_NAMES).contains(&names.len()) {
            return Err(NameError::VocabularySize { origin: origin.to_string(), count: names.len() });
        }
        let mut ids = FxHashMap::default();
        for (id, name) in names.iter().enumerate() {
            if ids.insert(name.clone(), id as Ingredient).is_some() {
                return Err(NameError::Repeated { origin: origin.to_string(), name: name.clone() });
            }
        }
        Ok(Self { names, ids })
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
