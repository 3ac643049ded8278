//! T5 as Raffel et al. (2020) describe it and `transformers` names it.

use burn::module::Param;
use burn::prelude::*;
use burn::tensor::activation::{relu, softmax};
use burn::tensor::module::linear;
use docket_base::Result;

use super::architecture::Architecture;
use crate::layers::{Dropout, floats, integers};

pub const PAD: u32 = 0;
pub const END: u32 = 1;

/// Added to a score to hide its key. The CPU's `exp` is quickest at infinity, which a GPU's shader may not have.
fn masked_score(device: &Device) -> f32 {
    if *device == Device::flex() { f32::NEG_INFINITY } else { -1e9 }
}

/// Where a new network's parameters come from.
pub trait ParameterSource {
    /// `name` is its path of fields. `deviation` is that of a first draw; `None` asks for ones.
    fn take<const D: usize>(
        &mut self,
        name: &str,
        shape: [usize; D],
        deviation: Option<f64>,
    ) -> Result<Param<Tensor<D>>>;
}

#[derive(Module, Debug)]
pub struct T5 {
    shared: Param<Tensor<2>>,
    encoder: Stack,
    decoder: Stack,
    #[module(skip)]
    pub architecture: Architecture,
}

#[derive(Module, Debug)]
struct Stack {
    positions: Param<Tensor<2>>,
    block: Vec<Block>,
    final_layer_norm: Param<Tensor<1>>,
}

#[derive(Module, Debug)]
struct Block {
    own: Attention,
    cross: Option<Attention>,
    feed: FeedForward,
}

#[derive(Module, Debug)]
struct Attention {
    norm: Param<Tensor<1>>,
    q: Param<Tensor<2>>,
    k: Param<Tensor<2>>,
    v: Param<Tensor<2>>,
    o: Param<Tensor<2>>,
    heads: usize,
}

#[derive(Module, Debug)]
struct FeedForward {
    norm: Param<Tensor<1>>,
    wi: Param<Tensor<2>>,
    wo: Param<Tensor<2>>,
}

/// Keys and values, each of shape [sequences, heads, positions, head width].
type KeysValues = [Tensor<4>; 2];

/// Encoded sources, as each decoder layer attends to them.
pub struct EncoderOutput {
    layers: Vec<KeysValues>,
    padding: Option<Tensor<4>>,
}

/// The cache: each decoder layer's keys and values for the tokens so far.
#[derive(Clone, Default)]
pub struct KvCache(Vec<KeysValues>);

impl KvCache {
    pub fn len(&self) -> usize {
        self.0.first().map_or(0, |[keys, _]| keys.dims()[2])
    }

    /// The sequences at `rows`, which may repeat, up to `length`.
    pub fn select(&self, rows: &[usize], length: usize) -> Self {
        let select = |tensor: &Tensor<4>| {
            let rows = integers(rows.iter().map(|&row| row as i32).collect(), [rows.len()], &tensor.device());
            tensor.clone().select(0, rows).narrow(2, 0, length)
        };
        Self(self.0.iter().map(|keys_values| keys_values.each_ref().map(select)).collect())
    }
}

impl T5 {
    pub fn new(architecture: &Architecture, parameters: &mut impl ParameterSource) -> Result<Self> {
        let Architecture { vocab_size, d_model, num_layers, .. } = *architecture;
        Ok(Self {
            shared: parameters.take("shared", [vocab_size, d_model], Some(1.0))?,
            encoder: Stack::new("encoder", num_layers, architecture, parameters)?,
            decoder: Stack::new("decoder", architecture.decoder_layers(), architecture, parameters)?,
            architecture: architecture.clone(),
        })
    }

