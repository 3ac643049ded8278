//! Every record, wherever the dataset states it, against the corpus.

use std::collections::BTreeMap;
use std::fs::File;

use docket_base::progress::ProgressBar;
use docket_base::{IoContext, Result};
use docket_corpus::{Corpus, Listing};
use docket_links::{Choice, Fingerprint, Linker, publishable};
use docket_search::{Index, Ingredient};
use parquet::file::reader::SerializedFileReader;
use parquet::record::{Field, Row};

use super::files::Files;
use super::{differs, expect};
use crate::format::*;

const COLUMNS: &str =
    "id ingredient_ids ingredients source language total_minutes servings source_url recipe_link link_status";

#[derive(Default)]
pub struct Seen {
    pub rows: usize,
    pub slots: usize,
    pub shards: usize,
    /// Records by their position in the index's `credits`.
    pub credits: BTreeMap<usize, u64>,
    pub links: Vec<Fingerprint>,
}

impl Seen {
    pub fn and(mut self, other: Self) -> Self {
        (self.rows, self.slots, self.shards) =
            (self.rows + other.rows, self.slots + other.slots, self.shards + other.shards);
        other.credits.into_iter().for_each(|(credit, count)| *self.credits.entry(credit).or_insert(0) += count);
        self.links.extend(other.links);
        self
    }
}

/// What every file should say of one record.
struct Truth<'a> {
    id: usize,
    set: &'a [Ingredient],
    source: &'a str,
    language: &'a str,
    minutes: Option<f64>,
    servings: Option<f64>,
    url: Option<String>,
    link: Option<String>,
    status: &'static str,
}

struct Array {
    bytes: Vec<u8>,
    width: usize,
}

impl Array {
    fn bits(&self, at: usize) -> u64 {
        self.bytes[at * self.width..][..self.width].iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte))
    }

    fn measure(&self, at: usize) -> Option<f64> {
        Some(f64::from_bits(self.bits(at))).filter(|value| !value.is_nan())
    }

    fn name<'n>(&self, at: usize, names: &'n [impl AsRef<str>]) -> Option<&'n str> {
        names.get(self.bits(at) as usize).map(AsRef::as_ref)
    }
}

pub struct Comparison<'a> {
    corpus: &'a Corpus,
    index: &'a Index<'a>,
    linker: Option<&'a Linker>,
    files: &'a Files<'a>,
    stated: &'a IngredientIndex,
    text: &'a TextManifest,
    packed: &'a Index<'a>,
    arrays: [Array; 7],
    /// For each id, its row in the corpus and in the search file.
    pub rows: Vec<u32>,
    packed_rows: Vec<u32>,
}

fn is_text(cell: &Field, expected: Option<&str>) -> bool {
    matches!((cell, expected), (Field::Null, None)) || matches!(cell, Field::Str(text) if Some(&**text) == expected)
}

fn is_list(cell: &Field, set: &[Ingredient], is_item: impl Fn(&Field, Ingredient) -> bool) -> bool {
    let Field::ListInternal(list) = cell else { return false };
    list.len() == set.len() && list.elements().iter().zip(set).all(|(item, &id)| is_item(item, id))
}

impl<'a> Comparison<'a> {
    pub fn new(
        corpus: &'a Corpus,
        index: &'a Index,
        linker: Option<&'a Linker>,
        files: &'a Files,
        (stated, text): (&'a IngredientIndex, &'a TextManifest),
        packed: &'a Index,
    ) -> Result<Self> {
        let array = |name: &str, count: usize| {
            let file = stated.arrays.get(name).ok_or_else(|| differs(format!("it has no array of {name}")))?;
            let width =
                [(".u8.gz", 1), (".u16.gz", 2), (".f64.gz", 8)].into_iter().find(|(end, _)| file.file.ends_with(end));
            let array = Array { bytes: files.unpack(file)?, width: width.map_or(0, |(_, width)| width) };
            expect(array.width > 0 && array.bytes.len() == array.width * count, &file.file).map(|()| array)
        };
        let by_record = |name| array(name, stated.n_recipes);
        let arrays = [
            array("ingredients", stated.n_slots)?,
            by_record("lengths")?,
            by_record("total_minutes")?,
            by_record("servings")?,
            by_record("sources")?,
            by_record("languages")?,
            by_record("link_status")?,
        ];
        let (rows, packed_rows) = rayon::join(|| index.rows_by_id(), || packed.rows_by_id());
        Ok(Self { corpus, index, linker, files, stated, text, packed, arrays, rows, packed_rows })
    }

