//! AdamW with the gradient's whole norm clipped to 1, and the running loss.

use burn::module::{ModuleMapper, ModuleVisitor, Param};
use burn::optim::{AdamW, AdamWConfig, AdamWState, AdaptiveMomentumState, GradientsParams, Optimizer};
use burn::prelude::*;
use docket_base::progress::{self, HumanCount, ProgressBar};
use docket_base::{Error, Result};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::checkpoint::Checkpoint;
use crate::layers::{floats, to_host};

/// Reading the loss makes a GPU wait, so it is read only this often.
const STEPS_BETWEEN_READINGS: u64 = 50;
/// Below this many weights, handing their updates to other cores costs more than it saves.
const PARALLEL_WEIGHTS: usize = 100_000;

/// A loss, and its gradient for each parameter of a module, flat and in visiting order.
pub struct Gradients {
    loss: Tensor<1>,
    parts: Vec<Tensor<1>>,
}

impl Gradients {
    pub fn of(module: &impl Module, loss: Tensor<1>) -> Self {
        let gradients = Some(GradientsParams::from_grads(loss.backward(), module));
        Self { parts: Flattener { gradients, tensors: Vec::new() }.run(module), loss: loss.inner() }
    }

    pub fn plus(self, other: Self) -> Self {
        let parts = self.parts.into_iter().zip(other.parts).map(|(ours, theirs)| ours + theirs).collect();
        Self { loss: self.loss + other.loss, parts }
    }
}

/// How far an optimiser has got.
#[derive(Clone, Copy, Default, Serialize, Deserialize, schemars::JsonSchema)]
#[schemars(rename = "Tally")]
pub struct OptimiserState {
    pub steps: u64,
    loss_sum: f64,
    examples: usize,
}

pub struct Optimiser {
    adam: AdamW,
    /// For each parameter, whether weight decay leaves it alone. Empty if all of them decay.
    skips_decay: Vec<bool>,
    /// One for each parameter, once a step has been taken.
    moments: Vec<AdamWState<1>>,
    /// What each parameter's rate is multiplied by, if not by 1.
    rate_scales: Vec<f64>,
    bar: ProgressBar,
    /// Each unread loss, times its batch's size.
    unread: Vec<Tensor<1>>,
    pub state: OptimiserState,
}

fn adam(weight_decay: f32) -> AdamW {
    AdamWConfig::new().with_epsilon(1e-8).with_weight_decay(weight_decay).build()
}

impl Optimiser {
    pub fn new(label: &str, total_steps: usize, weight_decay: f32) -> Self {
        let bar = progress::steps(label, total_steps as u64);
        Self {
            adam: adam(weight_decay),
            skips_decay: Vec::new(),
            moments: Vec::new(),
            rate_scales: Vec::new(),
            bar,
            unread: Vec::new(),
            state: OptimiserState::default(),
        }
    }

    /// Takes steps in proportion to the root mean square of each parameter of `first`, as T5 was trained.
    pub fn relative_to(self, first: &impl Module) -> Result<Self> {
        let weights = Flattener { gradients: None, tensors: Vec::new() }.run(first);
        let rate_scales =
            to_host(Tensor::cat(weights.into_iter().map(|part| part.square().mean().sqrt()).collect(), 0))?;
        Ok(Self { rate_scales: rate_scales.into_iter().map(f64::from).collect(), ..self })
    }

    pub fn decaying_only_matrices(self, module: &impl Module) -> Self {
        let mut ranks = Ranks(Vec::new());
        module.visit(&mut ranks);
        Self { skips_decay: ranks.0.into_iter().map(|rank| rank < 2).collect(), ..self }
    }

