use burn::prelude::*;

use super::model::{Pair, loss};
use super::network::{END, KvCache, PAD, T5};
use super::settings::Size;
use crate::layers::{Dropout, Init, to_host};
use crate::random::stream;

fn small(device: &Device) -> T5 {
    let size: Size = toml::from_str("d_model = 16\nheads = 2\ndecoder_layers = 2").unwrap();
    T5::new(&size.architecture(30), &mut Init { rng: stream(1, [0; 3]), device }).unwrap()
}

#[track_caller]
fn assert_near(ours: &[f32], theirs: &[f32]) {
    assert_eq!(ours.len(), theirs.len());
    // Each by itself, because a maximum of the gaps would pass over a NaN.
    for (ours, theirs) in ours.iter().zip(theirs) {
        assert!((ours - theirs).abs() < 1e-3, "{ours} is not {theirs}");
    }
}

#[test]
fn the_cache_gives_the_logits_of_a_whole_pass() {
    let network = small(&Device::flex());
    let dropout = &mut Dropout::off();
    let memory = network.encode(&[&[5, 6, 7, END]], dropout);
    let input = Vec::from_iter((0..40).map(|id| id * 7 % 30));
    let whole = to_host(network.logits(network.decode(&[&input], &memory, &mut KvCache::default(), dropout))).unwrap();

    // The second of two drafts is kept, less its last token.
    let mut cache = KvCache::default();
    let other = [9; 4];
    network.decode(&[&other, &[&input[..3], &[9]].concat()], &memory, &mut cache, dropout);
    let mut cache = cache.select(&[1], 3);
    let step = |id: &[u32]| to_host(network.logits(network.decode(&[id], &memory, &mut cache, dropout))).unwrap();
    assert_near(&Vec::from_iter(input[3..].chunks(1).flat_map(step)), &whole[3 * 30..]);
}

#[test]
fn padding_changes_no_loss() {
    let network = small(&Device::flex());
    let pairs = [
        Pair { source: vec![4, END], target: vec![8, 9, 10, 11, END] },
        Pair { source: vec![PAD, 12, 13, 14, END], target: vec![20, END] },
    ];
    let of = |pairs: &[&Pair]| to_host(loss(&network, pairs, &mut Dropout::off())).unwrap()[0];
    assert_near(&[of(&[&pairs[0], &pairs[1]])], &[of(&[&pairs[0]]) + of(&[&pairs[1]])]);
}
