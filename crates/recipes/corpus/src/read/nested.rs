//! Lines out of nested lists and objects. A shape that is not known here is refused, never guessed at.

use std::collections::BTreeSet;
use std::fmt;

use serde_json::{Map, Value};

use super::cells::{clean, fold, is_blank, single};

// The keys of an item, best first.
const INGREDIENT_LISTS: &[&str] = &["itemlistelement", "ingredients", "items"];
const STEP_LISTS: &[&str] = &["itemlistelement", "steps", "instructions", "items"];
const LINE: &[&str] = &["text", "@value"];
const STEP: &[&str] = &["text", "instruction", "@value", "description", "step"];
const LABEL: &[&str] = &["text", "name", "@value", "title", "label"];
const NAME: &[&str] = &["name", "ingredient", "item"];
const AMOUNT: &[&str] = &["amount", "quantity", "qty", "value"];
const UNIT: &[&str] = &["unit", "unittext"];
const NOTE: &[&str] = &["note", "notes", "comment", "preparation"];
/// Mealie and Tandoor keep the line as it was shown or typed under these.
const SHOWN: &[&str] = &["display", "originaltext"];
const OTHER_FIELDS: &[&str] = &["food", "id", "type", "measure", "detail", "original", "raw", "line", "order"];

/// What a list holds.
#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Ingredients,
    Steps,
    /// Tags, quantities or licences.
    Labels,
}

/// What was found, in words.
#[derive(Debug)]
pub struct UnknownShape(String);

impl std::error::Error for UnknownShape {}

impl UnknownShape {
    fn of_keys(object: &Map<String, Value>) -> Self {
        let keys = Vec::from_iter(object.keys().map(String::as_str)).join(", ");
        Self(format!("an object with the keys {keys:.100}"))
    }

    pub fn of_text(text: &str) -> Self {
        Self(format!("a nested list that is not JSON, {:.40}", text.trim()))
    }
}

impl fmt::Display for UnknownShape {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

/// Whether a key names a part of an item, and so is no food or section.
pub fn is_field_name(key: &str) -> bool {
    let fields = [INGREDIENT_LISTS, STEP_LISTS, STEP, LABEL, NAME, AMOUNT, UNIT, NOTE, SHOWN, OTHER_FIELDS];
    let folded = fold(key);
    key.starts_with('@') || fields.iter().any(|names| names.contains(&folded.as_str()))
}

/// With an empty string for each missing item.
pub fn flatten(value: Value, kind: Kind) -> Result<Vec<String>, UnknownShape> {
    let mut lines = Lines { kind, lines: Vec::new() };
    lines.add(value)?;
    Ok(lines.lines)
}

struct Lines {
    kind: Kind,
    lines: Vec<String>,
}

impl Lines {
    fn add(&mut self, value: Value) -> Result<(), UnknownShape> {
        match value {
            Value::Array(values) => return self.add_each(values),
            Value::Object(object) if is_table(&object) => return self.add_table(object),
            Value::Object(object) => return self.add_item(&Item::new(&object)),
            Value::String(text) => self.lines.push(clean(text)),
            value => self.lines.push(single(value).unwrap_or_default()),
        }
        Ok(())
    }

    fn add_each(&mut self, values: Vec<Value>) -> Result<(), UnknownShape> {
        let are_rows = are_rows_of_table(&values);
        values.into_iter().try_for_each(|value| match value {
            Value::Object(object) if !are_rows && !is_section(&object) => self.add_item(&Item::new(&object)),
            value => self.add(value),
        })
    }

    fn add_table(&mut self, table: Map<String, Value>) -> Result<(), UnknownShape> {
        for (name, value) in table {
            let amount = match value {
                Value::Array(values) => {
                    self.add_each(values)?;
                    continue;
                }
                Value::Object(object) => Item::new(&object).measure(),
                value => single(value),
            };
            self.lines.push(joined([Some(clean(name)), amount], ": "));
        }
        Ok(())
    }

