//! A trie that numbers phrases by the stems of their words.

use std::borrow::Cow;

use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::words::{Kind, Token, fold, stem, tokens};

pub type Phrase = u32;

/// The phrase of no words.
pub const EMPTY: Phrase = 0;

/// No phrase runs across one of these.
const MARKS: [char; 10] = ['(', ')', '[', ']', '.', '+', '*', '|', '\n', '•'];

pub struct Word<'a> {
    pub kind: Kind,
    pub stem: Cow<'a, str>,
    /// Nothing but spaces and hyphens parts it from the word before.
    pub is_joined: bool,
}

pub fn words(folded: &str) -> Vec<Word<'_>> {
    let mut end = 0;
    let word = |token: Token| {
        let gap = &folded[end..token.span.start];
        end = token.span.end;
        Word { kind: token.kind, stem: stem(&folded[token.span]), is_joined: !gap.contains(MARKS) }
    };
    tokens(folded).into_iter().map(word).collect()
}

pub struct Phrases {
    stems: FxHashMap<String, u32>,
    /// From a phrase and a stem to the phrase that is longer by it.
    edges: FxHashMap<(Phrase, u32), Phrase>,
}

impl Phrases {
    pub fn with_capacity(phrases: usize) -> Self {
        let stems = FxHashMap::with_capacity_and_hasher(phrases, FxBuildHasher);
        Self { stems, edges: FxHashMap::with_capacity_and_hasher(phrases, FxBuildHasher) }
    }

    pub fn count(&self) -> usize {
        self.edges.len() + 1
    }

    pub fn insert(&mut self, text: &str) -> Phrase {
        // Every query builds the trie, and most phrases need no folding.
        if text.bytes().all(|letter| letter.is_ascii_lowercase() || matches!(letter, b' ' | b'_')) {
            let words = text.split([' ', '_']).filter(|word| !word.is_empty());
            return words.fold(EMPTY, |phrase, word| self.extend(phrase, &stem(word)));
        }
        words(&fold(text)).iter().fold(EMPTY, |phrase, word| self.extend(phrase, &word.stem))
    }

    fn extend(&mut self, phrase: Phrase, stem: &str) -> Phrase {
        let fresh_stem = self.stems.len() as u32;
        let stem = self.stems.get(stem).copied().unwrap_or_else(|| {
            self.stems.insert(stem.to_owned(), fresh_stem);
            fresh_stem
        });
        let fresh_phrase = self.count() as Phrase;
        *self.edges.entry((phrase, stem)).or_insert(fresh_phrase)
    }

    pub fn extended(&self, phrase: Phrase, stem: &str) -> Option<Phrase> {
        self.edges.get(&(phrase, *self.stems.get(stem)?)).copied()
    }

    /// The phrases that `words` start with: that of one word, of two, and so on.
    pub fn starting(&self, words: &[Word]) -> impl Iterator<Item = Phrase> {
        let joined = words.iter().enumerate().take_while(|(place, word)| *place == 0 || word.is_joined);
        joined.scan(EMPTY, |phrase, (_, word)| {
            *phrase = self.extended(*phrase, &word.stem)?;
            Some(*phrase)
        })
    }
}
