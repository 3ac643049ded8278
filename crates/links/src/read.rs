//! Links and titles from a file that someone made, or from an index's shards.

use std::collections::HashMap;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use docket_base::{Error, IoContext, Result, document};
use docket_receipt::folder::{self, Symlinks};
use rayon::prelude::*;
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use crate::Link;

const COLUMNS: [&str; 2] = ["url", "title"];
const FORMAT: &str = "give JSON Lines or CSV in which every record has a `url` and a `title`";

/// How far down a CSV's header may be.
const HEADER_ROWS: usize = 30;

/// An index's folders of shards: the addresses that its sources recorded, the links that it offers, and titles.
pub const RECORDED: &str = "index/urls";
/// A dataset's folder of the links that it offers to readers.
pub const OFFERED: &str = "index/links";
/// A dataset's folder of titles.
pub const TITLES: &str = "index/text";

/// A record's line, and its cell for each of [`COLUMNS`].
type Row = (u64, [String; 2]);

fn is_named(name: &str, column: &str) -> bool {
    name.trim().eq_ignore_ascii_case(column)
}

/// Reads JSON Lines or CSV. A record with no URL has no link to check, and is passed over.
pub fn file(path: &Path) -> Result<Vec<Link>> {
    let text = document::read_text(path)?;
    let rows = if text.trim_start().starts_with(['{', '[']) { json_rows(&text) } else { csv_rows(&text) };
    let link = |(line, [url, title]): Row| match title.trim() {
        "" => Err(format!("line {line} has no title, so nothing could show that its page opened")),
        title => Ok(Link { url: url.trim().to_owned(), title: title.split_whitespace().collect::<Vec<_>>().join(" ") }),
    };
    rows.and_then(|rows| rows.into_iter().filter(|(_, [url, _])| !url.trim().is_empty()).map(link).collect())
        .map_err(|problem| Error::input(format!("{}: {problem}", path.display()), FORMAT))
}

/// One object after another, or an array of them.
fn json_rows(text: &str) -> Result<Vec<Row>, String> {
    let records: Vec<&RawValue> = if text.trim_start().starts_with('[') {
        document::parse_value(text)?
    } else {
        serde_json::Deserializer::from_str(text).into_iter().collect::<Result<_, _>>().map_err(|it| it.to_string())?
    };
    let mut rows = Vec::new();
    let mut line = 1;
    let mut counted = 0;
    for record in records.into_iter().map(RawValue::get) {
        let start = record.as_ptr().addr() - text.as_ptr().addr();
        line += text[counted..start].matches('\n').count() as u64;
        counted = start;
        let record: Value = document::parse_value(record).map_err(|cause| format!("line {line}: {cause}"))?;
        let record = record.as_object().ok_or_else(|| format!("the value on line {line} is not an object"))?;
        let [url, title] = COLUMNS.map(|column| match record.iter().find(|(name, _)| is_named(name, column)) {
            Some((_, Value::String(text))) => Ok(text.clone()),
            Some((_, Value::Number(number))) => Ok(number.to_string()),
            Some((_, Value::Null)) => Ok(String::new()),
            _ => Err(format!("line {line} has no `{column}` text")),
        });
        rows.push((line, [url?, title?]));
    }
    Ok(rows)
}

fn csv_rows(text: &str) -> Result<Vec<Row>, String> {
    for separator in *b",;\t|" {
        let mut reader = csv::ReaderBuilder::new();
        let mut records =
            reader.delimiter(separator).has_headers(false).flexible(true).from_reader(text.as_bytes()).into_records();
        let header = records.by_ref().take(HEADER_ROWS).flatten().find_map(|names| {
            let [url, title] = COLUMNS.map(|column| names.iter().position(|name| is_named(name, column)));
            Some(([url?, title?], names))
        });
        let Some((columns, names)) = header else { continue };
        let row = |record: csv::StringRecord| {
            let line = record.position().map_or(0, csv::Position::line);
            let cells = columns.map(|column| record.get(column).unwrap_or_default().to_owned());
            if record.iter().skip(names.len()).any(|cell| !cell.trim().is_empty()) {
                Err(format!("line {line} has more cells than the header; put quotes around a cell with a separator"))
            } else if cells.iter().any(|cell| cell.contains('\n') && cell.contains("://")) {
                Err(format!("line {line} opens a quote that swallows the lines after it"))
            } else {
                Ok((line, cells))
            }
        };
        // Reading from a string in memory, with rows of any length, cannot fail.
        return records.flatten().filter(|record| *record != names).map(row).collect();
    }
    Err("it has no header row with `url` and `title`".to_owned())
}

