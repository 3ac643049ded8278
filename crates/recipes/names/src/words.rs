//! Cuts text into words that compare equal across letter case, accents and endings.

use std::borrow::Cow;
use std::ops::Range;

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Word,
    Number,
    /// Ends a clause.
    Comma,
    Slash,
}

pub struct Token {
    pub kind: Kind,
    pub span: Range<usize>,
    pub bracketed: bool,
}

/// Written without spaces, so that each character is a word.
pub fn is_unspaced(letter: char) -> bool {
    matches!(letter, '\u{0e00}'..='\u{0e7f}' | '\u{3040}'..='\u{30ff}' | '\u{3400}'..='\u{9fff}')
}

pub fn is_cyrillic(letter: char) -> bool {
    matches!(letter, '\u{0400}'..='\u{04ff}')
}

/// Lower case, without accents or apostrophes.
pub fn fold(text: &str) -> String {
    let mut folded = if text.is_ascii() {
        text.to_ascii_lowercase()
    } else {
        // Decomposing would spell these as letters.
        let letters = text.chars().filter(|letter| !matches!(letter, '™' | '’' | '´')).nfkd();
        letters.filter(|&letter| !is_combining_mark(letter)).flat_map(char::to_lowercase).collect()
    };
    if folded.contains('\'') {
        folded.retain(|letter| letter != '\'');
    }
    if folded.contains('&') { folded.replace('&', " and ") } else { folded }
}

pub fn tokens(folded: &str) -> Vec<Token> {
    let mut tokens = Vec::<Token>::with_capacity(16);
    let mut depth = 0usize;
    let mut previous = ' ';
    let mut letters = folded.char_indices().peekable();
    while let Some((at, letter)) = letters.next() {
        let next = letters.peek().map_or(' ', |&(_, next)| next);
        let kind = match letter {
            '0'..='9' => Some(Kind::Number),
            _ if letter.is_alphabetic() => Some(Kind::Word),
            ',' | ';' | ':' | '、' | '。' | '=' | '—' if !(previous.is_ascii_digit() && next.is_ascii_digit()) => {
                Some(Kind::Comma)
            }
            '-' | '–' if previous == ' ' && next == ' ' => Some(Kind::Comma),
            '/' if !next.is_ascii_digit() => Some(Kind::Slash),
            _ => None,
        };
        match letter {
            '(' | '[' | '【' => depth += 1,
            ')' | ']' | '】' => depth = depth.saturating_sub(1),
            _ => {}
        }
        let end = at + letter.len_utf8();
        let apart = is_unspaced(letter) || is_unspaced(previous);
        match (kind, tokens.last_mut()) {
            (Some(kind), Some(last)) if last.kind == kind && last.span.end == at && !apart => last.span.end = end,
            (Some(kind), _) => tokens.push(Token { kind, span: at..end, bracketed: depth > 0 }),
            (None, _) => {}
        }
        previous = letter;
    }
    tokens
}

/// The part of a word that its English plural, or its Russian cases, share.
pub fn stem(word: &str) -> Cow<'_, str> {
    if word.starts_with(is_cyrillic) {
        let ending = ["ого", "его", "ами", "ых", "их", "ов", "ев", "ом", "ем"]
            .iter()
            .find_map(|ending| word.strip_suffix(ending));
        let stem = ending.unwrap_or_else(|| word.trim_end_matches(['а', 'е', 'и', 'о', 'у', 'ы', 'ь', 'ю', 'я']));
        // Three letters of two bytes each.
        return Cow::Borrowed(if stem.len() >= 6 { stem } else { word.get(..6).unwrap_or(word) });
    }
    let (cut, added) = match word.as_bytes() {
        b"leaves" | b"halves" | b"loaves" => (3, "f"),
        b"greens" | b"bitters" | [] | [_] | [_, _] | [_, _, _] | [.., b's', b's'] => (0, ""),
        [_, _, _, .., b'i', b'e', b's'] => (3, "y"),
        [_, _, _, .., b'i', b'e' | b's'] => (2, "y"),
        [.., b'i'] => (1, "y"),
        [_, _, .., b'o' | b'h' | b'x', b'e', b's'] | [.., b's', b's', b'e', b's'] => (2, ""),
        [.., b's'] | [.., b'h' | b'o', b'e'] | [.., b's', b's', b'e'] => (1, ""),
        _ => (0, ""),
    };
    Cow::Borrowed(&word[..word.len() - cut]) + added
}

/// The stems of a name or alias.
pub fn stems(text: &str) -> Vec<String> {
    let folded = fold(text);
    let words = tokens(&folded).into_iter().filter(|token| matches!(token.kind, Kind::Word | Kind::Number));
    words.map(|token| stem(&folded[token.span]).into_owned()).collect()
}

#[test]
fn forms_of_a_word_share_a_stem() {
    for forms in [
        ["Tomatoes", "tomato"],
        ["berries", "berry"],
        ["cookies", "cookie"],
        ["chilies", "chili"],
        ["kiwis", "kiwi"],
        ["turkeys", "turkey"],
        ["peaches", "peach"],
        ["quiches", "quiche"],
        ["pies", "pie"],
        ["Bay Leaves", "bay_leaf"],
        ["JALAPEÑOS", "jalapeno"],
        ["растительного масла", "растительное масло"],
        ["соли", "соль"],
    ] {
        assert_eq!(stems(forms[0]), stems(forms[1]));
    }
}