    fn add_item(&mut self, item: &Item) -> Result<(), UnknownShape> {
        let (lists, texts) = match self.kind {
            Kind::Ingredients => (INGREDIENT_LISTS, LINE),
            Kind::Steps => (STEP_LISTS, STEP),
            Kind::Labels => (&[][..], LABEL),
        };
        if let Some(inner) = item.get(lists) {
            return self.add(inner.clone());
        }
        if self.kind == Kind::Ingredients && item.get(texts).is_none() {
            return self.add_ingredient(item);
        }
        if let Some(text) = item.find(texts, |text| !text.is_number()) {
            return self.add(text.clone());
        }
        let is_known = item.has(&["name", "@type"]) || item.is_left_blank(texts) || item.is_left_blank(lists);
        if !is_known || item.has_unread_list() {
            return Err(item.unknown());
        }
        self.lines.extend(item.text(&["name"]));
        Ok(())
    }

    fn add_ingredient(&mut self, item: &Item) -> Result<(), UnknownShape> {
        if item.is_set("isheader") {
            return Ok(());
        }
        // Mealie may call for another recipe, whose ingredients are then this one's too.
        if let Some(Value::Object(recipe)) = item.get(&["referencedrecipe"]) {
            let recipe = Item::new(recipe);
            return self.add(recipe.get(&["recipeingredient", "name"]).ok_or_else(|| item.unknown())?.clone());
        }
        let line = if item.get(NAME).is_some() {
            item.named_line()
        } else if item.has(&["food"]) || item.has(&["disableamount"]) {
            item.food_line()
        } else {
            [NAME, LINE, INGREDIENT_LISTS].iter().any(|keys| item.is_left_blank(keys)).then(String::new)
        };
        self.lines.push(line.ok_or_else(|| item.unknown())?);
        Ok(())
    }
}

/// Foods with their amounts, or sections with their lists.
fn is_table(object: &Map<String, Value>) -> bool {
    let fits = |value: &Value| match value {
        Value::Bool(_) => false,
        Value::Object(amount) => amount.keys().all(|key| [AMOUNT, UNIT].concat().contains(&fold(key).as_str())),
        _ => true,
    };
    object.iter().all(|(key, value)| fits(value) && !is_field_name(key))
}

/// `{"For the crust": [...]}`.
fn is_section(object: &Map<String, Value>) -> bool {
    object.len() == 1 && object.values().all(Value::is_array)
}

/// `[{"flour": "200 g"}, {"egg": 1}]`. The keys of fields would repeat, and those of foods do not.
fn are_rows_of_table(values: &[Value]) -> bool {
    let rows = values.iter().map_while(Value::as_object).take_while(|row| row.len() == 1);
    values.len() > 1 && BTreeSet::from_iter(rows.flat_map(Map::keys)).len() == values.len()
}

fn joined<const N: usize>(parts: [Option<String>; N], joint: &str) -> String {
    Vec::from_iter(parts.into_iter().flatten().filter(|part| !part.is_empty())).join(joint)
}

/// An object that stands for one ingredient, step or tag, or for a section of them.
struct Item<'a> {
    object: &'a Map<String, Value>,
    /// By folded key, so that `isHeader` is `is_header`.
    fields: Vec<(String, &'a Value)>,
}

impl<'a> Item<'a> {
    fn new(object: &'a Map<String, Value>) -> Self {
        let key = |key: &String| if key.starts_with('@') { key.clone() } else { fold(key) };
        Self { object, fields: object.iter().map(|(name, value)| (key(name), value)).collect() }
    }

    fn unknown(&self) -> UnknownShape {
        UnknownShape::of_keys(self.object)
    }

    fn has(&self, keys: &[&str]) -> bool {
        self.fields.iter().any(|(key, _)| keys.contains(&key.as_str()))
    }

    /// The first of these fields that is not blank and passes the test.
    fn find(&self, keys: &[&str], test: impl Fn(&Value) -> bool) -> Option<&'a Value> {
        let field = |wanted: &&str| self.fields.iter().find(|(key, _)| key == wanted).map(|(_, value)| *value);
        keys.iter().filter_map(field).find(|value| !is_blank(value) && test(value))
    }

