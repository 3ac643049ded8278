//! Building blocks, with PyTorch's names and layouts so that a checkpoint needs no translation.

use burn::module::Param;
use burn::prelude::*;
use burn::tensor::IndexingUpdateOp::Add;
use burn::tensor::activation::softmax;
use burn::tensor::{Distribution, module};
use rand::{RngExt, SeedableRng};

use crate::random::Random;

/// Draws first weights on the host, so that every device starts from the same ones.
pub struct Init<'a> {
    pub rng: Random,
    pub device: &'a Device,
}

impl Init<'_> {
    pub fn draw<const D: usize>(&mut self, shape: [usize; D], distribution: Distribution) -> Param<Tensor<D>> {
        Param::from_data(TensorData::random::<f32, _, _>(shape, distribution, &mut self.rng), self.device)
    }

    pub fn uniform<const D: usize>(&mut self, shape: [usize; D], bound: f64) -> Param<Tensor<D>> {
        self.draw(shape, Distribution::Uniform(-bound, bound))
    }

    pub fn constant(&self, size: usize, value: f32) -> Param<Tensor<1>> {
        Param::from_tensor(Tensor::full([size], value, self.device))
    }

    pub fn dense(&mut self, inputs: usize, outputs: usize) -> Dense {
        let bound = (inputs as f64).sqrt().recip();
        Dense { weight: self.uniform([outputs, inputs], bound), bias: self.uniform([outputs], bound) }
    }

    pub fn norm(&self, size: usize) -> LayerNorm {
        LayerNorm { weight: self.constant(size, 1.0), bias: self.constant(size, 0.0) }
    }
}

/// On the CPU its masks come from a generator of ours, so that they are the same whichever core asks first.
pub struct Dropout {
    rate: f64,
    rng: Random,
}

impl Dropout {
    pub fn new(rate: f64, rng: Random) -> Self {
        Self { rate, rng }
    }

    pub fn off() -> Self {
        Self::new(0.0, Random::seed_from_u64(0))
    }

    pub fn apply<const D: usize>(&mut self, x: Tensor<D>) -> Tensor<D> {
        if self.rate == 0.0 {
            return x;
        }
        let device = x.device();
        let scale = (1.0 - self.rate).recip() as f32;
        if device != Device::flex() {
            return x.random_like(Distribution::Bernoulli(1.0 - self.rate)) * scale * x;
        }
        let mut draws = vec![0u16; x.shape().num_elements()];
        let cut = (self.rate * 65_536.0) as u16;
        self.rng.fill(&mut draws[..]);
        floats(draws.into_iter().map(|draw| if draw < cut { 0.0 } else { scale }).collect(), x.dims(), &device) * x
    }
}

/// `x·Wᵀ + b`, for a weight of shape [outputs, inputs].
pub fn affine(x: Tensor<2>, weight: Tensor<2>, bias: Tensor<1>) -> Tensor<2> {
    module::linear(x, weight.transpose(), Some(bias))
}

#[derive(Module, Debug)]
pub struct Dense {
    pub weight: Param<Tensor<2>>,
    pub bias: Param<Tensor<1>>,
}

impl Dense {
    pub fn forward(&self, x: Tensor<2>) -> Tensor<2> {
        affine(x, self.weight.val(), self.bias.val())
    }
}

#[derive(Module, Debug)]
pub struct LayerNorm {
    weight: Param<Tensor<1>>,
    bias: Param<Tensor<1>>,
}

impl LayerNorm {
    pub fn forward(&self, x: Tensor<2>) -> Tensor<2> {
        module::layer_norm(x, self.weight.val(), Some(self.bias.val()), 1e-5)
    }
}

/// The summed cross-entropy of rows that each give `shares` of their truth to some `ids`, whose logits first have
/// `bans` added. A row's shares sum to 1.
pub fn cross_entropy(logits: Tensor<2>, bans: Option<Tensor<2>>, ids: Tensor<2, Int>, shares: Tensor<2>) -> Tensor<1> {
    // The gradient is known, probabilities less shares, so the softmax stays out of the graph and runs fused.
    let mut values = logits.clone().inner();
    if let Some(bans) = bans {
        values = values.scatter(1, ids.clone(), bans, Add);
    }
    let probabilities = softmax(values, 1);
    let loss = -((probabilities.clone().gather(1, ids.clone()) + 1e-30).log() * shares.clone()).sum();
    if !logits.device().is_autodiff() {
        return loss;
    }
    let slope = (logits * Tensor::from_inner(probabilities.scatter(1, ids, -shares, Add))).sum();
    // This has the value of `loss` and the gradient of `slope`.
    slope.clone() - slope.detach() + Tensor::from_inner(loss)
}

pub fn floats<const D: usize>(values: Vec<f32>, shape: [usize; D], device: &Device) -> Tensor<D> {
    Tensor::from_data(TensorData::new(values, shape), device)
}

pub fn integers<const D: usize>(values: Vec<i32>, shape: [usize; D], device: &Device) -> Tensor<D, Int> {
    Tensor::from_data(TensorData::new(values, shape), device)
}

pub fn to_host<const D: usize>(tensor: Tensor<D>) -> docket_base::Result<Vec<f32>> {
    tensor.try_into_vec_as().map_err(|cause| {
        docket_base::Error::unfinished(format!("the device failed: {cause}"), "try a smaller batch, or --device cpu")
    })
}

/// Added to a logit to rule it out. Finite, so that no product with it is NaN.
pub const RULED_OUT: f32 = -1e4;
