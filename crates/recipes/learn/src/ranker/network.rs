//! The ranker on burn, and the losses of its two stages.

use std::array::from_fn;

use burn::module::Param;
use burn::prelude::*;
use burn::tensor::activation::{log_softmax, sigmoid};
use docket_base::Result;
use docket_search::{FEATURES, Features, HIDDEN, Ranker, TIME_FEATURES};

use super::lists::{Candidate, LIST};
use crate::layers::{Dense, Init, RULED_OUT, affine, floats, to_host};

const ACTIONS: usize = 4;
const ENTROPY_BONUS: f32 = 0.001;
const DRIFT_PENALTY: f32 = 0.02;

#[derive(Module, Debug)]
pub struct Network {
    /// Not a parameter, so training leaves it alone.
    mask: Tensor<2>,
    hidden: Dense,
    /// A vector, as burn-wgpu 0.22 gets the gradient of a transposed one-row matrix wrong.
    output: Param<Tensor<1>>,
    output_bias: Param<Tensor<1>>,
}

/// Lists padded to one length, on the host.
#[derive(Default)]
pub struct Batch {
    features: Vec<Features>,
    log_weights: Vec<f32>,
    positive: Vec<f32>,
    /// The supervised policy's scores, in the second stage.
    anchor: Vec<f32>,
}

impl Batch {
    pub fn push(&mut self, list: &[Candidate], anchor: Option<&Ranker>) {
        let padding = Candidate { features: [0.0; FEATURES], positive: false, log_weight: RULED_OUT };
        for candidate in list.iter().chain(std::iter::repeat(&padding)).take(LIST) {
            self.features.push(candidate.features);
            self.log_weights.push(candidate.log_weight);
            self.positive.push(candidate.positive.into());
        }
        if let Some(anchor) = anchor {
            let rows = &self.features[self.features.len() - LIST..];
            self.anchor.extend(anchor.scores::<LIST>(&from_fn(|feature| from_fn(|row| rows[row][feature]))));
        }
    }
}

impl Network {
    /// Time features are masked where no record has a time to learn from.
    pub fn new(has_times: bool, init: &mut Init) -> Self {
        let mask = (0..FEATURES).map(|feature| f32::from(has_times || !TIME_FEATURES.contains(&feature))).collect();
        let bound = (HIDDEN as f64).sqrt().recip();
        Self {
            mask: floats(mask, [1, FEATURES], init.device),
            hidden: init.dense(FEATURES, HIDDEN),
            output: init.uniform([HIDDEN], bound),
            output_bias: init.uniform([1], bound),
        }
    }

    pub fn scores(&self, features: Vec<Features>) -> Tensor<2> {
        let shape = [features.len(), FEATURES];
        let features = floats(features.into_flattened(), shape, &self.mask.device());
        // Masking the weights is the same as masking the features, and there are far fewer of them.
        let hidden = affine(features, self.hidden.weight.val() * self.mask.clone(), self.hidden.bias.val());
        // This is tanh, which on the CPU would take longer than all the rest of a step.
        let hidden = sigmoid(hidden * 2.0) * 2.0 - 1.0;
        (hidden * self.output.val().unsqueeze()).sum_dim(1) + self.output_bias.val().unsqueeze()
    }

    /// In the order of the published tensors.
    pub fn values(&self) -> Result<[Vec<f32>; 5]> {
        let [mask, input] = [self.mask.clone(), self.hidden.weight.val()].map(to_host);
        let [bias, output, output_bias] =
            [&self.hidden.bias, &self.output, &self.output_bias].map(|param| to_host(param.val()));
        Ok([mask?, input?, bias?, output?, output_bias?])
    }

    /// Listwise cross-entropy; or with an anchor, REINFORCE that is kept near it.
    pub fn loss(&self, batch: Batch) -> Tensor<1> {
        let shape = [batch.features.len() / LIST, LIST];
        let device = self.mask.device();
        let [log_weights, positive] = [batch.log_weights, batch.positive].map(|values| floats(values, shape, &device));
        let log_policy = log_softmax(self.scores(batch.features).reshape(shape) + log_weights.clone(), 1);
        let policy = log_policy.clone().exp();
        let success = (policy.clone() * positive.clone()).sum_dim(1);
        if batch.anchor.is_empty() {
            return -(success + f32::MIN_POSITIVE).log().mean();
        }
        let actions = policy.clone().detach().categorical(ACTIONS);
        let advantage = positive.gather(1, actions.clone()) - success.detach();
        let reward = (advantage * log_policy.clone().gather(1, actions)).mean();
        let entropy = -(policy.clone() * log_policy.clone()).sum_dim(1).mean();
        let log_anchor = log_softmax(floats(batch.anchor, shape, &device) + log_weights, 1);
        let drift = (policy * (log_policy - log_anchor)).sum_dim(1).mean();
        drift * DRIFT_PENALTY - entropy * ENTROPY_BONUS - reward
    }
}

#[test]
fn each_stage_alone_learns_to_prefer_the_positive() {
    use rand::prelude::*;
    for anchor in [None, Some(&Ranker::Heuristic)] {
        let mut init = Init { rng: crate::random::Random::seed_from_u64(0), device: &Device::flex().autodiff() };
        let mut network = Network::new(false, &mut init);
        let mut optimiser = crate::training::Optimiser::new("", 0, 0.0);
        // Feature 1 tells the positive, and so does the masked feature 16.
        let features = |positive: bool| from_fn(|feature| f32::from(positive && feature % 15 == 1));
        let list =
            [false, true, false].map(|positive| Candidate { features: features(positive), positive, log_weight: 0.0 });
        for _ in 0..40 {
            let mut batch = Batch::default();
            for _ in 0..8 {
                batch.push(&list, anchor);
            }
            let loss = network.loss(batch);
            let gradients = crate::training::Gradients::of(&network, loss);
            network = optimiser.step(network, gradients, 8, 0.02).unwrap();
        }
        let masked = from_fn(|feature| f32::from(feature == 16));
        let scores = to_host(network.scores(vec![features(false), features(true), masked])).unwrap();
        assert!(scores[1] > scores[0] + 2.0 && scores[2] == scores[0], "{scores:?}");
    }
}
