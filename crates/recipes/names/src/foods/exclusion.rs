//! The rule: a recipe passes an exclusion only if all of its lines can be read, and neither they nor its title hold
//! an excluded food.

use std::fmt;

use docket_search::Term;
use serde::Serialize;

use super::phrases::{Phrase, words};
use super::{Foods, Link, Reading, Role, word_term};
use crate::error::clipped;
use crate::resolver::separated;
use crate::{NameError, fold, spoken};

const SUGGESTIONS: usize = 5;
/// From this many letters, a word that starts as a food does is taken for a typo even with two slips.
const LONG_WORD: usize = 6;

#[derive(Clone, Debug, PartialEq)]
pub enum Verdict {
    Allowed,
    /// With the title or line that holds an excluded food.
    Holds(String),
    /// With the line or language that docket cannot read.
    Unreadable(String),
}

impl Verdict {
    pub fn is_allowed(&self) -> bool {
        *self == Self::Allowed
    }
}

/// What one item of an exclusion was taken to mean.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "documents", derive(schemars::JsonSchema))]
pub struct Understood {
    pub typed: String,
    /// Foods and groups. Their kinds and members are excluded too, and all that is made from those.
    pub foods: Vec<String>,
    /// The stems of words that name no known food, and are only looked for as they stand.
    pub words: Vec<String>,
}

impl fmt::Display for Understood {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { typed, foods, words } = self;
        let foods = foods.join(", ");
        if !words.is_empty() {
            let also = if foods.is_empty() { foods } else { format!(", and {foods}") };
            write!(f, "{typed} is no food that docket knows, so only its words are excluded{also}.")
        } else if fold(typed) == foods {
            write!(f, "Excluded: {foods}, in any form.")
        } else {
            write!(f, "Excluded: {typed}, taken as {foods}, in any form.")
        }
    }
}

pub struct Exclusion<'a> {
    foods: &'a Foods,
    terms: Vec<Term>,
    understood: Vec<Understood>,
}

/// The foods and the unknown words of a typed item.
#[derive(Default)]
struct Meaning {
    foods: Vec<Phrase>,
    words: Vec<String>,
}

impl Foods {
    /// An item may hold several foods between commas. One in double quotes is never taken for a typo.
    pub fn exclusion(&self, typed: &[String]) -> Result<Exclusion<'_>, NameError> {
        let mut exclusion = Exclusion { foods: self, terms: Vec::new(), understood: Vec::new() };
        for item in typed.iter().flat_map(|item| separated(item)) {
            let Meaning { foods, words } = self.meaning(item);
            if foods.is_empty() && words.is_empty() {
                return Err(NameError::NoFood { typed: clipped(item), near: self.near(item) });
            }
            let is_quoted = item.starts_with('"') && item.ends_with('"');
            if !words.is_empty() && !is_quoted {
                let mut spellings = std::iter::once(item).chain(words.iter().map(String::as_str));
                if let Some(near) = spellings.find_map(|text| Some(self.near(text)).filter(|near| !near.is_empty())) {
                    return Err(NameError::Misspelt { typed: clipped(item), near });
                }
            }
            exclusion.terms.extend(foods.iter().copied().chain(words.iter().map(|word| word_term(word))));
            let foods = foods.iter().map(|&food| spoken(&self.entry(food).name)).collect();
            exclusion.understood.push(Understood { typed: item.to_owned(), foods, words });
        }
        Ok(exclusion)
    }

    /// Whether every word is known, and they name a food, a group or a diet.
    pub fn knows(&self, typed: &str) -> bool {
        let meaning = self.meaning(typed);
        meaning.words.is_empty() && !meaning.foods.is_empty()
    }

    /// The usual name of the one food, and no group, that `typed` names.
    pub(crate) fn single_food(&self, typed: &str) -> Option<&str> {
        let Meaning { foods, words } = self.meaning(typed);
        let [food] = foods[..] else { return None };
        let entry = self.entry(food);
        (words.is_empty() && !entry.is_group).then_some(&entry.name)
    }

    fn meaning(&self, typed: &str) -> Meaning {
        let folded = fold(typed);
        let words = words(&folded);
        let mut meaning = Meaning::default();
        for piece in self.pieces(&words) {
            match piece.role {
                Some(Role::Food) if self.entry(piece.phrase).is_listed => meaning.foods.push(piece.phrase),
                Some(Role::Food) => meaning.foods.extend(self.linked(piece.phrase, Link::AliasOf)),
                Some(Role::FreeFrom) => meaning.foods.extend(self.linked(piece.phrase, Link::FreeFrom)),
                None => meaning.words.push(words[piece.words.start].stem.to_string()),
                _ => {}
            }
        }
        meaning
    }

    /// The foods that `typed` could be a slip for, or the start of; the closest first.
    fn near(&self, typed: &str) -> Vec<String> {
        let typed = spoken(&fold(&clipped(typed)));
        let letters = typed.chars().count();
        let slips = |name: &str| {
            let most_slips = if letters >= LONG_WORD && name.chars().next() == typed.chars().next() { 2 } else { 1 };
            let slips = strsim::osa_distance(&typed, name).min(strsim::osa_distance(&typed, &format!("{name}s")));
            let is_start = letters > 1 && name.starts_with(&typed);
            (slips <= most_slips || is_start).then_some(slips)
        };
        let foods = self.entries.iter().filter(|entry| matches!(entry.role, Some(Role::Food | Role::FreeFrom)));
        let names = foods.map(|entry| spoken(&entry.name));
        let mut near = Vec::from_iter(names.filter_map(|name| Some((slips(&name)?, name))));
        near.sort_unstable();
        near.into_iter().take(SUGGESTIONS).map(|(_, name)| name).collect()
    }
}