    fn get(&self, keys: &[&str]) -> Option<&'a Value> {
        self.find(keys, |_| true)
    }

    fn text(&self, keys: &[&str]) -> Option<String> {
        single(self.find(keys, |value| !value.is_array())?.clone())
    }

    fn is_set(&self, key: &str) -> bool {
        self.get(&[key]) == Some(&Value::Bool(true))
    }

    fn is_left_blank(&self, keys: &[&str]) -> bool {
        self.has(keys) && self.get(keys).is_none() && !self.has_unread_list()
    }

    /// Whether it may be a section that lists its items under a key of its own. A step may list its ingredients.
    fn has_unread_list(&self) -> bool {
        let is_list = |value: &Value| value.is_array() && !is_blank(value);
        let is_own = |key: &str| key.starts_with('@') || key.contains("ingredient") || matches!(key, "image" | "video");
        self.fields.iter().any(|(key, value)| is_list(value) && !is_own(key))
    }

    fn measure(&self) -> Option<String> {
        Some(joined([self.text(AMOUNT), self.text(UNIT)], " ")).filter(|measure| !measure.is_empty())
    }

    /// `rice: 2 cups, rinsed`.
    fn named_line(&self) -> Option<String> {
        let measure = self.measure();
        if measure.is_none() && self.has_unread_list() {
            return None;
        }
        let line = joined([Some(self.text(NAME)?), measure], ": ");
        Some(joined([Some(line), self.text(NOTE)], ", "))
    }

    /// `200 g butter, cold`, as Mealie and Tandoor hold it. Without a food, the note is the line.
    fn food_line(&self) -> Option<String> {
        let food = match self.get(&["food"]) {
            Some(_) => Some(self.text(&["food"])?),
            None => None,
        };
        let unit = self.text(UNIT);
        let note = self.text(NOTE);
        if food.is_none() && note.is_none() {
            return self.text(SHOWN).or(self.has(NOTE).then(String::new));
        }
        let amount = self.text(AMOUNT).map(rounded).filter(|amount| amount != "0");
        // Mealie gives an amount of 1 to a line that it has not parsed.
        let is_unparsed = food.is_none() && unit.is_none() && amount.as_deref() == Some("1");
        let words = joined([food, note], ", ");
        Some(if is_unparsed || self.is_set("noamount") { words } else { joined([amount, unit, Some(words)], " ") })
    }
}

/// `300` for 300.0, and `0.333` for a third.
fn rounded(amount: String) -> String {
    amount.parse().map_or(amount, |number: f64| ((number * 1e3).round() / 1e3).to_string())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn known_shapes_give_their_lines() {
        for (value, expected) in [
            (json!({ "Crust": ["flour"], "egg": { "amount": 2 }, "salt": null }), vec!["flour", "egg: 2", "salt"]),
            (json!([{ "flour": "200 g" }, { "egg": 1 }]), vec!["flour: 200 g", "egg: 1"]),
            (json!([{ "Crust": ["flour"] }, { "name": "Filling", "items": ["egg"] }]), vec!["flour", "egg"]),
            (json!([{ "Name": "oil", "Qty": 2, "note": "or ghee", "meta": ["x"] }]), vec!["oil: 2, or ghee"]),
            (json!([{ "text": "2 eggs", "food": "egg" }, { "name": "" }]), vec!["2 eggs", ""]),
            (json!([{ "food": "rice", "amount": "1 1/2", "unit": "cups" }]), vec!["1 1/2 cups rice"]),
            (json!([{ "food": null, "note": "", "quantity": 0, "originalText": "1 fig" }]), vec!["1 fig"]),
        ] {
            assert_eq!(flatten(value, Kind::Ingredients).unwrap(), expected);
        }
        let steps = json!([{ "step": 1, "description": "Mix." }, { "text": "" }, { "number": 2, "step": "Bake." }]);
        assert_eq!(flatten(steps, Kind::Steps).unwrap(), ["Mix.", "Bake."]);
    }

    #[test]
    fn no_key_and_no_heading_passes_for_a_line() {
        for value in [
            json!([{ "zutat": "Mehl", "menge": 2 }]),
            json!([{ "zutat": "Mehl" }, { "zutat": "Ei" }]),
            json!({ "product": "flour", "amount": 2 }),
            json!({ "flour": true }),
            json!({ "1": { "what": "flour" } }),
            json!({ "name": ["flour", "egg"], "amount": [1, 2] }),
            json!([{ "name": "Crust", "rows": ["flour"] }]),
            json!([{ "food": { "id": 7 }, "amount": 1, "note": "cold" }]),
            json!([{ "food": null, "wording": "2 eggs" }]),
            json!([{ "@type": "Product", "sku": "flour" }]),
        ] {
            assert!(flatten(value.clone(), Kind::Ingredients).is_err(), "{value}");
        }
        for value in [json!([{ "step": 1, "what": "Mix." }]), json!([{ "name": "Dough", "tasks": ["Mix."] }])] {
            assert!(flatten(value.clone(), Kind::Steps).is_err(), "{value}");
        }
    }
}