    pub fn encode(&self, sources: &[&[u32]], dropout: &mut Dropout) -> EncoderOutput {
        let (mut x, length) = self.embed(sources, dropout);
        let masked_score = masked_score(&x.device());
        let padding = sources.iter().any(|source| source.len() < length).then(|| {
            let row = |source: &&[u32]| {
                Vec::from_iter((0..length).map(|at| if at < source.len() { 0.0 } else { masked_score }))
            };
            floats(sources.iter().flat_map(row).collect(), [sources.len(), 1, 1, length], &x.device())
        });
        let mut bias = self.position_bias(&self.encoder, 0, length);
        if let Some(padding) = &padding {
            bias = bias + padding.clone();
        }
        for Block { own, feed, .. } in &self.encoder.block {
            let normed = self.norm(x.clone(), &own.norm);
            x = dropout.apply(own.forward(normed.clone(), own.keys_values(normed, sources.len()), Some(&bias))) + x;
            x = dropout.apply(feed.forward(self.norm(x.clone(), &feed.norm))) + x;
        }
        let encoded = dropout.apply(self.norm(x, &self.encoder.final_layer_norm));
        let crosses = self.decoder.block.iter().filter_map(|block| block.cross.as_ref());
        EncoderOutput {
            layers: crosses.map(|cross| cross.keys_values(encoded.clone(), sources.len())).collect(),
            padding,
        }
    }

    /// Reads `inputs` after the `cache`, to which it adds them. Gives a row for each position of each padded input.
    /// A memory of one source serves any number of inputs.
    pub fn decode(
        &self,
        inputs: &[&[u32]],
        memory: &EncoderOutput,
        cache: &mut KvCache,
        dropout: &mut Dropout,
    ) -> Tensor<2> {
        let (mut x, length) = self.embed(inputs, dropout);
        let bias = self.position_bias(&self.decoder, cache.len(), length);
        let mut earlier = std::mem::take(&mut cache.0).into_iter();
        for (Block { own, cross, feed }, source) in self.decoder.block.iter().zip(&memory.layers) {
            let normed = self.norm(x.clone(), &own.norm);
            let keys_values = match (earlier.next(), own.keys_values(normed.clone(), inputs.len())) {
                (Some([keys, values]), [k, v]) => [Tensor::cat(vec![keys, k], 2), Tensor::cat(vec![values, v], 2)],
                (None, keys_values) => keys_values,
            };
            cache.0.push(keys_values.clone());
            x = dropout.apply(own.forward(normed, keys_values, Some(&bias))) + x;
            if let Some(cross) = cross {
                let normed = self.norm(x.clone(), &cross.norm);
                x = dropout.apply(cross.forward(normed, source.clone(), memory.padding.as_ref())) + x;
            }
            x = dropout.apply(feed.forward(self.norm(x.clone(), &feed.norm))) + x;
        }
        dropout.apply(self.norm(x, &self.decoder.final_layer_norm))
    }

    pub fn logits(&self, decoded: Tensor<2>) -> Tensor<2> {
        project(decoded / (self.architecture.d_model as f32).sqrt(), &self.shared)
    }

    /// A row for each position of each sequence, padded to the length that is returned.
    fn embed(&self, sequences: &[&[u32]], dropout: &mut Dropout) -> (Tensor<2>, usize) {
        let table = self.shared.val();
        let length = sequences.iter().map(|ids| ids.len()).max().unwrap_or(0);
        let padded = |ids: &&[u32]| Vec::from_iter((0..length).map(|at| *ids.get(at).unwrap_or(&PAD) as i32));
        let ids = integers(sequences.iter().flat_map(padded).collect(), [sequences.len() * length], &table.device());
        (dropout.apply(table.select(0, ids)), length)
    }

    fn norm(&self, x: Tensor<2>, weight: &Param<Tensor<1>>) -> Tensor<2> {
        let scale = (x.clone().square().mean_dim(1) + self.architecture.layer_norm_epsilon).sqrt().recip();
        x * scale * weight.val().unsqueeze()
    }

    /// Of shape [1, heads, `length`, `start + length`]. In the decoder it also hides what is to come.
    fn position_bias(&self, stack: &Stack, start: usize, length: usize) -> Tensor<4> {
        let table = stack.positions.val();
        let end = start + length;
        let is_decoder = stack.block[0].cross.is_some();
        let [buckets, heads] = table.dims();
        let device = table.device();
        let bucket = |query: usize, key: usize| match key as isize - query as isize {
            1.. if is_decoder => buckets as i32,
            offset => self.architecture.bucket(offset, is_decoder) as i32,
        };
        let ids = (start..end).flat_map(|query| (0..end).map(move |key| bucket(query, key))).collect();
        let table = Tensor::cat(vec![table, Tensor::full([1, heads], masked_score(&device), &device)], 0);
        table.select(0, integers(ids, [length * end], &device)).transpose().reshape([1, heads, length, end])
    }
}

