//! The YAML at the top of a card.

use std::ops::Range;

use serde::de::{Deserialize, Deserializer, Error, MapAccess, SeqAccess, Visitor};
use serde_json::{Map, Value};

use crate::document::without_bom;

/// The bytes between the two `---` lines, if the card opens with one.
pub fn find(card: &str) -> Result<Option<Range<usize>>, String> {
    let mut end = card.len() - without_bom(card).len();
    let mut lines = card[end..].split_inclusive('\n').map(|line| {
        end += line.len();
        (line.trim_end(), end - line.len()..end)
    });
    let Some(("---", opening)) = lines.find(|(line, _)| !line.is_empty()) else { return Ok(None) };
    let (_, closing) = lines.find(|(line, _)| *line == "---").ok_or("its front matter has no closing `---` line")?;
    Ok(Some(opening.end..closing.start))
}

/// A card's keys and values. The error says what is wrong, and on which line.
pub fn metadata(card: &str) -> Result<Map<String, Value>, String> {
    // Padded, so that the parser's line numbers are the file's.
    let yaml = find(card)?.map(|span| "\n".repeat(card[..span.start].lines().count()) + &card[span]);
    let mut options = serde_saphyr::Options::default();
    options.with_snippet = false;
    options.strict_booleans = true;
    options.non_finite_float_policy = serde_saphyr::NonFiniteFloatPolicy::AsString;
    match serde_saphyr::from_str_with_options(&yaml.unwrap_or_default(), options) {
        Ok(Yaml(Value::Object(metadata))) => Ok(metadata),
        Ok(Yaml(Value::Null)) => Ok(Map::new()),
        Ok(_) => Err("its front matter is not a YAML mapping of keys to values".to_owned()),
        Err(cause) => Err(format!("its front matter is not valid YAML: {cause}")),
    }
}

/// YAML as JSON. What JSON has no room for, a key that is no string or a very long integer, becomes text.
struct Yaml(Value);

impl<'de> Deserialize<'de> for Yaml {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(AsJson).map(Self)
    }
}

struct AsJson;

macro_rules! scalars {
    ($($visit:ident($type:ty) => $convert:expr;)*) => {$(
        fn $visit<E: Error>(self, value: $type) -> Result<Value, E> {
            Ok($convert(value).into())
        }
    )*};
}

impl<'de> Visitor<'de> for AsJson {
    type Value = Value;

    fn expecting(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str("a YAML value")
    }

    scalars! {
        visit_bool(bool) => Value::from;
        visit_i64(i64) => Value::from;
        visit_u64(u64) => Value::from;
        visit_f64(f64) => Value::from;
        visit_str(&str) => Value::from;
        visit_i128(i128) => |long: i128| long.to_string();
        visit_u128(u128) => |long: u128| long.to_string();
    }

    fn visit_unit<E: Error>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_none<E: Error>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Value, A::Error> {
        std::iter::from_fn(|| items.next_element().transpose()).map(|item| item.map(|Yaml(value)| value)).collect()
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Value, A::Error> {
        let named = |(Yaml(key), Yaml(value))| (key.as_str().map_or_else(|| key.to_string(), str::to_owned), value);
        std::iter::from_fn(|| entries.next_entry().transpose()).map(|entry| entry.map(named)).collect()
    }
}

#[test]
fn yaml_that_json_has_no_room_for_is_read_as_text() {
    let card = "\u{feff}\n---\r\nnull: 1\r\nid: 123456789012345678901234567890\nnames: {0: no, 1.5: [~, true]}\n---\n";
    let expected = serde_json::json!({
        "null": 1,
        "id": "123456789012345678901234567890",
        "names": { "0": "no", "1.5": [null, true] },
    });
    assert_eq!(Value::from(metadata(card).unwrap()), expected);
    assert_eq!([metadata("# No front matter"), metadata("---\n---")], [Ok(Map::new()), Ok(Map::new())]);
    assert!(metadata("---\na: 1\na: 2\n---").unwrap_err().contains("line 3"));
}
