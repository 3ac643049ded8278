//! A small network that turns ridge's estimates into probabilities, minding how tags go together.

use burn::module::Param;
use burn::prelude::*;
use burn::tensor::activation::{log_sigmoid, relu, sigmoid};
use rand::prelude::*;

use super::features::MEASURES;
use crate::layers::{Dense, Dropout, Init, floats};
use crate::random::Random;
use crate::training::{TrainingTask, rise_and_fall};

const HIDDEN: usize = 128;
const DROPOUT: f64 = 0.2;
const LEARNING_RATE: f64 = 0.01;
const WARMUP_STEPS: u32 = 20;
pub const BATCH_SIZE: usize = 128;
pub const WEIGHT_DECAY: f32 = 3.0;

/// A tag is chosen at a probability of about a third. The loss softens that step.
const CHOSEN_LOGIT: f32 = -0.6;
const SHARPNESS: f32 = 3.0;

#[derive(Module, Debug)]
pub struct Head {
    hidden: Dense,
    output: Dense,
    /// From a tag's own estimate to its logit.
    gain: Param<Tensor<1>>,
    measures: Dense,
}

impl Head {
    /// It starts near ridge's own opinion.
    pub fn new(shares: &[f32], init: &mut Init) -> Self {
        let tags = shares.len();
        let odds = shares.iter().map(|share| (share / (1.0 - share)).ln()).collect();
        Self {
            hidden: init.dense(MEASURES + tags, HIDDEN),
            output: Dense { bias: Param::from_tensor(floats(odds, [tags], init.device)), ..init.dense(HIDDEN, tags) },
            gain: init.constant(tags, 1.0),
            measures: Dense { weight: init.uniform([tags, MEASURES], 1e-3), bias: init.constant(tags, 0.0) },
        }
    }

    /// Each of `inputs` is a recipe's measures, and then its estimates. The factors bring both near a size of 1.
    pub fn forward(&self, inputs: &[&[f32]], dropout: &mut Dropout) -> Tensor<2> {
        let gain = self.gain.val();
        let tags = gain.dims()[0];
        let device = gain.device();
        let inputs = floats(inputs.concat(), [inputs.len(), MEASURES + tags], &device) * 3.0;
        let measures = inputs.clone().narrow(1, 0, MEASURES);
        let estimates = inputs.clone().narrow(1, MEASURES, tags);
        let hidden = dropout.apply(relu(self.hidden.forward(inputs)));
        self.output.forward(hidden) + estimates * (gain * 2.0).unsqueeze() + self.measures.forward(measures)
    }
}

pub struct HeadTask<'a> {
    pub rows: &'a [usize],
    /// Each recipe's input, made by a ridge that never saw it, and its tags.
    pub recipes: Vec<(Vec<f32>, &'a [usize])>,
    pub overlap_weight: f32,
}

impl TrainingTask for HeadTask<'_> {
    type Network = Head;
    type Item = usize;
    type Example = usize;

    const MIN_EXAMPLES_PER_WORKER: usize = 64;

    fn plan(&self, rng: &mut Random) -> Vec<usize> {
        let mut plan = Vec::from_iter(0..self.recipes.len());
        plan.shuffle(rng);
        plan
    }

    fn example(&self, recipe: usize, _: &mut Random) -> usize {
        recipe
    }

    fn row(&self, recipe: &usize) -> usize {
        self.rows[*recipe]
    }

    /// Cross-entropy, which keeps the confidences honest, plus a smooth form of the Jaccard distance.
    fn loss(&self, head: &Head, examples: &[usize], rng: Random) -> Tensor<1> {
        let inputs: Vec<_> = examples.iter().map(|&recipe| &self.recipes[recipe].0[..]).collect();
        let logits = head.forward(&inputs, &mut Dropout::new(DROPOUT, rng));
        let mut truth = vec![0.0; logits.shape().num_elements()];
        for (row, &recipe) in truth.chunks_mut(logits.dims()[1]).zip(examples) {
            for &tag in self.recipes[recipe].1.iter() {
                row[tag] = 1.0;
            }
        }
        let truth = floats(truth, logits.dims(), &logits.device());
        let entropy = -log_sigmoid((truth.clone() * 2.0 - 1.0) * logits.clone()).sum();
        let chosen = sigmoid((logits - CHOSEN_LOGIT) * SHARPNESS);
        let shared = (chosen.clone() * truth.clone()).sum_dim(1);
        let jaccard = shared.clone() / ((chosen + truth).sum_dim(1) - shared + 1e-6);
        entropy + (-jaccard + 1.0).sum() * self.overlap_weight
    }

    fn rate(&self, step: u64, steps: usize) -> f64 {
        LEARNING_RATE * rise_and_fall(step, steps, WARMUP_STEPS)
    }
}
