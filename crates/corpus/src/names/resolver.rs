//! Names as people type them.

use std::cell::OnceCell;

use docket_base::{Error, Result};
use docket_search::Ingredient;
use rustc_hash::FxHashMap;

use super::vocabulary::canonical;
use super::words::{fold, stems};
use super::{Lexicon, Normaliser, Vocabulary};

const SUGGESTIONS: usize = 8;
/// A name of more words is not looked for inside others.
const LONGEST_PART: usize = 6;

pub struct Resolver<'a> {
    vocabulary: &'a Vocabulary,
    lexicon: &'a Lexicon,
    normaliser: OnceCell<Normaliser>,
    longer_names: OnceCell<Vec<Vec<Ingredient>>>,
}

fn longer_names(vocabulary: &Vocabulary) -> Vec<Vec<Ingredient>> {
    let names = Vec::from_iter(vocabulary.names().iter().map(|name| stems(name)));
    let mut holders: FxHashMap<&[String], Vec<Ingredient>> = names.iter().map(|name| (&name[..], Vec::new())).collect();
    for (id, name) in (0..Ingredient::MAX).zip(&names) {
        for part in (1..=LONGEST_PART).flat_map(|length| name.windows(length)) {
            if let Some(ids) = holders.get_mut(part).filter(|ids| ids.last() != Some(&id)) {
                ids.push(id);
            }
        }
    }
    let others = |(id, name): (_, &Vec<String>)| holders[&name[..]].iter().copied().filter(|&it| it != id).collect();
    (0..Ingredient::MAX).zip(&names).map(others).collect()
}

impl<'a> Resolver<'a> {
    pub fn new(vocabulary: &'a Vocabulary, lexicon: &'a Lexicon) -> Self {
        Self { vocabulary, lexicon, normaliser: OnceCell::new(), longer_names: OnceCell::new() }
    }

    fn normaliser(&self) -> &Normaliser {
        self.normaliser.get_or_init(|| Normaliser::new(self.lexicon, Some(self.vocabulary.clone())))
    }

    pub fn find(&self, typed: &str) -> Option<Ingredient> {
        self.vocabulary.id(typed).or_else(|| Some(self.normaliser().whole(typed)? as Ingredient))
    }

    /// Sorted and without repeats. An item may hold several names between commas.
    pub fn resolve(&self, typed: &[String]) -> Result<Vec<Ingredient>> {
        let mut ids = Vec::new();
        for item in typed {
            let names =
                if self.vocabulary.id(item).is_some() { vec![item.as_str()] } else { item.split([',', ';']).collect() };
            for name in names.into_iter().map(str::trim).filter(|name| !name.is_empty()) {
                ids.push(self.find(name).ok_or_else(|| self.unknown(name))?);
            }
        }
        ids.sort_unstable();
        ids.dedup();
        Ok(ids)
    }

    /// The other names that hold all of this one's words in a row, as peanut butter holds peanuts.
    pub fn longer_names(&self, id: Ingredient) -> &[Ingredient] {
        &self.longer_names.get_or_init(|| longer_names(self.vocabulary))[usize::from(id)]
    }

    /// Those of the lexicon's staples that the vocabulary has.
    pub fn staples(&self) -> Vec<Ingredient> {
        self.lexicon.staples.iter().filter_map(|name| self.find(name)).collect()
    }

    /// Whether an ingredient line calls for something that has no name in the vocabulary.
    pub fn is_unmatched(&self, line: &str) -> bool {
        self.vocabulary.id(line).is_none()
            && self.normaliser().mentions(line).iter().any(|mention| mention.known.is_none())
    }

    fn unknown(&self, typed: &str) -> Error {
        let typed: String = typed.chars().take(80).collect();
        let wanted = canonical(&fold(&typed));
        let likeness = |name: &String| {
            let has_word = |whole: &str, part: &str| format!("_{whole}_").contains(&format!("_{part}_"));
            let shares = (wanted.len() > 2 && name.contains(&wanted)) || has_word(&wanted, name);
            strsim::normalized_damerau_levenshtein(&wanted, name).max(if shares { 0.7 } else { 0.0 })
        };
        let mut near: Vec<_> = self.vocabulary.names().iter().map(|name| (likeness(name), name)).collect();
        near.retain(|(likeness, _)| *likeness >= 0.6);
        near.sort_by(|a, b| b.0.total_cmp(&a.0).then(a.1.len().cmp(&b.1.len())));
        let near: Vec<_> = near.iter().take(SUGGESTIONS).map(|(_, name)| name.replace('_', " ")).collect();
        let help = if near.is_empty() {
            "no name is near it; leave it out".into()
        } else {
            format!("did you mean: {}", near.join(", "))
        };
        Error::input(format!("{typed:?} is not a known ingredient"), help)
    }
}
