//! Ingredient vectors from the pairs in the records, from chemistry, or from the names themselves.

mod declaration;
mod descent;
mod encoder;
mod factorise;
mod graph;
mod ials;
mod pairing;
mod skip_gram;
mod train;

use std::path::Path;

use docket_base::{Document, Error, Result, document};
use docket_corpus::Vocabulary;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::matrix::Matrix;
pub use declaration::{Declaration, Model};
pub use encoder::ENCODER_FILES;
pub(crate) use encoder::{embed, is_encoder};
pub use pairing::{Explanation, Neighbor, Pairing};
pub use train::Plan;
pub(crate) use train::train;

use crate::checkpoint::{Checkpoint, unfit};
use graph::Graph;

const CONFIG: &str = "embedding.json";
const TENSORS: &str = "embedding.safetensors";
const MAX_INGREDIENTS: usize = 5_000;

/// These models hold a number for every pair of ingredients.
pub(crate) fn check_size(size: usize, origin: impl std::fmt::Display) -> Result<()> {
    if size <= MAX_INGREDIENTS {
        return Ok(());
    }
    let message = format!("{origin} has {size} names, and embeddings may have {MAX_INGREDIENTS}");
    Err(Error::input(message, "use fewer: see `corpus build --min-count` and `eval --like`"))
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Config {
    /// How many training records the pair counts are of.
    #[schemars(range(min = 1))]
    records: usize,
    /// Ingredient names by row.
    vocabulary: Vec<String>,
}

impl Document for Config {
    const SCHEMA: &'static str = "embedding.v1";
}

pub struct Embedding {
    pub vocabulary: Vocabulary,
    /// A row of zeros stands for no vector.
    pub(crate) vectors: Matrix,
    /// For a model with a score of its own: what each ingredient of a context adds to each candidate's.
    pub(crate) weights: Option<Matrix>,
    graph: Graph,
}

impl Embedding {
    pub fn is_in(folder: &Path) -> bool {
        folder.join(CONFIG).exists()
    }

    pub fn load(folder: &Path) -> Result<Self> {
        if !Self::is_in(folder) {
            let message = format!("{} holds no embedding: it has no {CONFIG}", folder.display());
            return Err(Error::input(message, "name a run of an embedding model, as from `docket train svd-ppmi`"));
        }
        let (config, path) = (folder.join(CONFIG), folder.join(TENSORS));
        let Config { records, vocabulary } = document::read_json(&config)?;
        let (vocabulary, mut tensors) = (Vocabulary::new(vocabulary, config.display())?, Checkpoint::read(&path)?.0);
        let mut take = |name: &str, is_square: bool| {
            let (shape, values) = tensors.remove(name)?;
            let [rows, columns] = shape.try_into().ok()?;
            (rows == vocabulary.size() && columns > 0 && (rows == columns || !is_square)).then_some(Matrix {
                rows,
                columns,
                values,
            })
        };
        let (vectors, weights, counts) = (take("vectors", false), take("weights", true), take("counts", true));
        let (vectors, counts) = vectors.zip(counts).ok_or_else(|| unfit(&path, format!("it does not fit {CONFIG}")))?;
        Ok(Self { vocabulary, vectors, weights, graph: Graph { counts, records } })
    }

    fn write(&self, folder: &Path) -> Result<()> {
        let named = [
            ("vectors", Some(&self.vectors)),
            ("weights", self.weights.as_ref()),
            ("counts", Some(&self.graph.counts)),
        ];
        let tensor = |(name, matrix): (&str, Option<&Matrix>)| {
            matrix.map(|it| (name.to_owned(), (vec![it.rows, it.columns], it.values.clone())))
        };
        Checkpoint(named.into_iter().filter_map(tensor).collect()).write(&folder.join(TENSORS))?;
        let config = Config { records: self.graph.records, vocabulary: self.vocabulary.names().to_vec() };
        document::write_json(&folder.join(CONFIG), &config)
    }
}