    /// One step down a loss that is the mean over `examples`.
    pub fn step<M: Module>(&mut self, module: M, gradients: Gradients, examples: usize, rate: f64) -> Result<M> {
        let Gradients { loss, parts } = gradients;
        self.unread.push(loss * examples as f32);
        self.state.examples += examples;
        self.state.steps += 1;
        self.bar.set_position(self.state.steps);
        if self.state.steps.is_multiple_of(STEPS_BETWEEN_READINGS) {
            let loss = self.read_loss()?;
            let speed = self.bar.per_sec() * examples as f64;
            self.bar.set_message(format!("loss {loss:.3}, {} examples/s", HumanCount(speed as u64)));
        }

        // burn's own clipping treats each tensor alone.
        let squares = parts.iter().map(|part| part.clone().square().sum()).collect();
        let scale = Tensor::cat(squares, 0).sum().sqrt().clamp_min(1.0).recip();
        let weights = Flattener { gradients: None, tensors: Vec::new() }.run(&module);
        let moments = self.moments.drain(..).map(Some).chain(std::iter::repeat(None));
        let work: Vec<_> = weights.into_iter().zip(parts).zip(moments).enumerate().collect();
        let update = |(place, ((weights, part), moments)): (usize, _)| {
            let rate = rate * self.rate_scales.get(place).unwrap_or(&1.0);
            let undecayed = adam(0.0);
            let adam = if self.skips_decay.get(place) == Some(&true) { &undecayed } else { &self.adam };
            adam.step::<1>(rate, weights, Tensor::mul(part, scale.clone()), moments)
        };
        let is_parallel = scale.device() == Device::flex() && module.num_params() > PARALLEL_WEIGHTS;
        let updated: Vec<_> = if is_parallel {
            work.into_par_iter().with_max_len(1).map(update).collect()
        } else {
            work.into_iter().map(update).collect()
        };
        let (weights, moments): (Vec<_>, Vec<_>) = updated.into_iter().unzip();
        self.moments = moments.into_iter().flatten().collect();
        Ok(module.map(&mut Refiller(weights.into_iter())))
    }

    fn read_loss(&mut self) -> Result<f64> {
        if !self.unread.is_empty() {
            let losses = to_host(Tensor::cat(std::mem::take(&mut self.unread), 0))?;
            for loss in losses {
                self.state.loss_sum += f64::from(loss);
            }
        }
        if !self.state.loss_sum.is_finite() {
            let message = format!("the loss is not finite by step {}", self.state.steps);
            return Err(Error::unfinished(message, "lower the learning rate"));
        }
        Ok(self.state.loss_sum / self.state.examples.max(1) as f64)
    }

    /// The mean loss since the last call.
    pub fn take_loss(&mut self) -> Result<f64> {
        let loss = self.read_loss()?;
        self.state.loss_sum = 0.0;
        self.state.examples = 0;
        Ok(loss)
    }

    /// Adds the moments to `tensors`, and brings the state up to date.
    pub fn save(&mut self, tensors: &mut Checkpoint) -> Result<()> {
        self.read_loss()?;
        for (place, AdamWState { momentum }) in self.moments.iter().enumerate() {
            let both = to_host(Tensor::cat(vec![momentum.moment_1.clone(), momentum.moment_2.clone()], 0))?;
            tensors.0.insert(format!("moments.{place}"), (vec![both.len()], both));
        }
        Ok(())
    }

    /// Takes out of `tensors` what [`Self::save`] put there.
    pub fn restore(&mut self, state: OptimiserState, tensors: &mut Checkpoint, device: &Device) {
        let restore = |(_, mut first): (_, Vec<f32>)| {
            let size = first.len() / 2;
            let second = first.split_off(first.len() / 2);
            let first = floats(first, [size], device);
            let second = floats(second, [size], device);
            AdamWState::new(AdaptiveMomentumState::new(state.steps as usize, first, second))
        };
        self.moments = (0..).map_while(|place| tensors.0.remove(&format!("moments.{place}"))).map(restore).collect();
        self.state = state;
        self.bar.set_position(state.steps);
        self.bar.reset_eta();
    }
}

/// Collects a module's weights, or if it has `gradients`, theirs.
struct Flattener {
    gradients: Option<GradientsParams>,
    tensors: Vec<Tensor<1>>,
}

impl Flattener {
    fn run(mut self, module: &impl Module) -> Vec<Tensor<1>> {
        module.visit(&mut self);
        self.tensors
    }
}

impl ModuleVisitor for Flattener {
    fn visit_float<const D: usize>(&mut self, param: &Param<Tensor<D>>) {
        if !param.val().is_require_grad() {
            return;
        }
        let weights = param.val().inner();
        let tensor = match &mut self.gradients {
            Some(gradients) => gradients.remove::<D>(param.id).unwrap_or_else(|| weights.zeros_like()),
            None => weights,
        };
        self.tensors.push(tensor.reshape([-1]));
    }
}

struct Ranks(Vec<usize>);

impl ModuleVisitor for Ranks {
    fn visit_float<const D: usize>(&mut self, _: &Param<Tensor<D>>) {
        self.0.push(D);
    }
}

struct Refiller(std::vec::IntoIter<Tensor<1>>);

impl ModuleMapper for Refiller {
    fn map_float<const D: usize>(&mut self, param: Param<Tensor<D>>) -> Param<Tensor<D>> {
        if !param.val().is_require_grad() {
            return param;
        }
        let weights = self.0.next().expect("the same parameters were flattened");
        param.map(|old| Tensor::from_inner(weights.reshape(old.dims())).require_grad())
    }
}
