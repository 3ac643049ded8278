//! BERT's tokenizer.

use std::path::Path;

use docket_base::{IoContext, Result, document};
use rustc_hash::FxHashMap;
use unicode_general_category::{GeneralCategory, get_general_category};
use unicode_normalization::UnicodeNormalization;

/// A word with more letters is unknown.
const LONGEST_WORD: usize = 100;

pub struct WordPieces {
    ids: FxHashMap<String, usize>,
    lower_case: bool,
    start: usize,
    end: usize,
    unknown: usize,
}

/// Punctuation and Chinese characters.
fn stands_alone(letter: char) -> bool {
    letter.is_ascii_punctuation()
        || get_general_category(letter).abbreviation().starts_with('P')
        || matches!(letter, '\u{3400}'..='\u{4dbf}' | '\u{4e00}'..='\u{9fff}' | '\u{f900}'..='\u{faff}' | '\u{20000}'..='\u{2fa1f}')
}

impl WordPieces {
    /// `path` has one piece a line.
    pub fn read(path: &Path, lower_case: bool) -> Result<Self> {
        let ids: FxHashMap<_, _> = document::read_text(path)?.lines().map(str::to_owned).zip(0..).collect();
        let special = |piece: &str| ids.get(piece).copied().ok_or(format!("it lacks {piece}")).reading(path);
        Ok(Self { start: special("[CLS]")?, end: special("[SEP]")?, unknown: special("[UNK]")?, ids, lower_case })
    }

    pub fn size(&self) -> usize {
        self.ids.values().max().map_or(0, |last| last + 1)
    }

    /// At most `most` ids, the two markers included.
    pub fn encode(&self, text: &str, most: usize) -> Vec<usize> {
        let is_control = |letter| letter == '\u{fffd}' || get_general_category(letter).abbreviation().starts_with('C');
        let mut text: String = text.chars().filter(|&it| matches!(it, '\t' | '\n' | '\r') || !is_control(it)).collect();
        if self.lower_case {
            let letters = text.nfd().filter(|&letter| get_general_category(letter) != GeneralCategory::NonspacingMark);
            text = letters.flat_map(char::to_lowercase).collect();
        }
        let spaced: String =
            text.chars().flat_map(|it| if stands_alone(it) { vec![' ', it, ' '] } else { vec![it] }).collect();
        let pieces = spaced.split_whitespace().flat_map(|word| self.cut(word).unwrap_or(vec![self.unknown]));
        [self.start].into_iter().chain(pieces.take(most - 2)).chain([self.end]).collect()
    }

    /// Longest piece first.
    fn cut(&self, word: &str) -> Option<Vec<usize>> {
        let (mut rest, mut ids) = (Some(word).filter(|word| word.chars().count() <= LONGEST_WORD)?, Vec::new());
        while !rest.is_empty() {
            let prefix = if ids.is_empty() { "" } else { "##" };
            let piece = |end| Some((*self.ids.get(&format!("{prefix}{}", rest.get(..end)?))?, end));
            let (id, end) = (1..=rest.len()).rev().find_map(piece)?;
            ids.push(id);
            rest = &rest[end..];
        }
        Some(ids)
    }
}

#[test]
fn words_are_folded_and_cut_longest_piece_first() {
    let ids = ["creme", "cream", "##y", "##e", "cre", "-", "盐"].map(str::to_owned).into_iter().zip(3..).collect();
    let pieces = WordPieces { ids, lower_case: true, start: 0, end: 1, unknown: 2 };
    assert_eq!(pieces.encode("Crème-creamy\u{200b} creamx盐", 99), [0, 3, 8, 4, 5, 2, 9, 1]);
    assert_eq!(pieces.encode("creamy cream", 4), [0, 4, 5, 1]);
}
