//! Features in, one score out.

use crate::vectors::widest;
use crate::{FEATURES, Features, TIME_FEATURES};

pub const HIDDEN: usize = 32;

#[derive(Clone)]
pub enum Ranker {
    Heuristic,
    Learned(Box<Network>),
}

impl Ranker {
    pub fn score(&self, features: &Features) -> f32 {
        self.scores(&features.map(|feature| [feature]))[0]
    }

    /// Scores `N` records at once, given a column for each feature. No score depends on `N` or on the other records.
    pub fn scores<const N: usize>(&self, f: &[[f32; N]; FEATURES]) -> [f32; N] {
        match self {
            Self::Heuristic => std::array::from_fn(|n| {
                3.0 * f[9][n] + 2.0 * f[6][n] + 0.25 * (f[4][n] + f[5][n]) - 0.5 * f[10][n]
                    + 0.1 * f[13][n]
                    + 0.025 * f[18][n]
            }),
            Self::Learned(network) => widest(
                #[inline(always)]
                || network.scores(f),
            ),
        }
    }
}

/// features × mask → linear → tanh → linear.
#[derive(Clone)]
pub struct Network {
    /// For each hidden unit, its masked weights.
    input: [Features; HIDDEN],
    hidden_bias: [f32; HIDDEN],
    output: [f32; HIDDEN],
    output_bias: f32,
}

impl Network {
    /// From tensors in the published layout, where `input` is [`HIDDEN`] rows of [`FEATURES`].
    pub fn new(mask: &[f32], input: &[f32], hidden_bias: &[f32], output: &[f32], output_bias: f32) -> Self {
        use std::array::from_fn;
        Self {
            input: from_fn(|unit| from_fn(|feature| mask[feature] * input[unit * FEATURES + feature])),
            hidden_bias: from_fn(|unit| hidden_bias[unit]),
            output: from_fn(|unit| output[unit]),
            output_bias,
        }
    }

    /// What [`Network::new`] takes, end to end, with the mask already applied.
    pub fn parameters(&self) -> Vec<f32> {
        [self.input.as_flattened(), &self.hidden_bias, &self.output, &[self.output_bias]].concat()
    }

    #[inline(always)]
    fn scores<const N: usize>(&self, columns: &[[f32; N]; FEATURES]) -> [f32; N] {
        // Most records have no time, and zeros add nothing.
        let timed = columns[TIME_FEATURES].as_flattened().iter().fold(false, |any, &feature| any | (feature != 0.0));
        let columns = &columns[..if timed { FEATURES } else { TIME_FEATURES.start }];
        let mut scores = [self.output_bias; N];
        for ((weights, &bias), output) in self.input.iter().zip(&self.hidden_bias).zip(&self.output) {
            let mut sums = [bias; N];
            for (column, weight) in columns.iter().zip(weights) {
                for (sum, feature) in sums.iter_mut().zip(column) {
                    *sum += feature * weight;
                }
            }
            for (score, sum) in scores.iter_mut().zip(sums) {
                *score += tanh(sum) * output;
            }
        }
        scores
    }
}

/// Lambert's continued fraction, cut to a ratio of polynomials. Unlike a call to libm it vectorises.
#[inline(always)]
fn tanh(x: f32) -> f32 {
    let x = x.clamp(-7.0, 7.0);
    let s = x * x;
    let odd = 13_749_310_575.0 + s * (1_964_187_225.0 + s * (64_324_260.0 + s * (675_675.0 + s * (2_145.0 + s))));
    let even =
        13_749_310_575.0 + s * (6_547_290_750.0 + s * (413_513_100.0 + s * (7_567_560.0 + s * (45_045.0 + s * 66.0))));
    x * odd / even
}

#[test]
fn tanh_is_within_a_few_millionths() {
    for x in (-20_000..20_000).map(|step| step as f32 / 1000.0) {
        assert!((tanh(x) - x.tanh()).abs() < 3e-6, "tanh({x}) = {}", tanh(x));
    }
}
