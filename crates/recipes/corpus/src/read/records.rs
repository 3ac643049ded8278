//! Finds the records in a JSON value, however they are wrapped.

use serde_json::{Map, Value};

use super::Columns;
use super::cells::fold;

/// Keys that list the parts of one recipe, and never recipes of their own.
const PARTS: [&str; 7] =
    ["parts", "components", "stages", "subrecipes", "ingredientgroups", "ingredientsections", "recipeparts"];

pub fn lists_ingredients(object: &Map<String, Value>, columns: &Columns) -> bool {
    object.keys().any(|key| columns.is_ingredients(key))
}

fn is_plain_recipe(object: &Map<String, Value>, columns: &Columns) -> bool {
    let names_recipe = |kind: &Value| kind.as_str().is_some_and(|kind| kind.eq_ignore_ascii_case("recipe"));
    let typed =
        |kind: &Value| names_recipe(kind) || kind.as_array().is_some_and(|kinds| kinds.iter().any(names_recipe));
    lists_ingredients(object, columns) || object.get("@type").is_some_and(typed)
}

/// If `object` is one recipe whose ingredients are spread over its parts, the key that holds those.
pub fn key_of_parts<'a>(object: &'a Map<String, Value>, columns: &Columns) -> Option<&'a str> {
    if lists_ingredients(object, columns) {
        return None;
    }
    let has_title = object.iter().any(|(key, value)| columns.names("title", key) && value.is_string());
    let has_steps = object.keys().any(|key| columns.names("instructions", key));
    let lists_parts = |key: &str| columns.names("instructions", key) || PARTS.contains(&fold(key).as_str());
    let holds_parts = |(key, value): &(&String, &Value)| {
        ((has_title && has_steps) || lists_parts(key)) && holds_recipe(value, columns)
    };
    object.iter().find(holds_parts).map(|(key, _)| key.as_str())
}

pub fn is_recipe(value: &Value, columns: &Columns) -> bool {
    value.as_object().is_some_and(|it| is_plain_recipe(it, columns) || key_of_parts(it, columns).is_some())
}

pub fn holds_recipe(value: &Value, columns: &Columns) -> bool {
    match value {
        Value::Array(items) => items.iter().any(|item| holds_recipe(item, columns)),
        Value::Object(object) => {
            is_plain_recipe(object, columns) || object.values().any(|item| holds_recipe(item, columns))
        }
        _ => false,
    }
}

/// Collects what stands for a record in `value`, sound or not. JSON-LD's other nodes are no records.
pub fn collect(value: Value, columns: &Columns, found: &mut Vec<Value>) {
    match value {
        Value::Array(items) => items.into_iter().for_each(|item| collect(item, columns, found)),
        _ if is_recipe(&value, columns) => found.push(value),
        Value::Object(object) if object.values().any(|item| holds_recipe(item, columns)) => {
            let wrapped = object.into_values().filter(|item| holds_recipe(item, columns));
            wrapped.for_each(|item| collect(item, columns, found));
        }
        Value::Object(object) if object.keys().any(|key| key.starts_with('@')) => {}
        _ => found.push(value),
    }
}
