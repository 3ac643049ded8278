//! Writing the dataset folder.

pub(crate) mod card;
mod pack;
mod records;
mod table;

use std::fs;
use std::io::Write;
use std::ops::Range;
use std::path::{Path, PathBuf};

use docket_base::document::{self, VersionOne};
use docket_base::progress::{self, ProgressBar};
use docket_base::{Error, IoContext, Result, output};
use docket_receipt::{Sha256, folder};
use flate2::Compression;
use flate2::write::GzEncoder;
use rayon::prelude::*;
use serde::Serialize;

pub use records::{Census, Records};
use records::{LinkStatus, Record, spans};

use crate::format::*;

/// Above this, gzip takes twice as long over text for a few parts in a hundred.
const GZIP_LEVEL: u32 = 4;

/// The licence that a folder is offered under.
pub struct DatasetLicense {
    pub id: String,
    /// The lines that name it in a card's front matter.
    pub card_keys: String,
    pub legal_code: String,
}

struct Writer<'a> {
    records: &'a Records<'a>,
    census: &'a Census,
    source_names: Vec<String>,
    root: PathBuf,
    bar: ProgressBar,
}

/// What is kept of the records of one Parquet file, once that and their shards are written.
#[derive(Default)]
struct Part {
    text: Vec<Packed>,
    urls: Vec<Packed>,
    links: Vec<Packed>,
    sources: Vec<u16>,
    statuses: Vec<LinkStatus>,
}

/// Fills `root`, which must be inside a staged folder.
pub fn write(records: &Records, census: &Census, terms: &DatasetLicense, root: &Path) -> Result<()> {
    let mut source_names: Vec<_> = census.credits.iter().map(|credit| credit.name.clone()).collect();
    source_names.dedup();
    if source_names.len() > usize::from(u16::MAX) {
        let message = format!("the corpus names {} sources, and an index holds {}", source_names.len(), u16::MAX);
        return Err(Error::input(message, "`source` should name the publisher: see `corpus build --column`"));
    }
    for folder in ["data", "index/text", "index/urls", "index/links"] {
        fs::create_dir_all(root.join(folder)).writing(root)?;
    }
    let bar = progress::steps("writing", records.count() as u64);
    let writer = Writer { records, census, source_names, root: root.to_owned(), bar };
    let parts = spans(0..records.count(), TABLE_ROWS).into_par_iter().with_max_len(1).map(|ids| writer.part(ids));
    writer.index(&parts.collect::<Result<Vec<_>>>()?)?;

    output::create(&root.join("README.md"), card::card(records, census, &terms.card_keys))?;
    output::create(&root.join("LICENSE"), &terms.legal_code)?;
    let manifest = DatasetManifest {
        version: VersionOne::default(),
        license: terms.id.clone(),
        records: records.count() as u64,
        generated: records.corpus.description.generated,
        links: census.links,
        files: folder::inventory(root)?,
    };
    document::write_json(&root.join(DATASET_MANIFEST), &manifest)
}

/// Writes `raw` as the gzip file `file` of a folder.
pub(crate) fn write_packed(folder: &Path, file: String, raw: &[u8]) -> Result<Packed> {
    let path = folder.join(&file);
    let mut encoder = GzEncoder::new(Vec::new(), Compression::new(GZIP_LEVEL));
    let bytes = encoder.write_all(raw).and_then(|()| encoder.finish()).writing(&path)?;
    fs::write(&path, &bytes).writing(&path)?;
    Ok(Packed {
        file,
        bytes: bytes.len() as u64,
        sha256: Sha256::of(&bytes),
        raw_bytes: raw.len() as u64,
        raw_sha256: Sha256::of(raw),
    })
}

