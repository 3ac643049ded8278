//! Writing the search file that [`docket_browser::pack`] describes.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use docket_browser::pack::{DETAILS, LENGTHS, LINKED, MAGIC, STREAMS, TAILS, gaps};

use super::records::{LinkStatus, Records};

fn put(streams: &mut [Vec<u8>], mut stream: usize, mut number: usize) {
    while number >= 128 {
        streams[stream].push(number as u8 | 128);
        (stream, number) = (TAILS, number >> 7);
    }
    streams[stream].push(number as u8);
}

pub fn write(records: &Records, statuses: &[LinkStatus]) -> Vec<u8> {
    let frequency = &records.corpus.description.frequency;
    let mut by_rank = Vec::from_iter(0..frequency.len() as u32);
    by_rank.sort_by_key(|&id| Reverse(frequency[id as usize]));
    let mut rank_of = vec![0; by_rank.len()];
    by_rank.iter().enumerate().for_each(|(rank, &id)| rank_of[id as usize] = rank);

    let rows = || {
        records.plain(0..records.count()).zip(statuses).map(|((set, details), status)| {
            let linked = if matches!(status, LinkStatus::Source | LinkStatus::Archive) { LINKED } else { 0 };
            (set, [details.minutes().map_or(0, f32::to_bits), details.servings().map_or(0, u32::from) | linked])
        })
    };
    let mut counts = BTreeMap::new();
    rows().for_each(|(_, kind)| *counts.entry(kind).or_insert(0u32) += 1);
    let mut kinds = Vec::from_iter(counts.keys().copied());
    kinds.sort_by_key(|kind| Reverse(counts[kind]));
    let numbers: BTreeMap<_, usize> = kinds.iter().zip(0..).collect();

    let mut streams = vec![Vec::new(); STREAMS];
    let mut ranks = Vec::new();
    for (set, kind) in rows() {
        streams[LENGTHS].push(set.len() as u8);
        put(&mut streams, DETAILS, numbers[&kind]);
        ranks.extend(set.iter().map(|&id| rank_of[usize::from(id)]));
        ranks.sort_unstable();
        let mut floor = 0;
        for (done, rank) in ranks.drain(..).enumerate() {
            put(&mut streams, gaps(set.len() - done, floor), rank - floor);
            floor = rank + 1;
        }
    }
    let header = [MAGIC, statuses.len() as u32, by_rank.len() as u32, kinds.len() as u32];
    let sizes = streams.iter().map(|stream| stream.len() as u32);
    let words = header.into_iter().chain(by_rank).chain(kinds.concat()).chain(sizes);
    words.flat_map(u32::to_le_bytes).chain(streams.concat()).collect()
}
