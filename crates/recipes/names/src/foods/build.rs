//! From lexicons to the graph. Their entries add up, and a later lexicon cannot make a plain word of an earlier food.

use super::phrases::{EMPTY, Phrase, Phrases, words};
use super::{Entry, Foods, Link, Role};
use crate::{Lexicon, fold};

/// About as many as the built-in lexicons have.
const USUAL_PHRASES: usize = 7000;

impl Foods {
    pub fn new(mut lexicons: Vec<Lexicon>) -> Self {
        lexicons.dedup();
        let phrases = Phrases::with_capacity(USUAL_PHRASES);
        let mut foods = Self { lexicons: Vec::new(), phrases, entries: Vec::with_capacity(USUAL_PHRASES) };
        foods.entries.push(Entry::default());
        // The first role that a phrase is given stands.
        for lexicon in &lexicons {
            foods.add_free_from(lexicon);
            foods.add_tables(lexicon);
        }
        for lexicon in &lexicons {
            foods.add_grammar(lexicon);
            foods.add_aliases(lexicon);
        }
        for lexicon in &lexicons {
            foods.add_all(&lexicon.plain, Role::Plain);
            foods.add_all(&lexicon.products, Role::Plain);
        }
        let lookalikes = lexicons.iter().flat_map(|lexicon| &lexicon.lookalikes);
        let mut lookalikes = Vec::from_iter(lookalikes.map(|text| foods.add(text, Role::Plain)));
        lookalikes.sort_unstable();
        for phrase in 0..foods.entries.len() as Phrase {
            if lookalikes.binary_search(&phrase).is_err() {
                foods.link_to_own_words(phrase);
            }
        }
        Self { lexicons, ..foods }
    }

    fn number(&mut self, text: &str) -> Phrase {
        let phrase = self.phrases.insert(text);
        self.entries.resize_with(self.phrases.count(), Entry::default);
        phrase
    }

    fn add(&mut self, text: &str, role: Role) -> Phrase {
        let phrase = self.number(text);
        let entry = &mut self.entries[phrase as usize];
        if entry.role.is_none() && phrase != EMPTY {
            entry.role = Some(role);
            entry.name = text.to_owned();
        }
        phrase
    }

    fn add_listed(&mut self, text: &str) -> Phrase {
        let phrase = self.add(text, Role::Food);
        self.entries[phrase as usize].is_listed = true;
        phrase
    }

    fn link(&mut self, phrase: Phrase, link: Link, other: Phrase) {
        let links = &mut self.entries[phrase as usize].links;
        if phrase != other && other != EMPTY && !links.contains(&(link, other)) {
            links.push((link, other));
        }
    }

    fn add_free_from(&mut self, lexicon: &Lexicon) {
        for (text, lacked) in &lexicon.free_from {
            let phrase = self.add(text, Role::FreeFrom);
            for food in lacked {
                let food = self.add_listed(food);
                self.link(phrase, Link::FreeFrom, food);
            }
        }
    }

    fn add_tables(&mut self, lexicon: &Lexicon) {
        for (table, link) in [
            (&lexicon.groups, Link::MemberOf),
            (&lexicon.kinds, Link::KindOf),
            (&lexicon.found_in, Link::MadeFrom),
            (&lexicon.often_in, Link::OftenHolds),
        ] {
            for (key, items) in table {
                let key = self.add_listed(key);
                self.entries[key as usize].is_group |= link == Link::MemberOf;
                for item in items {
                    let item = self.add_listed(item);
                    self.link(item, link, key);
                }
            }
        }
    }

    fn add_all(&mut self, texts: &[String], role: Role) {
        for text in texts {
            self.add(text, role);
        }
    }

    fn add_grammar(&mut self, lexicon: &Lexicon) {
        self.add_all(&lexicon.mixtures, Role::Mixture);
        self.add_all(&lexicon.parts, Role::Part);
        self.add_all(&lexicon.or, Role::Or);
        self.add_all(&lexicon.and, Role::Break);
        self.add_all(&lexicon.stops, Role::Break);
        self.add_all(&lexicon.equipment, Role::Equipment);
        self.add_all(&lexicon.fillers, Role::Plain);
    }

    /// A name that no table lists stays unknown, with its aliases: nothing says what is in it.
    fn add_aliases(&mut self, lexicon: &Lexicon) {
        for (name, aliases) in &lexicon.ingredients {
            let food = self.number(name);
            if self.entry(food).role != Some(Role::Food) {
                continue;
            }
            for alias in aliases {
                let alias = self.add(alias, Role::Food);
                let entry = self.entry(alias);
                // In a line, "soy" is matched to soy sauce; here it is the whole group.
                if entry.role == Some(Role::Food) && !entry.is_group {
                    self.link(alias, Link::AliasOf, food);
                }
            }
        }
    }

    /// Walnut oil is made from walnuts.
    fn link_to_own_words(&mut self, phrase: Phrase) {
        let entry = self.entry(phrase);
        if entry.role == Some(Role::FreeFrom) || entry.name.bytes().all(|letter| letter.is_ascii_alphabetic()) {
            return;
        }
        let folded = fold(&entry.name);
        let words = words(&folded);
        let is_already = Vec::from_iter(self.walk(phrase, |link, _| link.is_a()));
        for piece in self.pieces_of_at_most(&words, words.len().saturating_sub(1)) {
            // The stock of "chicken stock" says no more than that it is a broth.
            let is_alias = piece.words.len() == 1 && !self.entry(piece.phrase).is_listed;
            let usual = if is_alias { self.linked(piece.phrase, Link::AliasOf).next() } else { None };
            if piece.role == Some(Role::Food) && !is_already.contains(&usual.unwrap_or(piece.phrase)) {
                self.link(phrase, Link::MadeFrom, piece.phrase);
            }
        }
    }
}