impl Writer<'_> {
    fn gzip(&self, file: String, raw: &[u8]) -> Result<Packed> {
        write_packed(&self.root.join("index"), file, raw)
    }

    fn json(&self, name: String, value: &impl Serialize) -> Result<Packed> {
        self.gzip(name + ".json.gz", &serde_json::to_vec(value).expect("shards are plain JSON"))
    }

    fn text(&self, records: &[Record]) -> Result<Packed> {
        let shard = TextShard {
            first_id: records[0].id,
            titles: records.iter().map(|record| record.title.clone()).collect(),
            ingredient_lines: records.iter().map(|record| record.lines.clone()).collect(),
            credits: records.iter().map(|record| self.census.credit(record)).collect(),
        };
        self.json(format!("text/{:04}", shard.first_id / TEXT_ROWS), &shard)
    }

    fn part(&self, ids: Range<usize>) -> Result<Part> {
        let number = ids.start / TABLE_ROWS;
        let count = self.records.count().div_ceil(TABLE_ROWS);
        let path = self.root.join(format!("data/train-{number:05}-of-{count:05}.parquet"));
        let mut table = table::Table::create(&path, self.records).writing(&path)?;
        let mut part = Part::default();
        for ids in spans(ids, LINK_ROWS) {
            let first_id = ids.start;
            let number = ids.start / LINK_ROWS;
            let block = self.records.read(ids)?;
            table.append(&block).writing(&path)?;
            part.text.extend(block.chunks(TEXT_ROWS).map(|records| self.text(records)).collect::<Result<Vec<_>>>()?);
            let source = |record: &Record| self.source_names.partition_point(|name| *name < record.source) as u16;
            part.sources.extend(block.iter().map(source));
            part.statuses.extend(block.iter().map(|record| record.status));
            self.bar.inc(block.len() as u64);
            let (urls, links) = block.into_iter().map(|record| (record.url, record.link)).unzip();
            part.urls.push(self.json(format!("urls/{number:04}"), &AddressShard::Recorded { first_id, urls })?);
            part.links.push(self.json(format!("links/{number:04}"), &AddressShard::Offered { first_id, links })?);
        }
        table.finish().writing(&path)?;
        Ok(part)
    }

    fn index(&self, parts: &[Part]) -> Result<()> {
        let rows = || self.records.plain(0..self.records.count());
        let sources = joined(parts, |part| &part.sources);
        let statuses = joined(parts, |part| &part.statuses);
        let measure = |value: Option<f64>| value.unwrap_or(f64::NAN).to_le_bytes();
        // llmmm's byte holds 256 sources; more take two.
        let (sources_file, width) = if self.source_names.len() > 256 { ("sources.u16", 2) } else { ("sources.u8", 1) };
        let makers: [(&str, &(dyn Fn() -> Vec<u8> + Sync)); 7] = [
            ("ingredients.u16", &|| rows().flat_map(|(set, _)| set).flat_map(|id| id.to_le_bytes()).collect()),
            ("lengths.u16", &|| rows().flat_map(|(set, _)| (set.len() as u16).to_le_bytes()).collect()),
            ("total-minutes.f64", &|| rows().flat_map(|(_, it)| measure(it.minutes().map(f64::from))).collect()),
            ("servings.f64", &|| rows().flat_map(|(_, it)| measure(it.servings().map(f64::from))).collect()),
            (sources_file, &|| sources.iter().flat_map(|it| it.to_le_bytes().into_iter().take(width)).collect()),
            ("languages.u8", &|| rows().map(|(_, details)| details.language().unwrap_or(0)).collect()),
            ("link-status.u8", &|| statuses.iter().map(|&status| status as u8).collect()),
        ];
        let array = |(file, make): (&str, &(dyn Fn() -> Vec<u8> + Sync))| {
            let name = file.split('.').next().unwrap_or(file).replace('-', "_");
            Ok((name, self.gzip(format!("{file}.gz"), &make())?))
        };
        let (arrays, search) = rayon::join(
            || makers.into_par_iter().map(array).collect::<Result<_>>(),
            || self.gzip(PACK.to_owned(), &pack::write(self.records, &statuses)),
        );
        let text = TextManifest { rows_per_shard: TEXT_ROWS, shards: joined(parts, |part| &part.text) };
        let description = &self.records.corpus.description;
        let index = IngredientIndex {
            format: FORMAT.to_owned(),
            schema_version: SCHEMA_VERSION,
            n_recipes: self.records.count(),
            n_slots: self.records.index.sets.slots().len(),
            vocabulary: description.vocabulary.clone(),
            ingredient_frequency: description.frequency.clone(),
            source_names: self.source_names.clone(),
            language_names: self.records.languages.clone(),
            arrays: arrays?,
            url_shards: joined(parts, |part| &part.urls),
            link_shards: joined(parts, |part| &part.links),
            text_manifest: self.json("text-shards".to_owned(), &text)?,
            credits: self.census.credits.clone(),
            search: search?,
        };
        document::write_json(&self.root.join(INDEX), &index)
    }
}

fn joined<T: Clone>(parts: &[Part], field: impl Fn(&Part) -> &Vec<T>) -> Vec<T> {
    parts.iter().flat_map(field).cloned().collect()
}
