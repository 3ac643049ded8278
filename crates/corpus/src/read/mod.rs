//! Finds recipe files and streams their records.

mod cells;
mod columns;
mod delimited;
mod json;
mod measures;
mod parquet;
mod published;
mod table;

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};

use docket_base::{Error, IoContext, Result};
use docket_receipt::folder::{self, BOOKKEEPING, Symlinks};
use docket_receipt::{RepoId, RepoPath};
use flate2::bufread::MultiGzDecoder;
use serde_json::Value;

pub use cells::clean;
pub use columns::Columns;
pub use json::json_lines;
pub use measures::language_code;
pub(crate) use published::TEXT_SHARDS;
pub use published::license as card_license;
pub(crate) use table::{Row, table};

use crate::recipe::{Fault, Recipe};

/// The most bytes in one line or row.
const MAX_RECORD: usize = 1 << 20;

/// A file or folder to read.
pub struct Input {
    pub path: PathBuf,
    /// The Hub repo that the folder is a copy of.
    pub repo: Option<RepoId>,
}

/// A record as it leaves the reader. The costly part of parsing is left to other threads.
pub(crate) enum Raw {
    Json(Vec<u8>),
    Parsed(Value),
    Recipe(Box<Recipe>),
    Faulty(Fault),
}

impl Raw {
    pub fn into_recipe(self, columns: &Columns) -> Result<Recipe, Fault> {
        match self {
            Self::Json(bytes) => columns.recipe(json::parse_line(&bytes, columns)?),
            Self::Parsed(value) => columns.recipe(value),
            Self::Recipe(recipe) => Ok(*recipe),
            Self::Faulty(fault) => Err(fault),
        }
    }
}

/// Receives each record and its number: a line of a text file, or else its position from 1.
pub(crate) type Sink<'a> = dyn FnMut(u64, Raw) -> Result<()> + 'a;

#[derive(Clone, Copy, PartialEq)]
enum Format {
    JsonLines,
    Json,
    Delimited,
    Parquet,
}

impl Format {
    fn of(name: &str) -> Option<Self> {
        let name = name.to_lowercase();
        match name.strip_suffix(".gz").unwrap_or(&name).rsplit_once('.')?.1 {
            "jsonl" | "ndjson" => Some(Self::JsonLines),
            "json" | "jsonld" => Some(Self::Json),
            "csv" | "tsv" => Some(Self::Delimited),
            "parquet" if !name.ends_with(".gz") => Some(Self::Parquet),
            _ => None,
        }
    }
}

const FORMATS: &str = "name .jsonl, .json, .csv, .tsv (each may be .gz) or .parquet files, or a folder of them";

/// Whether a corpus needs this file of a dataset repo.
pub fn is_dataset_file(path: &RepoPath) -> bool {
    let in_index = path.starts_with("index/") && !path.starts_with(TEXT_SHARDS) && **path != *published::INDEX;
    **path == *"README.md" || (Format::of(path).is_some() && !in_index)
}

/// One file of records.
pub(crate) struct Source {
    pub path: PathBuf,
    /// With no part of the user's folders in it.
    pub name: String,
    pub repo: Option<RepoId>,
    /// As its folder's dataset card states it.
    pub license: Option<String>,
    /// The root of the published dataset that it is part of. Its ingredients are then names.
    pub dataset: Option<PathBuf>,
    format: Format,
}

impl Source {
    pub fn find(input: &Input) -> Result<Vec<Self>> {
        let (root, repo) = (&input.path, &input.repo);
        if !root.metadata().reading(root)?.is_dir() {
            let name = root.file_name().unwrap_or_default().to_string_lossy().into_owned();
            let unknown = || Error::input(format!("{} is of no format that docket reads", root.display()), FORMATS);
            let format = Format::of(&name).ok_or_else(unknown)?;
            return Ok(vec![Self { path: root.clone(), name, repo: None, license: None, dataset: None, format }]);
        }
        let (dataset, license) =
            (root.join(published::INDEX).exists().then(|| root.clone()), published::license(root)?);
        let source = |(path, _): &(RepoPath, u64)| {
            let hidden = path.split('/').any(|part| part.starts_with('.'));
            let format =
                Format::of(path).filter(|&format| !hidden && (dataset.is_none() || format == Format::Parquet))?;
            let (repo, license, dataset) = (repo.clone(), license.clone(), dataset.clone());
            Some(Self { path: path.under(root), name: path.to_string(), repo, license, dataset, format })
        };
        let sources: Vec<_> =
            folder::list(root, Symlinks::Follow, &BOOKKEEPING)?.files.iter().filter_map(source).collect();
        if sources.is_empty() {
            let name = repo.as_ref().map_or(root.display().to_string(), RepoId::to_string);
            return Err(Error::input(format!("{name} holds no recipe files"), FORMATS));
        }
        Ok(sources)
    }

    pub fn read(&self, columns: &Columns, sink: &mut Sink) -> Result<()> {
        match (self.format, &self.dataset) {
            (_, Some(root)) => published::read(root, &self.path, sink),
            (Format::JsonLines, _) => json::read_lines(&self.path, sink),
            (Format::Json, _) => json::read_document(&self.path, columns, sink),
            (Format::Delimited, _) => delimited::read(&self.path, columns, sink),
            (Format::Parquet, _) => parquet::read(&self.path, columns, &mut |row, value| sink(row, Raw::Parsed(value))),
        }
    }

    pub fn place(&self, number: u64) -> String {
        let unit = if matches!(self.format, Format::JsonLines | Format::Delimited) { "line" } else { "record" };
        format!("{unit} {number}")
    }
}

/// Opens a text file, plain or gzip, after any byte-order mark.
fn open(path: &Path) -> Result<Box<dyn BufRead>> {
    let mut reader: Box<dyn BufRead> = Box::new(BufReader::with_capacity(1 << 16, File::open(path).reading(path)?));
    if path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("gz")) {
        reader = Box::new(BufReader::with_capacity(1 << 16, MultiGzDecoder::new(reader)));
    }
    let mark = "\u{feff}".as_bytes();
    if reader.fill_buf().reading(path)?.starts_with(mark) {
        reader.consume(mark.len());
    }
    Ok(reader)
}

/// The next line, ended by `\n` whatever ended it in the file. One past the limit is cut just beyond it.
fn next_line(reader: &mut dyn BufRead) -> std::io::Result<Option<Vec<u8>>> {
    let mut line = Vec::new();
    loop {
        let buffer = reader.fill_buf()?;
        if buffer.is_empty() {
            return Ok((!line.is_empty()).then_some(line));
        }
        let length = memchr::memchr2(b'\n', b'\r', buffer).unwrap_or(buffer.len());
        line.extend_from_slice(&buffer[..length.min(MAX_RECORD + 1 - line.len())]);
        let ending = buffer.get(length).copied();
        reader.consume(length + usize::from(ending.is_some()));
        if ending == Some(b'\r') && reader.fill_buf()?.starts_with(b"\n") {
            reader.consume(1);
        }
        if ending.is_some() {
            line.push(b'\n');
            return Ok(Some(line));
        }
    }
}

/// The `name` column of a table.
pub(crate) fn name_column(path: &Path) -> Result<Vec<String>> {
    Ok(table(path, &["name"], &[])?.iter().filter_map(|row| row.cell("name")).map(str::to_owned).collect())
}

fn too_long() -> Fault {
    Fault::new("too_long", format!("a record may have at most {} MiB", MAX_RECORD >> 20))
}

fn not_utf8() -> Fault {
    Fault::new("not_utf8", "save the file as UTF-8")
}
