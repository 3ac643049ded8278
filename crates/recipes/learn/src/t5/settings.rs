//! How a T5 is to be trained: the `[t5]` table of a declaration.

use std::path::Path;

use docket_base::{Error, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::architecture::Architecture;

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// A Hub repo or a folder to start from, such as google-t5/t5-small. Left out, the model is trained from scratch.
    base: Option<String>,
    /// A tag, branch or commit of the base's repo. Left out, it is main; the receipt states the commit.
    revision: Option<String>,
    /// Of a model from scratch. A base has its own.
    pub(super) size: Option<Size>,
    #[schemars(range(min = 1, max = 10_000))]
    pub(super) epochs: usize,
    #[schemars(range(min = 1, max = 4096))]
    pub(super) batch_size: usize,
    /// A step's size as a share of the weights' own. Left out: 0.02 from scratch, and 0.003 from a base.
    #[schemars(range(min = 1e-12, max = 1.0))]
    pub(super) learning_rate: Option<f64>,
    pub(super) warmup_steps: u32,
    #[schemars(range(min = 0.0, max = 0.9))]
    pub(super) dropout: f64,
    /// A longer source or target is cut. It is also the most that the model will write.
    #[schemars(range(min = 8, max = 1024))]
    pub(super) max_tokens: usize,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Size {
    /// The most word pieces to learn from the training recipes.
    #[schemars(range(min = 100, max = 64_000))]
    pub(super) vocabulary: usize,
    /// The feed-forward layers are four times as wide.
    #[schemars(range(min = 8, max = 1024))]
    d_model: usize,
    #[schemars(range(min = 1, max = 32))]
    heads: usize,
    #[schemars(range(min = 1, max = 24))]
    encoder_layers: usize,
    #[schemars(range(min = 1, max = 24))]
    decoder_layers: usize,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            base: None,
            revision: None,
            size: None,
            epochs: 2,
            batch_size: 16,
            learning_rate: None,
            warmup_steps: 200,
            dropout: 0.0,
            max_tokens: 256,
        }
    }
}

impl Default for Size {
    fn default() -> Self {
        Self { vocabulary: 2500, d_model: 128, heads: 4, encoder_layers: 2, decoder_layers: 3 }
    }
}

impl Settings {
    /// Fills in the defaults that depend on whether there is a base. `origin` names the file in errors.
    pub(crate) fn complete(&mut self, origin: &str) -> Result<()> {
        let refuse = |fault: &str, help: &str| Err(Error::input(format!("{origin}: {fault}"), help));
        self.learning_rate.get_or_insert(if self.base.is_some() { 0.003 } else { 0.02 });
        match &self.base {
            Some(base) if Path::new(base).has_root() => {
                refuse("t5.base is an absolute path", "a receipt holds none: give it from the workspace")
            }
            Some(_) if self.size.is_some() => refuse("t5.base has a size of its own", "remove t5.size, or t5.base"),
            Some(_) => Ok(()),
            None if self.revision.is_some() => refuse("t5.revision is of no base", "add t5.base, or remove it"),
            None => match self.size.get_or_insert_default() {
                size if size.d_model.is_multiple_of(2 * size.heads) => Ok(()),
                _ => refuse(
                    "t5.size.d_model does not divide among the heads",
                    "make it a multiple of twice their number",
                ),
            },
        }
    }

    /// The name and revision of the base.
    pub(crate) fn base(&self) -> Option<(&str, Option<&str>)> {
        Some((self.base.as_deref()?, self.revision.as_deref()))
    }
}

impl Size {
    pub(super) fn architecture(&self, vocab_size: usize) -> Architecture {
        let mut architecture = Architecture::default();
        architecture.vocab_size = vocab_size;
        architecture.num_heads = self.heads;
        architecture.d_model = self.d_model;
        architecture.d_kv = self.d_model / self.heads;
        architecture.d_ff = 4 * self.d_model;
        architecture.num_layers = self.encoder_layers;
        architecture.num_decoder_layers = Some(self.decoder_layers);
        architecture
    }
}
