//! A sentence-transformers model on burn: BERT, then the mean over tokens, then unit length.

use std::path::Path;

use burn::prelude::*;
use burn::tensor::activation::{gelu, softmax};
use burn::tensor::module::layer_norm;
use docket_base::{Error, IoContext, Result, document, progress};
use docket_corpus::Vocabulary;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::checkpoint::{TensorFile, weights_error};
use crate::layers::{affine, integers};
use crate::matrix::Matrix;
use crate::tokens::Tokens;

const POOLING: &str = "1_Pooling/config.json";
const WEIGHTS: &str = "model.safetensors";
/// What is read of a model's repo.
pub const ENCODER_FILES: [&str; 6] =
    ["config.json", "modules.json", "tokenizer_config.json", "vocab.txt", POOLING, WEIGHTS];
const BATCH: usize = 128;

#[derive(Deserialize)]
struct Config {
    hidden_size: usize,
    intermediate_size: usize,
    num_attention_heads: usize,
    num_hidden_layers: usize,
    max_position_embeddings: usize,
    vocab_size: usize,
    type_vocab_size: usize,
    layer_norm_eps: f64,
}

/// These files are sentence-transformers', and have no schema of docket's.
fn read_foreign<T: DeserializeOwned>(path: &Path) -> Result<T> {
    serde_json::from_str(&document::read_text(path)?).reading(path)
}

pub fn is_encoder(folder: &Path) -> bool {
    folder.join(POOLING).exists()
}

fn check_kind(folder: &Path) -> Result<()> {
    let read = |name| read_foreign::<Value>(&folder.join(name));
    let is_plain = |module: &Value| {
        let kind = module["type"].as_str().and_then(|kind| kind.rsplit('.').next());
        matches!(kind, Some("Transformer" | "Pooling" | "Normalize"))
    };
    let supported = is_encoder(folder) && {
        let config = read("config.json")?;
        let pooling = read(POOLING)?;
        let modes =
            pooling.as_object().into_iter().flatten().filter(|(key, on)| key.starts_with("pooling") && **on == true);
        config["model_type"] == "bert"
            && config["hidden_act"] == "gelu"
            && config.get("position_embedding_type").is_none_or(|kind| kind == "absolute")
            && (modes.map(|(key, _)| key).eq(["pooling_mode_mean_tokens"]) || pooling["pooling_mode"] == "mean")
            && read("modules.json")?.as_array().is_some_and(|modules| modules.iter().all(is_plain))
    };
    let help = "name a sentence-transformers BERT with mean pooling, such as sentence-transformers/all-MiniLM-L6-v2";
    if supported { Ok(()) } else { Err(Error::input("the text model is of a kind that docket cannot run", help)) }
}

/// A vector for each name, with spaces for its underscores.
pub fn embed(folder: &Path, vocabulary: &Vocabulary) -> Result<Matrix> {
    check_kind(folder)?;
    let config = read_foreign::<Config>(&folder.join("config.json"))?;
    let path = folder.join(WEIGHTS);
    let lower_case = read_foreign::<Value>(&folder.join("tokenizer_config.json"))?["do_lower_case"] != false;
    let pieces = Tokens::of_bert(&folder.join("vocab.txt"), lower_case)?;
    let is_sound = config.hidden_size.checked_rem(config.num_attention_heads) == Some(0)
        && [config.hidden_size, config.intermediate_size, config.type_vocab_size].iter().all(|&size| size > 0)
        && config.max_position_embeddings > 2
        && pieces.size() <= config.vocab_size;
    if !is_sound {
        return Err(weights_error(&path, "the sizes in config.json do not fit each other or vocab.txt".into()));
    }
    let bytes = std::fs::read(&path).reading(&path)?;
    let bert = Bert::load(&Weights(TensorFile::new(&bytes, &path)?), &config)?;

    // Names of one length need no padding.
    let encode = |name: &String| pieces.framed(&name.replace('_', " "), config.max_position_embeddings);
    let mut texts: Vec<_> = vocabulary.names().iter().map(encode).enumerate().collect();
    texts.sort_by_key(|(_, ids)| ids.len());
    let mut vectors = Matrix::zeros(texts.len(), config.hidden_size);
    let bar = progress::steps("embedding", texts.len() as u64);
    for batch in texts.chunk_by(|one, other| one.1.len() == other.1.len()).flat_map(|equal| equal.chunks(BATCH)) {
        let ids = batch.iter().flat_map(|(_, ids)| ids).map(|&id| id as i32).collect();
        let pooled = Matrix::of(bert.forward(ids, batch.len()));
        for ((row, _), vector) in batch.iter().zip(pooled.each_row()) {
            vectors.values[row * vector.len()..][..vector.len()].copy_from_slice(vector);
        }
        bar.inc(batch.len() as u64);
    }
    if vectors.is_finite() {
        Ok(vectors.unit())
    } else {
        Err(weights_error(&path, "its vectors are not finite".into()))
    }
}

