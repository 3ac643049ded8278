//! Text, in the many ways that recipe files write it.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

/// Decodes HTML entities, drops HTML tags and collapses white space.
pub fn clean(mut text: String) -> String {
    static TAG: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?i)</?(a|b|br|div|em|i|li|ol|p|span|strong|u|ul)(\s[^<>]*)?/?>").expect("valid")
    });
    // Some sites escape twice.
    for _ in 0..2 {
        if text.contains('&') {
            text = html_escape::decode_html_entities(&text).into_owned();
        }
    }
    if text.contains('<') {
        text = TAG.replace_all(&text, " ").into_owned();
    }
    let plain = text.bytes().fold(true, |plain, byte| plain & (b' '..=b'~').contains(&byte));
    if plain && !text.contains("  ") && text.trim_ascii().len() == text.len() {
        return text;
    }
    text.split(|letter: char| letter.is_whitespace() || letter.is_control())
        .filter(|word| !word.is_empty())
        .collect::<Vec<_>>()
        .join(" ")
}

/// A key or a column name, less its letter case and punctuation.
pub fn fold(name: &str) -> String {
    name.chars().filter(|letter| letter.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// What statistics programs write for a missing value.
pub fn is_missing(text: &str) -> bool {
    matches!(
        text.trim(),
        "" | "NA" | "N/A" | "n/a" | "#N/A" | "NaN" | "nan" | "None" | "null" | "NULL" | "character(0)"
    )
}

pub fn is_blank(value: &Value) -> bool {
    value.is_null() || value.as_str().is_some_and(is_missing) || value.as_array().is_some_and(Vec::is_empty)
}

/// A value that should be one piece of text.
pub fn single(value: Value) -> Option<String> {
    match value {
        Value::String(text) if !is_missing(&text) => Some(clean(text)).filter(|text| !text.is_empty()),
        Value::Number(number) => Some(number.to_string()),
        Value::Bool(truth) => Some(truth.to_string()),
        Value::Array(items) => items.into_iter().find_map(single),
        Value::Object(mut object) => {
            ["@value", "value", "name", "@id"].iter().find_map(|key| single(object.remove(*key)?))
        }
        _ => None,
    }
}
