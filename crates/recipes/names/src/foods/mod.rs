//! What each food is, and what it is made from: a graph over the phrases of some lexicons.

mod build;
mod exclusion;
mod phrases;
mod reading;
#[cfg(test)]
mod tests;

use docket_search::Term;

pub use exclusion::{Exclusion, Understood, Verdict};
use phrases::{Phrase, Phrases};
pub use reading::Reading;

use crate::Lexicon;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Role {
    Food,
    /// "Vegan": what follows lacks something.
    FreeFrom,
    /// "Sauce": it could hold anything.
    Mixture,
    /// "Fillet": it could be of any food.
    Part,
    Equipment,
    Or,
    /// "And", "with" or a comma.
    Break,
    Plain,
}

/// How a phrase leads to another.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Link {
    AliasOf,
    KindOf,
    MemberOf,
    MadeFrom,
    OftenHolds,
    FreeFrom,
}

impl Link {
    /// Whether the phrase is the other, and does not just hold it.
    fn is_a(self) -> bool {
        matches!(self, Self::AliasOf | Self::KindOf | Self::MemberOf)
    }

    /// "Nuts" often holds peanuts, but a walnut, which is a kind of nut, does not.
    fn leads_on(self, next: Self) -> bool {
        match (self, next) {
            (_, Self::FreeFrom) | (Self::KindOf, Self::OftenHolds) => false,
            (Self::MemberOf, next) => next == Self::MemberOf,
            _ => true,
        }
    }
}

#[derive(Default)]
struct Entry {
    /// `None` for a phrase that only starts others.
    role: Option<Role>,
    /// Of a food, as a lexicon spells it.
    name: String,
    /// A table names it, so it is more than an alias.
    is_listed: bool,
    is_group: bool,
    links: Vec<(Link, Phrase)>,
}

pub struct Foods {
    lexicons: Vec<Lexicon>,
    phrases: Phrases,
    /// By phrase.
    entries: Vec<Entry>,
}

impl Foods {
    /// All that it was made from.
    pub fn lexicons(&self) -> &[Lexicon] {
        &self.lexicons
    }

    fn entry(&self, phrase: Phrase) -> &Entry {
        &self.entries[phrase as usize]
    }

    fn linked(&self, phrase: Phrase, wanted: Link) -> impl Iterator<Item = Phrase> {
        self.entry(phrase).links.iter().filter(move |(link, _)| *link == wanted).map(|&(_, other)| other)
    }

    /// `start`, and every phrase that it leads to by steps that `takes` accepts.
    fn walk(&self, start: Phrase, takes: impl Fn(Link, Phrase) -> bool) -> impl Iterator<Item = Phrase> {
        let mut reached = vec![(Link::AliasOf, start)];
        let mut done = 0;
        while let Some(&(came_by, phrase)) = reached.get(done) {
            for &(link, other) in &self.entry(phrase).links {
                if came_by.leads_on(link) && !reached.contains(&(link, other)) && takes(link, other) {
                    reached.push((link, other));
                }
            }
            done += 1;
        }
        reached.into_iter().map(|(_, phrase)| phrase)
    }

    /// Whether `food` is one of `groups`, or a kind or member of one.
    fn is_among(&self, food: Phrase, groups: &[Phrase]) -> bool {
        !groups.is_empty() && self.walk(food, |link, _| link.is_a()).any(|phrase| groups.contains(&phrase))
    }

    /// The foods that the named one can stand in for, as cheddar can for cheese.
    pub fn kind_of(&self, name: &str) -> Vec<&str> {
        let Some(food) = self.last_phrase(name) else { return Vec::new() };
        let same = self.walk(food, |link, _| link == Link::AliasOf);
        let general = same.flat_map(|phrase| self.linked(phrase, Link::KindOf));
        let all = general.flat_map(|phrase| self.walk(phrase, |link, _| link == Link::KindOf));
        all.map(|phrase| self.entry(phrase).name.as_str()).collect()
    }

    /// The names of the foods and groups, without aliases.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.entries.iter().filter(|entry| entry.is_listed).map(|entry| entry.name.as_str())
    }
}

/// A food's term is its phrase. An unknown word's is its FNV-1a hash, above all of those: a clash could only remove
/// one recipe too many.
fn word_term(stem: &str) -> Term {
    stem.bytes().fold(0x811c_9dc5, |hash: u32, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193)) | 1 << 31
}
