//! `corpus build`: one pass over the sources, then the vocabulary, the splits and the arrays.

mod intake;
mod stream;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use docket_base::progress::{self, ProgressBar};
use docket_base::{Error, Result, output};
use docket_receipt::facts::{self, CorpusSource};
use docket_receipt::{Check, CheckName, Sha256, folder};
use rayon::prelude::*;

use crate::catalog::Writer;
use crate::names::TermCounts;
use crate::read::{Source, TEXT_SHARDS};
use crate::recipe::DropReason;
use crate::tally::DropLog;
use crate::{Columns, Foods, Input, Lexicon, LineIndex, Normaliser, Remark, Split};

const UNMATCHED: &str = "unmatched.tsv";
const UNMATCHED_LISTED: usize = 1000;

pub struct Options {
    pub lexicon: Lexicon,
    pub normaliser: Normaliser,
    pub foods: Foods,
    pub columns: Columns,
    /// Ingredients are already names.
    pub canonical: bool,
    /// For records that state none.
    pub license: Option<String>,
    /// How often a phrase must occur to be learned; by default, [`Options::default_min_count`].
    pub min_count: Option<u64>,
}

impl Options {
    /// Grows with the corpus, so that the vocabulary does not.
    pub fn default_min_count(records: u64) -> u64 {
        (records / 10_000).max(3)
    }
}

pub struct Built {
    pub facts: facts::Corpus,
    pub checks: Vec<Check>,
    pub dropped: BTreeMap<String, Remark>,
    /// Fields that were stated but left unknown.
    pub unclear: BTreeMap<String, Remark>,
    /// How many names the lexicon did not have.
    pub learned: usize,
    /// Lines that matched nothing, less their amounts, commonest first.
    pub unmatched: Vec<(String, u64)>,
}

/// Builds a corpus in `folder`, which must be empty.
pub fn build(inputs: &[Input], options: &Options, folder: &Path) -> Result<Built> {
    let files: Vec<Source> =
        inputs.iter().map(Source::find).collect::<Result<Vec<_>>>()?.into_iter().flatten().collect();
    let mut sources = describe(&files)?;
    let mut tally = DropLog::new(&files, folder)?;
    let catalog = Writer::new(folder)?;
    let mut intake = intake::Intake::default();
    let mut terms = TermCounts::new(&options.normaliser);
    let bar = progress::steps("reading", files.len() as u64);
    let mut read = 0;
    stream::each_record(&files, options, |origin, record| {
        sources[origin.source as usize].read += 1;
        read += 1;
        if read % 10_000 == 0 {
            bar.set_position(origin.source.into());
            bar.set_message(progress::counted(read as usize, "record"));
        }
        let mut record = match record {
            Ok(record) => record,
            Err(fault) => return tally.drop_record(origin, fault),
        };
        record.recipe.unclear.iter().for_each(|(field, value)| tally.note_unclear(origin, field, value));
        match intake.add(origin, &mut record, &mut terms) {
            Some(id) => catalog.insert(id, &record.row),
            None => tally.drop_record(origin, DropReason::new("duplicate", "it repeats an earlier record")),
        }
    })?;
    drop(bar);

    let settled = terms.settle(options.min_count.unwrap_or(Options::default_min_count(read)))?;
    let mut settled = settled.ok_or_else(|| nothing_kept(read, &tally))?;
    let records = intake.finish(&settled.ids, settled.vocabulary, &mut sources, &mut tally, &catalog)?;
    let cataloged = u64::from(catalog.finish(records.write(folder, &options.lexicon)?)?);
    tally.flush()?;
    settled.unmatched.truncate(UNMATCHED_LISTED);
    let rows: String = settled.unmatched.iter().map(|(line, count)| format!("{count}\t{line}\n")).collect();
    output::create(&folder.join(UNMATCHED), format!("count\tline\n{rows}"))?;

    let in_split = |split: Split| records.splits.iter().filter(|&&other| other == split).count() as u64;
    let facts = facts::Corpus {
        sources,
        read,
        kept: records.sets.len() as u64,
        dropped: tally.dropped.iter().map(|(reason, remark)| (reason.clone(), remark.count)).collect(),
        splits: Split::ALL.map(|split| (split.name().to_owned(), in_split(split))).into(),
        slots: records.sets.slots().len() as u64,
        vocabulary: records.vocabulary.size() as u64,
        generated: records.generated,
    };
    let kept = facts.kept;
    let dropped = facts.dropped.values().sum::<u64>();
    let checks = vec![
        Check::new(
            CheckName::Accounting,
            read == kept + dropped,
            format!("{read} records read, {kept} kept, {dropped} dropped"),
        ),
        Check::new(
            CheckName::Catalog,
            cataloged == kept,
            format!("{cataloged} recipes in the catalog, {kept} rows in the arrays"),
        ),
    ];
    let learned = if options.canonical { 0 } else { settled.learned.len() };
    drop(records);
    LineIndex::write(folder, &options.foods)?;
    Ok(Built { facts, checks, dropped: tally.dropped, unclear: tally.unclear, learned, unmatched: settled.unmatched })
}

/// Hashes each file, and then each published dataset's text shards as one.
fn describe(files: &[Source]) -> Result<Vec<CorpusSource>> {
    let of_file = |file: &Source| {
        let record = folder::hash_file(&file.path, None, &ProgressBar::hidden())?;
        let name = file.name.clone();
        let repo = file.repo.clone();
        Ok(CorpusSource { name, repo, bytes: record.bytes, sha256: record.sha256, ..CorpusSource::default() })
    };
    let mut sources: Vec<_> = files.par_iter().map(of_file).collect::<Result<_>>()?;
    let shards: BTreeSet<_> =
        files.iter().filter_map(|file| Some((file.dataset.as_ref()?.join(TEXT_SHARDS), &file.repo))).collect();
    for (path, repo) in shards.into_iter().filter(|(path, _)| path.exists()) {
        let inventory =
            folder::hash_files(&path, &folder::list(&path, folder::Symlinks::Follow, &[])?.files, |_| None)?;
        let bytes = inventory.values().map(|record| record.bytes).sum();
        let sha256 = Some(Sha256::of_json(&inventory));
        sources.push(CorpusSource {
            name: TEXT_SHARDS.into(),
            repo: repo.clone(),
            bytes,
            sha256,
            ..CorpusSource::default()
        });
    }
    Ok(sources)
}

fn nothing_kept(read: u64, tally: &DropLog) -> Error {
    let causes: String = tally
        .dropped
        .iter()
        .map(|(reason, remark)| format!("\n  {} {reason}; first at {}", remark.count, remark.first))
        .collect();
    let help = if causes.is_empty() && read > 0 {
        "no line names a known ingredient: use --canonical for bare names, or add --aliases"
    } else {
        "each record needs its ingredients, as in {\"title\": \"Toast\", \"ingredients\": [\"2 slices bread\"]}"
    };
    Error::input(format!("no recipe was kept of {} read{causes}", progress::counted(read as usize, "record")), help)
}
