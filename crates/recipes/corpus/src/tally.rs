//! Accounts for every record read: kept, or dropped for a reason at a place.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use docket_base::{Document, IoContext, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::read::Source;
use crate::recipe::DropReason;

const FILE: &str = "dropped.jsonl";

/// Where a record was read.
#[derive(Clone, Copy)]
pub(crate) struct Origin {
    pub source: u32,
    pub number: u64,
}

/// One line of `dropped.jsonl`.
#[derive(Serialize, Deserialize, JsonSchema)]
pub(crate) struct Dropped {
    file: String,
    place: String,
    reason: String,
    detail: String,
}

impl Document for Dropped {
    const SCHEMA: &'static str = "dropped-record.v1";
}

/// How often something happened, and where first.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Remark {
    pub count: u64,
    pub first: String,
}

pub(crate) struct DropLog<'a> {
    sources: &'a [Source],
    pub dropped: BTreeMap<String, Remark>,
    /// Fields that were stated but left unknown.
    pub unclear: BTreeMap<String, Remark>,
    file: BufWriter<File>,
    path: PathBuf,
}

fn remark(remarks: &mut BTreeMap<String, Remark>, topic: &str, source: &Source, origin: Origin, detail: &str) {
    let first = || Remark { count: 0, first: format!("{} {}: {detail}", source.name, source.place(origin.number)) };
    remarks.entry(topic.to_owned()).or_insert_with(first).count += 1;
}

impl<'a> DropLog<'a> {
    pub fn new(sources: &'a [Source], folder: &Path) -> Result<Self> {
        let path = folder.join(FILE);
        let file = BufWriter::new(File::create_new(&path).writing(&path)?);
        Ok(Self { sources, dropped: BTreeMap::new(), unclear: BTreeMap::new(), file, path })
    }

    pub fn drop_record(&mut self, origin: Origin, DropReason { reason, detail }: DropReason) -> Result<()> {
        let source = &self.sources[origin.source as usize];
        remark(&mut self.dropped, reason, source, origin, &detail);
        let line =
            Dropped { file: source.name.clone(), place: source.place(origin.number), reason: reason.into(), detail };
        writeln!(self.file, "{}", docket_base::document::checked_value(&line, FILE)?).writing(&self.path)
    }

    pub fn note_unclear(&mut self, origin: Origin, field: &str, value: &str) {
        let value: String = value.chars().take(60).collect();
        remark(&mut self.unclear, field, &self.sources[origin.source as usize], origin, &value);
    }

    pub fn flush(&mut self) -> Result<()> {
        self.file.flush().writing(&self.path)
    }
}
