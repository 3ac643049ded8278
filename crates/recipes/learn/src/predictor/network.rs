//! A pre-norm transformer over a set and a mask token, read at the mask.
//!
//! It computes the same function as PyTorch's `TransformerEncoder` with less work. With no positions, the first
//! layer's queries, keys and values depend on the token alone; and the last layer is needed only at the mask.
//! A single layer is both, so its attention is a weighted mean in which each token's weight is fixed.

use burn::module::Param;
use burn::prelude::*;
use burn::tensor::Distribution;
use burn::tensor::activation::{gelu, softmax};
use docket_base::{Error, Result};
use docket_search::Ingredient;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::layers::{Dense, Dropout, Init, LayerNorm, RULED_OUT, affine, floats, integers};

const MAX_PARAMETERS: u64 = 250_000_000;
/// Far beyond any trained score, and small enough that sums of such weights stay finite.
const MAX_EXPONENT: f32 = 40.0;

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Architecture {
    #[schemars(range(min = 1, max = 4096))]
    pub d_model: usize,
    #[schemars(range(min = 1))]
    pub n_heads: usize,
    #[schemars(range(min = 1, max = 48))]
    pub n_layers: usize,
    #[schemars(range(min = 1, max = 16))]
    pub ff_mult: usize,
    #[schemars(range(min = 0.0, max = 0.9))]
    pub dropout: f64,
    /// The output layer is the token table.
    pub tie_output: bool,
}

impl Default for Architecture {
    fn default() -> Self {
        Self { d_model: 256, n_heads: 4, n_layers: 2, ff_mult: 2, dropout: 0.1, tie_output: true }
    }
}

impl Architecture {
    pub(crate) fn check(&self, origin: impl std::fmt::Display) -> Result<()> {
        if !self.d_model.is_multiple_of(self.n_heads) {
            let message = format!("{origin}: d_model {} is not a multiple of n_heads {}", self.d_model, self.n_heads);
            return Err(Error::input(message, "change one of them"));
        }
        if self.least_parameters(0) > MAX_PARAMETERS {
            let message = format!("{origin}: the encoder has more than {MAX_PARAMETERS} parameters");
            return Err(Error::input(message, "lower d_model, n_layers or ff_mult"));
        }
        Ok(())
    }

    /// The matrices alone.
    pub(crate) fn least_parameters(&self, vocabulary: usize) -> u64 {
        self.d_model as u64 * (vocabulary + self.n_layers * self.d_model * (4 + 2 * self.ff_mult)) as u64
    }
}

/// The fields here and below spell llmmm's tensor names.
#[derive(Module, Debug)]
pub struct Network {
    tok: Table,
    enc: Encoder,
    norm: LayerNorm,
    head: Option<Param<Tensor<2>>>,
    pub bias: Param<Tensor<1>>,
}

/// One row for each ingredient, and a last for the mask token.
#[derive(Module, Debug)]
struct Table {
    weight: Param<Tensor<2>>,
}

#[derive(Module, Debug)]
struct Encoder {
    layers: Vec<Layer>,
}

#[derive(Module, Debug)]
struct Layer {
    self_attn: Attention,
    linear1: Dense,
    linear2: Dense,
    norm1: LayerNorm,
    norm2: LayerNorm,
}

#[derive(Module, Debug)]
struct Attention {
    /// The rows for queries, keys and values, in that order.
    in_proj_weight: Param<Tensor<2>>,
    in_proj_bias: Param<Tensor<1>>,
    out_proj: Dense,
    heads: usize,
}

/// A batch's tokens: the mask and then the context, padded to one length.
struct TokenBatch {
    batch: usize,
    length: usize,
    /// The table rows that occur.
    distinct: Tensor<1, Int>,
    /// Each position's place among those.
    places: Tensor<1, Int>,
    /// Added to attention scores to hide the padding, if there is any.
    padding: Option<Tensor<2>>,
}

