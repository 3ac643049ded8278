//! The corpus in the dataset's order, reduced to what may be published.

use std::collections::BTreeMap;
use std::ops::Range;

use docket_base::{Error, Result};
use docket_corpus::Corpus;
use docket_links::{Choice, Fingerprint, Linker, publishable, summarise};
use docket_receipt::facts::{LinkList, TextSource};
use docket_search::{Details, Index, Ingredient};
use rayon::prelude::*;
use serde_json::value::RawValue;

use crate::format::{LINK_ROWS, UNKNOWN_LANGUAGE, UNKNOWN_SOURCE};

/// In the order of `LINK_STATUSES`.
#[derive(Clone, Copy, PartialEq)]
pub enum LinkStatus {
    None,
    Source,
    Archive,
    Offline,
}

pub struct Record<'a> {
    pub id: usize,
    pub set: &'a [Ingredient],
    pub details: &'a Details,
    pub title: Option<String>,
    pub lines: Box<RawValue>,
    pub source: String,
    pub license: Option<String>,
    pub url: Option<String>,
    pub link: Option<String>,
    pub status: LinkStatus,
}

/// Ids count from zero in the order of the corpus's own, so equal scores fall the same way in both.
pub struct Records<'a> {
    pub(crate) corpus: &'a Corpus,
    pub(crate) index: Index<'a>,
    /// The corpus's row for each id.
    rows: Vec<u32>,
    pub(crate) languages: Vec<String>,
    /// `None` for a dataset without card links.
    pub linker: Option<&'a Linker>,
}

/// What one pass over every record shows.
pub struct Census {
    /// Sorted.
    pub credits: Vec<TextSource>,
    pub links: Option<LinkList>,
}

impl Census {
    pub(crate) fn credit(&self, record: &Record) -> usize {
        self.credits.partition_point(|it| (&it.name, &it.license) < (&record.source, &record.license))
    }
}

pub(crate) fn spans(ids: Range<usize>, size: usize) -> Vec<Range<usize>> {
    ids.clone().step_by(size).map(|first| first..ids.end.min(first + size)).collect()
}

impl<'a> Records<'a> {
    pub fn new(corpus: &'a Corpus, linker: &'a Linker) -> Result<Self> {
        let index = corpus.index()?;
        let rows = index.rows_by_id();
        let languages = [&[UNKNOWN_LANGUAGE.to_owned()][..], &corpus.description.languages].concat();
        Ok(Self { corpus, index, rows, languages, linker: Some(linker) })
    }

    pub(crate) fn count(&self) -> usize {
        self.rows.len()
    }

    /// Each record's ingredients and details, which need no reading.
    pub(crate) fn plain(&self, ids: Range<usize>) -> impl Iterator<Item = (&[Ingredient], &Details)> {
        self.rows[ids].iter().map(|&row| (self.index.sets.get(row as usize), &self.index.details[row as usize]))
    }

    pub(crate) fn read(&self, ids: Range<usize>) -> Result<Vec<Record<'_>>> {
        let [first, last] = [ids.start, ids.end - 1].map(|id| self.index.details[self.rows[id] as usize].id);
        let listings = self.corpus.catalog()?.listings(first..=last)?;
        if listings.len() != ids.len() {
            return Err(Error::input("the corpus's catalog does not match its arrays", "build the corpus again"));
        }
        let records = ids.clone().zip(self.plain(ids)).zip(listings).map(|((id, (set, details)), listing)| {
            let url = listing.url.as_deref().and_then(publishable);
            // Without a title, nothing could show that the link opens.
            let linker = if listing.title.is_some() { self.linker } else { None };
            let (link, choice) = linker.zip(url.as_ref()).and_then(|(linker, url)| linker.link(url)).unzip();
            let status = match choice {
                Some(Choice::Live) => LinkStatus::Source,
                Some(_) => LinkStatus::Archive,
                None if url.is_some() => LinkStatus::Offline,
                None => LinkStatus::None,
            };
            let source = listing.source.unwrap_or_else(|| UNKNOWN_SOURCE.to_owned());
            let title = listing.title;
            let lines = listing.lines;
            let license = listing.license;
            let url = url.map(String::from);
            Record { id, set, details, title, lines, source, license, url, link, status }
        });
        Ok(records.collect())
    }

    pub fn census(&self) -> Result<Census> {
        let count = |ids| {
            let mut credits = BTreeMap::new();
            let mut prints = Vec::new();
            for record in self.read(ids)? {
                prints.extend(record.link.zip(record.title).map(|(link, title)| Fingerprint::of(&link, &title)));
                *credits.entry((record.source, record.license)).or_insert(0) += 1;
            }
            Ok((credits, prints))
        };
        let blocks: Vec<_> = spans(0..self.count(), LINK_ROWS).into_par_iter().map(count).collect::<Result<_>>()?;
        let mut credits = BTreeMap::new();
        let mut prints = Vec::new();
        for (counts, more) in blocks {
            counts.into_iter().for_each(|(credit, count)| *credits.entry(credit).or_insert(0) += count);
            prints.extend(more);
        }
        let credits = credits.into_iter().map(|((name, license), records)| TextSource { name, license, records });
        Ok(Census { credits: credits.collect(), links: summarise(prints) })
    }
}
