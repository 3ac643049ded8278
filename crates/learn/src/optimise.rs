//! AdamW with the gradient's whole norm clipped to 1, and the running loss.

use burn::module::{ModuleVisitor, Param};
use burn::optim::{AdamWConfig, GradientsParams, ModuleOptimizer};
use burn::prelude::*;
use docket_base::progress::{self, ProgressBar};
use docket_base::{Error, Result};

use crate::layers::to_host;

/// Reading the loss makes a GPU wait, so it is read only this often.
const STEPS_BETWEEN_READINGS: usize = 50;

pub struct Optimiser {
    adam: ModuleOptimizer,
    bar: ProgressBar,
    /// Each unread loss, times its batch's size.
    unread: Vec<Tensor<1>>,
    loss_sum: f64,
    examples: usize,
    pub steps: u64,
}

impl Optimiser {
    pub fn new(label: &str, total_steps: usize, weight_decay: f32) -> Self {
        let adam = AdamWConfig::new().with_epsilon(1e-8).with_weight_decay(weight_decay).init();
        let bar = progress::steps(label, total_steps as u64);
        Self { adam, bar, unread: Vec::new(), loss_sum: 0.0, examples: 0, steps: 0 }
    }

    /// One step down `loss`, which is the mean over `examples`.
    pub fn step<M: Module>(&mut self, module: M, loss: Tensor<1>, examples: usize, rate: f64) -> Result<M> {
        let mut clipper = Clipper {
            gradients: GradientsParams::from_grads(loss.backward(), &module),
            squares: Vec::new(),
            scale: None,
        };
        module.visit(&mut clipper);
        clipper.scale = Some(Tensor::cat(std::mem::take(&mut clipper.squares), 0).sum().sqrt().clamp_min(1.0).recip());
        module.visit(&mut clipper);
        self.unread.push(loss.inner() * examples as f32);
        self.examples += examples;
        self.steps += 1;
        self.bar.inc(1);
        if self.unread.len() == STEPS_BETWEEN_READINGS {
            let loss = self.read_loss()?;
            self.bar.set_message(format!("loss {loss:.3}"));
        }
        Ok(self.adam.step(rate, module, clipper.gradients))
    }

    fn read_loss(&mut self) -> Result<f64> {
        if !self.unread.is_empty() {
            self.loss_sum +=
                to_host(Tensor::cat(std::mem::take(&mut self.unread), 0))?.into_iter().map(f64::from).sum::<f64>();
        }
        if !self.loss_sum.is_finite() {
            return Err(Error::unfinished(
                format!("the loss is not finite by step {}", self.steps),
                "lower the learning rate",
            ));
        }
        Ok(self.loss_sum / self.examples.max(1) as f64)
    }

    /// The mean loss since the last call.
    pub fn take_loss(&mut self) -> Result<f64> {
        let loss = self.read_loss()?;
        (self.loss_sum, self.examples) = (0.0, 0);
        Ok(loss)
    }
}

/// Visits once to measure and again to scale. burn's own clipping treats each tensor alone.
struct Clipper {
    gradients: GradientsParams,
    squares: Vec<Tensor<1>>,
    scale: Option<Tensor<1>>,
}

impl ModuleVisitor for Clipper {
    fn visit_float<const D: usize>(&mut self, param: &Param<Tensor<D>>) {
        let Some(mut gradient) = self.gradients.remove::<D>(param.id) else { return };
        match &self.scale {
            None => self.squares.push(gradient.clone().square().sum()),
            Some(scale) => gradient = gradient * scale.clone().unsqueeze(),
        }
        self.gradients.register(param.id, gradient);
    }
}
