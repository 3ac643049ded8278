//! Titles, lines, steps and links in SQLite, by record id.

use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use docket_base::{Error, IoContext, Result};
use docket_receipt::Sha256;
use rusqlite::{Connection, OpenFlags, params};
use serde_json::value::RawValue;

use crate::Text;

pub(crate) const FILE: &str = "catalog.sqlite";

/// The folder is staged and appears only when whole, so a journal would protect nothing.
const CREATE: &str = "
    PRAGMA page_size = 16384; PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA user_version = 1;
    BEGIN;
    CREATE TABLE binding (records_sha256 TEXT NOT NULL);
    CREATE TABLE recipes (
        id INTEGER PRIMARY KEY, key TEXT, title TEXT, url TEXT, source TEXT, license TEXT,
        lines TEXT NOT NULL, quantities TEXT NOT NULL, steps TEXT NOT NULL, tags TEXT NOT NULL
    );";

/// A recipe's cells, with each list as JSON. Made apart from the writer, so that many threads can do it.
pub(crate) struct Row {
    single: [Option<String>; 5],
    lists: [String; 4],
}

impl From<Text> for Row {
    fn from(text: Text) -> Self {
        let lists = [text.lines, text.quantities, text.steps, text.tags];
        let lists = lists.map(|list| serde_json::to_string(&list).expect("strings are always JSON"));
        Self { single: [text.key, text.title, text.url, text.source, text.license], lists }
    }
}

pub(crate) struct Writer {
    connection: Connection,
    path: PathBuf,
}

impl Writer {
    pub fn new(folder: &Path) -> Result<Self> {
        let path = folder.join(FILE);
        let connection = Connection::open(&path).writing(&path)?;
        connection.execute_batch(CREATE).writing(&path)?;
        Ok(Self { connection, path })
    }

    fn run(&self, sql: &str, values: impl rusqlite::Params) -> Result<()> {
        self.connection
            .prepare_cached(sql)
            .and_then(|mut statement| statement.execute(values))
            .map(drop)
            .writing(&self.path)
    }

    pub fn insert(&self, id: u32, row: &Row) -> Result<()> {
        let Row { single: [key, title, url, source, license], lists: [lines, quantities, steps, tags] } = row;
        let values = params![id, key, title, url, source, license, lines, quantities, steps, tags];
        self.run("INSERT INTO recipes VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", values)
    }

    pub fn remove(&self, id: u32) -> Result<()> {
        self.run("DELETE FROM recipes WHERE id = ?", [id])
    }

    /// Binds the catalog to its records, and returns how many recipes it holds.
    pub fn finish(self, records: Sha256) -> Result<u32> {
        self.run("INSERT INTO binding VALUES (?)", [records.to_string()])?;
        self.run("COMMIT", [])?;
        self.connection.query_row("SELECT count(*) FROM recipes", [], |row| row.get(0)).writing(&self.path)
    }
}

/// The part of a recipe that a dataset may show. It has no place for steps.
pub struct Listing {
    pub id: u32,
    pub title: Option<String>,
    pub url: Option<String>,
    pub source: Option<String>,
    pub license: Option<String>,
    /// A JSON list.
    pub lines: Box<RawValue>,
}

pub struct Catalog {
    connection: Connection,
    path: PathBuf,
}

impl Catalog {
    pub(crate) fn open(folder: &Path, records: Sha256) -> Result<Self> {
        let path = folder.join(FILE);
        let connection = Connection::open_with_flags(&path, OpenFlags::SQLITE_OPEN_READ_ONLY).reading(&path)?;
        let bound: String =
            connection.query_row("SELECT records_sha256 FROM binding", [], |row| row.get(0)).reading(&path)?;
        if bound != records.to_string() {
            return Err(Error::refused(
                format!("{} belongs to another corpus", path.display()),
                "build the corpus again",
            ));
        }
        Ok(Self { connection, path })
    }

    /// Tells this file from any other build's without reading it. The records' digest does not cover the text.
    pub fn edition(&self) -> Result<String> {
        let file = self.path.metadata().reading(&self.path)?;
        Ok(format!("{:?}", (self.path.canonicalize().ok(), file.len(), file.created().ok(), file.modified().ok())))
    }

    /// In id order.
    pub fn listings(&self, ids: RangeInclusive<u32>) -> Result<Vec<Listing>> {
        let sql = "SELECT id, title, url, source, license, lines FROM recipes WHERE id BETWEEN ? AND ? ORDER BY id";
        let listing = |row: &rusqlite::Row| -> Result<Listing, Box<dyn std::error::Error + Send + Sync>> {
            let id = row.get(0)?;
            let title = row.get(1)?;
            let url = row.get(2)?;
            let source = row.get(3)?;
            let license = row.get(4)?;
            Ok(Listing { id, title, url, source, license, lines: RawValue::from_string(row.get(5)?)? })
        };
        let mut statement = self.connection.prepare_cached(sql).reading(&self.path)?;
        let rows = statement.query_and_then([ids.start(), ids.end()], listing).reading(&self.path)?;
        rows.collect::<Result<_, _>>().reading(&self.path)
    }

    pub fn text(&self, id: u32) -> Result<Text> {
        let sql = "SELECT key, title, url, source, license, lines, quantities, steps, tags FROM recipes WHERE id = ?";
        let cells = |row: &rusqlite::Row| {
            let single = [row.get(0)?, row.get(1)?, row.get(2)?, row.get(3)?, row.get(4)?];
            Ok(Row { single, lists: [row.get(5)?, row.get(6)?, row.get(7)?, row.get(8)?] })
        };
        let row = self.connection.prepare_cached(sql).and_then(|mut statement| statement.query_row([id], cells));
        let Row { single: [key, title, url, source, license], lists } = row.reading(&self.path)?;
        let [lines, quantities, steps, tags] = lists.map(|list| serde_json::from_str(&list).reading(&self.path));
        Ok(Text {
            key,
            title,
            url,
            source,
            license,
            lines: lines?,
            quantities: quantities?,
            steps: steps?,
            tags: tags?,
        })
    }
}
