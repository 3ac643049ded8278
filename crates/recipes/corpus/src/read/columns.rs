//! Which column or key holds which part of a recipe.

use std::path::Path;

use docket_base::{Error, Result};
use rustc_hash::FxHashMap;
use serde_json::Value;

use super::cells::{fold, is_blank, single};
use super::lists::{list, sparse_list, typed_list};
use super::nested::{Kind, UnknownShape};
use super::{measures, records, tandoor};
use crate::recipe::{DropReason, Recipe, Text};

/// Each field, and the other names that it goes by, best first. Letter case and punctuation do not count.
const FIELDS: [(&str, &str); 15] = [
    (
        "ingredients",
        "recipeingredient recipeingredients recipeingredientparts ingredientlines ingredientlist ingredientslist",
    ),
    ("id", "recipeid"),
    ("title", "name recipename recipetitle recipe dish headline"),
    ("quantities", "recipeingredientquantities"),
    ("instructions", "recipeinstructions directions steps method preparation"),
    ("tags", "keywords categories"),
    ("total_minutes", "totaltime totaltimeminutes totaltimemins totaltimemin totaltimeinmins minutes readyinminutes"),
    ("prep_minutes", "preptime"),
    ("cook_minutes", "cooktime performtime"),
    ("servings", "recipeservings serves portions recipeyield yield yields"),
    ("url", "sourceurl link recipeurl canonicalurl orgurl mainentityofpage"),
    ("source", "site publisher"),
    ("language", "inlanguage lang"),
    ("license", "licence"),
    ("generated", ""),
];

const UNKNOWN_SHAPE: &str = "unknown_shape";

pub struct Columns {
    /// A folded name's place in `FIELDS`, and its rank among that field's names.
    fields: FxHashMap<String, (usize, usize)>,
    mapped: Vec<String>,
    /// The column that a side table is said to lack.
    telling: Option<&'static str>,
}

impl Default for Columns {
    fn default() -> Self {
        let mut fields = FxHashMap::default();
        for (field, (name, others)) in FIELDS.iter().enumerate() {
            let names = std::iter::once(*name).chain(others.split_whitespace());
            fields.extend(names.enumerate().map(|(rank, name)| (fold(name), (field, rank))));
        }
        Self { fields, mapped: Vec::new(), telling: None }
    }
}

impl Columns {
    /// The usual names, except for the fields in `mappings`, each written `FIELD=COLUMN`.
    pub fn new(mappings: &[String]) -> Result<Self> {
        let usual = Self::default();
        let mut columns = Self::default();
        for mapping in mappings {
            let parsed = mapping.split_once('=').and_then(|(field, column)| Some((usual.field(field)?.0, column)));
            let (field, column) = parsed.ok_or_else(|| {
                let fields = FIELDS.map(|(name, _)| name).join(", ");
                Error::input(
                    format!("--column {mapping} names no field"),
                    format!("write FIELD=COLUMN; the fields are {fields}"),
                )
            })?;
            columns.fields.retain(|_, (other, _)| *other != field);
            columns.fields.insert(fold(column), (field, 0));
            columns.mapped.push(column.to_owned());
        }
        Ok(columns)
    }

