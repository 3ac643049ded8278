//! A T5 with its tokenizer: decoding, loss and perplexity.

use std::path::Path;

use burn::prelude::*;
use burn::tensor::activation::softmax;
use docket_base::Result;
use rayon::prelude::*;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::architecture::Architecture;
use super::network::{END, EncoderOutput, KvCache, PAD, T5};
use crate::checkpoint::weights_error;
use crate::files::{CONFIG, WEIGHTS};
use crate::layers::{Dropout, cross_entropy, integers, to_host};
use crate::text::Answer;
use crate::tokens::Tokens;

/// Between the items of a list. T5's tokenizer keeps no line breaks.
pub(crate) const SEPARATOR: &str = "|";

/// Sources or targets of one batch at scoring time.
const BATCH: usize = 8;

/// A `transformers` config, with the tokenizer inside it, since a package has no file for that.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct Config {
    #[serde(flatten)]
    pub(super) architecture: Architecture,
    /// The most that the model reads or writes.
    #[schemars(range(min = 8, max = 1024))]
    pub(super) max_tokens: usize,
    /// The content of a `tokenizer.json`.
    pub(super) tokenizer: serde_json::Value,
}

/// Token ids. A whole target ends with [`END`].
pub(crate) struct Pair {
    pub source: Vec<u32>,
    pub target: Vec<u32>,
}

pub(crate) struct Seq2Seq {
    pub(super) network: T5,
    pub tokens: Tokens,
    /// The text of each id.
    pub pieces: Vec<String>,
    pub max_tokens: usize,
}

/// Items as one text.
pub(crate) fn joined(items: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    Vec::from_iter(items.into_iter().map(|item| item.as_ref().replace(SEPARATOR, "/"))).join(&format!(" {SEPARATOR} "))
}

impl Seq2Seq {
    /// On the CPU.
    pub fn load(config: &Config, folder: &Path) -> Result<Self> {
        let network = T5::read(&config.architecture, &folder.join(WEIGHTS), &Device::flex())?;
        Self::new(network, config, &folder.join(CONFIG))
    }

    /// `path` names the config in errors.
    pub(super) fn new(network: T5, config: &Config, path: &Path) -> Result<Self> {
        let tokens = Tokens::new(&config.tokenizer, path)?;
        let size = config.architecture.vocab_size;
        if tokens.size() > size {
            return Err(weights_error(path, format!("its tokenizer has more than the model's {size} tokens")));
        }
        Ok(Self { network, pieces: tokens.pieces(size), tokens, max_tokens: config.max_tokens })
    }

    pub fn checkpoint(&self) -> Result<crate::checkpoint::Checkpoint> {
        self.network.checkpoint()
    }

    /// With [`END`] last, unless the text was cut.
    pub fn ids(&self, text: &str) -> Vec<u32> {
        self.tokens.encode(text).into_iter().chain([END]).take(self.max_tokens).collect()
    }

    pub fn text(&self, ids: &[u32]) -> String {
        ids.iter().map(|&id| self.pieces[id as usize].as_str()).collect()
    }

    pub fn encode(&self, sources: &[&[u32]]) -> EncoderOutput {
        self.network.encode(sources, &mut Dropout::off())
    }

    /// Adds `inputs`, all of one length, to the `cache`.
    pub fn read(&self, inputs: &[&[u32]], memory: &EncoderOutput, cache: &mut KvCache) {
        self.network.decode(inputs, memory, cache, &mut Dropout::off());
    }

    /// Adds one token to each sequence of the `cache`, and gives a row of logits for each one's next.
    pub fn step(&self, latest: &[u32], memory: &EncoderOutput, cache: &mut KvCache) -> Tensor<2> {
        let inputs: Vec<_> = latest.chunks(1).collect();
        self.network.logits(self.network.decode(&inputs, memory, cache, &mut Dropout::off()))
    }

    /// For each source, the likeliest token at each step until [`END`], with its probability.
    pub fn greedy(&self, sources: &[&[u32]]) -> Result<Vec<Vec<(u32, f32)>>> {
        let memory = self.encode(sources);
        let mut cache = KvCache::default();
        let mut latest = vec![PAD; sources.len()];
        let mut outputs = vec![Vec::new(); sources.len()];
        while cache.len() < self.max_tokens && latest.iter().any(|&id| id != END) {
            let probabilities = to_host(softmax(self.step(&latest, &memory, &mut cache), 1))?;
            for ((latest, output), row) in
                latest.iter_mut().zip(&mut outputs).zip(probabilities.chunks(self.pieces.len()))
            {
                if *latest != END {
                    *latest = likeliest(row);
                    output.push((*latest, row[*latest as usize]));
                }
            }
        }
        Ok(outputs)
    }

    pub fn perplexity(&self, pairs: &[Pair]) -> Result<f64> {
        perplexity(&self.network, pairs)
    }

    /// The logit of each token of `target` in turn, as decoding with the cache gets it.
    pub fn answer(&self, source: &str, target: &str) -> Result<Answer> {
        let memory = self.encode(&[&self.ids(source)]);
        let mut cache = KvCache::default();
        let mut answer = Answer { question: format!("{source} => {target}"), values: Default::default() };
        let mut latest = PAD;
        for (place, id) in self.ids(target).into_iter().enumerate() {
            let logits = to_host(self.step(&[latest], &memory, &mut cache))?;
            answer.values.insert(format!("place {place:03} token {id}"), logits[id as usize]);
            latest = id;
        }
        Ok(answer)
    }
}

/// Ties go to the lower id.
pub(crate) fn likeliest(scores: &[f32]) -> u32 {
    (0..).zip(scores).min_by(|one, other| other.1.total_cmp(one.1)).map_or(END, |(id, _)| id)
}

/// The cross-entropy of every target token, summed.
pub(super) fn loss(network: &T5, pairs: &[&Pair], dropout: &mut Dropout) -> Tensor<1> {
    let memory = network.encode(&Vec::from_iter(pairs.iter().map(|pair| &pair.source[..])), dropout);
    let shifted: Vec<_> = pairs.iter().map(|pair| [&[PAD], &pair.target[..pair.target.len() - 1]].concat()).collect();
    let inputs: Vec<_> = shifted.iter().map(Vec::as_slice).collect();
    let decoded = network.decode(&inputs, &memory, &mut KvCache::default(), dropout);
    let starts = (0..).step_by(decoded.dims()[0] / pairs.len());
    let device = decoded.device().inner();
    let real: Vec<i32> = starts.zip(pairs).flat_map(|(start, pair)| (start..).take(pair.target.len())).collect();
    let ids = pairs.iter().flat_map(|pair| &pair.target).map(|&id| id as i32).collect();
    let rows = real.len();
    let logits = network.logits(decoded.select(0, integers(real, [rows], &device)));
    cross_entropy(logits, None, integers(ids, [rows, 1], &device), Tensor::ones([rows, 1], &device))
}

pub(super) fn perplexity(network: &T5, pairs: &[Pair]) -> Result<f64> {
    let mut sorted = Vec::from_iter(pairs);
    sorted.sort_by_key(|pair| pair.target.len());
    let of_batch = |batch: &[&Pair]| Ok(f64::from(to_host(loss(network, batch, &mut Dropout::off()))?[0]));
    let losses: Vec<f64> = sorted.par_chunks(BATCH).map(of_batch).collect::<Result<_>>()?;
    Ok((losses.iter().sum::<f64>() / pairs.iter().map(|pair| pair.target.len()).sum::<usize>() as f64).exp())
}
