//! Every food that a line or a title names, and whether all of its words are known.

use std::ops::Range;

use docket_search::Term;

use super::phrases::{EMPTY, Phrase, Word, words};
use super::{Foods, Link, Role, word_term};
use crate::fold;
use crate::normaliser::is_heading;
use crate::words::{Kind, stem};

/// ISO 639's code for a language that was not determined.
const UNDETERMINED: &str = "und";

/// A food of this many letters is no accident at either end of an unknown word. The pear in "pearl" is one.
const TELLING_LETTERS: usize = 5;
const LONGEST_COMPOUND: usize = 40;

#[derive(Clone, Debug, Default)]
pub struct Reading {
    /// The foods and groups that it holds, and its unknown words.
    pub terms: Vec<Term>,
    /// Docket cannot say all that it holds.
    pub is_unreadable: bool,
}

impl Reading {
    pub fn add(&mut self, other: &Self) {
        self.terms.extend(&other.terms);
        self.is_unreadable |= other.is_unreadable;
    }
}

/// A known phrase, or else one word.
pub(super) struct Piece {
    /// `None` for an unknown word.
    pub role: Option<Role>,
    pub phrase: Phrase,
    pub words: Range<usize>,
}

#[derive(Clone, Copy, PartialEq)]
enum Place {
    /// Names what is bought, so a cake is likely to hold eggs.
    Line,
    /// Names what is made, and the lines say whether this cake holds eggs.
    Title,
}

impl Foods {
    /// A whole recipe, to be tested against several exclusions.
    pub fn read(&self, title: Option<&str>, lines: &[String], language: Option<&str>) -> Reading {
        let terms = self.read_title(title.unwrap_or_default());
        let mut reading = Reading { terms, is_unreadable: !self.reads_language(language) };
        lines.iter().for_each(|line| reading.add(&self.read_line(line)));
        reading
    }

    pub fn read_line(&self, line: &str) -> Reading {
        let folded = fold(line);
        let words = words(&folded);
        let pieces = self.pieces(&words);
        let has_unknown_word = pieces.iter().any(|piece| piece.role.is_none());
        let says_nothing = line.is_ascii() && words.iter().all(|word| word.kind != Kind::Word);
        let is_unreadable = has_unknown_word || !(names_its_food(&pieces) || says_nothing || is_heading(&folded));
        Reading { terms: self.terms(&words, &pieces, Place::Line), is_unreadable }
    }

    /// A title, or any running text. It may have words of any kind, so it is never unreadable.
    pub(super) fn read_title(&self, title: &str) -> Vec<Term> {
        let folded = fold(title);
        let words = words(&folded);
        self.terms(&words, &self.pieces(&words), Place::Title)
    }

    /// A recipe that states no language is judged by its words alone.
    pub(super) fn reads_language(&self, code: Option<&str>) -> bool {
        let mut known = self.lexicons.iter().flat_map(|lexicon| &lexicon.languages);
        code.is_none_or(|code| code == UNDETERMINED || known.any(|known| known == code))
    }

    /// The phrase that a name ends in.
    pub(super) fn last_phrase(&self, name: &str) -> Option<Phrase> {
        Some(self.pieces(&words(&fold(name))).last()?.phrase)
    }

    pub(super) fn pieces(&self, words: &[Word]) -> Vec<Piece> {
        self.pieces_of_at_most(words, words.len())
    }

    /// Every phrase that is not within another. They may overlap, so no choice between two hides a food.
    pub(super) fn pieces_of_at_most(&self, words: &[Word], most: usize) -> Vec<Piece> {
        let mut pieces = Vec::<Piece>::with_capacity(words.len());
        for (start, word) in words.iter().enumerate() {
            let phrases = self.phrases.starting(&words[start..]).take(most).zip(start + 1..);
            let longest = phrases.filter(|&(phrase, _)| self.entry(phrase).role.is_some()).last();
            let piece = match longest {
                Some((phrase, end)) => Piece { role: self.entry(phrase).role, phrase, words: start..end },
                None => Piece { role: unlisted_role(word), phrase: EMPTY, words: start..start + 1 },
            };
            if pieces.last().is_none_or(|last| last.words.end < piece.words.end) {
                pieces.push(piece);
            }
        }
        pieces
    }

