//! Telling a copyright notice from a sentence that only starts like one.
//!
//! A notice is years and a name. A name is capitalised words, a few joining ones, and at most two others, such as a
//! project's or a user's name; or it is a few words, all in lower case. It has no second sentence.

use std::sync::LazyLock;

use regex::Regex;

use docket_base::pattern;

const LONGEST_NAME: usize = 20;
const MOST_OTHER_WORDS: usize = 2;
const LONGEST_LOWER_CASE_NAME: usize = 4;

/// Lower-case words that names and their blanks have.
const IN_NAMES: &str = "the and of its or by at as de del der di du da dos la le van von et al present c \
    author authors contributor contributors developer developers project team community affiliates others \
    individual inc ltd llc year yyyy name copyright owner holder holders fullname dot com org";
/// Words of rules, which no name has, however they are capitalised.
const NEVER_IN_NAMES: &str = "you your we our may must shall cannot not no non never only except unless without if is \
    are be use used uses using sell sold resale redistribute redistribution commercial noncommercial commercially \
    purposes prohibited forbidden restricted required requires additional permission permitted allowed confidential \
    proprietary these this";
/// The same for scripts without spaces: "forbid", "must not" and "only".
const NEVER_WITHIN_NAMES: [&str; 6] = ["禁", "不得", "不可", "仅", "僅", "のみ"];
/// After these, a full stop ends no sentence.
const ABBREVIATIONS: &str = "inc ltd llc co corp al jr sr dr prof st univ pty pte gmbh";

static OPENING: LazyLock<Regex> = LazyLock::new(|| {
    let word = r"(?:portions |original work |modified work )?copyright\b:?\s*(?:\(c\)|©)?";
    let sign = r"(?:\(c\)|©)\s*(?:copyright\b)?";
    let year = r"(?:19|20)\d\d\b";
    pattern(&format!(r"(?i)^\W*(?:{word}|{sign}|{year})"))
});
static RESERVATION: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)all rights reserved\.?"));
static LIST_OF_AUTHORS: LazyLock<Regex> = LazyLock::new(|| pattern(r"\(see (?:the )?[A-Z]+(?:\.\w+)?(?: file)?\)"));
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
    let Some(opening) = OPENING.find(&unreserved) else {
        return unreserved != line && !unreserved.contains(char::is_alphanumeric);
    };
    // The terms themselves may start a line with "copyright notice" or "(c) You".
    let has_year_or_blank = unreserved.contains(|letter: char| letter.is_ascii_digit() || "<[{".contains(letter));
    let is_marked = has_year_or_blank
        || ["Copyright", "©", "opyright (c)", "OPYRIGHT (C)"].iter().any(|mark| opening.as_str().contains(mark));
    // A year alone may be the end of a date in the terms.
    if !unreserved.contains(|letter: char| letter.is_alphabetic() || letter == '©') {
        return false;
    }
    let holder = LIST_OF_AUTHORS.replace_all(&unreserved[opening.end()..], "");
    is_marked && is_name(&CONTACT.replace_all(&holder, ""))
}

fn is_name(holder: &str) -> bool {
    let tokens: Vec<&str> = holder.split_whitespace().filter(|token| token.contains(char::is_alphanumeric)).collect();
    let bare = |token: &str| token.trim_matches(|letter: char| !letter.is_alphanumeric()).to_owned();
    let is_capitalised =
        |token: &str| bare(token).starts_with(|letter: char| letter.is_uppercase() || letter.is_ascii_digit());
    let mut other_words = 0;
    for (place, token) in tokens.iter().enumerate() {
        let word = bare(token).to_lowercase();
        let next = tokens.get(place + 1);
        let is_surname = *token == "You" && next.is_none();
        if !is_surname && word.split(|letter: char| !letter.is_alphanumeric()).any(is_rule_word) {
            return false;
        }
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
    let name = holder.trim_start_matches(|letter: char| !letter.is_alphabetic());
    let is_lower_case = !name.contains(|letter: char| letter.is_uppercase() || letter == ',');
    tokens.len() <= LONGEST_NAME
        && other_words <= if is_lower_case { LONGEST_LOWER_CASE_NAME } else { MOST_OTHER_WORDS }
}
