//! Hub datasets: the licence on any dataset's card, and llmmm's layout, whose titles and lines lie apart from its rows.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use docket_base::{IoContext, Result, document, front_matter};
use serde::Deserialize;
use serde_json::Value;

use super::lists::list;
use super::nested::Kind;
use super::{Columns, Raw, Sink, cells, open, parquet};

/// The file that marks the layout.
pub const INDEX: &str = "index/ingredient-index.json";
pub const TEXT_SHARDS: &str = "index/text";

/// The `license` in the front matter of a folder's card.
pub fn license(root: &Path) -> Result<Option<String>> {
    let path = root.join("README.md");
    let card = if path.exists() { document::read_text(&path)? } else { String::new() };
    let stated = front_matter::metadata(&card).reading(&path)?.remove("license").unwrap_or_default();
    Ok(Some(list(stated, Kind::Labels).reading(&path)?.join(" AND ")).filter(|license| !license.is_empty()))
}

#[derive(Default, Deserialize)]
struct Shard {
    first_id: u64,
    titles: Vec<Value>,
    ingredient_lines: Vec<Value>,
}

impl Shard {
    fn read(root: &Path, number: u64) -> Result<Self> {
        let path = root.join(TEXT_SHARDS).join(format!("{number:04}.json.gz"));
        let mut bytes = Vec::new();
        open(&path)?.take(document::MAX_BYTES).read_to_end(&mut bytes).reading(&path)?;
        serde_json::from_slice(&bytes).reading(&path)
    }

    fn text(&self, id: u64) -> Option<(&Value, &Value)> {
        let position = usize::try_from(id.checked_sub(self.first_id)?).ok()?;
        self.titles.get(position).zip(self.ingredient_lines.get(position))
    }
}

pub fn read(root: &Path, path: &Path, sink: &mut Sink) -> Result<()> {
    let has_text = root.join(TEXT_SHARDS).exists();
    let mut shard = if has_text { Shard::read(root, 0)? } else { Shard::default() };
    let shard_rows = shard.titles.len().max(1) as u64;
    let columns = Columns::default();
    let manifest = document::read_bytes(&root.join("dataset-manifest.json")).unwrap_or_default();
    let generated = serde_json::from_slice(&manifest).is_ok_and(|manifest: Value| manifest["generated"] == true);
    parquet::read(File::open(path).reading(path)?, path, &columns, &mut |number, row| {
        let id = if has_text { row["id"].as_u64() } else { None };
        let mut recipe = match columns.recipe(row) {
            Ok(recipe) => recipe,
            Err(fault) => return sink(number, Raw::Faulty(fault)),
        };
        recipe.generated |= generated;
        recipe.terms = Some(recipe.text.lines.clone());
        if let Some(id) = id {
            if shard.text(id).is_none() {
                shard = Shard::read(root, id / shard_rows)?;
            }
            let (title, lines) = shard.text(id).ok_or(format!("no shard holds record {id}")).reading(root)?;
            recipe.text.title = cells::single(title.clone());
            if !lines.is_null() {
                recipe.text.lines = list(lines.clone(), Kind::Ingredients).reading(root)?;
            }
        }
        sink(number, Raw::Recipe(recipe.into()))
    })
}
