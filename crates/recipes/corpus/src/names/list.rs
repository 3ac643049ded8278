//! A vocabulary that the user gives as a file.

use std::path::Path;

use docket_base::{IoContext, Result, document};
use docket_names::{Vocabulary, canonical};
use serde_json::Value;

/// Reads one name a line, a CSV with a `name` column, a JSON array, or a published `config.json`.
pub fn read_vocabulary(path: &Path) -> Result<Vocabulary> {
    let names: Vec<String> = match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
        Some("json") => {
            let mut value: Value = serde_json::from_str(&document::read_text(path)?).reading(path)?;
            let names = if value.is_object() { value["vocabulary"].take() } else { value };
            serde_json::from_value(names).map_err(|_| "it has no `vocabulary` array of names").reading(path)?
        }
        Some("csv" | "tsv") => crate::read::name_column(path)?,
        _ => {
            let text = document::read_text(path)?;
            text.split(['\n', '\r']).filter(|line| !line.trim_start().starts_with('#')).map(str::to_owned).collect()
        }
    };
    let names = names.iter().map(|name| canonical(name)).filter(|name| !name.is_empty()).collect();
    Ok(Vocabulary::new(names, path.display())?)
}
