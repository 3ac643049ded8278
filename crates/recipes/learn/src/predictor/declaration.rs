//! How a predictor is to be trained.

use docket_base::{Result, document};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::network::Architecture;
use crate::training::{declare, rise_and_fall};

pub const MODEL: &str = "predictor";

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(super) enum Protocol {
    /// New batches each epoch, the context ruled out of the softmax, a start from popularity, and a rate that falls
    /// in a line to zero.
    Mended,
    /// llmmm's: fixed batches, a softmax over everything, layers that start as copies, and a constant rate.
    Reference,
}

declare! {
    model = MODEL, schema = "predictor-declaration.v1";

    pub struct Declaration {
        pub(super) protocol: Protocol = Protocol::Mended,
        /// Train on the training split alone. If false, every record trains and the model gets no score.
        pub(super) hold_out: bool = true,
        #[schemars(range(min = 1, max = 10_000))]
        pub(super) epochs: usize = 3,
        #[schemars(range(min = 1, max = 16_384))]
        pub(super) batch_size: usize = 512,
        /// Reached after the warm-up.
        #[schemars(range(min = 1e-9, max = 1.0))]
        learning_rate: f64 = 1e-3,
        warmup_steps: u32 = 500,
        #[schemars(range(min = 0.0, max = 1.0))]
        pub(super) weight_decay: f32 = 0.01,
        /// The share of recipes that show only some of their other ingredients, as when a cook has typed a few.
        #[schemars(range(min = 0.0, max = 1.0))]
        pub(super) short_contexts: f64 = 0.25,
        /// How often to save the run, so that it can carry on if it is killed.
        pub(super) checkpoint_seconds: u32 = 30,
        pub(super) architecture: Architecture = Architecture::default(),
    }
}

impl Declaration {
    pub(crate) fn parse(text: &str, origin: &str) -> Result<Self> {
        let declaration: Self = document::parse_toml(text, origin)?;
        declaration.architecture.check(origin)?;
        Ok(declaration)
    }

    pub(super) fn rate(&self, step: u64, steps: usize) -> f64 {
        self.learning_rate
            * match self.protocol {
                Protocol::Reference => ((step + 1) as f64 / f64::from(self.warmup_steps.max(1))).min(1.0),
                Protocol::Mended => rise_and_fall(step, steps, self.warmup_steps),
            }
    }
}
