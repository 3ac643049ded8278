//! Saved web pages, by the schema.org recipes in their JSON-LD.

use std::path::Path;

use docket_base::Result;
use html5gum::{DefaultEmitter, StartTag, Token, Tokenizer};
use serde_json::{Deserializer, Value};

use super::records::{collect, lists_ingredients};
use super::{Columns, Raw, Reader, Sink, not_utf8, read_whole};
use crate::recipe::DropReason;

pub fn read(reader: Reader, path: &Path, columns: &Columns, sink: &mut Sink) -> Result<()> {
    let html = read_whole(reader, path, "save the page as HTML only")?;
    let mut records = Vec::new();
    for script in scripts(&html) {
        match recipes(&script, columns) {
            Ok(recipes) => records.extend(recipes.into_iter().map(Raw::Parsed)),
            // A broken script about the site or its author costs no recipe.
            Err(_) if memchr::memmem::find(&script, b"\"Recipe\"").is_none() => {}
            Err(fault) => records.push(Raw::Faulty(fault)),
        }
    }
    if records.is_empty() {
        let absent = DropReason::new("no_ingredients", "the page has no schema.org recipe in JSON-LD");
        records.push(Raw::Faulty(if std::str::from_utf8(&html).is_ok() { absent } else { not_utf8() }));
    }
    (1..).zip(records).try_for_each(|(number, record)| sink(number, record))
}

/// The text of each JSON-LD script.
fn scripts(html: &[u8]) -> Vec<Vec<u8>> {
    let mut emitter = DefaultEmitter::default();
    // Or a tag in one of a script's strings would end its text.
    emitter.naively_switch_states(true);
    let mut scripts = Vec::new();
    let mut open = None;
    for Ok(token) in Tokenizer::new_with_emitter(html, emitter) {
        match (token, &mut open) {
            (Token::StartTag(tag), None) if is_json_ld(&tag) => open = Some(Vec::new()),
            (Token::String(text), Some(script)) => script.extend_from_slice(&text),
            (Token::EndTag(_), _) => scripts.extend(open.take()),
            _ => {}
        }
    }
    scripts.extend(open);
    scripts
}

fn is_json_ld(tag: &StartTag<()>) -> bool {
    let kind = tag.attributes.get(&b"type"[..]).map(|kind| kind.trim_ascii().to_ascii_lowercase());
    tag.name == b"script" && kind.is_some_and(|kind| kind.starts_with(b"application/ld+json"))
}

/// Those that list ingredients. The others are links to more recipes.
fn recipes(script: &[u8], columns: &Columns) -> Result<Vec<Value>, DropReason> {
    let text = std::str::from_utf8(script).map_err(|_| not_utf8())?;
    // Sites leave line breaks in strings, and wrap the JSON in a comment, in CDATA or as a statement.
    let text = text.replace(|letter: char| letter.is_ascii_control(), " ").replace("<![CDATA[", "").replace("]]>", "");
    let json = text.trim_matches(|letter: char| letter.is_whitespace() || "<!->/*;".contains(letter));
    let mut found = Vec::new();
    for value in Deserializer::from_str(json).into_iter() {
        let value = value.map_err(|cause| DropReason::unreadable(format!("its JSON-LD is broken: {cause}")))?;
        collect(value, columns, &mut found);
    }
    found.retain(|record| record.as_object().is_some_and(|record| lists_ingredients(record, columns)));
    Ok(found)
}
