//! The rows whose text holds each term, and the rows that an exclusion therefore bars.

use std::collections::BTreeMap;

use crate::postings::{BLOCK_WORDS, WORD};

/// A food or a word, as the rule for exclusions numbers them.
pub type Term = u32;

/// Held by the rows whose text cannot be read.
pub const UNREADABLE: Term = 0;

fn mark(bitmap: &mut [u32], row: usize) {
    if let Some(word) = bitmap.get_mut(row / WORD) {
        *word |= 1 << (row % WORD);
    }
}

fn is_marked(bitmap: &[u32], row: usize) -> bool {
    bitmap[row / WORD] >> (row % WORD) & 1 == 1
}

/// A view of 32-bit words: the counts of rows and terms, the terms in order, where each one's rows start, and those.
/// A term's rows are a bitmap or, if that is smaller, the gaps between them.
pub struct TermIndex<'a> {
    rows: usize,
    terms: &'a [Term],
    starts: &'a [u32],
    postings: &'a [u32],
}

impl<'a> TermIndex<'a> {
    /// `None` if `words` are not a whole index of so many rows.
    pub fn new(words: &'a [u32], rows: usize) -> Option<Self> {
        let (&[stated_rows, count], rest) = words.split_first_chunk()?;
        let (terms, rest) = rest.split_at_checked(count as usize)?;
        let (starts, postings) = rest.split_at_checked(terms.len() + 1)?;
        let is_whole = stated_rows as usize == rows && starts.is_sorted() && *starts.last()? as usize == postings.len();
        is_whole.then_some(Self { rows, terms, starts, postings })
    }

    pub fn screen(&self, excluded: &[Term]) -> Screen {
        Screen { holding: self.union(excluded), unreadable: self.union(&[UNREADABLE]) }
    }

    /// Padded to whole blocks.
    fn union(&self, terms: &[Term]) -> Vec<u32> {
        let bitmap_words = self.rows.div_ceil(WORD);
        let mut bitmap = vec![0; bitmap_words.next_multiple_of(BLOCK_WORDS)];
        for place in terms.iter().filter_map(|term| self.terms.binary_search(term).ok()) {
            let words = &self.postings[self.starts[place] as usize..self.starts[place + 1] as usize];
            if words.len() == bitmap_words {
                bitmap.iter_mut().zip(words).for_each(|(word, more)| *word |= more);
                continue;
            }
            let mut row = 0u32;
            for &gap in words {
                row = row.wrapping_add(gap);
                mark(&mut bitmap, row as usize);
            }
        }
        bitmap
    }
}

/// Takes rows in any order, and never holds more than a bitmap for a term.
pub struct TermIndexWriter {
    rows: usize,
    /// Rows, until there are as many as a bitmap has words; from then on the bitmap.
    postings: BTreeMap<Term, Vec<u32>>,
}

impl TermIndexWriter {
    pub fn new(rows: usize) -> Self {
        Self { rows, postings: BTreeMap::new() }
    }

    pub fn add(&mut self, term: Term, rows: &[u32]) {
        let bitmap_words = self.rows.div_ceil(WORD);
        let words = self.postings.entry(term).or_default();
        if words.len() + rows.len() < bitmap_words {
            return words.extend(rows);
        }
        if words.len() < bitmap_words {
            let listed = std::mem::replace(words, vec![0; bitmap_words]);
            listed.iter().for_each(|&row| mark(words, row as usize));
        }
        rows.iter().for_each(|&row| mark(words, row as usize));
    }

    /// The words that [`TermIndex::new`] takes.
    pub fn finish(self) -> Vec<u32> {
        let mut all = vec![self.rows as u32, self.postings.len() as u32];
        all.extend(self.postings.keys());
        all.push(0);
        let mut end = 0;
        for words in self.postings.values() {
            end += words.len() as u32;
            all.push(end);
        }
        for mut words in self.postings.into_values() {
            if words.len() < self.rows.div_ceil(WORD) {
                words.sort_unstable();
                (1..words.len()).rev().for_each(|place| words[place] -= words[place - 1]);
            }
            all.append(&mut words);
        }
        all
    }
}

/// What an exclusion says of each row.
#[derive(Clone, Debug)]
pub struct Screen {
    pub(crate) holding: Vec<u32>,
    unreadable: Vec<u32>,
}

impl Screen {
    pub fn allows(&self, row: usize) -> bool {
        !is_marked(&self.holding, row) && !is_marked(&self.unreadable, row)
    }

    /// It fails only because it cannot be read.
    #[inline]
    pub fn is_unreadable(&self, row: usize) -> bool {
        is_marked(&self.unreadable, row) && !is_marked(&self.holding, row)
    }
}

#[test]
fn lists_and_bitmaps_give_back_their_rows() {
    let rows = 1000;
    let holds = |term: Term, row: u32| row % [97, 2, 31, 33, 500][term as usize] == 1;
    let mut writer = TermIndexWriter::new(rows);
    for row in (0..rows as u32).rev() {
        (0..5).filter(|&term| holds(term, row)).for_each(|term| writer.add(term, &[row]));
    }
    let words = writer.finish();
    for term in 1..5 {
        let screen = TermIndex::new(&words, rows).unwrap().screen(&[term, 77]);
        for row in 0..rows as u32 {
            assert_eq!(screen.allows(row as usize), !holds(term, row) && !holds(UNREADABLE, row));
            assert_eq!(screen.is_unreadable(row as usize), !holds(term, row) && holds(UNREADABLE, row));
        }
    }
    assert!(TermIndex::new(&words[..words.len() - 1], rows).is_none() && TermIndex::new(&words, rows + 1).is_none());
}
