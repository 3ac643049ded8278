//! Names as people type them.

use std::sync::OnceLock;

use docket_search::{Ingredient, MAX_PANTRY, Query};

use crate::error::clipped;
use crate::{Exclusion, Foods, Lexicon, NameError, Normaliser, Verdict, Vocabulary, canonical, fold, spoken};

const SUGGESTIONS: usize = 8;
const SEPARATORS: [char; 5] = [',', ';', '\n', '，', '、'];

/// The names in one item of a typed list.
pub(crate) fn separated(item: &str) -> impl Iterator<Item = &str> {
    item.split(SEPARATORS).map(str::trim).filter(|name| !name.is_empty())
}

pub struct Resolver<'a> {
    vocabulary: &'a Vocabulary,
    lexicon: &'a Lexicon,
    normaliser: OnceLock<Normaliser>,
}

impl<'a> Resolver<'a> {
    pub fn new(vocabulary: &'a Vocabulary, lexicon: &'a Lexicon) -> Self {
        Self { vocabulary, lexicon, normaliser: OnceLock::new() }
    }

    fn normaliser(&self) -> &Normaliser {
        self.normaliser.get_or_init(|| Normaliser::new(self.lexicon, Some(self.vocabulary.clone())))
    }

    pub fn find(&self, typed: &str) -> Option<Ingredient> {
        self.vocabulary.id(typed).or_else(|| Some(self.normaliser().whole(typed)? as Ingredient))
    }

    /// Sorted and without repeats. An item may hold several names between commas.
    pub fn resolve(&self, typed: &[String]) -> Result<Vec<Ingredient>, NameError> {
        let mut ids = Vec::new();
        for name in typed.iter().flat_map(|item| self.names_in(item)) {
            ids.push(self.find(name).ok_or_else(|| self.unknown(name))?);
        }
        ids.sort_unstable();
        ids.dedup();
        Ok(ids)
    }

    /// As [`Resolver::resolve`], but passes over a known food that the vocabulary lacks.
    pub fn resolve_present(&self, typed: &[String], foods: &Foods) -> Result<Vec<Ingredient>, NameError> {
        let names = typed.iter().flat_map(|item| self.names_in(item));
        let is_absent = |name: &str| foods.single_food(name).is_some_and(|usual| self.find(usual).is_none());
        let present = names.filter(|name| self.find(name).is_some() || !is_absent(name));
        self.resolve(&Vec::from_iter(present.map(str::to_owned)))
    }

    fn names_in<'t>(&self, item: &'t str) -> Vec<&'t str> {
        if self.vocabulary.id(item).is_some() { vec![item] } else { separated(item).collect() }
    }

    /// Those of the lexicon's staples that the vocabulary has.
    pub fn staples(&self) -> Vec<Ingredient> {
        self.lexicon.staples.iter().filter_map(|name| self.find(name)).collect()
    }

    /// What an ingredient line calls for, with `None` for each thing that has no name in the vocabulary.
    pub fn ingredients_of(&self, line: &str) -> Vec<Option<Ingredient>> {
        if let Some(id) = self.vocabulary.id(line) {
            return vec![Some(id)];
        }
        let mentions = self.normaliser().mentions(line).into_iter();
        mentions.map(|mention| Some(mention.known?.0 as Ingredient)).collect()
    }

    pub fn is_unmatched(&self, line: &str) -> bool {
        self.ingredients_of(line).contains(&None)
    }

    /// Takes what is excluded out of a query's pantry, and adds the needs that the rest meets, as cheddar meets cheese.
    pub fn settle(&self, query: &mut Query, foods: &Foods, exclusion: &Exclusion) -> Result<(), NameError> {
        let is_excluded = |id: &Ingredient| {
            query.exclude.contains(id) || matches!(exclusion.judge_name(self.vocabulary.name(*id)), Verdict::Holds(_))
        };
        if let Some(&both) = query.must_use.iter().find(|id| is_excluded(id)) {
            return Err(NameError::RequiredAndExcluded { name: spoken(self.vocabulary.name(both)) });
        }
        query.pantry.retain(|id| !is_excluded(id));
        query.staples.retain(|id| !is_excluded(id));
        let named = query.named();
        if !(1..=MAX_PANTRY).contains(&named.len()) {
            return Err(NameError::PantrySize { count: named.len() });
        }
        let met_by = |ids: &[Ingredient]| -> Vec<Ingredient> {
            let general = ids.iter().flat_map(|&id| foods.kind_of(self.vocabulary.name(id)));
            general.filter_map(|name| self.find(name)).filter(|id| !is_excluded(id)).collect()
        };
        query.covered = met_by(&named);
        query.staples.extend(met_by(&query.staples));
        Ok(())
    }

    /// The error for a name that [`Resolver::find`] does not find, with those near it.
    pub fn unknown(&self, typed: &str) -> NameError {
        let typed = clipped(typed);
        let wanted = canonical(&fold(&typed));
        let likeness = |name: &String| {
            let has_word = |whole: &str, part: &str| format!("_{whole}_").contains(&format!("_{part}_"));
            let shares = (wanted.len() > 2 && name.contains(&wanted)) || has_word(&wanted, name);
            strsim::normalized_damerau_levenshtein(&wanted, name).max(if shares { 0.7 } else { 0.0 })
        };
        let mut near: Vec<_> = self.vocabulary.names().iter().map(|name| (likeness(name), name)).collect();
        near.retain(|(likeness, _)| *likeness >= 0.6);
        near.sort_by(|a, b| b.0.total_cmp(&a.0).then(a.1.len().cmp(&b.1.len())));
        NameError::Unknown { typed, near: near.iter().take(SUGGESTIONS).map(|(_, name)| spoken(name)).collect() }
    }
}
