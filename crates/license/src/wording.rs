//! Whether a licence file says what a legal code says, however it is laid out.
//!
//! Layout, letter case, list markers, addresses, copyright lines, a title and the names of the parties may differ.
//! A preamble or appendix that is not part of the terms may be left out. Nothing else may.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;
use similar::{Algorithm, DiffTag};
use spdx::LicenseId;

use crate::notice::{is_notice, is_rule_word};
use docket_base::pattern;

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
/// What a title may add to the words of the licence's own name.
const IN_TITLES: [&str; 14] = [
    "the",
    "license",
    "licensed",
    "under",
    "version",
    "v",
    "spdx",
    "identifier",
    "expat",
    "new",
    "modified",
    "revised",
    "simplified",
    "text",
];
const LONGEST_TITLE: usize = 12;
/// How many words that no copyright notice has may stand for a party.
const LONGEST_NAME: usize = 5;
const LONGEST_ASIDE: usize = 25;

static ADDRESS: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"https?://[!-(*-=?-\\^-~]*|\bwiki\.creativecommons\.org[!-~]*"));
/// Where a legal code asks for something to be filled in.
static BLANK: LazyLock<Regex> = LazyLock::new(|| pattern(r"<[^<>]*>|\[[^\[\]]*\]"));

fn words_of(line: &str) -> Vec<String> {
    let plain = ADDRESS.replace_all(&line.to_lowercase(), " ").replace("licenc", "licens");
    plain.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty()).map(str::to_owned).collect()
}

/// The words of a text's copyright notices, and then all its others.
fn split_notices(text: &str) -> (Vec<String>, Vec<String>) {
    let (notices, others): (Vec<&str>, Vec<&str>) = text.lines().partition(|line| is_notice(line));
    (notices.into_iter().flat_map(words_of).collect(), others.into_iter().flat_map(words_of).collect())
}

fn has_run(words: &[String], run: &[String]) -> bool {
    run.is_empty() || words.windows(run.len()).any(|window| window == run)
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
    let title = split_notices(code.lines().next().unwrap_or_default()).1.len();
    let title = if title <= LONGEST_TITLE { title } else { 0 };
    let end = end_of_terms(words).unwrap_or(words.len());
    find(&words[..end], &TERMS_START_AT, 0).unwrap_or(title)..end
}

fn is_marker(word: &str) -> bool {
    word.len() == 1 || word.chars().all(|letter| "ivx".contains(letter)) || word.parse::<u8>().is_ok_and(|n| n < 20)
}

pub(super) fn departure(license: LicenseId, text: &str) -> Option<String> {
    let code = license.text();
    let (_, expected) = split_notices(code);
    let (holders, found) = split_notices(text);
    let terms = terms(code, &expected);
    if found.len() > 2 * expected.len() + 500 || found.len() < terms.len() / 2 {
        return Some(format!("it has {} words where the legal code has {}", found.len(), expected.len()));
    }
    // Where the appendix is left out, its words must not be matched with stray ones of the terms.
    let compared = if end_of_terms(&found).is_some() { expected.len() } else { terms.end };
    let is_party = |word: &String| PARTIES.contains(&word.as_str());
    let title =
        words_of(&format!("{} {} {}", license.name, license.full_name, code.lines().next().unwrap_or_default()));
    let is_in_title = |word: &String| {
        title.contains(word)
            || IN_TITLES.contains(&word.as_str())
            || word.trim_start_matches('v').parse::<u16>().is_ok()
    };
    let blanks: Vec<String> = BLANK.find_iter(code).flat_map(|blank| words_of(blank.as_str())).collect();
    let whole_code = words_of(code);
    let harmless = |old: Range<usize>, new: &[String]| {
        let missing = &expected[old.clone()];
        if missing.concat() == new.concat() || missing.iter().chain(new).all(|word| is_marker(word)) {
            return true;
        }
        // A title repeated above the terms, as in the GPL, or the one aside that SPDX marks as optional in MIT.
        if missing.is_empty() && (expected.starts_with(new) || new.join(" ") == "including the next paragraph") {
            return true;
        }
        if missing.is_empty() && old.start == compared {
            return false;
        }
        let has_rule = new.iter().any(|word| is_rule_word(word));
        if old.end <= terms.start || old.start >= terms.end {
            // A copyright line of the legal code itself is laid out as a notice in one copy, and not in another.
            let is_laid_out_anew = new.iter().any(is_party) && has_run(&whole_code, new);
            let fills_blank =
                old.start >= terms.end && !missing.is_empty() && missing.iter().all(|it| blanks.contains(it));
            return new.iter().all(is_in_title)
                || is_laid_out_anew
                || (fills_blank && !has_rule && new.len() <= LONGEST_ASIDE);
        }
        let around = &expected[old.start.saturating_sub(1)..expected.len().min(old.end + 1)];
        let is_party_phrase = |word: &String| is_party(word) || JOINERS.contains(&word.as_str());
        let strangers = new.iter().filter(|word| !is_party_phrase(word) && !holders.contains(word)).count();
        let is_a_name = !has_rule && strangers <= if missing.is_empty() { 0 } else { LONGEST_NAME };
        missing.iter().all(is_party_phrase) && around.iter().any(is_party) && is_a_name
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
