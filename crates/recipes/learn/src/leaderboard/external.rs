//! Vectors that docket did not train.

use std::collections::BTreeMap;
use std::path::Path;

use docket_base::{Error, IoContext, Result, document};
use docket_corpus::{Vocabulary, canonical};

use crate::checkpoint::Checkpoint;
use crate::completion::check_size;
use crate::matrix::Matrix;

/// In a folder: each name's row in the one matrix of the one safetensors file.
pub const ROWS: &str = "vocab.json";
const MAX_DIMENSION: usize = 8_192;

/// Names and their vectors. With `wanted`, only those of its names.
pub fn read(path: &Path, wanted: Option<&Vocabulary>) -> Result<(Vocabulary, Matrix)> {
    let mut rows = if path.is_dir() { read_folder(path)? } else { read_table(path)? };
    for (name, _) in rows.iter_mut() {
        *name = canonical(name);
    }
    rows.retain(|(name, _)| wanted.is_none_or(|wanted| wanted.id(name).is_some()));
    check_size(rows.len(), path.display())?;
    let columns =
        rows.first().map(|(_, vector)| vector.len()).ok_or("it names no ingredient of the cases").reading(path)?;
    if !(1..=MAX_DIMENSION).contains(&columns) {
        let message = format!("{} has vectors of {columns} numbers", path.display());
        return Err(Error::input(message, format!("give each name from 1 to {MAX_DIMENSION}")));
    }
    let (names, vectors): (Vec<_>, Vec<_>) = rows.into_iter().unzip();
    Ok((Vocabulary::new(names, path.display())?, Matrix { rows: vectors.len(), columns, values: vectors.concat() }))
}

fn read_folder(folder: &Path) -> Result<Vec<(String, Vec<f32>)>> {
    let index = folder.join(ROWS);
    let mut tensors = Vec::new();
    let rows: BTreeMap<String, usize> = serde_json::from_str(&document::read_text(&index)?).reading(&index)?;
    for entry in folder.read_dir().reading(folder)? {
        let path = entry.reading(folder)?.path();
        if path.extension().is_some_and(|extension| extension == "safetensors") {
            tensors.extend(Checkpoint::read(&path)?.0.into_values().filter(|(shape, _)| shape.len() == 2));
        }
    }
    let [(shape, values)] = &tensors[..] else {
        let message = format!("{} safetensors matrices lie beside {ROWS}", tensors.len());
        return Err(Error::input(message, "there must be one, with a row for each name"));
    };
    let vector = |(name, row): (String, usize)| {
        if row >= shape[0] {
            return Err(format!("the matrix has no row {row} for {name}")).reading(&index);
        }
        Ok((name, values[row * shape[1]..][..shape[1]].to_vec()))
    };
    rows.into_iter().map(vector).collect()
}

/// A name and then its numbers on each line, as word2vec, GloVe, pandas or a spreadsheet saves them.
fn read_table(path: &Path) -> Result<Vec<(String, Vec<f32>)>> {
    let text = document::read_text(path)?.replace("\r\n", "\n").replace('\r', "\n");
    let last = text.lines().rfind(|line| line.contains(|letter: char| letter.is_ascii_digit())).unwrap_or_default();
    let separator = b"\t;|,".iter().copied().find(|&it| last.contains(char::from(it))).unwrap_or(b' ');
    let mut reader = csv::ReaderBuilder::new();
    reader.delimiter(separator).has_headers(false).flexible(true).quoting(separator != b' ').trim(csv::Trim::All);
    let mut rows = Vec::<(String, Vec<f32>)>::new();
    for record in reader.from_reader(text.as_bytes()).into_records() {
        let record = record.reading(path)?;
        let mut cells: Vec<_> = record.iter().collect();
        while cells.pop_if(|cell| cell.is_empty()).is_some() {}
        let Some((name, cells)) = cells.split_first() else { continue };
        let number =
            |cell: &&str| cell.replace(',', ".").replace('−', "-").parse::<f32>().ok().filter(|it| it.is_finite());
        let numbers: Vec<_> = cells.iter().filter_map(number).collect();
        let counts_up = cells.len() > 2 && cells.iter().zip(0..).all(|(cell, column)| *cell == column.to_string());
        let is_size = cells.len() == 1 && name.parse::<u64>().is_ok();
        // Headers come first: column names, column numbers as pandas writes them, or word2vec's two sizes.
        if rows.is_empty() && (numbers.is_empty() || counts_up || is_size) {
            continue;
        }
        let width = rows.first().map_or(cells.len(), |(_, first)| first.len());
        let fault = match cells.iter().find(|cell| number(cell).is_none()) {
            Some(cell) => format!("{:?} is not a number", cell.chars().take(40).collect::<String>()),
            None if cells.len() != width => format!("{} numbers, where the first vector has {width}", cells.len()),
            None if name.is_empty() => "the name is blank".into(),
            None => {
                rows.push(((*name).to_owned(), numbers));
                continue;
            }
        };
        let line = record.position().map_or(0, csv::Position::line);
        let help = "write a name and then its numbers on each line, between commas, semicolons, tabs or spaces";
        return Err(Error::input(format!("{}: line {line}: {fault}", path.display()), help));
    }
    Ok(rows)
}
