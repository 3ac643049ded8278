//! Telling a copyright notice from a sentence that only starts like one.
//!
//! A notice is years and a name. A name is capitalised words, a few joining ones, and at most two others, such as a
//! project's or a user's name. It has no second sentence.

use std::sync::LazyLock;

use regex::Regex;

use crate::pattern;

const LONGEST_NAME: usize = 20;
const MOST_OTHER_WORDS: usize = 2;

/// Lower-case words that names and their blanks have.
const IN_NAMES: &str = "the and of its or by at as de del der di du da dos la le van von et al present c \
    author authors contributor contributors developer developers project team community affiliates others \
    individual inc ltd llc year yyyy name copyright owner holder holders fullname";
/// Words of rules, which no name has, however they are capitalised.
const NEVER_IN_NAMES: &str = "you your we our may must shall cannot not no non never only except unless without if is \
    are be use used uses using sell sold resale redistribute redistribution commercial noncommercial commercially \
    purposes prohibited forbidden restricted required requires additional permission permitted allowed confidential \
    proprietary these this";
/// The same for scripts without spaces: "forbid", "must not" and "only".
const NEVER_WITHIN_NAMES: [&str; 6] = ["禁", "不得", "不可", "仅", "僅", "のみ"];
/// After these, a full stop ends no sentence.
const ABBREVIATIONS: &str = "inc ltd llc co corp al jr sr dr prof st univ pty pte gmbh";

static OPENING: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)^\W*(?:(?:portions )?copyright\b:?\s*(?:\(c\)|©)?|(?:\(c\)|©)\s*(?:copyright\b)?)"));
static RESERVATION: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)all rights reserved\.?"));
static CONTACT: LazyLock<Regex> = LazyLock::new(|| pattern(r"https?://[!-(*-=?-~]*|[\w.+-]*@[\w.-]+"));

fn is_among(list: &str, word: &str) -> bool {
    list.split(' ').any(|known| known == word)
}

/// Whether a word, in lower case, belongs in a rule and in no name.
pub(super) fn is_rule_word(word: &str) -> bool {
    is_among(NEVER_IN_NAMES, word) || NEVER_WITHIN_NAMES.iter().any(|part| word.contains(part))
}

/// Whether `line` is a copyright notice and nothing else.
pub(super) fn is_notice(line: &str) -> bool {
    let unreserved = RESERVATION.replace_all(line, "");
    match OPENING.find(&unreserved) {
        Some(opening) => {
            let holder = &unreserved[opening.end()..];
            // The terms themselves may start a line with "copyright notice" or "(c) You".
            let is_marked = holder.contains(|letter: char| letter.is_ascii_digit() || "<[{".contains(letter));
            let has_sign = opening.as_str().len() > "copyright ".len() || opening.as_str().contains('©');
            let is_capitalised = opening.as_str().contains("Copyright");
            (is_marked || has_sign || is_capitalised) && is_name(&CONTACT.replace_all(holder, ""))
        }
        None => unreserved != line && !unreserved.contains(char::is_alphanumeric),
    }
}

fn is_name(holder: &str) -> bool {
    let tokens: Vec<&str> = holder.split_whitespace().filter(|token| token.contains(char::is_alphanumeric)).collect();
    let bare = |token: &str| token.trim_matches(|letter: char| !letter.is_alphanumeric()).to_owned();
    let is_capitalised =
        |token: &str| bare(token).starts_with(|letter: char| letter.is_uppercase() || letter.is_ascii_digit());
    let mut other_words = 0;
    for (place, token) in tokens.iter().enumerate() {
        let word = bare(token).to_lowercase();
        if word.split(|letter: char| !letter.is_alphanumeric()).any(is_rule_word) {
            return false;
        }
        let next = tokens.get(place + 1);
        let is_abbreviation = is_among(ABBREVIATIONS, &word) || word.rsplit('.').all(|part| part.chars().count() == 1);
        let ends_sentence = token.ends_with(['.', '!', '。']) && !is_abbreviation && word.parse::<u16>().is_err();
        if ends_sentence && next.is_some() {
            return false;
        }
        if word == "for" {
            // As in "Allen Institute for AI", and not "Acme, for research".
            let follows_name = place > 0 && tokens[place - 1].ends_with(char::is_alphabetic);
            if !follows_name || !next.is_some_and(|next| is_capitalised(next)) {
                return false;
            }
        } else if !is_capitalised(token) && !is_among(IN_NAMES, &word) {
            other_words += 1;
        }
    }
    tokens.len() <= LONGEST_NAME && other_words <= MOST_OTHER_WORDS
}