    fn truth<'l>(&'l self, id: usize, listing: &'l Listing) -> Truth<'l> {
        let row = self.rows[id] as usize;
        let languages = &self.corpus.description.languages;
        let details = &self.index.details[row];
        let url = listing.url.as_deref().and_then(publishable);
        let (link, status) = match url.as_ref().map(|url| listing.title.as_ref().and(self.linker)?.link(url)) {
            None => (None, "none"),
            Some(None) => (None, "offline"),
            Some(Some((link, choice))) => (Some(link), if choice == Choice::Archive { "archive" } else { "source" }),
        };
        Truth {
            id,
            set: self.index.sets.get(row),
            source: listing.source.as_deref().unwrap_or(UNKNOWN_SOURCE),
            language: details.language().map_or(UNKNOWN_LANGUAGE, |number| &languages[usize::from(number) - 1]),
            minutes: details.minutes().map(Into::into),
            servings: details.servings().map(Into::into),
            url: url.map(Into::into),
            link,
            status,
        }
    }

    fn in_table(&self, truth: &Truth, row: &Row) -> bool {
        let mut cells = row.get_column_iter().map(|(_, cell)| cell);
        let mut next = || cells.next().unwrap_or(&Field::Bool(false));
        *next() == Field::UInt(truth.id as u32)
            && is_list(next(), truth.set, |item, id| *item == Field::UShort(id))
            && is_list(next(), truth.set, |item, id| is_text(item, Some(self.corpus.vocabulary.name(id))))
            && is_text(next(), Some(truth.source))
            && is_text(next(), Some(truth.language))
            && *next() == truth.minutes.map_or(Field::Null, Field::Double)
            && *next() == truth.servings.map_or(Field::Null, Field::Double)
            && is_text(next(), truth.url.as_deref())
            && is_text(next(), truth.link.as_deref())
            && is_text(next(), Some(truth.status))
    }

    fn in_arrays(&self, truth: &Truth, first_slot: usize) -> bool {
        let [ingredients, lengths, minutes, servings, sources, languages, statuses] = &self.arrays;
        let id = truth.id;
        lengths.bits(id) == truth.set.len() as u64
            && truth.set.iter().zip(first_slot..).all(|(&id, slot)| ingredients.bits(slot) == u64::from(id))
            && (minutes.measure(id), servings.measure(id)) == (truth.minutes, truth.servings)
            && sources.name(id, &self.stated.source_names) == Some(truth.source)
            && languages.name(id, &self.stated.language_names) == Some(truth.language)
            && statuses.name(id, &LINK_STATUSES) == Some(truth.status)
    }

    fn in_pack(&self, truth: &Truth) -> bool {
        let row = self.packed_rows[truth.id] as usize;
        let details = &self.packed.details[row];
        self.packed.sets.get(row) == truth.set
            && (details.minutes().map(f64::from), details.servings().map(f64::from)) == (truth.minutes, truth.servings)
            && details.is_readable() == truth.link.is_some()
    }

