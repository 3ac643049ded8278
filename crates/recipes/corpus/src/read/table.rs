//! Side tables, read with the same care as recipe files.

use std::collections::BTreeMap;
use std::path::Path;

use docket_base::{IoContext, Result};
use serde_json::Value;

use super::cells::{self, fold};
use super::{Columns, Raw, delimited, open};

pub struct Row {
    pub line: u64,
    cells: BTreeMap<String, Option<String>>,
}

impl Row {
    /// Whether the table has the column.
    pub fn has(&self, column: &str) -> bool {
        self.cells.contains_key(&fold(column))
    }

    /// Nothing for a blank cell.
    pub fn cell(&self, column: &str) -> Option<&str> {
        self.cells.get(&fold(column))?.as_deref()
    }
}

/// The rows under a header that has one of the `telling` columns. Of other columns, only `optional` ones are kept.
pub fn table(path: &Path, telling: &[&'static str], optional: &[&str]) -> Result<Vec<Row>> {
    let mut rows = Vec::new();
    delimited::read(open(path)?, path, &Columns::only(telling, optional), &mut |line, raw| match raw {
        Raw::Parsed(Value::Object(found)) => {
            let cells = found.into_iter().map(|(column, cell)| (fold(&column), cells::single(cell))).collect();
            rows.push(Row { line, cells });
            Ok(())
        }
        _ => Err(format!("line {line} is not a sound UTF-8 row")).reading(path),
    })?;
    Ok(rows)
}