struct Weights<'a>(TensorFile<'a>);

impl Weights<'_> {
    fn get<const D: usize>(&self, name: &str, shape: [usize; D]) -> Result<Tensor<D>> {
        self.0.get(name, shape, &Device::flex())
    }

    fn layer<const D: usize>(&self, name: &str, shape: [usize; D]) -> Result<Affine<D>> {
        Ok(Affine {
            weight: self.get(&format!("{name}.weight"), shape)?,
            bias: self.get(&format!("{name}.bias"), [shape[0]])?,
        })
    }
}

/// A linear map for two dimensions, and a layer norm for one.
struct Affine<const D: usize> {
    weight: Tensor<D>,
    bias: Tensor<1>,
}

impl Affine<2> {
    fn forward(&self, x: Tensor<2>) -> Tensor<2> {
        affine(x, self.weight.clone(), self.bias.clone())
    }
}

struct Layer {
    query: Affine<2>,
    key: Affine<2>,
    value: Affine<2>,
    attended: Affine<2>,
    attended_norm: Affine<1>,
    widen: Affine<2>,
    narrow: Affine<2>,
    norm: Affine<1>,
}

struct Bert {
    words: Tensor<2>,
    /// With the first token type added.
    positions: Tensor<2>,
    norm: Affine<1>,
    layers: Vec<Layer>,
    heads: usize,
    epsilon: f64,
}

impl Bert {
    fn load(weights: &Weights, config: &Config) -> Result<Self> {
        let Config { hidden_size: width, intermediate_size: wide, .. } = *config;
        let layer = |number| {
            let linear = |name, shape: [usize; 2]| weights.layer(&format!("encoder.layer.{number}.{name}"), shape);
            let norm = |name| weights.layer(&format!("encoder.layer.{number}.{name}.LayerNorm"), [width]);
            Ok(Layer {
                query: linear("attention.self.query", [width, width])?,
                key: linear("attention.self.key", [width, width])?,
                value: linear("attention.self.value", [width, width])?,
                attended: linear("attention.output.dense", [width, width])?,
                attended_norm: norm("attention.output")?,
                widen: linear("intermediate.dense", [wide, width])?,
                narrow: linear("output.dense", [width, wide])?,
                norm: norm("output")?,
            })
        };
        let table = |name, rows| weights.get(&format!("embeddings.{name}_embeddings.weight"), [rows, width]);
        Ok(Self {
            words: table("word", config.vocab_size)?,
            positions: table("position", config.max_position_embeddings)?
                + table("token_type", config.type_vocab_size)?.narrow(0, 0, 1),
            norm: weights.layer("embeddings.LayerNorm", [width])?,
            layers: (0..config.num_hidden_layers).map(layer).collect::<Result<_>>()?,
            heads: config.num_attention_heads,
            epsilon: config.layer_norm_eps,
        })
    }

    /// The mean token of each of `batch` texts of one length.
    fn forward(&self, ids: Vec<i32>, batch: usize) -> Tensor<2> {
        let tokens = ids.len();
        let length = ids.len() / batch;
        let width = self.words.dims()[1];
        let normalise = |x, norm: &Affine<1>| layer_norm(x, norm.weight.clone(), Some(norm.bias.clone()), self.epsilon);
        let look_up = |table: &Tensor<2>, rows| table.clone().select(0, integers(rows, [tokens], &Device::flex()));
        let places = (0..tokens).map(|token| (token % length) as i32).collect();
        let mut x = normalise(look_up(&self.words, ids) + look_up(&self.positions, places), &self.norm);
        for layer in &self.layers {
            let [queries, keys, values] = [&layer.query, &layer.key, &layer.value].map(|map| {
                map.forward(x.clone()).reshape([batch, length, self.heads, width / self.heads]).swap_dims(1, 2)
            });
            let shares = softmax(queries.matmul(keys.transpose()) / ((width / self.heads) as f32).sqrt(), 3);
            let attended = shares.matmul(values).swap_dims(1, 2).reshape([tokens, width]);
            x = normalise(x + layer.attended.forward(attended), &layer.attended_norm);
            x = normalise(x.clone() + layer.narrow.forward(gelu(layer.widen.forward(x))), &layer.norm);
        }
        x.reshape([batch, length, width]).mean_dim(1).reshape([batch, width])
    }
}
