//! Reading every title and line of a corpus.

use docket_base::{Error, Result, progress};
use docket_names::{Foods, Reading, Resolver};
use docket_search::{Index, Ingredient, Term, TermIndexWriter, UNREADABLE};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::{Corpus, Listing};

const BLOCK_ROWS: usize = 8192;
/// So many blocks are read at once, which bounds the memory.
const BLOCKS_A_WAVE: usize = 32;

/// What the text of each row says.
pub struct Scan {
    /// The words of a [`docket_search::TermIndex`].
    pub terms: Vec<u32>,
    /// How many lines matched no name.
    pub unmatched: Vec<u8>,
}

#[derive(Default)]
struct Block {
    rows_by_term: FxHashMap<Term, Vec<u32>>,
    unmatched: Vec<(u32, u8)>,
}

struct Line {
    reading: Reading,
    ingredients: Vec<Option<Ingredient>>,
}

struct Scanner<'a> {
    corpus: &'a Corpus,
    index: Index<'a>,
    foods: &'a Foods,
    resolver: Resolver<'a>,
}

/// One record's row in the corpus, and its row in the result.
type Rows = (u32, u32);

impl Scan {
    /// The result's rows are those of `order`, which is the corpus's index or another of the same records.
    pub fn new(corpus: &Corpus, foods: &Foods, order: &Index) -> Result<Self> {
        let lexicon = corpus.lexicon()?;
        let resolver = Resolver::new(&corpus.vocabulary, &lexicon);
        let scanner = Scanner { corpus, index: corpus.index()?, foods, resolver };
        let records: Vec<Rows> = scanner.index.rows_by_id().into_iter().zip(order.rows_by_id()).collect();
        let mut terms = TermIndexWriter::new(records.len());
        let mut unmatched = vec![0; records.len()];
        let bar = progress::steps("indexing lines", records.len() as u64);
        for wave in records.chunks(BLOCK_ROWS * BLOCKS_A_WAVE) {
            let blocks: Vec<_> = wave.par_chunks(BLOCK_ROWS).map(|rows| scanner.block(rows)).collect::<Result<_>>()?;
            for block in blocks {
                block.rows_by_term.iter().for_each(|(&term, rows)| terms.add(term, rows));
                block.unmatched.iter().for_each(|&(row, count)| unmatched[row as usize] = count);
            }
            bar.inc(wave.len() as u64);
        }
        Ok(Self { terms: terms.finish(), unmatched })
    }
}

impl Scanner<'_> {
    fn block(&self, records: &[Rows]) -> Result<Block> {
        let mismatch = || Error::input("the corpus's catalog does not match its arrays", "build the corpus again");
        let ids = Vec::from_iter(records.iter().map(|&(row, _)| self.index.details[row as usize].id));
        let listings = self.corpus.catalog()?.listings(ids[0]..=ids[ids.len() - 1])?;
        if !listings.iter().map(|listing| listing.id).eq(ids) {
            return Err(mismatch());
        }
        let mut block = Block::default();
        // Most lines occur many times.
        let mut seen = FxHashMap::default();
        for (&(row, new_row), listing) in records.iter().zip(&listings) {
            let (reading, unmatched) = self.record(row as usize, listing, &mut seen).ok_or_else(mismatch)?;
            for term in reading.terms.into_iter().chain(reading.is_unreadable.then_some(UNREADABLE)) {
                let rows = block.rows_by_term.entry(term).or_default();
                if rows.last() != Some(&new_row) {
                    rows.push(new_row);
                }
            }
            block.unmatched.push((new_row, unmatched));
        }
        Ok(block)
    }

    /// What a record holds, and how many of its lines matched no name. `None` if its lines are not a list.
    fn record(&self, row: usize, listing: &Listing, seen: &mut FxHashMap<String, Line>) -> Option<(Reading, u8)> {
        let language = self.corpus.language_of(&self.index.details[row]);
        let mut reading = self.foods.read(listing.title.as_deref(), &[], language);
        let mut unexplained = self.index.sets.get(row).to_vec();
        let mut unmatched = 0u8;
        for text in serde_json::from_str::<Vec<String>>(listing.lines.get()).ok()? {
            let line = seen.entry(text).or_insert_with_key(|text| Line {
                reading: self.foods.read_line(text),
                ingredients: self.resolver.ingredients_of(text),
            });
            reading.add(&line.reading);
            unexplained.retain(|&id| !line.ingredients.contains(&Some(id)));
            unmatched = unmatched.saturating_add(line.ingredients.contains(&None).into());
        }
        // A published dataset gives names apart from its lines, and they may say more.
        for id in unexplained {
            reading.add(&self.foods.read_line(self.corpus.vocabulary.name(id)));
        }
        Some((reading, unmatched))
    }
}
