//! Whether a licence file says what a legal code says, however it is laid out.
//!
//! Layout, letter case, list markers, addresses, copyright lines, a title and the names of the parties may differ.
//! A preamble or appendix that is not part of the terms may be left out. Nothing else may.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;
use similar::{Algorithm, DiffTag};

use crate::pattern;

const TERMS_START_AT: [&str; 3] = ["by exercising the licensed rights", "statement of purpose the", "preamble the"];
const TERMS_END_AT: [&str; 5] = [
    "end of terms and conditions",
    "creative commons is not a party",
    "exhibit a source code form license notice this",
    "gnu general public license version 3 29 june",
    "for more information please refer",
];
const PARTIES: [&str; 9] =
    ["copyright", "holder", "holders", "owner", "author", "authors", "contributors", "organization", "name"];
const JOINERS: [&str; 8] = ["the", "and", "or", "nor", "of", "its", "names", "any"];
/// Words that would narrow the grant, so they never pass as a title or a name.
const NARROWING: [&str; 12] = [
    "not",
    "no",
    "non",
    "noncommercial",
    "commercial",
    "only",
    "except",
    "unless",
    "prohibited",
    "must",
    "additional",
    "restricted",
];
const LONGEST_NAME: usize = 12;
const LONGEST_ASIDE: usize = 25;

static COPYRIGHT_LINE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^\W*(copyright\W*(\d{4}|\(c\)|©|[<\[{])|\(c\)\s*\d{4}|©|all rights reserved\W*$)"));
static ADDRESS: LazyLock<Regex> = LazyLock::new(|| pattern(r"https?://[^\s)>\]]*|\bwiki\.creativecommons\.org\S*"));

fn words_of(line: &str) -> Vec<String> {
    let plain = ADDRESS.replace_all(line, " ").replace("licenc", "licens");
    plain.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty()).map(str::to_owned).collect()
}

fn narrows(words: &[String]) -> bool {
    words.iter().any(|word| NARROWING.contains(&word.as_str()))
}

fn words(text: &str) -> Vec<String> {
    let line_words = |line| {
        let words = words_of(line);
        let is_notice = COPYRIGHT_LINE.is_match(line) && words.len() <= LONGEST_ASIDE && !narrows(&words);
        if is_notice { Vec::new() } else { words }
    };
    text.to_lowercase().lines().flat_map(line_words).collect()
}

fn find(words: &[String], phrases: &[&str], from: usize) -> Option<usize> {
    let starts_at = |place: usize, phrase: &str| {
        phrase.split(' ').enumerate().all(|(offset, word)| words.get(place + offset).is_some_and(|found| found == word))
    };
    (from..words.len()).find(|&place| phrases.iter().any(|phrase| starts_at(place, phrase)))
}

/// Past the heading, since one licence's title can mark where another's terms end.
fn end_of_terms(words: &[String]) -> Option<usize> {
    find(words, &TERMS_END_AT, LONGEST_ASIDE)
}

/// The words of `code` that are its terms.
fn terms(code: &str, words: &[String]) -> Range<usize> {
    let title = self::words(code.lines().next().unwrap_or_default()).len();
    let title = if title <= LONGEST_NAME { title } else { 0 };
    let end = end_of_terms(words).unwrap_or(words.len());
    find(&words[..end], &TERMS_START_AT, 0).unwrap_or(title)..end
}

fn is_marker(word: &str) -> bool {
    word.chars().count() == 1
        || word.chars().all(|letter| "ivx".contains(letter))
        || word.parse::<u8>().is_ok_and(|n| n < 20)
}

pub(super) fn departure(code: &str, text: &str) -> Option<String> {
    let (expected, found) = (words(code), words(text));
    let terms = terms(code, &expected);
    if found.len() > 2 * expected.len() + 500 || found.len() < terms.len() / 2 {
        return Some(format!("it has {} words where the legal code has {}", found.len(), expected.len()));
    }
    // Where the appendix is left out, its words must not be matched with stray ones of the terms.
    let compared = if end_of_terms(&found).is_some() { expected.len() } else { terms.end };
    let is_party = |word: &String| PARTIES.contains(&word.as_str());
    let harmless = |old: Range<usize>, new: &[String]| {
        let missing = &expected[old.clone()];
        if missing.concat() == new.concat() || missing.iter().chain(new).all(|word| is_marker(word)) {
            return true;
        }
        // A title repeated above the terms, as in the GPL, or the one aside that SPDX marks as optional in MIT.
        if missing.is_empty() && (expected.starts_with(new) || new.join(" ") == "including the next paragraph") {
            return true;
        }
        let is_postscript = missing.is_empty() && old.start == compared;
        if narrows(new) || is_postscript {
            return false;
        }
        if old.end <= terms.start || old.start >= terms.end {
            return new.len() <= LONGEST_ASIDE;
        }
        let around = &expected[old.start.saturating_sub(1)..expected.len().min(old.end + 1)];
        let names_a_party = missing.iter().all(|word| is_party(word) || JOINERS.contains(&word.as_str()));
        names_a_party && around.iter().any(is_party) && new.len() <= LONGEST_NAME
    };
    let edits = similar::capture_diff_slices(Algorithm::Myers, &expected[..compared], &found);
    let (_, old, new) = edits
        .iter()
        .map(|edit| edit.as_tag_tuple())
        .find(|(tag, old, new)| *tag != DiffTag::Equal && !harmless(old.clone(), &found[new.clone()]))?;
    let quote = |words: &[String], span: Range<usize>| {
        words[span.start.saturating_sub(3)..words.len().min(span.end + 3).min(span.start + 10)].join(" ")
    };
    Some(format!("it says \"{}\" where the legal code says \"{}\"", quote(&found, new), quote(&expected, old)))
}
