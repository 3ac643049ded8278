//! JSON and TOML files that are checked against a versioned schema when read and when written.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::sync::{PoisonError, RwLock};

use jsonschema::Validator;
use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::{Error, IoContext, Result, output};

/// The most that docket holds in memory for one document, card or licence.
pub const MAX_BYTES: u64 = 64 << 20;
/// Parsed, a tiny value takes a hundred times its bytes, so size alone does not bound memory.
const MAX_JSON_MARKS: usize = 5_000_000;
const MAX_TOML_BYTES: usize = 4 << 20;

/// A type with a file `schemas/<SCHEMA>.json`, which is generated from it.
pub trait Document: Serialize + DeserializeOwned + JsonSchema {
    /// Name and version, such as `policy.v1`.
    const SCHEMA: &'static str;
}

/// A document's schema name and its JSON Schema 2020-12.
pub type NamedSchema = (&'static str, Value);

/// Generates the schema of `T`.
pub fn schema<T: Document>() -> NamedSchema {
    named(T::SCHEMA, schemars::schema_for!(T))
}

/// Generates the schema of a value that docket prints and never reads.
pub fn output_schema<T: JsonSchema>(name: &'static str) -> NamedSchema {
    let generator = SchemaSettings::draft2020_12().for_serialize().into_generator();
    named(name, generator.into_root_schema_for::<T>())
}

fn named(name: &'static str, mut schema: schemars::Schema) -> NamedSchema {
    schema.insert("$id".into(), format!("urn:docket:schema:{name}").into());
    schema.insert("title".into(), name.into());
    (name, schema.to_value())
}

fn validator<T: Document>() -> &'static Validator {
    static COMPILED: RwLock<BTreeMap<&str, &Validator>> = RwLock::new(BTreeMap::new());
    if let Some(validator) = COMPILED.read().unwrap_or_else(PoisonError::into_inner).get(T::SCHEMA) {
        return validator;
    }
    COMPILED.write().unwrap_or_else(PoisonError::into_inner).entry(T::SCHEMA).or_insert_with(|| {
        Box::leak(Box::new(jsonschema::draft202012::new(&schema::<T>().1).expect("generated schemas compile")))
    })
}

fn invalid<T: Document>(origin: impl Display, cause: impl Display) -> Error {
    // A parser may quote the line at fault, which can be as long as the file.
    let cause = cause.to_string();
    let clipped: Vec<&str> = cause.lines().map(|line| line[..line.floor_char_boundary(400)].trim_end()).collect();
    Error::Invalid { origin: origin.to_string(), schema: T::SCHEMA, problem: clipped.join("\n") }
}

/// Checks `value` against the schema of `T`. `origin` names the file in errors.
pub fn validate<T: Document>(value: &Value, origin: impl Display) -> Result<()> {
    validator::<T>().validate(value).map_err(|fault| {
        let place = fault.instance_path().to_string();
        invalid::<T>(origin, format!("at {}: {}", if place.is_empty() { "the top" } else { &place }, fault.masked()))
    })
}

/// Reads a whole file of at most [`MAX_BYTES`].
pub fn read_bytes(path: &Path) -> Result<Vec<u8>> {
    let file = File::open(path).reading(path)?;
    let stated = file.metadata().reading(path)?.len();
    let mut bytes = Vec::new();
    if stated <= MAX_BYTES {
        bytes.reserve(stated as usize + 1);
        file.take(MAX_BYTES + 1).read_to_end(&mut bytes).reading(path)?;
    }
    if stated.max(bytes.len() as u64) > MAX_BYTES {
        let message = format!("{} is larger than the limit of {} MiB", path.display(), MAX_BYTES >> 20);
        return Err(Error::input(message, "check that this is the file you meant"));
    }
    Ok(bytes)
}

/// Decodes UTF-8, naming the line of the first bad byte.
pub fn decode(bytes: &[u8], origin: impl Display) -> Result<&str> {
    std::str::from_utf8(bytes).map_err(|fault| {
        let line = 1 + bytes[..fault.valid_up_to()].iter().filter(|&&byte| byte == b'\n').count();
        Error::input(format!("{origin}: line {line} is not UTF-8 text"), "save the file as UTF-8")
    })
}

