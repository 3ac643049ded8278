//! Features in, one score out.

use crate::{FEATURES, Features};

pub const HIDDEN: usize = 32;

#[derive(Clone)]
pub enum Ranker {
    Heuristic,
    Learned(Box<Network>),
}

impl Ranker {
    #[inline(always)]
    pub fn score(&self, f: &Features) -> f32 {
        match self {
            Self::Heuristic => {
                3.0 * f[9] + 2.0 * f[6] + 0.25 * (f[4] + f[5]) - 0.5 * f[10] + 0.1 * f[13] + 0.025 * f[18]
            }
            Self::Learned(network) => network.score(f),
        }
    }
}

/// features × mask → linear → tanh → linear.
#[derive(Clone)]
pub struct Network {
    /// For each feature, its masked weights into the hidden units.
    input: [[f32; HIDDEN]; FEATURES],
    hidden_bias: [f32; HIDDEN],
    output: [f32; HIDDEN],
    output_bias: f32,
}

impl Network {
    /// From tensors in the published layout, where `input` is [`HIDDEN`] rows of [`FEATURES`].
    pub fn new(mask: &[f32], input: &[f32], hidden_bias: &[f32], output: &[f32], output_bias: f32) -> Self {
        use std::array::from_fn;
        Self {
            input: from_fn(|feature| from_fn(|unit| mask[feature] * input[unit * FEATURES + feature])),
            hidden_bias: from_fn(|unit| hidden_bias[unit]),
            output: from_fn(|unit| output[unit]),
            output_bias,
        }
    }

    #[inline(always)]
    fn score(&self, features: &Features) -> f32 {
        let mut hidden = self.hidden_bias;
        for (&feature, weights) in features.iter().zip(&self.input).filter(|(feature, _)| **feature != 0.0) {
            hidden.iter_mut().zip(weights).for_each(|(unit, weight)| *unit += feature * weight);
        }
        hidden.iter_mut().zip(&self.output).for_each(|(unit, weight)| *unit = tanh(*unit) * weight);
        // Summed in lanes, which the compiler may not do to a running total of floats.
        let mut lanes = [0.0; 8];
        for units in hidden.as_chunks::<8>().0 {
            lanes.iter_mut().zip(units).for_each(|(lane, unit)| *lane += unit);
        }
        self.output_bias + lanes.iter().sum::<f32>()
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
