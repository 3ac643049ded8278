//! The rows that hold each ingredient: a list of rows or a bitmap, whichever is smaller.

use std::borrow::Cow;

use crate::{Ingredient, Sets};

pub(crate) const WORD: usize = u32::BITS as usize;

/// Rows are examined in blocks whose bitmaps stay in the first-level cache.
pub(crate) const BLOCK_WORDS: usize = 256;
pub(crate) const BLOCK_ROWS: usize = BLOCK_WORDS * WORD;
pub(crate) type Bitmap = [u32; BLOCK_WORDS];

pub struct Postings<'a> {
    words: Cow<'a, [u32]>,
    starts: Vec<usize>,
    bitmap_words: usize,
}

impl<'a> Postings<'a> {
    /// The layout follows from the frequencies. `None` if `words` is of another size.
    pub fn new(words: Cow<'a, [u32]>, frequency: &[u32], rows: usize) -> Option<Self> {
        let layout = Self::layout(frequency, rows);
        (layout.starts.last() == Some(&words.len())).then_some(Self { words, ..layout })
    }

    pub fn build(sets: &Sets, frequency: &[u32]) -> Self {
        let layout = Self::layout(frequency, sets.len());
        let mut words = vec![0; layout.starts[frequency.len()]];
        let mut next = layout.starts.clone();
        for (row, set) in sets.iter().enumerate() {
            for ingredient in set.iter().map(|&ingredient| usize::from(ingredient)) {
                if frequency[ingredient] as usize >= layout.bitmap_words {
                    words[next[ingredient] + row / WORD] |= 1 << (row % WORD);
                } else {
                    words[next[ingredient]] = row as u32;
                    next[ingredient] += 1;
                }
            }
        }
        Self { words: words.into(), ..layout }
    }

    fn layout(frequency: &[u32], rows: usize) -> Self {
        let bitmap_words = rows.div_ceil(WORD);
        let mut starts = vec![0];
        for &count in frequency {
            starts.push(starts[starts.len() - 1] + bitmap_words.min(count as usize));
        }
        Self { words: Cow::Borrowed(&[]), starts, bitmap_words }
    }

    pub fn words(&self) -> &[u32] {
        &self.words
    }

    /// Which rows of one block hold `ingredient`.
    pub(crate) fn bitmap(&self, ingredient: Ingredient, block: usize) -> Bitmap {
        let ingredient = usize::from(ingredient);
        let words = &self.words[self.starts[ingredient]..self.starts[ingredient + 1]];
        let mut bitmap = [0; BLOCK_WORDS];
        if words.len() == self.bitmap_words {
            let rest = &words[block * BLOCK_WORDS..];
            let count = rest.len().min(BLOCK_WORDS);
            bitmap[..count].copy_from_slice(&rest[..count]);
        } else {
            let rest = &words[words.partition_point(|&row| (row as usize) < block * BLOCK_ROWS)..];
            for row in rest.iter().map(|&row| row as usize).take_while(|row| row / BLOCK_ROWS == block) {
                bitmap[row % BLOCK_ROWS / WORD] |= 1 << (row % WORD);
            }
        }
        bitmap
    }
}
