//! Cuts text into words.

use unicode_normalization::char::is_combining_mark;

/// The words of a text, as they are written.
pub fn split_words(text: &str) -> impl Iterator<Item = &str> {
    let joins = |letter: char| letter.is_alphanumeric() || matches!(letter, '\'' | '’') || is_combining_mark(letter);
    text.split(move |letter| !joins(letter)).filter(|word| !word.is_empty())
}
