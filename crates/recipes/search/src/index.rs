//! The records, and the filter that finds every feasible one.

use std::borrow::Cow;

use crate::postings::{BLOCK_ROWS, BLOCK_WORDS, Bitmap, WORD};
use crate::{Featurizer, Ingredient, Postings, Query, Sets};

/// What limits other than ingredients look at. Zero stands for unknown.
#[repr(C)]
#[derive(Clone, Copy, Debug, bytemuck::Pod, bytemuck::Zeroable)]
pub struct Details {
    /// The record's id in the catalog.
    pub id: u32,
    minutes: f32,
    servings: u16,
    language: u8,
    readable: u8,
}

impl Details {
    /// Languages are numbered from 1.
    pub fn new(id: u32, minutes: Option<f32>, servings: Option<u16>, language: Option<u8>, readable: bool) -> Self {
        let minutes = minutes.unwrap_or(0.0);
        let servings = servings.unwrap_or(0);
        let language = language.unwrap_or(0);
        Self { id, minutes, servings, language, readable: readable.into() }
    }

    pub fn minutes(&self) -> Option<f32> {
        (self.minutes > 0.0).then_some(self.minutes)
    }

    pub fn servings(&self) -> Option<u16> {
        (self.servings > 0).then_some(self.servings)
    }

    pub fn language(&self) -> Option<u8> {
        (self.language > 0).then_some(self.language)
    }

    /// It has a title and steps.
    pub fn is_readable(&self) -> bool {
        self.readable != 0
    }
}

pub struct Index<'a> {
    pub sets: Sets<'a>,
    pub details: Cow<'a, [Details]>,
    /// For each row, how many of its lines matched no name. Empty if that is not known.
    pub unmatched: Cow<'a, [u8]>,
    postings: Postings<'a>,
    idf: Vec<f32>,
}

fn idf(count: u32, rows: usize) -> f32 {
    (1.0 + libm::log((1.0 + rows as f64) / (1.0 + f64::from(count)))) as f32
}

impl<'a> Index<'a> {
    pub fn new(sets: Sets<'a>, details: Cow<'a, [Details]>, postings: Postings<'a>, frequency: &[u32]) -> Self {
        let idf = frequency.iter().map(|&count| idf(count, sets.len())).collect();
        Self { sets, details, unmatched: Cow::default(), postings, idf }
    }

    /// An index of some rows, given in ascending order, that weighs ingredients as the whole does.
    pub fn subset(&self, rows: &[u32]) -> Index<'static> {
        let sets = Sets::collect(rows.iter().map(|&row| self.sets.get(row as usize)));
        let postings = Postings::build(&sets, &sets.frequency(self.idf.len()));
        let details = rows.iter().map(|&row| self.details[row as usize]).collect();
        let unmatched = rows.iter().map(|&row| self.unmatched_in(row as usize)).collect();
        Index { sets, details, unmatched, postings, idf: self.idf.clone() }
    }

    /// Every row, in the order of the records' ids.
    pub fn rows_by_id(&self) -> Vec<u32> {
        let mut pairs: Vec<(u32, u32)> = self.details.iter().map(|details| details.id).zip(0..).collect();
        pairs.sort_unstable();
        pairs.into_iter().map(|(_, row)| row).collect()
    }

    pub fn idf(&self) -> &[f32] {
        &self.idf
    }

    pub fn featurizer(&self, query: &Query) -> Featurizer {
        Featurizer::new(&self.idf, idf(1, self.sets.len()), query)
    }

    #[inline]
    pub fn unmatched_in(&self, row: usize) -> u8 {
        self.unmatched.get(row).copied().unwrap_or(0)
    }

    /// The definition of a feasible row, with no postings. [`Index::find`] gives the same answer faster.
    pub fn admits(&self, row: usize, query: &Query) -> bool {
        let set = self.sets.get(row);
        query.admits(set, &self.details[row])
            && query.is_within_reach(set, self.unmatched_in(row))
            && query.screen.as_ref().is_none_or(|screen| screen.allows(row))
    }
}

pub(crate) struct Filter<'s, 'q> {
    index: &'s Index<'s>,
    query: &'q Query,
    available: Vec<Ingredient>,
    /// Later blocks hold only rows that are too long for the pantry.
    pub blocks: usize,
}

impl<'s, 'q> Filter<'s, 'q> {
    pub fn new(index: &'s Index<'s>, query: &'q Query) -> Self {
        let available = query.available();
        let longest = query.max_missing.unwrap_or(usize::MAX).saturating_add(available.len());
        let rows = index.sets.runs().iter().rfind(|run| run.length <= longest).map_or(0, |run| run.rows.end);
        Self { index, query, available, blocks: rows.div_ceil(BLOCK_ROWS) }
    }

