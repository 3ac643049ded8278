//! Which files hold recipes, and in what format, going by their names.

use std::path::Path;

use docket_base::Result;
use rustc_hash::FxHashSet;

use super::{Columns, Reader, Sink, delimited, json, page};

/// One recipe of Paprika's: JSON in gzip.
const PAPRIKA: &str = "paprikarecipe";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Format {
    Text(TextFormat),
    Parquet,
    Zip,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum TextFormat {
    JsonLines,
    Json,
    Delimited,
    Page,
}

impl Format {
    pub fn of(name: &str) -> Option<Self> {
        let name = name.to_lowercase();
        Some(match name.strip_suffix(".gz").unwrap_or(&name).rsplit_once('.')?.1 {
            "jsonl" | "ndjson" => Self::Text(TextFormat::JsonLines),
            "json" | "jsonld" | PAPRIKA => Self::Text(TextFormat::Json),
            "csv" | "tsv" => Self::Text(TextFormat::Delimited),
            "html" | "htm" => Self::Text(TextFormat::Page),
            _ if name.ends_with(".gz") => return None,
            "parquet" => Self::Parquet,
            "zip" | "paprikarecipes" => Self::Zip,
            _ => return None,
        })
    }

    /// Where the record of this number is, in words.
    pub fn place(self, number: u64) -> String {
        match self {
            Self::Text(TextFormat::JsonLines | TextFormat::Delimited) => format!("line {number}"),
            _ => format!("record {number}"),
        }
    }
}

impl TextFormat {
    /// `path` names the text in errors.
    pub fn read(self, reader: Reader, path: &Path, columns: &Columns, sink: &mut Sink) -> Result<()> {
        match self {
            Self::JsonLines => json::read_lines(reader, path, sink),
            Self::Json => json::read_document(reader, path, columns, sink),
            Self::Delimited => delimited::read(reader, path, columns, sink),
            Self::Page => page::read(reader, path, columns, sink),
        }
    }
}

pub fn is_gzipped(path: &Path) -> bool {
    path.extension().is_some_and(|extension| ["gz", PAPRIKA].iter().any(|it| extension.eq_ignore_ascii_case(it)))
}

/// The place and format of each recipe file among the files of a folder or zip. Hidden files are passed over, and so
/// is the folder in which a browser saves a page's parts.
pub fn recipe_files(paths: &[&str]) -> Vec<(usize, Format)> {
    let is_page = |path: &&&str| Format::of(path) == Some(Format::Text(TextFormat::Page));
    let pages: FxHashSet<_> = paths.iter().filter(is_page).filter_map(|path| Some(path.rsplit_once('.')?.0)).collect();
    let is_part_of_page = |path: &str| path.match_indices("_files/").any(|(end, _)| pages.contains(&path[..end]));
    let is_hidden = |path: &str| path.split('/').any(|part| part.starts_with('.') && !matches!(part, "." | ".."));
    let shown = paths.iter().enumerate().filter(|(_, path)| !is_hidden(path) && !is_part_of_page(path));
    shown.filter_map(|(place, path)| Some((place, Format::of(path)?))).collect()
}