/// `text`, less any byte-order mark at its start.
pub fn without_bom(text: &str) -> &str {
    text.strip_prefix('\u{feff}').unwrap_or(text)
}

/// Reads a UTF-8 file, less any byte-order mark.
pub fn read_text(path: &Path) -> Result<String> {
    Ok(without_bom(decode(&read_bytes(path)?, path.display())?).to_owned())
}

/// Any JSON, after any byte-order mark, within the limit on its number of values.
pub fn parse_value<'a, T: serde::Deserialize<'a>>(text: &'a str) -> Result<T, String> {
    if text.len() > MAX_JSON_MARKS && text.bytes().filter(|byte| b"[{,:".contains(byte)).count() > MAX_JSON_MARKS {
        return Err(format!("it has more than the limit of {} million keys and values", MAX_JSON_MARKS / 1_000_000));
    }
    serde_json::from_str(without_bom(text)).map_err(|cause| cause.to_string())
}

/// Parses JSON that must fit its schema. `origin` names the file in errors.
pub fn parse_json<T: Document>(bytes: &[u8], origin: impl Display) -> Result<T> {
    let text = without_bom(decode(bytes, &origin)?);
    validate::<T>(&parse_value(text).map_err(|cause| invalid::<T>(&origin, cause))?, &origin)?;
    // From the text again, not the value: this pass refuses repeated keys and knows line numbers.
    serde_json::from_str(text).map_err(|cause| invalid::<T>(&origin, cause))
}

/// Any TOML, within the limit on its size.
pub fn parse_table<T: DeserializeOwned>(text: &str) -> Result<T, String> {
    if text.len() > MAX_TOML_BYTES {
        return Err(format!("it is larger than the limit of {} MiB", MAX_TOML_BYTES >> 20));
    }
    toml::from_str(text).map_err(|cause| {
        // Pasted from a web page, it looks like any other space.
        let rest_of_line = cause.span().and_then(|span| text.get(span.start..)?.lines().next());
        let is_pasted = rest_of_line.is_some_and(|rest| rest.contains('\u{a0}'));
        format!("{cause}{}", if is_pasted { "this line has a no-break space: type a plain one" } else { "" })
    })
}

/// Parses TOML that must fit its schema. `origin` names the file in errors.
pub fn parse_toml<T: Document>(text: &str, origin: impl Display) -> Result<T> {
    let document = parse_table(text).map_err(|cause| invalid::<T>(&origin, cause))?;
    checked_value(&document, origin)?;
    Ok(document)
}

/// Reads a JSON file that must fit its schema.
pub fn read_json<T: Document>(path: &Path) -> Result<T> {
    parse_json(&read_bytes(path)?, path.display())
}

/// Reads a TOML file that must fit its schema.
pub fn read_toml<T: Document>(path: &Path) -> Result<T> {
    parse_toml(&read_text(path)?, path.display())
}

/// The document as a JSON value that has passed its schema.
pub fn checked_value<T: Document>(document: &T, origin: impl Display) -> Result<Value> {
    let value = serde_json::to_value(document).map_err(|cause| invalid::<T>(&origin, cause))?;
    validate::<T>(&value, origin)?;
    Ok(value)
}

/// Indented JSON with a final newline.
pub fn to_json<T: Document>(document: &T) -> Result<String> {
    checked_value(document, T::SCHEMA)?;
    Ok(serde_json::to_string_pretty(document).map_err(|cause| invalid::<T>(T::SCHEMA, cause))? + "\n")
}

/// The document as TOML that has passed its schema.
pub fn to_toml<T: Document>(document: &T) -> Result<String> {
    checked_value(document, T::SCHEMA)?;
    toml::to_string_pretty(document).map_err(|cause| invalid::<T>(T::SCHEMA, cause))
}

/// Writes a new JSON file; see [`output::create`].
pub fn write_json<T: Document>(path: &Path, document: &T) -> Result<()> {
    output::create(path, to_json(document)?)
}

/// The `version` key of a file that people write. It may be left out while it is 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, serde::Deserialize, JsonSchema)]
pub struct VersionOne(#[schemars(range(min = 1, max = 1))] u8);

impl Default for VersionOne {
    fn default() -> Self {
        Self(1)
    }
}
