//! A T5's parameters: drawn anew, or in a file under the names that `transformers` gives them.

use std::path::Path;

use burn::module::Param;
use burn::prelude::*;
use burn::tensor::Distribution;
use docket_base::{IoContext, Result};

use super::architecture::Architecture;
use super::network::{ParameterSource, T5};
use crate::checkpoint::{Checkpoint, TensorFile};
use crate::layers::Init;

const ROOT: &str = "t5";

fn transformers_name(path: &str) -> String {
    let feed = if path.starts_with("decoder") { 2 } else { 1 };
    let renamed = path
        .replace("positions", "block.0.own.relative_attention_bias")
        .replace("own.norm", "layer.0.layer_norm")
        .replace("own.", "layer.0.SelfAttention.")
        .replace("cross.norm", "layer.1.layer_norm")
        .replace("cross.", "layer.1.EncDecAttention.")
        .replace("feed.norm", &format!("layer.{feed}.layer_norm"))
        .replace("feed.", &format!("layer.{feed}.DenseReluDense."));
    renamed + ".weight"
}

impl ParameterSource for Init<'_> {
    fn take<const D: usize>(&mut self, _: &str, shape: [usize; D], deviation: Option<f64>) -> Result<Param<Tensor<D>>> {
        Ok(match deviation {
            Some(deviation) => self.draw(shape, Distribution::Normal(0.0, deviation)),
            None => Param::from_tensor(Tensor::ones(shape, self.device)),
        })
    }
}

impl ParameterSource for (TensorFile<'_>, &Device) {
    fn take<const D: usize>(&mut self, name: &str, shape: [usize; D], _: Option<f64>) -> Result<Param<Tensor<D>>> {
        Ok(Param::from_tensor(self.0.get(&transformers_name(name), shape, self.1)?))
    }
}

impl T5 {
    pub fn read(architecture: &Architecture, path: &Path, device: &Device) -> Result<Self> {
        let bytes = std::fs::read(path).reading(path)?;
        Self::new(architecture, &mut (TensorFile::new(&bytes, path)?, device))
    }

    pub fn checkpoint(&self) -> Result<Checkpoint> {
        let tensors = Checkpoint::of(self, ROOT)?.0.into_iter();
        Ok(Checkpoint(tensors.map(|(path, tensor)| (transformers_name(&path[ROOT.len() + 1..]), tensor)).collect()))
    }
}
