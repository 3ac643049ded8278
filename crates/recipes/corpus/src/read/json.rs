//! JSON Lines, and JSON documents: an array of recipes, an object of them, or schema.org JSON-LD.

use std::io::BufReader;
use std::path::Path;

use docket_base::{Error, IoContext, Result};
use serde::de::{self, DeserializeOwned, DeserializeSeed, MapAccess, SeqAccess, Visitor};
use serde_json::{Deserializer, Map, Value};

use super::records::{collect, holds_recipe, is_recipe};
use super::{Columns, MAX_RECORD, Raw, Reader, Sink, next_line, not_utf8, open, too_long};
use crate::recipe::DropReason;

/// An inner array or object with more members is no part of one recipe, and need not be held whole.
const LONGEST_PART: usize = 255;

pub fn read_lines(mut reader: Reader, path: &Path, sink: &mut Sink) -> Result<()> {
    let mut number = 0;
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
    let mut items = Vec::new();
    let help = format!("write one JSON object a line, such as {shape}");
    read_lines(open(path)?, path, &mut |number, raw| {
        let item = if let Raw::Json(line) = raw { parse(&line) } else { Err(too_long()) };
        let refuse =
            |fault: DropReason| Error::input(format!("{}: line {number}: {}", path.display(), fault.detail), &help);
        items.push((number, item.map_err(refuse)?));
        Ok(())
    })?;
    if items.is_empty() {
        return Err(Error::input(format!("{} is empty", path.display()), help));
    }
    Ok(items)
}

fn parse<T: DeserializeOwned>(line: &[u8]) -> Result<T, DropReason> {
    let text = std::str::from_utf8(line).map_err(|_| not_utf8())?;
    serde_json::from_str(text.trim_end())
        .map_err(|cause| DropReason::unreadable(cause.to_string().replace(" at line 1 column", " at column")))
}

/// A line's record, which may be wrapped as JSON-LD wraps it.
pub fn parse_line(line: &[u8], columns: &Columns) -> Result<Value, DropReason> {
    let mut found = Vec::new();
    collect(parse(line)?, columns, &mut found);
    match found.len() {
        0 | 1 => Ok(found.pop().unwrap_or_else(|| Map::new().into())),
        count => Err(DropReason::unreadable(format!("the line holds {count} records; name such a file .json"))),
    }
}

pub fn read_document(reader: Reader, path: &Path, columns: &Columns, sink: &mut Sink) -> Result<()> {
    let mut document = Deserializer::from_reader(BufReader::new(reader));
    let mut stream = Stream { columns, sink, count: 0, values_held: 0, stopped: None };
    // Some programs save one value after another in a .json file.
    let outcome = loop {
        let outcome = Node { stream: &mut stream, is_outermost: true }
            .deserialize(&mut document)
            .and_then(|rest| stream.emit(rest));
        if outcome.is_err() || document.end().is_ok() {
            break outcome;
        }
    };
    match (stream.stopped, outcome) {
        (Some(error), _) => Err(error),
        // One broken page among many is one bad record. A break in a longer file hides an unknown number.
        (None, Err(cause)) if stream.count == 0 && !cause.is_io() => {
            sink(1, Raw::Faulty(DropReason::unreadable(cause)))
        }
        (None, Ok(())) if stream.count == 0 => sink(1, Raw::Parsed(Map::new().into())),
        (None, outcome) => outcome.reading(path),
    }
}

/// Hands on a document's records one by one, so that the whole is never held.
struct Stream<'a, 's> {
    columns: &'a Columns,
    sink: &'a mut Sink<'s>,
    count: u64,
    /// Read since the last record was handed on.
    values_held: usize,
    stopped: Option<Error>,
}

impl Stream<'_, '_> {
    fn emit<E: de::Error>(&mut self, value: Value) -> Result<(), E> {
        let mut found = Vec::new();
        collect(value, self.columns, &mut found);
        self.values_held = 0;
        self.stopped = found.into_iter().find_map(|record| {
            self.count += 1;
            (self.sink)(self.count, Raw::Parsed(record)).err()
        });
        self.stopped.as_ref().map_or(Ok(()), |error| Err(E::custom(error)))
    }
}

/// Reads one value, and gives what is left of it after any list of records in it has been handed on.
struct Node<'n, 'a, 's> {
    stream: &'n mut Stream<'a, 's>,
    is_outermost: bool,
}

impl<'a, 's> Node<'_, 'a, 's> {
    fn child(&mut self) -> Node<'_, 'a, 's> {
        Node { stream: self.stream, is_outermost: false }
    }

    fn may_list_records(&self, members: usize) -> bool {
        self.is_outermost || members > LONGEST_PART
    }
}

impl<'de> DeserializeSeed<'de> for Node<'_, '_, '_> {
    type Value = Value;

    fn deserialize<D: de::Deserializer<'de>>(self, deserializer: D) -> Result<Value, D::Error> {
        self.stream.values_held += 1;
        if self.stream.values_held > MAX_RECORD {
            return Err(de::Error::custom("over a million values follow one another with no recipe among them"));
        }
        deserializer.deserialize_any(self)
    }
}

macro_rules! scalars {
    ($($visit:ident($type:ty)),*) => {$(
        fn $visit<E: de::Error>(self, value: $type) -> Result<Value, E> {
            Ok(value.into())
        }
    )*};
}

impl<'de> Visitor<'de> for Node<'_, '_, '_> {
    type Value = Value;

    fn expecting(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str("JSON")
    }

    scalars!(visit_bool(bool), visit_i64(i64), visit_u64(u64), visit_f64(f64), visit_str(&str));

    fn visit_unit<E: de::Error>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut items: A) -> Result<Value, A::Error> {
        let mut held = Vec::new();
        let mut is_collection = self.is_outermost;
        while let Some(item) = items.next_element_seed(self.child())? {
            is_collection |= self.may_list_records(held.len()) && holds_recipe(&item, self.stream.columns);
            held.push(item);
            if is_collection {
                held.drain(..).try_for_each(|item| self.stream.emit(item))?;
            }
        }
        Ok(held.into())
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut entries: A) -> Result<Value, A::Error> {
        // Until a member proves to be a recipe, the object may itself be one.
        let mut held = Map::new();
        let mut is_node = false;
        let mut is_collection = false;
        let columns = self.stream.columns;
        let count_before = self.stream.count;
        while let Some(key) = entries.next_key::<String>()? {
            let value = entries.next_value_seed(self.child())?;
            is_node |= key.starts_with('@') || columns.is_ingredients(&key);
            if !is_collection && !is_node && self.may_list_records(held.len()) && is_recipe(&value, columns) {
                is_collection = true;
                std::mem::take(&mut held)
                    .into_values()
                    .filter(Value::is_object)
                    .try_for_each(|item| self.stream.emit(item))?;
            }
            if !is_collection {
                held.insert(key, value);
            } else if value.is_object() || holds_recipe(&value, columns) {
                self.stream.emit(value)?;
            }
        }
        let held = Value::from(held);
        let was_only_a_wrapper = self.stream.count > count_before && !holds_recipe(&held, columns);
        Ok(if was_only_a_wrapper { Value::Array(Vec::new()) } else { held })
    }
}
