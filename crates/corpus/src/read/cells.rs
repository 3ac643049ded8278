//! Text and lists, in the many ways that recipe files write them.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::{Map, Value};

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

/// What statistics programs write for a missing value.
fn is_missing(text: &str) -> bool {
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
        Value::Object(mut object) => take(&mut object, &["@value", "value", "name", "@id"]).and_then(single),
        _ => None,
    }
}

/// A value that should be a list, with an empty string for each missing item.
pub fn sparse_list(value: Value) -> Vec<String> {
    let mut items = Vec::new();
    match value {
        _ if is_blank(&value) => {}
        Value::String(text) => match literal(text.trim()) {
            Some(parsed) => flatten(parsed, &mut items),
            None if text.trim().contains('\n') => items.extend(text.lines().map(|line| clean(line.into()))),
            None => items.extend(text.split(" ; ").map(|item| clean(item.into()))),
        },
        _ => flatten(value, &mut items),
    }
    items
}

pub fn list(value: Value) -> Vec<String> {
    let mut items = sparse_list(value);
    items.retain(|item| !item.is_empty());
    items
}

/// The parts of a list that was typed on one line. `None` if `value` is any other list.
pub fn typed_list(value: &Value) -> Option<Vec<String>> {
    let text = value.as_str()?.trim();
    if text.contains('\n') || text.contains(" ; ") || is_missing(text) || literal(text).is_some() {
        return None;
    }
    let text = clean(text.into());
    let separators: &[char] = if text.contains([';', '|']) { &[';', '|'] } else { &[',', '，', '、'] };
    Some(text.split(separators).map(str::trim).filter(|part| !part.is_empty()).map(str::to_owned).collect())
}

fn take(object: &mut Map<String, Value>, keys: &[&str]) -> Option<Value> {
    keys.iter().find_map(|key| object.remove(*key).filter(|value| !is_blank(value)))
}

fn flatten(value: Value, items: &mut Vec<String>) {
    let labelled = |name: String, amount: String| if amount.is_empty() { name } else { format!("{name}: {amount}") };
    match value {
        Value::Array(values) => values.into_iter().for_each(|value| flatten(value, items)),
        Value::Object(mut object) => {
            if let Some(inner) = take(&mut object, &["itemListElement", "text", "ingredients", "steps"]) {
                flatten(inner, items);
            } else if let Some(name) = take(&mut object, &["name", "ingredient", "item"]).and_then(single) {
                let amount = [&["amount", "quantity", "value"][..], &["unit", "unitText"]];
                let amount: Vec<_> = amount.iter().filter_map(|keys| single(take(&mut object, keys)?)).collect();
                items.push(labelled(name, amount.join(" ")));
            } else if !object.contains_key("@type") {
                for (name, value) in object {
                    match value {
                        Value::Array(_) => flatten(value, items),
                        amount => items.push(labelled(clean(name), single(amount).unwrap_or_default())),
                    }
                }
            }
        }
        Value::String(text) => items.push(clean(text)),
        value => items.push(single(value).unwrap_or_default()),
    }
}

/// A list written in a cell as JSON, as Python or as R.
fn literal(text: &str) -> Option<Value> {
    if text.starts_with(['[', '{', '"'])
        && let Ok(value) = serde_json::from_str(text)
    {
        return Some(value);
    }
    let inside = |open: &str, close: char| text.strip_prefix(open)?.strip_suffix(close);
    let mut rest = inside("[", ']').or_else(|| inside("c(", ')')).or_else(|| inside("{", '}'))?.trim_start();
    let (mut items, mut is_amount) = (Vec::<String>::new(), false);
    while !rest.is_empty() {
        let (item, after) = match ["NA", "None", "nan"].iter().find_map(|missing| rest.strip_prefix(missing)) {
            Some(after) => (String::new(), after),
            None => quoted(rest)?,
        };
        match items.last_mut().filter(|_| is_amount) {
            Some(_) if item.is_empty() => {}
            Some(name) => *name += &format!(": {item}"),
            None => items.push(item),
        }
        is_amount = after.starts_with(':');
        rest = after.trim_start_matches(|letter: char| letter.is_whitespace() || matches!(letter, ',' | ':'));
    }
    Some(items.into())
}

/// The string literal at the start of `text`, and what follows it.
fn quoted(text: &str) -> Option<(String, &str)> {
    let mut letters = text.chars();
    let (quote, mut item) = (letters.next().filter(|quote| matches!(quote, '"' | '\''))?, String::new());
    loop {
        item.push(match letters.next()? {
            letter if letter == quote => return Some((item, letters.as_str())),
            '\\' => match letters.next()? {
                'n' | 'r' | 't' => ' ',
                kind @ ('x' | 'u') => {
                    let digits: String = letters.by_ref().take(if kind == 'x' { 2 } else { 4 }).collect();
                    char::from_u32(u32::from_str_radix(&digits, 16).ok()?)?
                }
                letter => letter,
            },
            letter => letter,
        });
    }
}

#[test]
fn lists_read_alike_in_every_notation() {
    for cell in [
        r#"["1 cup flour, sifted", "baker's yeast"]"#,
        r#"['1 cup flour, sifted', "baker's yeast"]"#,
        r#"['1 cup\xa0flour, sifted' 'baker\'s yeast']"#,
        "c(\"1 cup flour, sifted\", NA, \n\"baker's yeast\")",
        "1 cup  flour, sifted\r\n\r\nbaker&amp;#39;s <b>yeast</b>\n",
        "1 cup flour, sifted ; baker's yeast",
    ] {
        assert_eq!(list(cell.into()), ["1 cup flour, sifted", "baker's yeast"], "{cell}");
    }
    assert_eq!(list("{'Мука': '200 г', 'Соль': None}".into()), ["Мука: 200 г", "Соль"]);
    assert_eq!(list(r#"[{"name": "rice", "amount": 2, "unit": "cups"}]"#.into()), ["rice: 2 cups"]);
    assert_eq!(sparse_list(r#"c("1", NA, "1/2")"#.into()), ["1", "", "1/2"]);
    assert!(list("character(0)".into()).is_empty());
}
