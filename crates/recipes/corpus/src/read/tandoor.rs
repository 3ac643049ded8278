//! Tandoor's recipes, whose ingredients are listed step by step.

use serde_json::{Map, Value};

use super::cells::single;

/// Gives such a record the keys of any other. A record of another shape is left as it is.
pub fn gather_ingredients(record: &mut Map<String, Value>) {
    let lists = record.get("steps").map(ingredient_lists).unwrap_or_default();
    if lists.is_empty() {
        return;
    }
    record.insert("ingredients".into(), lists.into());
    // With "cookies" beside it, 24 is a yield and no count of portions.
    if let Some(noun) = record.remove("servings_text").and_then(single)
        && let Some(count) = record.remove("servings").and_then(single)
    {
        record.insert("servings".into(), format!("{count} {noun}").into());
    }
}

/// Each step's own list, and those of any recipe that a step includes.
fn ingredient_lists(steps: &Value) -> Vec<Value> {
    let mut lists = Vec::new();
    for step in steps.as_array().into_iter().flatten() {
        lists.extend(step.get("ingredients").cloned());
        lists.extend(ingredient_lists(&step["step_recipe_data"]["steps"]));
    }
    lists
}