impl TokenBatch {
    fn new(contexts: &[&[Ingredient]], mask: usize, device: &Device) -> Self {
        let batch = contexts.len();
        let length = 1 + contexts.iter().map(|context| context.len()).max().unwrap_or(0);
        let mut distinct = vec![mask as i32];
        let mut place_of = vec![0; mask];
        let mut places = vec![0; batch * length];
        let mut padding = vec![RULED_OUT; batch * length];
        for (start, context) in (0..).step_by(length).zip(contexts) {
            padding[start..=start + context.len()].fill(0.0);
            for (place, &id) in places[start + 1..].iter_mut().zip(*context) {
                if place_of[usize::from(id)] == 0 {
                    place_of[usize::from(id)] = distinct.len() as i32;
                    distinct.push(id.into());
                }
                *place = place_of[usize::from(id)];
            }
        }
        // A GPU tunes its kernels for each shape, so shapes are kept few.
        let rows = distinct.len().next_multiple_of(32);
        distinct.resize(rows, 0);
        let distinct = integers(distinct, [rows], device);
        let places = integers(places, [batch * length], device);
        let padding = padding.contains(&RULED_OUT).then(|| floats(padding, [batch, length], device));
        Self { batch, length, distinct, places, padding }
    }

    /// How often each context holds each distinct token.
    fn members(&self) -> Tensor<2> {
        let shape = [self.batch, self.length];
        let device = self.places.device();
        let present = self.padding.clone().map_or_else(|| Tensor::ones(shape, &device), Tensor::exp);
        let none = Tensor::zeros([self.batch, self.distinct.dims()[0]], &device);
        none.scatter(1, self.places.clone().reshape(shape), present, burn::tensor::IndexingUpdateOp::Add)
    }

    /// From one row for each position to the mask's row for each recipe.
    fn at_mask(&self, x: Tensor<2>) -> Tensor<2> {
        let width = x.dims()[1];
        x.reshape([self.batch, self.length * width]).narrow(1, 0, width)
    }
}

impl Network {
    pub fn new(architecture: &Architecture, vocabulary: usize, init: &mut Init) -> Self {
        let Architecture { d_model: width, n_layers, tie_output, .. } = *architecture;
        let rows = Distribution::Normal(0.0, (width as f64).sqrt().recip());
        Self {
            enc: Encoder { layers: (0..n_layers).map(|_| Layer::new(architecture, init)).collect() },
            tok: Table { weight: init.draw([vocabulary + 1, width], rows) },
            norm: init.norm(width),
            head: (!tie_output).then(|| init.draw([vocabulary, width], rows)),
            bias: init.constant(vocabulary, 0.0),
        }
    }

    /// Every layer from one draw, as PyTorch starts an encoder.
    pub fn with_equal_layers(mut self, architecture: &Architecture, init: &mut Init) -> Self {
        self.enc
            .layers
            .fill_with(|| Layer::new(architecture, &mut Init { rng: init.rng.clone(), device: init.device }));
        self
    }

    /// Logits over the vocabulary, one row for each context.
    pub fn forward(&self, contexts: &[&[Ingredient]], dropout: &mut Dropout) -> Tensor<2> {
        let table = self.tok.weight.val();
        let vocabulary = table.dims()[0] - 1;
        let tokens = TokenBatch::new(contexts, vocabulary, &table.device());
        let embeddings = table.clone().select(0, tokens.distinct.clone());
        let x = match &self.enc.layers[..] {
            [only] => {
                let attended = only.self_attn.pooled(only.norm1.forward(embeddings.clone()), &tokens);
                only.finish(embeddings.narrow(0, 0, 1), attended, dropout)
            }
            layers => Self::encode(layers, embeddings, &tokens, dropout),
        };
        let head = self.head.as_ref().map_or_else(|| table.narrow(0, 0, vocabulary), Param::val);
        affine(self.norm.forward(x), head, self.bias.val())
    }

    /// The stream at each mask, after two layers or more.
    fn encode(layers: &[Layer], embeddings: Tensor<2>, tokens: &TokenBatch, dropout: &mut Dropout) -> Tensor<2> {
        let mut x = embeddings.clone().select(0, tokens.places.clone());
        for (depth, layer) in layers.iter().enumerate() {
            let attention = &layer.self_attn;
            x = if depth + 1 == layers.len() {
                let attended = attention.at_mask(layer.norm1.forward(x.clone()), tokens, dropout);
                layer.finish(tokens.at_mask(x), attended, dropout)
            } else {
                let normed = layer.norm1.forward(if depth == 0 { embeddings.clone() } else { x.clone() });
                let spread = |rows: Tensor<2>| if depth == 0 { rows.select(0, tokens.places.clone()) } else { rows };
                let projected = [0, 1, 2].map(|part| spread(attention.project(normed.clone(), part)));
                layer.finish(x, attention.everywhere(projected, tokens, dropout), dropout)
            };
        }
        x
    }
}

