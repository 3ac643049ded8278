//! Teaches a T5 to turn each sample's source into its target.

use std::path::Path;

use burn::prelude::*;
use docket_base::Result;
use rand::prelude::*;
use rayon::prelude::*;

use super::base::Base;
use super::model::{Config, Pair, Seq2Seq, loss, perplexity};
use super::network::{END, T5};
use super::settings::Settings;
use crate::layers::{Dropout, Init};
use crate::random::{Random, stream};
use crate::tokens::{self, Tokens};
use crate::training::{Fitted, Job, Optimiser, Schedule, TrainingTask, fit, rise_and_fall};

/// Enough to draw a curve by.
const VALIDATION_SAMPLES: usize = 256;

pub(crate) struct Sample {
    /// The source's parts, which are shuffled each time that the sample is used.
    pub parts: Vec<String>,
    pub target: String,
}

pub(crate) struct TrainingPlan<'a> {
    pub settings: &'a Settings,
    pub base: Option<&'a Base>,
    pub stage: &'a str,
    pub seed: u32,
    pub checkpoint_seconds: u32,
    pub training: Vec<Sample>,
    /// The corpus row of each training sample.
    pub rows: &'a [usize],
    pub validation: Vec<Sample>,
    /// Words that a new tokenizer must not cut.
    pub whole: &'a [&'a str],
    /// The share of examples with no source, so that the model also knows targets alone.
    pub blank_share: f64,
}

struct Seq2SeqTask<'a> {
    plan: &'a TrainingPlan<'a>,
    /// Each training sample's parts and target.
    samples: Vec<(Vec<Vec<u32>>, Vec<u32>)>,
    validation: Vec<Pair>,
    mean_length: f32,
}

pub(crate) fn train(plan: &TrainingPlan, job: &Job) -> Result<(Config, Fitted<Seq2Seq>)> {
    let TrainingPlan { settings, stage, seed, rows, checkpoint_seconds, .. } = *plan;
    let (config, first) = start(plan, &job.hardware.device.clone().autodiff())?;
    let model = Seq2Seq::new(first.clone(), &config, Path::new("the base's tokenizer.json"))?;
    let encode = |sample: &Sample| {
        (sample.parts.iter().map(|part| model.tokens.encode(part)).collect(), model.ids(&sample.target))
    };
    let samples: Vec<(_, Vec<u32>)> = plan.training.par_iter().map(encode).collect();
    let pair = |it: &Sample| Pair { source: model.ids(&it.parts.join(" ")), target: model.ids(&it.target) };
    let stride = plan.validation.len().div_ceil(VALIDATION_SAMPLES).max(1);
    let task = Seq2SeqTask {
        plan,
        validation: plan.validation.iter().step_by(stride).map(pair).collect(),
        mean_length: samples.iter().map(|(_, target)| target.len()).sum::<usize>() as f32 / samples.len() as f32,
        samples,
    };
    let epochs = settings.epochs;
    let batch_size = settings.batch_size;
    let schedule = Schedule { stage, seed, epochs, batch_size, rows, checkpoint_seconds };
    let optimiser = Optimiser::new(stage, schedule.steps(), 0.0).relative_to(&first)?;
    let work =
        (settings, stage, seed, rows, job.corpus.catalog()?.edition()?, plan.base.map(|base| base.weights_sha256));
    let fitted = fit(&task, &schedule, &work, job, first, optimiser)?;
    Ok((config, fitted.map(|network| Seq2Seq { network: network.to_device(&Device::flex()), ..model })))
}

fn start(plan: &TrainingPlan, device: &Device) -> Result<(Config, T5)> {
    let max_tokens = plan.settings.max_tokens;
    if let Some(base) = plan.base {
        let config = Config { architecture: base.architecture.clone(), max_tokens, tokenizer: base.tokenizer.clone() };
        return Ok((config, T5::read(&base.architecture, &base.weights, device)?));
    }
    let size = plan.settings.size.clone().unwrap_or_default();
    let texts = plan.training.iter().flat_map(|sample| sample.parts.iter().chain([&sample.target]));
    let tokenizer = tokens::learn(texts.map(String::as_str), plan.whole, size.vocabulary);
    let architecture = size.architecture(Tokens::new(&tokenizer, Path::new("the new tokenizer"))?.size());
    let first = T5::new(&architecture, &mut Init { rng: stream(plan.seed, [0; 3]), device })?;
    Ok((Config { architecture, max_tokens, tokenizer }, first))
}

impl TrainingTask for Seq2SeqTask<'_> {
    type Network = T5;
    type Item = usize;
    type Example = (usize, Pair);

    const MIN_EXAMPLES_PER_WORKER: usize = 4;

    /// Targets of a length stand together, so that little is padding.
    fn plan(&self, rng: &mut Random) -> Vec<usize> {
        let mut order = Vec::from_iter(0..self.samples.len());
        order.shuffle(rng);
        order.sort_by_key(|&sample| self.samples[sample].1.len());
        order
    }

    fn example(&self, sample: usize, rng: &mut Random) -> Self::Example {
        let (parts, target) = &self.samples[sample];
        let mut parts = Vec::from_iter(parts);
        parts.shuffle(rng);
        if rng.random_bool(self.plan.blank_share) {
            parts.clear();
        }
        let source = parts.into_iter().flatten().copied().chain([END]).take(self.plan.settings.max_tokens).collect();
        (sample, Pair { source, target: target.clone() })
    }

    fn row(&self, (sample, _): &Self::Example) -> usize {
        self.plan.rows[*sample]
    }

    /// Scaled so that its mean over the examples is a mean over their tokens.
    fn loss(&self, network: &T5, examples: &[Self::Example], rng: Random) -> Tensor<1> {
        let pairs: Vec<_> = examples.iter().map(|(_, pair)| pair).collect();
        loss(network, &pairs, &mut Dropout::new(self.plan.settings.dropout, rng)) / self.mean_length
    }

    fn rate(&self, step: u64, steps: usize) -> f64 {
        let settings = self.plan.settings;
        settings.learning_rate.unwrap_or_default() * rise_and_fall(step, steps, settings.warmup_steps)
    }

    fn validate(&self, network: &T5) -> Result<Option<f64>> {
        (!self.validation.is_empty()).then(|| perplexity(network, &self.validation)).transpose()
    }
}