#[derive(Deserialize)]
struct Shard {
    first_id: usize,
    #[serde(alias = "urls", alias = "links", alias = "titles")]
    values: Vec<Option<String>>,
}

/// Each stated value of a folder's shards that `wanted` takes, by record id.
fn column(folder: &Path, wanted: impl Fn(usize) -> bool + Sync) -> Result<HashMap<usize, String>> {
    let read = |path: PathBuf| -> Result<Vec<_>> {
        let file = flate2::read::GzDecoder::new(File::open(&path).reading(&path)?);
        let mut json = Vec::new();
        file.take(document::MAX_BYTES).read_to_end(&mut json).reading(&path)?;
        let shard: Shard = serde_json::from_slice(&json).reading(&path)?;
        let values = shard.values.into_iter().enumerate().map(|(at, value)| (shard.first_id.saturating_add(at), value));
        Ok(values.filter(|(id, _)| wanted(*id)).filter_map(|(id, value)| Some((id, value?))).collect())
    };
    let files = folder::list(folder, Symlinks::Follow, &[])?.files;
    let shards: Vec<_> = files.par_iter().map(|(name, _)| read(name.under(folder))).collect::<Result<_>>()?;
    Ok(shards.into_iter().flatten().collect())
}

/// The titled records of the dataset at `root` that have an address in `shards`: [`RECORDED`] or [`OFFERED`].
pub fn index(root: &Path, shards: &str) -> Result<Vec<Link>> {
    let mut urls = column(&root.join(shards), |_| true)?;
    if urls.is_empty() {
        return Ok(Vec::new());
    }
    let titles = column(&root.join(TITLES), |id| urls.contains_key(&id))?;
    Ok(titles.into_iter().filter_map(|(id, title)| Some(Link { url: urls.remove(&id)?, title })).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> Result<Vec<Link>> {
        let path = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&path, text).unwrap();
        file(path.path())
    }

    #[test]
    fn files_as_people_save_them_give_the_same_links() {
        for text in [
            "url,title\nhttps://a.example/1,\"Pie, hot\"\n",
            "\u{feff}My links\r\n\r\n Title ;note;URL\r\n;;\r\nPie,  hot;x; https://a.example/1\r\nNo link;;\r\n",
            "[\n  {\n    \"url\": \"https://a.example/1\",\n    \"title\": \"Pie, hot\"\n  }\n]",
            "url\ttitle\nurl\ttitle\nhttps://a.example/1\tPie, hot",
            "\n{\"URL\": \"https://a.example/1\", \"title\": \"Pie, hot\"}\r\n\r\n{\"url\": null, \"title\": \"x\"}",
        ] {
            assert_eq!(read(text).unwrap(), [Link { url: "https://a.example/1".into(), title: "Pie, hot".into() }]);
        }
    }

    #[test]
    fn a_broken_file_is_refused_with_its_line() {
        for (text, saying) in [
            ("link,name\na,b", "no header row"),
            ("url,title\nhttps://a.example/1,Pie, hot", "line 2 has more cells"),
            ("url,title\nhttps://a.example/1,\"Pie\nhttps://a.example/2,Tart", "line 2 opens a quote"),
            ("url,title\nhttps://a.example/1,", "line 2 has no title"),
            ("{\"url\": \"a\", \"title\": \"b\"}\n{\"link\": \"a\"}", "line 2 has no `url`"),
            ("{\"url\": \"a\", \"title\": \"b\"}\n{oops", "line 2"),
        ] {
            assert!(read(text).unwrap_err().to_string().contains(saying), "{text}");
        }
    }
}