impl Layer {
    fn new(architecture: &Architecture, init: &mut Init) -> Self {
        let Architecture { d_model: width, n_heads: heads, ff_mult, .. } = *architecture;
        Self {
            self_attn: Attention {
                in_proj_weight: init.uniform([3 * width, width], (1.5 / width as f64).sqrt()),
                in_proj_bias: init.constant(3 * width, 0.0),
                out_proj: Dense { bias: init.constant(width, 0.0), ..init.dense(width, width) },
                heads,
            },
            linear1: init.dense(width, ff_mult * width),
            linear2: init.dense(ff_mult * width, width),
            norm1: init.norm(width),
            norm2: init.norm(width),
        }
    }

    /// Adds the attended values to the stream, and then the feed-forward block.
    fn finish(&self, x: Tensor<2>, attended: Tensor<2>, dropout: &mut Dropout) -> Tensor<2> {
        let x = dropout.apply(self.self_attn.out_proj.forward(attended)) + x;
        let hidden = dropout.apply(gelu(self.linear1.forward(self.norm2.forward(x.clone()))));
        dropout.apply(self.linear2.forward(hidden)) + x
    }
}

impl Attention {
    /// The weight and bias for queries (0), keys (1) or values (2).
    fn part(&self, part: usize) -> (Tensor<2>, Tensor<1>) {
        let width = self.in_proj_weight.val().dims()[1];
        (
            self.in_proj_weight.val().narrow(0, part * width, width),
            self.in_proj_bias.val().narrow(0, part * width, width),
        )
    }

    fn project(&self, x: Tensor<2>, part: usize) -> Tensor<2> {
        let (weight, bias) = self.part(part);
        affine(x, weight, bias)
    }

    /// Attention weights from products of shape [batch, heads, queries, keys].
    fn weigh(&self, products: Tensor<4>, head_width: usize, tokens: &TokenBatch, dropout: &mut Dropout) -> Tensor<4> {
        let mut scores = products / (head_width as f32).sqrt();
        if let Some(padding) = &tokens.padding {
            scores = scores + padding.clone().reshape([tokens.batch, 1, 1, tokens.length]);
        }
        dropout.apply(softmax(scores, 3))
    }

    fn everywhere(&self, projected: [Tensor<2>; 3], tokens: &TokenBatch, dropout: &mut Dropout) -> Tensor<2> {
        let [positions, width] = projected[0].dims();
        let head_width = width / self.heads;
        let [queries, keys, values] =
            projected.map(|x| x.reshape([tokens.batch, tokens.length, self.heads, head_width]).swap_dims(1, 2));
        let weights = self.weigh(queries.matmul(keys.transpose()), head_width, tokens, dropout);
        weights.matmul(values).swap_dims(1, 2).reshape([positions, width])
    }

    /// Attention at the mask in a first layer, from one row for each distinct token, the mask's first. The query is
    /// the same for every context, so weights and values are found once for each token. It has no dropout.
    fn pooled(&self, x: Tensor<2>, tokens: &TokenBatch) -> Tensor<2> {
        let [rows, width] = x.dims();
        let heads = self.heads;
        let head_width = width / heads;
        let query = self.project(x.clone().narrow(0, 0, 1), 0).reshape([heads, 1, head_width]);
        let query = query.matmul(self.part(1).0.reshape([heads, head_width, width])).reshape([heads, width]);
        let scores = x.clone().matmul(query.transpose()) / (head_width as f32).sqrt();
        // Against the mask's own score, so that every context's weights sum to one or more.
        let weights = (scores.clone() - scores.narrow(0, 0, 1)).clamp_max(MAX_EXPONENT).exp();
        let values = self.project(x, 2).reshape([rows, heads, head_width]) * weights.clone().unsqueeze_dim(2);
        let members = tokens.members();
        let sums = members.clone().matmul(values.reshape([rows, width])).reshape([tokens.batch, heads, head_width]);
        (sums * members.matmul(weights).recip().unsqueeze_dim(2)).reshape([tokens.batch, width])
    }

