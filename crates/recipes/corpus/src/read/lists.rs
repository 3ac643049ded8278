//! Lists, as values or written out in a cell.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use super::cells::{clean, is_blank, is_missing};
use super::nested::{Kind, UnknownShape, flatten, is_field_name};

/// A value that should be a list, with an empty string for each missing item.
pub fn sparse_list(value: Value, kind: Kind) -> Result<Vec<String>, UnknownShape> {
    match value {
        _ if is_blank(&value) => Ok(Vec::new()),
        Value::String(text) => match literal(text.trim()) {
            Some(parsed) => flatten(parsed, kind),
            None if is_nested_literal(&text) => Err(UnknownShape::of_text(&text)),
            None if text.trim().contains('\n') => Ok(text.lines().map(|line| clean(line.into())).collect()),
            None => Ok(text.split(" ; ").map(|item| clean(item.into())).collect()),
        },
        _ => flatten(value, kind),
    }
}

pub fn list(value: Value, kind: Kind) -> Result<Vec<String>, UnknownShape> {
    let mut items = sparse_list(value, kind)?;
    items.retain(|item| !item.is_empty());
    Ok(items)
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

/// Whether the text opens as a dictionary does, or as a list of dictionaries, lists or tuples.
fn is_nested_literal(text: &str) -> bool {
    static OPENING: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#"^\s*(\{|\[\s*[\[{(][\s\[{(]*)\s*['"]"#).expect("valid"));
    OPENING.is_match(text)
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
    let mut items = Vec::<String>::new();
    let mut is_amount = false;
    while !rest.is_empty() {
        let (item, after) = match ["NA", "None", "nan"].iter().find_map(|missing| rest.strip_prefix(missing)) {
            Some(after) => (String::new(), after),
            None => quoted(rest)?,
        };
        match items.last_mut() {
            Some(_) if is_amount && item.is_empty() => {}
            Some(name) if is_amount => *name += &format!(": {item}"),
            _ => items.push(item),
        }
        is_amount = after.starts_with(':');
        if is_amount && items.last().is_some_and(|name| is_field_name(name)) {
            return None;
        }
        rest = after.trim_start_matches(|letter: char| letter.is_whitespace() || matches!(letter, ',' | ':'));
    }
    Some(items.into())
}

/// The string literal at the start of `text`, and what follows it.
fn quoted(text: &str) -> Option<(String, &str)> {
    let mut letters = text.chars();
    let quote = letters.next().filter(|quote| matches!(quote, '"' | '\''))?;
    let mut item = String::new();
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

#[cfg(test)]
mod tests {
    use super::*;

    fn lines(cell: &str) -> Vec<String> {
        list(cell.into(), Kind::Ingredients).unwrap()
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
            assert_eq!(lines(cell), ["1 cup flour, sifted", "baker's yeast"], "{cell}");
        }
        assert_eq!(lines("{'Мука': '200 г', 'Соль': None}"), ["Мука: 200 г", "Соль"]);
        assert_eq!(lines(r#"[{"name": "rice", "amount": 2, "unit": "cups"}]"#), ["rice: 2 cups"]);
        assert_eq!(sparse_list(r#"c("1", NA, "1/2")"#.into(), Kind::Labels).unwrap(), ["1", "", "1/2"]);
        assert!(lines("character(0)").is_empty());
    }

    #[test]
    fn a_nested_literal_that_is_not_json_is_refused() {
        for cell in ["[{'food': 'egg', 'amount': 2}]", "{'food': 'egg', 'amount': '2'}", r#"[{"name": "egg"}, {"na"#] {
            assert!(list(cell.into(), Kind::Ingredients).is_err(), "{cell}");
        }
        assert_eq!(lines("[[Flour]]\n[optional] salt"), ["[[Flour]]", "[optional] salt"]);
    }
}