    fn terms(&self, words: &[Word], pieces: &[Piece], place: Place) -> Vec<Term> {
        let mut terms = Vec::new();
        let mut lacked = Vec::new();
        // The word before each "or".
        let mut alternatives = Vec::new();
        for piece in pieces {
            let first = &words[piece.words.start];
            if !first.is_joined || matches!(piece.role, Some(Role::Or | Role::Break)) {
                lacked.clear();
            }
            let mut named = vec![piece.phrase];
            match piece.role {
                Some(Role::Or) => {
                    alternatives.extend(words[..piece.words.start].iter().rfind(|word| word.kind != Kind::Comma));
                }
                // "Regular or vegan mayonnaise" may be the regular one.
                Some(Role::FreeFrom) if alternatives.is_empty() => {
                    lacked.extend(self.linked(piece.phrase, Link::FreeFrom));
                }
                // "Whole or soy milk" may be whole milk.
                Some(Role::Food) => {
                    let noun = &words[piece.words.end - 1];
                    named.extend(alternatives.iter().filter_map(|word: &&Word| self.pair(word, noun)));
                }
                None => {
                    terms.push(word_term(&first.stem));
                    named.extend(self.compound_parts(&first.stem));
                }
                _ => {}
            }
            for phrase in named {
                self.add_contents(phrase, place, &lacked, &mut terms);
            }
        }
        terms
    }

    fn add_contents(&self, phrase: Phrase, place: Place, lacked: &[Phrase], terms: &mut Vec<Term>) {
        let is_food = |phrase: &Phrase| self.entry(*phrase).role == Some(Role::Food);
        let is_bare = !is_food(&phrase) && self.entry(phrase).links.is_empty();
        if is_bare || self.is_among(phrase, lacked) {
            return;
        }
        let takes = |link, food| (link != Link::OftenHolds || place == Place::Line) && !self.is_among(food, lacked);
        terms.extend(self.walk(phrase, takes).filter(is_food));
    }

    fn pair(&self, first: &Word, second: &Word) -> Option<Phrase> {
        self.phrases.extended(self.phrases.extended(EMPTY, &first.stem)?, &second.stem)
    }

    /// The known ends of an unknown word, such as "crab" and "cake" in "crabcake".
    fn compound_parts(&self, word: &str) -> Vec<Phrase> {
        let known = |part: &str| {
            let phrase = self.phrases.extended(EMPTY, &stem(part))?;
            (part.len() > 2 && self.entry(phrase).role.is_some()).then_some(phrase)
        };
        let mut parts = Vec::new();
        for (cut, _) in word.char_indices().take(LONGEST_COMPOUND).skip(1) {
            let (head, tail) = word.split_at(cut);
            match (known(head), known(tail)) {
                (Some(head), Some(tail)) => parts.extend([head, tail]),
                (Some(phrase), None) if head.chars().count() >= TELLING_LETTERS => parts.push(phrase),
                (None, Some(phrase)) if tail.chars().count() >= TELLING_LETTERS => parts.push(phrase),
                _ => {}
            }
        }
        parts
    }
}

/// Whether a line of known words says what is to be bought. "2 fillets, brushed with oil" does not.
fn names_its_food(pieces: &[Piece]) -> bool {
    let has = |pieces: &[Piece], role| pieces.iter().any(|piece| piece.role == Some(role));
    let clauses = pieces.split(|piece| matches!(piece.role, Some(Role::Or | Role::Break)));
    let mut telling =
        clauses.filter(|clause| [Role::Food, Role::Part, Role::Equipment].iter().any(|&role| has(clause, role)));
    let is_named = telling.next().is_some_and(|first| has(first, Role::Food) || has(first, Role::Equipment));
    is_named && !has(pieces, Role::Mixture)
}

fn unlisted_role(word: &Word) -> Option<Role> {
    match word.kind {
        Kind::Number => Some(Role::Plain),
        Kind::Comma => Some(Role::Break),
        Kind::Slash => Some(Role::Or),
        // One ASCII letter, such as the c of "2 c. flour".
        Kind::Word => (word.stem.len() == 1).then_some(Role::Plain),
    }
}
