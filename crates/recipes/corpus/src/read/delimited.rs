//! CSV and its cousins, with the header wherever a spreadsheet left it.

use std::collections::VecDeque;
use std::io::{self, BufRead, Cursor, Read};
use std::path::Path;

use csv::{ByteRecord, ReaderBuilder};
use docket_base::{IoContext, Result, document};
use serde_json::{Map, Value};

use super::{Columns, MAX_RECORD, Raw, Reader, Sink, next_line, not_utf8, too_long};
use crate::recipe::DropReason;

/// How far down the header may be.
const HEADER_LINES: usize = 30;

/// Rows that stand in for broken ones, so that later line numbers hold.
const UNCLOSED: &[u8] = b"\0unclosed\n";
const TOO_LONG: &[u8] = b"\0long\n";

fn csv_reader<R: Read>(reader: R, separator: u8) -> csv::Reader<R> {
    ReaderBuilder::new().delimiter(separator).has_headers(false).flexible(true).from_reader(reader)
}

pub fn read(mut reader: Reader, path: &Path, columns: &Columns, sink: &mut Sink) -> Result<()> {
    let head = std::iter::from_fn(|| next_line(&mut reader).transpose()).take(HEADER_LINES);
    let mut ahead: VecDeque<_> = head.collect::<io::Result<_>>().reading(path)?;
    let Header { line, separator, names } = Header::find(ahead.make_contiguous(), columns, path)?;
    ahead.drain(..=line);
    let known: Vec<_> = names.iter().enumerate().filter(|(_, name)| columns.knows(name)).collect();
    let mut rows = csv_reader(WholeRows { reader, ahead, separator, row: Cursor::default() }, separator);
    let mut row = ByteRecord::new();
    while rows.read_byte_record(&mut row).reading(path)? {
        let blank = |cell: &[u8]| cell.trim_ascii().is_empty();
        if row.iter().all(blank) || row.iter().eq(names.iter().map(String::as_bytes)) {
            continue;
        }
        let cell = |&(column, name): &(usize, &String)| {
            let text = std::str::from_utf8(row.get(column).unwrap_or_default()).map_err(|_| not_utf8())?;
            Ok((name.clone(), Value::from(text)))
        };
        let cells = match row.as_slice() {
            mark if mark == UNCLOSED.trim_ascii_end() => {
                Err(DropReason::unreadable("a quote is opened and never closed"))
            }
            mark if mark == TOO_LONG.trim_ascii_end() => Err(too_long()),
            _ if !row.iter().skip(names.len()).all(blank) => {
                Err(DropReason::unreadable(format!("{} cells under a header of {}", row.len(), names.len())))
            }
            _ => known.iter().map(cell).collect::<Result<Map<_, _>, _>>(),
        };
        let number = line as u64 + 1 + row.position().map_or(0, csv::Position::line);
        sink(number, cells.map_or_else(Raw::Faulty, |cells| Raw::Parsed(cells.into())))?;
    }
    Ok(())
}

struct Header {
    line: usize,
    separator: u8,
    names: Vec<String>,
}

impl Header {
    /// The line and separator that give an ingredients column and the most other known ones.
    fn find(lines: &[Vec<u8>], columns: &Columns, path: &Path) -> Result<Self> {
        let mut candidates = Vec::new();
        for (line, bytes) in lines.iter().enumerate() {
            for separator in *b",;\t|" {
                let cells = csv_reader(&bytes[..], separator).into_records().next().and_then(Result::ok);
                candidates.push(Self { line, separator, names: cells.iter().flatten().map(str::to_owned).collect() });
            }
        }
        let (fitting, others): (Vec<_>, Vec<_>) =
            candidates.into_iter().partition(|header| header.names.iter().any(|name| columns.is_ingredients(name)));
        let known = |header: &Self| header.names.iter().filter(|name| columns.knows(name)).count();
        let best = |headers: Vec<Self>| headers.into_iter().rev().max_by_key(known);
        let Some(header) = best(fitting) else {
            document::decode(&lines.concat(), path.display())?;
            return Err(columns.absent(path, &best(others).map(|header| header.names).unwrap_or_default()));
        };
        columns.check(path, &header.names)?;
        Ok(header)
    }
}

/// Passes rows on whole. A quote that is never closed would swallow the rows after it, so its line is replaced.
struct WholeRows<'a> {
    reader: Reader<'a>,
    ahead: VecDeque<Vec<u8>>,
    separator: u8,
    row: Cursor<Vec<u8>>,
}

impl WholeRows<'_> {
    fn next_row(&mut self) -> io::Result<Vec<u8>> {
        let mut lines = 0;
        let mut bytes = 0;
        let mut quoted = false;
        let fault = loop {
            if lines == self.ahead.len() {
                self.ahead.extend(next_line(&mut self.reader)?);
            }
            let Some(line) = self.ahead.get(lines) else { break if lines == 0 { b"" } else { UNCLOSED } };
            let (ends_quoted, stray) = scan_quotes(line, self.separator, quoted);
            (lines, bytes, quoted) = (lines + 1, bytes + line.len(), ends_quoted);
            if lines > 1 && (stray || bytes > MAX_RECORD) {
                break UNCLOSED;
            } else if bytes > MAX_RECORD {
                break TOO_LONG;
            } else if !quoted {
                let mut row = self.ahead.drain(..lines).collect::<Vec<_>>().concat();
                // The csv crate numbers a row from the empty lines before it, so none is left empty.
                if row == b"\n" {
                    row.insert(0, b' ');
                }
                return Ok(row);
            }
        };
        self.ahead.pop_front();
        Ok(fault.to_vec())
    }
}

impl Read for WholeRows<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.row.fill_buf()?.is_empty() {
            self.row = Cursor::new(self.next_row()?);
        }
        self.row.read(buffer)
    }
}

/// Whether the line ends inside quotes, and whether any quote closes in the middle of a cell.
fn scan_quotes(line: &[u8], separator: u8, mut quoted: bool) -> (bool, bool) {
    let mut stray = false;
    let mut at = 0;
    while let Some(quote) = line[at..].iter().position(|&byte| byte == b'"').map(|offset| at + offset) {
        at = quote + 1;
        match line.get(at) {
            _ if !quoted => quoted = quote == 0 || line[quote - 1] == separator,
            Some(b'"') => at += 1,
            next => {
                quoted = false;
                stray |= next.is_some_and(|next| ![separator, b'\n'].contains(next));
            }
        }
    }
    (quoted, stray)
}
