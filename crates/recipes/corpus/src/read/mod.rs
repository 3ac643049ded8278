//! Finds recipe files and streams their records.

mod archive;
mod cells;
mod columns;
mod delimited;
mod format;
mod json;
mod lists;
mod measures;
mod nested;
mod page;
mod parquet;
mod published;
mod records;
mod table;
mod tandoor;

use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use docket_base::document::MAX_BYTES;
use docket_base::{Error, IoContext, Result};
use docket_receipt::folder::{self, BOOKKEEPING, Symlinks};
use docket_receipt::{RepoId, RepoPath};
use flate2::read::MultiGzDecoder;
use serde_json::Value;

pub use cells::clean;
pub use columns::Columns;
pub use json::json_lines;
pub use measures::language_code;
pub(crate) use published::TEXT_SHARDS;
pub use published::license as card_license;
pub(crate) use table::{Row, table};

use crate::recipe::{DropReason, Recipe};
use archive::Members;
use format::{Format, TextFormat};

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
    Faulty(DropReason),
}

impl Raw {
    pub fn into_recipe(self, columns: &Columns) -> Result<Recipe, DropReason> {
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

/// The text of a file, after any gzip and byte-order mark.
type Reader<'a> = Box<dyn BufRead + 'a>;

const FORMATS: &str = "name .jsonl, .json, .csv, .tsv, .html (each may be .gz), .parquet, .zip or \
    .paprikarecipes files, \
                       or a folder of them";

/// Whether a corpus needs this file of a dataset repo. Its zips and pages are seldom recipes, and may be huge.
pub fn is_dataset_file(path: &RepoPath) -> bool {
    let in_index = path.starts_with("index/") && !path.starts_with(TEXT_SHARDS) && **path != *published::INDEX;
    let is_data =
        Format::of(path).is_some_and(|format| !matches!(format, Format::Zip | Format::Text(TextFormat::Page)));
    **path == *"README.md" || (is_data && !in_index)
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
    /// What has been read of a zip.
    members: Members,
}

impl Source {
    fn new(path: PathBuf, name: String, format: Format) -> Self {
        Self { path, name, repo: None, license: None, dataset: None, format, members: Members::default() }
    }

    pub fn find(input: &Input) -> Result<Vec<Self>> {
        let Input { path: root, repo } = input;
        if !root.metadata().reading(root)?.is_dir() {
            let name = root.file_name().unwrap_or_default().to_string_lossy().into_owned();
            let unknown = || Error::input(format!("{} is of no format that docket reads", root.display()), FORMATS);
            let format = Format::of(&name).ok_or_else(unknown)?;
            return Ok(vec![Self::new(root.clone(), name, format)]);
        }
        let dataset = root.join(published::INDEX).exists().then(|| root.clone());
        let license = published::license(root)?;
        let files = folder::list(root, Symlinks::Follow, &BOOKKEEPING)?.files;
        let mut wanted = format::recipe_files(&Vec::from_iter(files.iter().map(|(path, _)| &**path)));
        if dataset.is_some() {
            wanted.retain(|&(_, format)| format == Format::Parquet);
        }
        if wanted.is_empty() {
            let name = repo.as_ref().map_or(root.display().to_string(), RepoId::to_string);
            return Err(Error::input(format!("{name} holds no recipe files"), FORMATS));
        }
        let source = |(place, format): (usize, Format)| {
            let (path, _) = &files[place];
            let plain = Self::new(path.under(root), path.to_string(), format);
            Self { repo: repo.clone(), license: license.clone(), dataset: dataset.clone(), ..plain }
        };
        Ok(wanted.into_iter().map(source).collect())
    }

    pub fn read(&self, columns: &Columns, sink: &mut Sink) -> Result<()> {
        let path = &self.path;
        match (self.format, &self.dataset) {
            (_, Some(root)) => published::read(root, path, sink),
            (Format::Zip, _) => archive::read(path, &self.members, columns, sink),
            (Format::Parquet, _) => parquet::read_records(File::open(path).reading(path)?, path, columns, sink),
            (Format::Text(format), _) => format.read(open(path)?, path, columns, sink),
        }
    }

    pub fn place(&self, number: u64) -> String {
        self.members.place(number).unwrap_or_else(|| self.format.place(number))
    }
}

/// Opens a text file, plain or gzip, after any byte-order mark.
fn open(path: &Path) -> Result<Reader<'static>> {
    let file = File::open(path).reading(path)?;
    as_text(unzipped(file, path), path)
}

/// Undoes gzip, if the file's name says so.
fn unzipped<'a>(file: impl Read + 'a, path: &Path) -> Box<dyn Read + 'a> {
    if format::is_gzipped(path) { Box::new(MultiGzDecoder::new(file)) } else { Box::new(file) }
}

fn as_text<'a>(bytes: impl Read + 'a, path: &Path) -> Result<Reader<'a>> {
    let mut reader = BufReader::with_capacity(1 << 16, bytes);
    let mark = "\u{feff}".as_bytes();
    if reader.fill_buf().reading(path)?.starts_with(mark) {
        reader.consume(mark.len());
    }
    Ok(Box::new(reader))
}

/// All of a file that cannot be read as a stream.
fn read_whole(reader: impl Read, path: &Path, help: &str) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    reader.take(MAX_BYTES + 1).read_to_end(&mut bytes).reading(path)?;
    if bytes.len() as u64 > MAX_BYTES {
        let message = format!("{} is larger than the limit of {} MiB", path.display(), MAX_BYTES >> 20);
        return Err(Error::input(message, help));
    }
    Ok(bytes)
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

fn too_long() -> DropReason {
    DropReason::new("too_long", format!("a record may have at most {} MiB", MAX_RECORD >> 20))
}

fn not_utf8() -> DropReason {
    DropReason::new("not_utf8", "save the file as UTF-8")
}
