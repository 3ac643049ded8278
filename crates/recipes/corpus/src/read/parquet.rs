//! Parquet rows as JSON objects.

use std::path::Path;

use docket_base::{IoContext, Result};
use parquet::file::reader::{ChunkReader, FileReader, SerializedFileReader};
use parquet::schema::types::Type;
use serde_json::Value;

use super::{Columns, Raw, Sink};

/// Reads only the known columns.
pub fn read(
    file: impl ChunkReader + 'static,
    path: &Path,
    columns: &Columns,
    sink: &mut dyn FnMut(u64, Value) -> Result<()>,
) -> Result<()> {
    let reader = SerializedFileReader::new(file).reading(path)?;
    let schema = reader.metadata().file_metadata().schema();
    columns.check(path, &schema.get_fields().iter().map(|field| field.name().to_owned()).collect::<Vec<_>>())?;
    let known = schema.get_fields().iter().filter(|field| columns.knows(field.name())).cloned().collect();
    let projection = Type::group_type_builder(schema.name()).with_fields(known).build().reading(path)?;
    let rows = reader.get_row_iter(Some(projection)).reading(path)?;
    (1..).zip(rows).try_for_each(|(number, row)| sink(number, row.reading(path)?.to_json_value()))
}

pub fn read_records(file: impl ChunkReader + 'static, path: &Path, columns: &Columns, sink: &mut Sink) -> Result<()> {
    read(file, path, columns, &mut |number, row| sink(number, Raw::Parsed(row)))
}