    fn text_shard(&self, first_id: usize, listings: &[Listing], seen: &mut Seen) -> Result<()> {
        let shard: TextShard = self.files.shard("text", &self.text.shards, first_id / TEXT_ROWS)?;
        let credit = |&at: &usize| self.stated.credits.get(at).map(|it| (&*it.name, &it.license));
        let credits = listings.iter().map(|it| Some((it.source.as_deref().unwrap_or(UNKNOWN_SOURCE), &it.license)));
        let holds = shard.first_id == first_id
            && shard.titles.iter().eq(listings.iter().map(|listing| &listing.title))
            && shard.ingredient_lines.iter().map(|lines| lines.get()).eq(listings.iter().map(|it| it.lines.get()))
            && shard.credits.iter().map(credit).eq(credits);
        shard.credits.iter().for_each(|&credit| *seen.credits.entry(credit).or_insert(0) += 1);
        seen.shards += 1;
        expect(holds, &format!("text shard {}", first_id / TEXT_ROWS))
    }

    fn address_shards(&self, truths: Vec<Truth>, seen: &mut Seen) -> Result<()> {
        let first_id = truths[0].id;
        let number = truths[0].id / LINK_ROWS;
        let (urls, links) = truths.into_iter().map(|truth| (truth.url, truth.link)).unzip();
        for (folder, shards, expected) in [
            ("urls", &self.stated.url_shards, AddressShard::Recorded { first_id, urls }),
            ("links", &self.stated.link_shards, AddressShard::Offered { first_id, links }),
        ] {
            expect(expected == self.files.shard(folder, shards, number)?, &format!("{folder} shard {number}"))?;
            seen.shards += 1;
        }
        Ok(())
    }

    /// The records of one Parquet file.
    pub fn part(&self, number: usize, bar: &ProgressBar) -> Result<Seen> {
        let name = format!("data/train-{number:05}-of-{:05}.parquet", self.rows.len().div_ceil(TABLE_ROWS));
        let path = self.files.path(&name)?;
        let start = number * TABLE_ROWS;
        let catalog = self.corpus.catalog()?;
        let mut table =
            SerializedFileReader::new(File::open(&path).reading(&path)?).reading(&path)?.into_iter().peekable();
        let names = table.peek().into_iter().flatten().flat_map(Row::get_column_iter).map(|(name, _)| &**name);
        expect(names.eq(COLUMNS.split(' ')), &format!("the columns of {name}"))?;
        let first_slot: usize = self.rows[..start].iter().map(|&row| self.index.sets.get(row as usize).len()).sum();

        let mut seen = Seen::default();
        for rows in self.rows[start..].chunks(LINK_ROWS).take(TABLE_ROWS / LINK_ROWS) {
            let first_id = start + seen.rows;
            let id_in_corpus = |row: &u32| self.index.details[*row as usize].id;
            let listings = catalog.listings(id_in_corpus(&rows[0])..=id_in_corpus(&rows[rows.len() - 1]))?;
            expect(listings.iter().map(|listing| listing.id).eq(rows.iter().map(id_in_corpus)), "the catalog's ids")?;
            for (first_id, listings) in (first_id..).step_by(TEXT_ROWS).zip(listings.chunks(TEXT_ROWS)) {
                self.text_shard(first_id, listings, &mut seen)?;
            }
            let truths: Vec<_> = (first_id..).zip(&listings).map(|(id, listing)| self.truth(id, listing)).collect();
            for (truth, listing) in truths.iter().zip(&listings) {
                let places = [
                    (&*name, table.next().transpose().reading(&path)?.is_some_and(|row| self.in_table(truth, &row))),
                    ("the arrays", self.in_arrays(truth, first_slot + seen.slots)),
                    (PACK, self.in_pack(truth)),
                ];
                if let Some((place, _)) = places.iter().find(|(_, agrees)| !agrees) {
                    return Err(differs(format!("record {} in {place}", truth.id)));
                }
                seen.links.extend(
                    truth.link.as_ref().zip(listing.title.as_ref()).map(|(url, title)| Fingerprint::of(url, title)),
                );
                (seen.rows, seen.slots) = (seen.rows + 1, seen.slots + truth.set.len());
            }
            self.address_shards(truths, &mut seen)?;
            bar.inc(rows.len() as u64);
        }
        expect(table.next().is_none(), &format!("{name} has rows to spare"))?;
        Ok(seen)
    }
}
