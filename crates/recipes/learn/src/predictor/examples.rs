//! What an epoch shows of each recipe, and the loss for naming the rest.

use burn::prelude::*;
use docket_search::{Ingredient, Sets};
use rand::prelude::*;

use super::declaration::{Declaration, Protocol};
use crate::layers::{RULED_OUT, cross_entropy, floats, integers};
use crate::random::Random;

/// A row, and how many of its ingredients it shows.
pub(super) type PlannedExample = (usize, usize);

/// One epoch's rows, to be cut into batches.
pub(super) fn plan(declaration: &Declaration, sets: &Sets, rows: &[usize], rng: &mut Random) -> Vec<PlannedExample> {
    let planned = |&row: &usize| {
        let others = sets.get(row).len() - 1;
        if others < 2 || !rng.random_bool(declaration.short_contexts) {
            return (row, others);
        }
        // The lesser of two draws, since cooks type two or three ingredients more often than seven.
        (row, rng.random_range(1..others).min(rng.random_range(1..others)))
    };
    let mut plan: Vec<_> = rows.iter().map(planned).collect();
    // The corpus keeps similar sets together, so even llmmm's fixed batches need one shuffle.
    match declaration.protocol {
        Protocol::Mended => plan.shuffle(rng),
        Protocol::Reference => plan.shuffle(&mut Random::seed_from_u64(declaration.seed.into())),
    }
    // Padding costs a single layer nothing.
    if declaration.architecture.n_layers > 1 {
        plan.sort_by_key(|&(_, shown)| shown);
    }
    plan
}

pub(super) struct Example {
    pub row: usize,
    /// The context, and then the hidden ingredients.
    pub shuffled: Vec<Ingredient>,
    shown: usize,
}

impl Example {
    pub fn new((row, shown): PlannedExample, sets: &Sets, rng: &mut Random) -> Self {
        let mut shuffled = sets.get(row).to_vec();
        shuffled.shuffle(rng);
        Self { row, shuffled, shown }
    }

    pub fn context(&self) -> &[Ingredient] {
        &self.shuffled[..self.shown]
    }
}

/// The examples' summed cross-entropy, each against all its hidden ingredients alike.
pub(super) fn loss(logits: Tensor<2>, examples: &[Example], protocol: Protocol) -> Tensor<1> {
    let device = logits.device().inner();
    // A GPU tunes its kernels for each shape, so shapes are kept few.
    let width = examples.iter().map(|example| example.shuffled.len()).max().unwrap_or(1).next_multiple_of(16);
    let shape = [examples.len(), width];
    let size = examples.len() * width;
    let mut ids = vec![0; size];
    let mut bans = vec![0.0; size];
    let mut shares = vec![0.0; size];
    for (start, Example { shuffled, shown, .. }) in (0..).step_by(width).zip(examples) {
        for (place, &id) in ids[start..].iter_mut().zip(shuffled) {
            *place = id.into();
        }
        bans[start..start + shown].fill(if protocol == Protocol::Mended { RULED_OUT } else { 0.0 });
        shares[start + shown..start + shuffled.len()].fill(((shuffled.len() - shown) as f32).recip());
    }
    let ids = integers(ids, shape, &device);
    let bans = floats(bans, shape, &device);
    let shares = floats(shares, shape, &device);

    cross_entropy(logits, Some(bans), ids, shares)
}

#[test]
fn the_loss_and_its_gradient_are_those_of_the_plain_form() {
    use crate::layers::to_host;
    let device = Device::flex().autodiff();
    let logits = || floats(vec![0.5, -1.0, 2.0, 0.0], [1, 4], &device).require_grad();
    let value_and_gradient = |loss: &dyn Fn(Tensor<2>) -> Tensor<1>| {
        let logits = logits();
        let loss = loss(logits.clone());
        [to_host(logits.grad(&loss.backward()).unwrap()).unwrap(), to_host(loss).unwrap()].concat()
    };
    let ours = value_and_gradient(&|logits| {
        loss(logits, &[Example { row: 0, shuffled: vec![2, 0, 3], shown: 1 }], Protocol::Mended)
    });
    let plain = value_and_gradient(&|logits| {
        let banned = logits + floats(vec![0.0, 0.0, RULED_OUT, 0.0], [1, 4], &device);
        -(burn::tensor::activation::log_softmax(banned, 1) * floats(vec![0.5, 0.0, 0.0, 0.5], [1, 4], &device)).sum()
    });
    assert_eq!([ours.len(), plain.len()], [5, 5]);
    assert!(ours.iter().zip(&plain).all(|(ours, plain)| (ours - plain).abs() < 1e-5), "{ours:?} {plain:?}");
}