fn project(x: Tensor<2>, weight: &Param<Tensor<2>>) -> Tensor<2> {
    linear(x, weight.val().transpose(), None)
}

/// The deviation that keeps a sum of `inputs` products as large as each.
fn fan_in_deviation(inputs: usize) -> Option<f64> {
    Some((inputs as f64).sqrt().recip())
}

impl Stack {
    fn new(
        name: &str,
        depth: usize,
        architecture: &Architecture,
        parameters: &mut impl ParameterSource,
    ) -> Result<Self> {
        let Architecture { d_model, d_ff, num_heads, relative_attention_num_buckets: buckets, .. } = *architecture;
        let block = |number: usize| {
            let path = |part: &str| format!("{name}.block.{number}.{part}");
            Ok(Block {
                own: Attention::new(&path("own"), architecture, parameters)?,
                cross: (name == "decoder")
                    .then(|| Attention::new(&path("cross"), architecture, parameters))
                    .transpose()?,
                feed: FeedForward {
                    norm: parameters.take(&path("feed.norm"), [d_model], None)?,
                    wi: parameters.take(&path("feed.wi"), [d_ff, d_model], fan_in_deviation(d_model))?,
                    wo: parameters.take(&path("feed.wo"), [d_model, d_ff], fan_in_deviation(d_ff))?,
                },
            })
        };
        Ok(Self {
            block: (0..depth).map(block).collect::<Result<_>>()?,
            // Wider than the paper's draw, so that a short run has time to learn word order.
            positions: parameters.take(&format!("{name}.positions"), [buckets, num_heads], Some(1.0))?,
            final_layer_norm: parameters.take(&format!("{name}.final_layer_norm"), [d_model], None)?,
        })
    }
}

impl Attention {
    fn new(name: &str, architecture: &Architecture, parameters: &mut impl ParameterSource) -> Result<Self> {
        let Architecture { d_model, d_kv, num_heads: heads, .. } = *architecture;
        let path = |part: &str| format!("{name}.{part}");
        let inner = heads * d_kv;
        Ok(Self {
            norm: parameters.take(&path("norm"), [d_model], None)?,
            q: parameters.take(&path("q"), [inner, d_model], fan_in_deviation(d_model * d_kv))?,
            k: parameters.take(&path("k"), [inner, d_model], fan_in_deviation(d_model))?,
            v: parameters.take(&path("v"), [inner, d_model], fan_in_deviation(d_model))?,
            o: parameters.take(&path("o"), [d_model, inner], fan_in_deviation(inner))?,
            heads,
        })
    }

    fn by_head(&self, x: Tensor<2>, sequences: usize) -> Tensor<4> {
        let [rows, inner] = x.dims();
        x.reshape([sequences, rows / sequences, self.heads, inner / self.heads]).swap_dims(1, 2)
    }

    fn keys_values(&self, x: Tensor<2>, sequences: usize) -> KeysValues {
        [&self.k, &self.v].map(|weight| self.by_head(project(x.clone(), weight), sequences))
    }

    fn forward(&self, x: Tensor<2>, [keys, values]: KeysValues, bias: Option<&Tensor<4>>) -> Tensor<2> {
        let rows = x.dims()[0];
        let queries = self.by_head(project(x, &self.q), keys.dims()[0]);
        let mut scores = queries.matmul(keys.swap_dims(2, 3));
        if let Some(bias) = bias {
            scores = scores + bias.clone();
        }
        let attended = softmax(scores, 3).matmul(values);
        project(attended.swap_dims(1, 2).reshape([rows as i64, -1]), &self.o)
    }
}

impl FeedForward {
    fn forward(&self, x: Tensor<2>) -> Tensor<2> {
        project(relu(project(x, &self.wi)), &self.wo)
    }
}
