//! The models that fit dot products by gradient descent. With a few thousand nodes, scoring every pair in one
//! matrix product costs less than visiting a batch's pairs one by one.

use burn::tensor::Distribution;
use docket_base::progress;
use rand::prelude::*;
use rayon::prelude::*;

use super::graph::Graph;
use crate::matrix::{Matrix, product};
use crate::random::Random;

#[derive(Clone, Copy)]
pub struct Schedule {
    pub dimension: usize,
    pub epochs: usize,
    pub batch_size: usize,
    pub learning_rate: f32,
}

pub fn sigmoid(x: f32) -> f32 {
    1.0 / (1.0 + (-x).exp())
}

/// Parameters, and what their optimiser remembers.
pub struct Parameters {
    pub values: Matrix,
    means: Vec<f32>,
    squares: Vec<f32>,
    steps: i32,
}

impl Parameters {
    pub fn new(values: Matrix) -> Self {
        let zeros = vec![0.0; values.values.len()];
        Self { values, means: zeros.clone(), squares: zeros, steps: 0 }
    }

    pub fn uniform(rows: usize, columns: usize, bound: f64, rng: &mut Random) -> Self {
        Self::new(Matrix::random(rows, columns, Distribution::Uniform(-bound, bound), rng))
    }

    pub fn adam(&mut self, gradient: &Matrix, rate: f32) {
        self.steps += 1;
        let rate = rate * (1.0 - 0.999f32.powi(self.steps)).sqrt() / (1.0 - 0.9f32.powi(self.steps));
        let moments = self.means.iter_mut().zip(&mut self.squares);
        for ((value, slope), (mean, square)) in self.values.values.iter_mut().zip(&gradient.values).zip(moments) {
            *mean += 0.1 * (slope - *mean);
            *square += 0.001 * (slope * slope - *square);
            *value -= rate * *mean / (square.sqrt() + 1e-8);
        }
    }

    /// With accumulators that start from one.
    fn adagrad(&mut self, gradient: &[f32], rate: f32) {
        for ((value, slope), square) in self.values.values.iter_mut().zip(gradient).zip(&mut self.squares) {
            *square += slope * slope;
            *value -= rate * slope / (1.0 + *square).sqrt();
        }
    }
}

/// The loss's slope at each pair's dot product, as `slope` gives it, and from that its gradients for both tables.
pub fn gradients(left: &Matrix, right: &Matrix, slope: impl Fn(usize, usize, f32) -> f32 + Sync) -> [Matrix; 3] {
    let mut slopes = left.dots(right);
    slopes.values.par_chunks_mut(right.rows).enumerate().for_each(|(row, dots)| {
        for (column, dot) in dots.iter_mut().enumerate() {
            *dot = slope(row, column, *dot);
        }
    });
    let tensor = slopes.tensor();
    [slopes, product(tensor.clone(), right.tensor()), product(tensor.transpose(), left.tensor())]
}

pub fn glove(graph: &Graph, schedule: &Schedule, rng: &mut Random) -> Matrix {
    let size = graph.size();
    let counts = graph.edge_counts();
    let Schedule { dimension, learning_rate: rate, .. } = *schedule;
    let logs = Matrix::from_fn(size, size, |a, b| counts[[a, b]].max(1.0).ln());
    let weights = Matrix::from_fn(size, size, |a, b| (counts[[a, b]] / 100.0).powf(0.75).min(1.0));
    let [mut words, mut contexts] = [(); 2].map(|()| Parameters::uniform(size, dimension, 0.5 / dimension as f64, rng));
    let [mut word_biases, mut context_biases] = [(); 2].map(|()| Parameters::new(Matrix::zeros(size, 1)));
    for _ in progress::steps("glove", schedule.epochs as u64).wrap_iter(0..schedule.epochs) {
        let [slopes, for_words, for_contexts] = gradients(&words.values, &contexts.values, |a, b, dot| {
            weights[[a, b]] * (dot + word_biases.values[[a, 0]] + context_biases.values[[b, 0]] - logs[[a, b]])
        });
        words.adagrad(&for_words.values, rate);
        contexts.adagrad(&for_contexts.values, rate);
        word_biases.adagrad(&slopes.row_sums(), rate);
        context_biases.adagrad(&Matrix::of(slopes.tensor().sum_dim(0)).values, rate);
    }
    words.values.plus(1.0, &contexts.values)
}

/// Each edge's far end should outrank a random node, in vectors that are smoothed over up to three hops.
pub fn lightgcn(graph: &Graph, schedule: &Schedule, rng: &mut Random) -> Matrix {
    const PENALTY: f32 = 1e-5;
    let size = graph.size();
    let hop = graph.smoothing();
    let hops = (1..3).fold(hop.clone().plus_diagonal(1.0), |sum, _| hop.times(&sum).plus_diagonal(1.0));
    let mixing = hops.tensor() / 4.0;
    let spread = Distribution::Normal(0.0, (schedule.dimension as f64).sqrt().recip());
    let mut table = Parameters::new(Matrix::random(size, schedule.dimension, spread, rng));
    let mut edges: Vec<_> = graph.edges().collect();
    for _ in progress::steps("lightgcn", schedule.epochs as u64).wrap_iter(0..schedule.epochs) {
        edges.shuffle(rng);
        for batch in edges.chunks(schedule.batch_size) {
            let smoothed = product(mixing.clone(), table.values.tensor());
            let dots = smoothed.dots(&smoothed);
            let mut slopes = Matrix::zeros(size, size);
            for &(anchor, near, _) in batch {
                let far = rng.random_range(0..size);
                let slope = sigmoid(dots[[anchor, far]] - dots[[anchor, near]]);
                for (other, slope) in [(near, -slope), (far, slope)] {
                    slopes[[anchor, other]] += slope;
                    slopes[[other, anchor]] += slope;
                }
            }
            let gradient = product(mixing.clone(), slopes.times(&smoothed).tensor());
            table.adam(&gradient.plus(2.0 * PENALTY, &table.values), schedule.learning_rate);
        }
    }
    product(mixing, table.values.tensor())
}
