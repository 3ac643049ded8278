//! A trained embedding, and its files.

use std::path::Path;

use docket_base::{Document, Error, Result, document};
use docket_corpus::Vocabulary;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::graph::Graph;
use crate::checkpoint::{Checkpoint, weights_error};
use crate::completion::{Entry, NativeScorer, sum_rows};
use crate::matrix::Matrix;

const CONFIG: &str = "embedding.json";
const TENSORS: &str = "embedding.safetensors";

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
    pub(super) graph: Graph,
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
        let config = folder.join(CONFIG);
        let path = folder.join(TENSORS);
        let Config { records, vocabulary } = document::read_json(&config)?;
        let vocabulary = Vocabulary::new(vocabulary, config.display())?;
        let mut tensors = Checkpoint::read(&path)?.0;
        let mut take = |name: &str, is_square: bool| {
            let (shape, values) = tensors.remove(name)?;
            let [rows, columns] = shape.try_into().ok()?;
            (rows == vocabulary.size() && columns > 0 && (rows == columns || !is_square)).then_some(Matrix {
                rows,
                columns,
                values,
            })
        };
        let vectors = take("vectors", false);
        let weights = take("weights", true);
        let counts = take("counts", true);
        let (vectors, counts) =
            vectors.zip(counts).ok_or_else(|| weights_error(&path, format!("it does not fit {CONFIG}")))?;
        Ok(Self { vocabulary, vectors, weights, graph: Graph { counts, records } })
    }

    pub(super) fn write(&self, folder: &Path) -> Result<()> {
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

impl From<Embedding> for Entry {
    fn from(embedding: Embedding) -> Self {
        let scorer = |weights: Matrix| -> NativeScorer { Box::new(move |contexts| Ok(sum_rows(&weights, contexts))) };
        Self::new(embedding.vocabulary, embedding.vectors, embedding.weights.map(scorer))
    }
}
