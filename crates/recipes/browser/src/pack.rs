//! Reading `search.bin`, the dataset's records as the page searches them.
//!
//! It is little-endian 32-bit words and then byte streams:
//!
//! - [`MAGIC`], and the counts of records, ingredients and kinds of detail;
//! - the ingredients, commonest first, which gives each its rank;
//! - for each kind of detail, the bits of its minutes, and its servings plus [`LINKED`] if it has a link;
//! - the size of each of the [`STREAMS`], and the streams.
//!
//! Record by record, streams give its length in one byte, its kind of detail, and the gaps between its ranks. Those
//! are LEB128, with every byte after the first in [`TAILS`]. Similar numbers thus lie together, which helps gzip.

use docket_search::{Details, Index, Ingredient, MAX_LENGTH, Postings, Sets};

pub const MAGIC: u32 = u32::from_le_bytes(*b"dks1");
pub const LINKED: u32 = 1 << 16;

pub const TAILS: usize = 0;
pub const LENGTHS: usize = 1;
pub const DETAILS: usize = 2;
pub const STREAMS: usize = 3 + MOST_LEFT * FLOORS;
const MOST_LEFT: usize = 12;
const FLOORS: usize = 128;

/// The stream for a gap, given how many ranks the record has `left` and the lowest that the next can be.
pub fn gaps(left: usize, floor: usize) -> usize {
    3 + (left.min(MOST_LEFT) - 1) * FLOORS + floor.min(FLOORS - 1)
}

pub(crate) fn words(bytes: &mut &[u8], count: usize) -> Option<Vec<u32>> {
    Some(bytes.split_off(..count.checked_mul(4)?)?.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect())
}

struct Streams<'a>(Vec<&'a [u8]>);

impl Streams<'_> {
    fn next(&mut self, mut stream: usize) -> Option<usize> {
        let mut number = 0;
        for shift in [0, 7, 14, 21] {
            let byte = usize::from(*self.0[stream].split_off_first()?);
            (number, stream) = (number | (byte & 127) << shift, TAILS);
            if byte < 128 {
                return Some(number);
            }
        }
        None
    }
}

/// `None` if `bytes` are not a whole pack. Rows are ordered by length alone, which is all that finding needs.
pub fn read(mut bytes: &[u8]) -> Option<Index<'static>> {
    let [MAGIC, rows, size, kinds] = words(&mut bytes, 4)?[..] else { return None };
    let by_rank = words(&mut bytes, size as usize)?.into_iter();
    let by_rank: Vec<Ingredient> = by_rank.map(|id| id.try_into().ok().filter(|_| id < size)).collect::<Option<_>>()?;
    let kinds = words(&mut bytes, (kinds as usize).checked_mul(2)?)?;
    let sizes = words(&mut bytes, STREAMS)?.into_iter();
    let mut streams = Streams(sizes.map(|size| bytes.split_off(..size as usize)).collect::<Option<_>>()?);

    let mut rows_by_length = [0; MAX_LENGTH + 1];
    let lengths = streams.0[LENGTHS];
    lengths.iter().for_each(|&length| rows_by_length[usize::from(length)] += 1);
    let mut end = (0, 0);
    let mut next: Vec<(usize, usize)> = (rows_by_length.iter().enumerate())
        .map(|(length, &count)| {
            let start = end;
            end = (end.0 + count as usize, end.1 + count as usize * length);
            start
        })
        .collect();
    let mut slots = vec![0; end.1];
    let mut details = vec![Details::new(0, None, None, None, false); end.0];
    for (id, length) in (0..).zip(lengths.iter().copied().map(usize::from)) {
        let (row, slot) = next[length];
        next[length] = (row + 1, slot + length);
        let &[minutes, rest] = kinds.as_chunks().0.get(streams.next(DETAILS)?)?;
        details[row] = Details::new(id, Some(f32::from_bits(minutes)), Some(rest as u16), None, rest & LINKED != 0);
        let set = &mut slots[slot..slot + length];
        let mut floor = 0;
        for (filled, ingredient) in set.iter_mut().enumerate() {
            let rank = floor + streams.next(gaps(length - filled, floor))?;
            (*ingredient, floor) = (*by_rank.get(rank)?, rank + 1);
        }
        set.sort_unstable();
    }
    let sets = Sets::new(slots.into(), &rows_by_length).filter(|sets| sets.len() == rows as usize)?;
    let frequency = sets.frequency(by_rank.len());
    let postings = Postings::build(&sets, &frequency);
    Some(Index::new(sets, details.into(), postings, &frequency))
}
