//! Recipes and queries as numbered terms. Tags are never read.

use std::cmp::Reverse;

use docket_corpus::stems;
use rust_stemmers::{Algorithm, Stemmer};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::text::split_words;

/// Places are bits: this one, and one for each ingredient line, around again after the fifteenth. Steps have none.
const TITLE: u16 = 1;
const LINES: usize = 15;

/// Topics are named as dishes are, so a title's spelling of a term counts for more.
const TITLE_VOTES: u64 = 20;

/// How a recipe uses a term. `id` is the term's in a recipe's list, and the recipe's row in a term's.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
pub struct Posting {
    pub id: u32,
    pub count: u16,
    pub places: u16,
}

impl Posting {
    pub fn is_in_title(self) -> bool {
        self.places & TITLE != 0
    }

    /// The count, with more for being in the title and for being in an ingredient line.
    pub fn boosted_count(self, title: f32, line: f32) -> f32 {
        f32::from(self.count) + title * f32::from(self.is_in_title()) + line * f32::from(self.places > TITLE)
    }
}

/// Each term once, in the order of their ids.
pub fn bag(mut words: Vec<Posting>) -> Vec<Posting> {
    words.sort_unstable_by_key(|word| word.id);
    words.dedup_by(|later, first| {
        if later.id == first.id {
            first.count = first.count.saturating_add(later.count);
            first.places |= later.places;
        }
        later.id == first.id
    });
    words.shrink_to_fit();
    words
}

struct Spelling {
    ids: Vec<u32>,
    votes: u64,
}

/// Numbers terms as it meets them, and stems each spelling only once.
pub struct Lexer {
    /// By id.
    pub terms: Vec<String>,
    ids: FxHashMap<String, u32>,
    spellings: FxHashMap<String, Spelling>,
    stop_words: FxHashSet<String>,
}

impl Lexer {
    pub fn new() -> Self {
        // "No-bake" is not "bake".
        let stop_words = stop_words::get("en").iter().filter(|word| **word != "no").flat_map(|word| stems(word));
        let (terms, ids, spellings) = Default::default();
        Self { terms, ids, spellings, stop_words: stop_words.collect() }
    }

    /// None for a stop word or a number, and several for a script that is written without spaces.
    pub fn stems_of(&self, text: &str) -> Vec<String> {
        let mut stems = stems(text);
        stems.retain(|stem| stem.len() > 1 && !stem.starts_with(char::is_numeric) && !self.stop_words.contains(stem));
        stems
    }

    /// Those stems, less their English endings.
    pub fn terms_of(&self, text: &str) -> Vec<String> {
        let stemmer = Stemmer::create(Algorithm::English);
        self.stems_of(text).iter().map(|stem| stemmer.stem(stem).into_owned()).collect()
    }

    /// A recipe's words, in order.
    pub fn read(&mut self, title: Option<&str>, lines: &[String], steps: &[String]) -> Vec<Posting> {
        let lines = lines.iter().enumerate().map(|(number, line)| (&**line, TITLE << (1 + number % LINES)));
        let parts = title.map(|title| (title, TITLE)).into_iter().chain(lines).chain(steps.iter().map(|it| (&**it, 0)));
        let mut words = Vec::new();
        for (text, places) in parts {
            for word in split_words(text) {
                let spelling = match self.spellings.get_mut(word) {
                    Some(spelling) => spelling,
                    None => self.add_spelling(word),
                };
                spelling.votes += if places == TITLE { TITLE_VOTES } else { 1 };
                words.extend(spelling.ids.iter().map(|&id| Posting { id, count: 1, places }));
            }
        }
        words
    }

    fn add_spelling(&mut self, word: &str) -> &mut Spelling {
        let terms = self.terms_of(word);
        let number = |term| {
            *self.ids.entry(term).or_insert_with_key(|term| {
                self.terms.push(term.clone());
                self.terms.len() as u32 - 1
            })
        };
        let ids = terms.into_iter().map(number).collect();
        self.spellings.entry(word.to_owned()).or_insert(Spelling { ids, votes: 0 })
    }

    /// How each term is usually written, by id.
    pub fn usual_spellings(&self) -> Vec<String> {
        let mut best: Vec<_> = self.terms.iter().map(|term| (0, Reverse(term))).collect();
        for (word, Spelling { ids, votes }) in &self.spellings {
            if let [id] = ids[..]
                && !word.contains(char::is_numeric)
            {
                best[id as usize] = best[id as usize].max((*votes, Reverse(word)));
            }
        }
        best.into_iter().map(|(_, Reverse(word))| word.trim_matches(['\'', '’']).to_lowercase()).collect()
    }
}

#[test]
fn forms_of_a_word_are_one_term_that_keeps_its_places() {
    let mut lexer = Lexer::new();
    let lines = ["2 jalapeños".to_owned(), "½ cup of oil".to_owned()];
    let words = bag(lexer.read(Some("Grilled JALAPENO"), &lines, &["Grill it at 350F; grill the 豆腐.".to_owned()]));
    assert_eq!(lexer.usual_spellings(), ["grilled", "jalapeno", "cup", "oil", "豆", "腐"]);
    let postings: Vec<_> = words.iter().map(|word| (word.count, word.places)).collect();
    assert_eq!(postings, [(3, 0b1), (2, 0b11), (1, 0b100), (1, 0b100), (1, 0), (1, 0)]);
}