    /// Gives `visit` each feasible row with its set, count of unmatched lines and details. Both should be inlined into
    /// `widest`. Returns how many rows failed only for being unreadable.
    #[inline(always)]
    pub fn scan(&self, block: usize, mut visit: impl FnMut(usize, &'s [Ingredient], u8, &'s Details)) -> usize {
        let mut unreadable = 0;
        let mut counts = Vec::with_capacity(BLOCK_ROWS);
        let (allowed, overlap) = self.count(block);
        let first = block * BLOCK_ROWS;
        let mut found = Vec::with_capacity(BLOCK_ROWS);
        for run in self.index.sets.runs() {
            let rows = run.rows.start.max(first)..run.rows.end.min(first + BLOCK_ROWS);
            let needed = run.length.saturating_sub(self.query.max_missing.unwrap_or(usize::MAX));
            if rows.is_empty() || needed > self.available.len() {
                continue;
            }
            let words = (rows.start - first) / WORD..(rows.end - first).div_ceil(WORD);
            let enough = at_least(&overlap, words.clone(), needed);
            for word in words {
                let mut bits = allowed[word] & enough[word];
                while bits != 0 {
                    found.push(first + word * WORD + bits.trailing_zeros() as usize);
                    bits &= bits - 1;
                }
            }
            // Apart from the loop above, whose branches the processor cannot foresee, so that it can fetch ahead here.
            // The counts decide a branch, so they are all fetched first.
            counts.extend(found.iter().map(|&row| self.index.unmatched_in(row)));
            for (row, unmatched) in found.drain(..).zip(counts.drain(..)) {
                if !rows.contains(&row) || !self.query.admits_details(&self.index.details[row]) {
                    continue;
                }
                let set = self.index.sets.in_run(run, row);
                if unmatched > 0 && !self.query.is_within_reach(set, unmatched) {
                    continue;
                }
                if self.query.screen.as_ref().is_some_and(|screen| screen.is_unreadable(row)) {
                    unreadable += 1;
                } else {
                    visit(row, set, unmatched, &self.index.details[row]);
                }
            }
        }
        unreadable
    }

    /// The rows of a block that have what they must and lack what they may not, and every row's overlap with the
    /// pantry. The overlap is a binary number with one bitmap for each digit, so one operation counts many rows.
    #[inline(always)]
    fn count(&self, block: usize) -> (Bitmap, Vec<Bitmap>) {
        let bitmap = |ingredient: Ingredient| self.index.postings.bitmap(ingredient, block);
        let mut allowed = [0; BLOCK_WORDS];
        let mut digits = vec![[0; BLOCK_WORDS]; binary_digits(self.available.len())];
        for (counted, &ingredient) in self.available.iter().enumerate() {
            let mut carry = bitmap(ingredient);
            if self.query.names(ingredient) {
                allowed.iter_mut().zip(&carry).for_each(|(word, has)| *word |= has);
            }
            for digit in &mut digits[..binary_digits(counted + 1)] {
                for (word, carry) in digit.iter_mut().zip(&mut carry) {
                    (*word, *carry) = (*word ^ *carry, *word & *carry);
                }
            }
        }
        for &ingredient in &self.query.must_use {
            allowed.iter_mut().zip(&bitmap(ingredient)).for_each(|(word, has)| *word &= has);
        }
        for &ingredient in &self.query.exclude {
            allowed.iter_mut().zip(&bitmap(ingredient)).for_each(|(word, has)| *word &= !has);
        }
        if let Some(screen) = &self.query.screen {
            allowed.iter_mut().zip(&screen.holding[block * BLOCK_WORDS..]).for_each(|(word, has)| *word &= !has);
        }
        (allowed, digits)
    }
}

fn binary_digits(number: usize) -> usize {
    (usize::BITS - number.leading_zeros()) as usize
}

/// Which counters in `words` have reached `needed`.
#[inline(always)]
fn at_least(digits: &[Bitmap], words: std::ops::Range<usize>, needed: usize) -> Bitmap {
    let mut reached = [u32::MAX; BLOCK_WORDS];
    for (place, digit) in digits.iter().enumerate() {
        for (reached, digit) in reached[words.clone()].iter_mut().zip(&digit[words.clone()]) {
            *reached = if needed >> place & 1 == 1 { digit & *reached } else { digit | *reached };
        }
    }
    reached
}