impl Exclusion<'_> {
    /// It then allows everything, even what cannot be read.
    pub fn is_empty(&self) -> bool {
        self.terms.is_empty()
    }

    pub fn understood(&self) -> &[Understood] {
        &self.understood
    }

    /// What no [`Reading`] of an allowed recipe has.
    pub fn terms(&self) -> &[Term] {
        &self.terms
    }

    fn bars(&self, terms: &[Term]) -> bool {
        terms.iter().any(|term| self.terms.contains(term))
    }

    pub fn allows(&self, reading: &Reading) -> bool {
        self.is_empty() || !(reading.is_unreadable || self.bars(&reading.terms))
    }

    /// Sentences for the foot of an answer, from which `unreadable` recipes were left out.
    pub fn remarks(&self, unreadable: usize) -> Vec<String> {
        let mut remarks = Vec::from_iter(self.understood.iter().map(Understood::to_string));
        if unreadable > 0 {
            remarks.push(format!("Also left out: {unreadable} with a line or a language that docket cannot read."));
        }
        remarks
    }

    /// A recipe that both holds an excluded food and is unreadable is said to hold it.
    pub fn judge(&self, title: Option<&str>, lines: &[String], language: Option<&str>) -> Verdict {
        let title = title.map(|title| self.judge_prose(title));
        let mut worst = Verdict::Allowed;
        for verdict in title.into_iter().chain(lines.iter().map(|line| self.judge_name(line))) {
            match verdict {
                Verdict::Holds(_) => return verdict,
                _ if worst.is_allowed() => worst = verdict,
                _ => {}
            }
        }
        if worst.is_allowed() && !self.is_empty() && !self.foods.reads_language(language) {
            return Verdict::Unreadable(language.unwrap_or_default().to_owned());
        }
        worst
    }

    /// A vocabulary's name, or one ingredient line.
    pub fn judge_name(&self, name: &str) -> Verdict {
        if self.is_empty() {
            return Verdict::Allowed;
        }
        let reading = self.foods.read_line(name);
        if self.bars(&reading.terms) {
            Verdict::Holds(name.to_owned())
        } else if reading.is_unreadable {
            Verdict::Unreadable(name.to_owned())
        } else {
            Verdict::Allowed
        }
    }

    /// A title or steps, which are never unreadable.
    pub fn judge_prose(&self, text: &str) -> Verdict {
        if self.bars(&self.foods.read_title(text)) { Verdict::Holds(text.to_owned()) } else { Verdict::Allowed }
    }
}