    /// For one query, the key matrix folds into the query and the value matrix applies after the weighted sum, so
    /// neither meets every position. The key bias adds the same to all scores and drops out.
    fn at_mask(&self, x: Tensor<2>, tokens: &TokenBatch, dropout: &mut Dropout) -> Tensor<2> {
        let batch = tokens.batch;
        let heads = self.heads;
        let width = x.dims()[1];
        let head_width = width / heads;
        let by_head = |weight: Tensor<2>| weight.reshape([heads, head_width, width]);
        let (key_weight, _) = self.part(1);
        let (value_weight, value_bias) = self.part(2);
        let query = self.project(tokens.at_mask(x.clone()), 0).reshape([batch, heads, head_width]);
        let query = query.swap_dims(0, 1).matmul(by_head(key_weight)).swap_dims(0, 1);
        let x = x.reshape([batch, tokens.length, width]);
        let weights: Tensor<3> = self
            .weigh(query.matmul(x.clone().transpose()).unsqueeze_dim(2), head_width, tokens, dropout)
            .squeeze_dim(2);
        let values =
            weights.clone().matmul(x).swap_dims(0, 1).matmul(by_head(value_weight).transpose()).swap_dims(0, 1);
        // After dropout the weights no longer sum to one.
        (values + weights.sum_dim(2) * value_bias.reshape([1, heads, head_width])).reshape([batch, width])
    }
}

#[cfg(test)]
mod tests {
    use rand::prelude::*;

    use super::*;
    use crate::checkpoint::Checkpoint;
    use crate::layers::to_host;
    use crate::random::Random;

    /// Every layer at every position of one unpadded context.
    fn plain_forward(network: &Network, context: &[Ingredient], vocabulary: usize) -> Tensor<2> {
        let table = network.tok.weight.val();
        let device = Device::flex();
        let ids: Vec<i32> = std::iter::once(vocabulary as i32).chain(context.iter().map(|&id| id.into())).collect();
        let mut x = table.clone().select(0, integers(ids, [context.len() + 1], &device));
        for layer in &network.enc.layers {
            let projected = [0, 1, 2].map(|part| layer.self_attn.project(layer.norm1.forward(x.clone()), part));
            let tokens = TokenBatch::new(&[context], vocabulary, &device);
            let dropout = &mut Dropout::off();
            x = layer.finish(x, layer.self_attn.everywhere(projected, &tokens, dropout), dropout);
        }
        affine(network.norm.forward(x.narrow(0, 0, 1)), table.narrow(0, 0, vocabulary), network.bias.val())
    }

    #[test]
    fn the_shortcuts_do_not_change_the_function() {
        let contexts: [&[Ingredient]; 4] = [&[3, 0, 9, 4, 19], &[], &[4, 7], &[0]];
        for n_layers in 1..=3 {
            let mut init = Init { rng: Random::seed_from_u64(5), device: &Device::flex() };
            let network =
                Network::new(&Architecture { d_model: 24, n_layers, ..Architecture::default() }, 20, &mut init);
            // Biases start at zero, where a mistake with them would not show.
            let mut weights = Checkpoint::of(&network, "").unwrap();
            for value in weights.0.values_mut().flat_map(|(_, values)| values) {
                *value += init.rng.random_range(-0.3..0.3);
            }
            let network = weights.fill(network, "", "test".as_ref()).unwrap();
            let plain = contexts.iter().flat_map(|context| to_host(plain_forward(&network, context, 20)).unwrap());
            let gaps: Vec<f32> = plain
                .zip(to_host(network.forward(&contexts, &mut Dropout::off())).unwrap())
                .map(|(a, b)| (a - b).abs())
                .collect();
            assert!(gaps.len() == 80 && gaps.iter().all(|&gap| gap < 1e-4), "{n_layers} layers: {gaps:?}");
        }
    }

    #[test]
    fn the_default_size_gives_the_published_checkpoint_layout() {
        let mut init = Init { rng: Random::seed_from_u64(0), device: &Device::flex() };
        let checkpoint = Checkpoint::of(&Network::new(&Architecture::default(), 1790, &mut init), "network").unwrap();
        assert_eq!(
            (checkpoint.0.len(), checkpoint.parameters(), checkpoint.to_bytes().len()),
            (28, 1_515_006, 6_062_848)
        );
        assert_eq!(checkpoint.0["network.enc.layers.1.self_attn.in_proj_weight"].0, [768, 256]);
    }
}
