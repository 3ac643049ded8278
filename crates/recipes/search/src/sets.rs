//! Every record's ingredients, in one array.

use std::borrow::Cow;
use std::ops::Range;

use crate::Ingredient;

/// The most ingredients in one record.
pub const MAX_LENGTH: usize = 255;

/// Sorted sets, ordered by length and then by content. So rows need no offsets, and equal sets are neighbours.
pub struct Sets<'a> {
    slots: Cow<'a, [Ingredient]>,
    runs: Vec<Run>,
}

/// The rows of one length.
pub(crate) struct Run {
    pub length: usize,
    pub rows: Range<usize>,
    first_slot: usize,
}

impl<'a> Sets<'a> {
    /// `rows_by_length[n]` rows have `n` ingredients. `None` if those counts do not describe `slots`.
    pub fn new(slots: Cow<'a, [Ingredient]>, rows_by_length: &[u32]) -> Option<Self> {
        let (runs, total) = runs(rows_by_length);
        let in_range = runs.iter().all(|run| (1..=MAX_LENGTH).contains(&run.length));
        (in_range && total == slots.len()).then_some(Self { slots, runs })
    }

    /// From sets that are already in order.
    pub fn collect<'s>(sets: impl IntoIterator<Item = &'s [Ingredient]>) -> Self {
        let mut slots = Vec::new();
        let mut rows_by_length = [0; MAX_LENGTH + 1];
        for set in sets {
            slots.extend_from_slice(set);
            rows_by_length[set.len()] += 1;
        }
        Self { slots: slots.into(), runs: runs(&rows_by_length).0 }
    }

    pub fn len(&self) -> usize {
        self.runs.last().map_or(0, |run| run.rows.end)
    }

    pub fn is_empty(&self) -> bool {
        self.runs.is_empty()
    }

    pub fn get(&self, row: usize) -> &[Ingredient] {
        self.in_run(&self.runs[self.runs.partition_point(|run| run.rows.end <= row)], row)
    }

    pub fn iter(&self) -> impl Iterator<Item = &[Ingredient]> {
        self.runs.iter().flat_map(move |run| run.rows.clone().map(move |row| self.in_run(run, row)))
    }

    pub fn slots(&self) -> &[Ingredient] {
        &self.slots
    }

    pub fn rows_by_length(&self) -> Vec<u32> {
        let mut counts = vec![0; self.runs.last().map_or(0, |run| run.length + 1)];
        self.runs.iter().for_each(|run| counts[run.length] = run.rows.len() as u32);
        counts
    }

    /// How many rows hold each of `size` ingredients.
    pub fn frequency(&self, size: usize) -> Vec<u32> {
        let mut counts = vec![0; size];
        self.slots.iter().for_each(|&ingredient| counts[usize::from(ingredient)] += 1);
        counts
    }

    /// The rows that have the same set as `row`, itself included.
    pub fn equal_rows(&self, row: usize) -> Range<usize> {
        let same = |other: &usize| self.get(*other) == self.get(row);
        row - (0..row).rev().take_while(same).count()..row + (row..self.len()).take_while(same).count()
    }

    pub(crate) fn runs(&self) -> &[Run] {
        &self.runs
    }

    #[inline]
    pub(crate) fn in_run(&self, run: &Run, row: usize) -> &[Ingredient] {
        &self.slots[run.first_slot + (row - run.rows.start) * run.length..][..run.length]
    }
}

/// The runs, and the number of slots that they fill.
fn runs(rows_by_length: &[u32]) -> (Vec<Run>, usize) {
    let mut runs = Vec::new();
    let mut row = 0;
    let mut slot = 0;
    for (length, count) in rows_by_length.iter().map(|&count| count as usize).enumerate().filter(|run| run.1 > 0) {
        runs.push(Run { length, rows: row..row + count, first_slot: slot });
        row += count;
        slot += count * length;
    }
    (runs, slot)
}
