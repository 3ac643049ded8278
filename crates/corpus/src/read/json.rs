//! JSON Lines, and JSON documents: an array of recipes, an object of them, or schema.org JSON-LD.

use std::io::BufReader;
use std::path::Path;

use docket_base::{Error, IoContext, Result};
use serde::de::{self, DeserializeOwned, Deserializer as _, MapAccess, SeqAccess, Visitor};
use serde_json::{Deserializer, Map, Value};

use super::{Columns, MAX_RECORD, Raw, Sink, next_line, not_utf8, open, too_long};
use crate::recipe::Fault;

pub fn read_lines(path: &Path, sink: &mut Sink) -> Result<()> {
    let (mut reader, mut number) = (open(path)?, 0);
    while let Some(line) = next_line(&mut reader).reading(path)? {
        number += 1;
        if line.len() > MAX_RECORD {
            sink(number, Raw::Faulty(too_long()))?;
        } else if !line.trim_ascii().is_empty() {
            sink(number, Raw::Json(line))?;
        }
    }
    Ok(())
}

/// Every line of a JSON Lines file, plain or gzip, with its number. `shape` shows the user a sound line.
pub fn json_lines<T: DeserializeOwned>(path: &Path, shape: &str) -> Result<Vec<(u64, T)>> {
    let (mut items, help) = (Vec::new(), format!("write one JSON object a line, such as {shape}"));
    read_lines(path, &mut |number, raw| {
        let item = if let Raw::Json(line) = raw { parse(&line) } else { Err(too_long()) };
        let refuse = |fault: Fault| Error::input(format!("{}: line {number}: {}", path.display(), fault.detail), &help);
        items.push((number, item.map_err(refuse)?));
        Ok(())
    })?;
    if items.is_empty() {
        return Err(Error::input(format!("{} is empty", path.display()), help));
    }
    Ok(items)
}

fn parse<T: DeserializeOwned>(line: &[u8]) -> Result<T, Fault> {
    let text = std::str::from_utf8(line).map_err(|_| not_utf8())?;
    serde_json::from_str(text.trim_end())
        .map_err(|cause| Fault::unreadable(cause.to_string().replace(" at line 1 column", " at column")))
}

/// A line's record, which may be wrapped as JSON-LD wraps it.
pub fn parse_line(line: &[u8], columns: &Columns) -> Result<Value, Fault> {
    let mut found = Vec::new();
    records(parse(line)?, columns, &mut found);
    match found.len() {
        0 | 1 => Ok(found.pop().unwrap_or_else(|| Map::new().into())),
        count => Err(Fault::unreadable(format!("the line holds {count} records; name such a file .json"))),
    }
}

fn is_recipe(value: &Value, columns: &Columns) -> bool {
    let names_recipe = |kind: &Value| kind.as_str().is_some_and(|kind| kind.eq_ignore_ascii_case("recipe"));
    let typed =
        |kind: &Value| names_recipe(kind) || kind.as_array().is_some_and(|kinds| kinds.iter().any(names_recipe));
    value.as_object().is_some_and(|object| {
        object.keys().any(|key| columns.is_ingredients(key)) || object.get("@type").is_some_and(typed)
    })
}

fn holds_recipe(value: &Value, columns: &Columns) -> bool {
    match value {
        Value::Array(items) => items.iter().any(|item| holds_recipe(item, columns)),
        Value::Object(object) => is_recipe(value, columns) || object.values().any(|item| holds_recipe(item, columns)),
        _ => false,
    }
}

/// Collects what stands for a record in `value`, sound or not. JSON-LD's other nodes are no records.
fn records(value: Value, columns: &Columns, found: &mut Vec<Value>) {
    match value {
        Value::Array(items) => items.into_iter().for_each(|item| records(item, columns, found)),
        _ if is_recipe(&value, columns) => found.push(value),
        Value::Object(object) if object.values().any(|item| holds_recipe(item, columns)) => {
            let wrapped = object.into_values().filter(|item| holds_recipe(item, columns));
            wrapped.for_each(|item| records(item, columns, found));
        }
        Value::Object(object) if object.keys().any(|key| key.starts_with('@')) => {}
        _ => found.push(value),
    }
}

pub fn read_document(path: &Path, columns: &Columns, sink: &mut Sink) -> Result<()> {
    let mut document = Deserializer::from_reader(BufReader::new(open(path)?));
    let mut stream = Stream { columns, sink, count: 0, stopped: None };
    // Some programs save one value after another in a .json file.
    let outcome = loop {
        let outcome = document.deserialize_any(&mut stream);
        if outcome.is_err() || document.end().is_ok() {
            break outcome;
        }
    };
    match (stream.stopped, outcome) {
        (Some(error), _) => Err(error),
        // One broken page among many is one bad record. A break in a longer file hides an unknown number.
        (None, Err(cause)) if stream.count == 0 && !cause.is_io() => sink(1, Raw::Faulty(Fault::unreadable(cause))),
        (None, Ok(())) if stream.count == 0 => sink(1, Raw::Parsed(Map::new().into())),
        (None, outcome) => outcome.reading(path),
    }
}

/// Hands on the members of a document's outermost array or object one by one, so that the whole is never held.
struct Stream<'a, 's> {
    columns: &'a Columns,
    sink: &'a mut Sink<'s>,
    count: u64,
    stopped: Option<Error>,
}

impl Stream<'_, '_> {
    fn emit<E: de::Error>(&mut self, value: Value) -> Result<(), E> {
        let mut found = Vec::new();
        records(value, self.columns, &mut found);
        self.stopped = found.into_iter().find_map(|record| {
            self.count += 1;
            (self.sink)(self.count, Raw::Parsed(record)).err()
        });
        self.stopped.as_ref().map_or(Ok(()), |error| Err(E::custom(error)))
    }
}

impl<'de> Visitor<'de> for &mut Stream<'_, '_> {
    type Value = ();

    fn expecting(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str("a recipe, or an array or object of recipes")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        while let Some(item) = items.next_element()? {
            self.emit(item)?;
        }
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<(), A::Error> {
        // Until a member proves to be a recipe, the object may itself be one.
        let (mut held, mut is_node, mut is_collection) = (Map::new(), false, false);
        while let Some((key, value)) = entries.next_entry::<String, Value>()? {
            is_node |= key.starts_with('@') || self.columns.is_ingredients(&key);
            if !is_collection && !is_node && is_recipe(&value, self.columns) {
                is_collection = true;
                std::mem::take(&mut held)
                    .into_values()
                    .filter(Value::is_object)
                    .try_for_each(|item| self.emit(item))?;
            }
            if !is_collection {
                held.insert(key, value);
            } else if value.is_object() || holds_recipe(&value, self.columns) {
                self.emit(value)?;
            }
        }
        if is_collection { Ok(()) } else { self.emit(held.into()) }
    }
}
