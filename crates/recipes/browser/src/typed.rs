//! What the page says of each item that a visitor types.

use docket_names::{Foods, NameError, Resolver, Vocabulary, spoken};
use docket_search::Ingredient;
use serde::Serialize;

#[derive(Default, Serialize)]
pub struct Entry {
    /// For its chip, and for the address.
    text: String,
    id: Option<Ingredient>,
    meaning: Option<String>,
    /// Set if it is not understood.
    question: Option<String>,
    near: Vec<String>,
    /// What to type to insist on it.
    literal: Option<String>,
    /// It may be taken for the start of a name. A word that means something never is.
    may_complete: bool,
}

pub struct Names<'a> {
    pub(crate) vocabulary: &'a Vocabulary,
    pub(crate) resolver: Resolver<'a>,
    pub(crate) foods: &'a Foods,
}

impl<'a> Names<'a> {
    /// The last of the foods' lexicons is the corpus's own.
    pub fn new(vocabulary: &'a Vocabulary, foods: &'a Foods) -> Option<Self> {
        Some(Self { vocabulary, resolver: Resolver::new(vocabulary, foods.lexicons().last()?), foods })
    }

    pub fn ingredient(&self, typed: &str) -> Entry {
        if let Some(id) = self.resolver.find(typed) {
            return Entry { text: spoken(self.vocabulary.name(id)), id: Some(id), ..Entry::default() };
        }
        let is_food = self.foods.knows(typed);
        let problem = if is_food { "No recipe here lists" } else { "Not a known ingredient:" };
        Entry {
            text: typed.to_owned(),
            question: Some(format!("{problem} {typed}.")),
            near: self.resolver.unknown(typed).near().to_vec(),
            may_complete: !is_food,
            ..Entry::default()
        }
    }

    pub fn exclusion(&self, typed: &str) -> Entry {
        let text = typed.to_owned();
        match self.foods.exclusion(std::slice::from_ref(&text)) {
            Ok(exclusion) => Entry { text, meaning: Some(exclusion.remarks(0).join(" ")), ..Entry::default() },
            Err(error) => Entry {
                text,
                question: Some(format!("{error}.")),
                near: error.near().to_vec(),
                literal: matches!(error, NameError::Misspelt { .. }).then(|| format!("\"{typed}\"")),
                ..Entry::default()
            },
        }
    }
}