    /// For a side table, which needs one of the `telling` columns.
    pub(crate) fn only(telling: &[&'static str], optional: &[&str]) -> Self {
        let fields =
            [(telling, 0), (optional, 1)].map(|(names, field)| names.iter().map(move |it| (fold(it), (field, 0))));
        Self { fields: fields.into_iter().flatten().collect(), mapped: Vec::new(), telling: telling.first().copied() }
    }

    fn field(&self, name: &str) -> Option<(usize, usize)> {
        // JSON-LD's `@id` is an address, not the `id` that it would fold to.
        if name.starts_with('@') {
            return self.fields.get(name).copied();
        }
        self.fields.get(name).or_else(|| self.fields.get(&fold(name))).copied()
    }

    pub(crate) fn knows(&self, name: &str) -> bool {
        self.field(name).is_some()
    }

    pub(crate) fn is_ingredients(&self, name: &str) -> bool {
        matches!(self.field(name), Some((0, _)))
    }

    /// Whether `name` is one of the names of `field`.
    pub(crate) fn names(&self, field: &str, name: &str) -> bool {
        self.field(name).is_some_and(|(place, _)| FIELDS[place].0 == field)
    }

    pub(crate) fn absent(&self, path: &Path, header: &[String]) -> Error {
        let names: String = header.join(", ").chars().take(300).collect();
        let Some(mapped) =
            self.mapped.iter().map(String::as_str).chain(self.telling).find(|name| self.is_ingredients(name))
        else {
            let message = format!("{} has no ingredients column among: {names}", path.display());
            return Error::input(message, "give it a header row, or name the column with --column ingredients=NAME");
        };
        Error::input(
            format!("{} has no column named {mapped} among: {names}", path.display()),
            "give it a header row with that name",
        )
    }

    /// A table must have its ingredients and every column that the user named, each once.
    pub(crate) fn check(&self, path: &Path, header: &[String]) -> Result<()> {
        if !header.iter().any(|name| self.is_ingredients(name)) {
            return Err(self.absent(path, header));
        }
        let count = |wanted: &String| header.iter().filter(|name| fold(name) == fold(wanted)).count();
        let mut used = self.mapped.iter().chain(header.iter().filter(|name| self.knows(name)));
        used.find(|name| count(name) != 1).map_or(Ok(()), |name| {
            let message = format!("{} has {} columns named {name}", path.display(), count(name));
            Err(Error::input(message, format!("exactly one is needed; its columns are {}", header.join(", "))))
        })
    }

    pub(crate) fn recipe(&self, record: Value) -> Result<Recipe, DropReason> {
        let Value::Object(mut record) = record else {
            return Err(DropReason::unreadable("the record is not a JSON object"));
        };
        if !records::lists_ingredients(&record, self) {
            tandoor::gather_ingredients(&mut record);
        }
        if let Some(key) = records::key_of_parts(&record, self) {
            let detail = format!("its ingredients lie deeper, in {key:?}; try --column ingredients={key}");
            return Err(DropReason::new(UNKNOWN_SHAPE, detail));
        }
        let mut values = [const { (usize::MAX, Value::Null) }; FIELDS.len()];
        for (name, value) in record {
            if let Some((field, rank)) = self.field(&name)
                && rank < values[field].0
                && !is_blank(&value)
            {
                values[field] = (rank, value);
            }
        }
        let [
            lines,
            key,
            title,
            quantities,
            steps,
            tags,
            total,
            prep,
            cook,
            servings,
            url,
            source,
            language,
            license,
            generated,
        ] = values.map(|(_, value)| value);
        let terms = typed_list(&lines);
        let lines = without_advertisements(list(lines, Kind::Ingredients).map_err(|it| refuse("ingredients", &it))?);
        if lines.is_empty() {
            return Err(DropReason::new(
                "no_ingredients",
                "if they are under another name, use --column ingredients=NAME",
            ));
        }
        let steps = list(steps, Kind::Steps).map_err(|it| refuse("steps", &it))?;
        let mut unclear = Vec::new();
        let quantities = understood("quantities", sparse_list(quantities, Kind::Labels), &mut unclear);
        let tags = typed_list(&tags).map_or_else(|| list(tags, Kind::Labels), Ok);
        let tags = understood("tags", tags, &mut unclear);
        let longest_part =
            [prep, cook].into_iter().filter_map(|part| measures::minutes(&single(part)?)).fold(0.0, f32::max);
        let total_minutes = |text: &str| measures::minutes(text).filter(|&total| total >= longest_part);
        Ok(Recipe {
            minutes: agreed("total_minutes", total, total_minutes, &mut unclear),
            servings: agreed("servings", servings, measures::servings, &mut unclear),
            language: agreed("language", language, measures::language_code, &mut unclear),
            generated: single(generated).is_some_and(|flag| flag == "1" || flag.eq_ignore_ascii_case("true")),
            text: Text {
                key: single(key),
                title: single(title),
                lines,
                quantities,
                steps,
                tags,
                url: single(url),
                source: single(source),
                license: single(license),
            },
            terms,
            unclear,
        })
    }
}

fn refuse(field: &str, shape: &UnknownShape) -> DropReason {
    DropReason::new(UNKNOWN_SHAPE, format!("its {field} have {shape}; write them as a list of lines"))
}

/// A recipe can do without this list, so one of an unknown shape is only noted in `unclear`.
fn understood(
    field: &'static str,
    list: Result<Vec<String>, UnknownShape>,
    unclear: &mut Vec<(&'static str, String)>,
) -> Vec<String> {
    list.inspect_err(|shape| unclear.push((field, shape.to_string()))).unwrap_or_default()
}

/// One scrape of Allrecipes has this word after every line.
fn without_advertisements(mut lines: Vec<String>) -> Vec<String> {
    lines.iter_mut().for_each(|line| line.truncate(line.trim_end_matches("ADVERTISEMENT").trim_end().len()));
    lines.retain(|line| !line.is_empty());
    lines
}

/// The value that every copy states. A field that is stated but gives none is noted in `unclear`.
fn agreed<T: PartialEq>(
    field: &'static str,
    value: Value,
    parse: impl Fn(&str) -> Option<T>,
    unclear: &mut Vec<(&'static str, String)>,
) -> Option<T> {
    let copies: Vec<String> = match value {
        Value::Array(copies) => copies.into_iter().filter_map(single).collect(),
        value => vec![single(value)?],
    };
    let first =
        parse(copies.first()?).filter(|first| copies[1..].iter().all(|copy| parse(copy).as_ref() == Some(first)));
    if first.is_none() {
        unclear.push((field, copies.join(", ")));
    }
    first
}
