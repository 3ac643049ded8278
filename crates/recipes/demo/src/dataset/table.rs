//! The ten Parquet columns.

use std::fs::File;
use std::path::Path;

use parquet::basic::{Compression, ZstdLevel};
use parquet::data_type::{ByteArray, ByteArrayType, DataType, DoubleType, Int32Type};
use parquet::errors::Result;
use parquet::file::properties::WriterProperties;
use parquet::file::writer::{SerializedFileWriter, SerializedRowGroupWriter};
use parquet::schema::parser::parse_message_type;

use super::records::{Record, Records};
use crate::format::LINK_STATUSES;

const SCHEMA: &str = "message schema {
    required int32 id (INTEGER(32, false));
    required group ingredient_ids (LIST) { repeated group list { required int32 element (INTEGER(16, false)); } }
    required group ingredients (LIST) { repeated group list { required binary element (STRING); } }
    required binary source (STRING);
    required binary language (STRING);
    optional double total_minutes;
    optional double servings;
    optional binary source_url (STRING);
    optional binary recipe_link (STRING);
    required binary link_status (STRING);
}";

pub struct Table {
    writer: SerializedFileWriter<File>,
    names: Vec<ByteArray>,
    languages: Vec<ByteArray>,
}

/// Writes a row group's columns in the schema's order.
struct Columns<'a>(SerializedRowGroupWriter<'a, File>);

impl Columns<'_> {
    /// `starts` holds 0 where a value starts a list, and 1 where it goes on with one.
    fn next<T: DataType>(&mut self, cells: impl Iterator<Item = Option<T::T>>, starts: Option<&[i16]>) -> Result<()> {
        let mut values = Vec::new();
        let mut present = Vec::new();
        for cell in cells {
            present.push(cell.is_some().into());
            values.extend(cell);
        }
        let mut column = self.0.next_column()?.expect("the schema has this column");
        column.typed::<T>().write_batch(&values, Some(&present), starts)?;
        column.close()
    }
}

impl Table {
    pub fn create(path: &Path, records: &Records) -> Result<Self> {
        let properties = WriterProperties::builder().set_compression(Compression::ZSTD(ZstdLevel::try_new(3)?)).build();
        let writer =
            SerializedFileWriter::new(File::create_new(path)?, parse_message_type(SCHEMA)?.into(), properties.into())?;
        let cells = |names: &[String]| names.iter().map(|name| name.as_str().into()).collect();
        Ok(Self { writer, names: cells(records.corpus.vocabulary.names()), languages: cells(&records.languages) })
    }

    pub fn append(&mut self, block: &[Record]) -> Result<()> {
        let mut columns = Columns(self.writer.next_row_group()?);
        let rows = || block.iter();
        let slots = || rows().flat_map(|record| record.set).copied();
        let starts: Vec<i16> = rows().flat_map(|record| (0..record.set.len()).map(|at| i16::from(at > 0))).collect();
        let language = |record: &Record| self.languages[usize::from(record.details.language().unwrap_or(0))].clone();
        columns.next::<Int32Type>(rows().map(|record| Some(record.id as i32)), None)?;
        columns.next::<Int32Type>(slots().map(|id| Some(id.into())), Some(&starts))?;
        columns.next::<ByteArrayType>(slots().map(|id| Some(self.names[usize::from(id)].clone())), Some(&starts))?;
        columns.next::<ByteArrayType>(rows().map(|record| Some(record.source.as_str().into())), None)?;
        columns.next::<ByteArrayType>(rows().map(|record| Some(language(record))), None)?;
        columns.next::<DoubleType>(rows().map(|record| record.details.minutes().map(f64::from)), None)?;
        columns.next::<DoubleType>(rows().map(|record| record.details.servings().map(f64::from)), None)?;
        columns.next::<ByteArrayType>(rows().map(|record| record.url.as_deref().map(Into::into)), None)?;
        columns.next::<ByteArrayType>(rows().map(|record| record.link.as_deref().map(Into::into)), None)?;
        columns.next::<ByteArrayType>(rows().map(|record| Some(LINK_STATUSES[record.status as usize].into())), None)?;
        columns.0.close().map(drop)
    }

    pub fn finish(self) -> Result<()> {
        self.writer.close().map(drop)
    }
}
