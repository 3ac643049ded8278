//! A trained topic model: its files, and how it describes a recipe.

use std::collections::BTreeMap;
use std::path::Path;

use docket_base::{Document, Result, document};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::declaration::MODEL;
use super::factors::{descend, unit};
use super::keywords::Topic;
use super::ranking::Ranking;
use super::words::Posting;
use crate::checkpoint::Checkpoint;
use crate::files::{CONFIG, WEIGHTS};
use crate::manifest::expect_kind;
use crate::matrix::Matrix;
use crate::text::{self, Sparse, TermIndex, TermList};

const MIXTURE_SWEEPS: usize = 20;

/// For each of a lexer's terms, its id in the model and its inverse document frequency.
pub(super) type KnownTerms = [Option<(u32, f32)>];

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Config {
    /// The default.
    pub(super) ranking: Ranking,
    /// Each ranking's mean score on the validation recipes, by which the default was chosen. Empty if there were none.
    pub(super) validation: BTreeMap<String, f64>,
    #[schemars(range(min = 1, max = 256))]
    pub(super) dimension: usize,
    #[schemars(length(min = 1, max = 255))]
    pub(super) topics: Vec<Topic>,
    #[schemars(length(min = 1))]
    pub(super) terms: TermList,
}

impl Document for Config {
    const SCHEMA: &'static str = "topics-config.v1";
}

pub struct TopicModel {
    pub(super) config: Config,
    pub(super) terms: TermIndex,
    /// Terms by topics, in columns of length one.
    pub(super) loadings: Matrix,
    /// The loadings' Gram matrix.
    overlaps: Matrix,
    /// Terms by dimensions: the leading singular vectors.
    pub(super) vectors: Matrix,
}

impl TopicModel {
    pub(super) fn new(config: Config, loadings: Matrix, vectors: Matrix) -> Self {
        Self { terms: TermIndex::new(&config.terms), overlaps: loadings.gram(), config, loadings, vectors }
    }

    pub fn load(folder: &Path) -> Result<Self> {
        expect_kind(folder, MODEL)?;
        let config = document::read_json::<Config>(&folder.join(CONFIG))?;
        let path = folder.join(WEIGHTS);
        let mut tensors = Checkpoint::read(&path)?;
        let rows = config.terms.0.len();
        let layout = [("loadings", config.topics.len()), ("vectors", config.dimension)];
        let shapes = layout.map(|(name, columns)| (name.to_owned(), (vec![rows, columns], Vec::new())));
        tensors.check_layout(&Checkpoint(shapes.into()), &path)?;
        let [loadings, vectors] = layout.map(|(name, columns)| Matrix {
            rows,
            columns,
            values: tensors.0.remove(name).expect("the layout was checked").1,
        });
        Ok(Self::new(config, loadings, vectors))
    }

    pub(super) fn write(&self, folder: &Path) -> Result<()> {
        let named = [("loadings", &self.loadings), ("vectors", &self.vectors)];
        let tensors = named.map(|(name, it)| (name.to_owned(), (vec![it.rows, it.columns], it.values.clone())));
        Checkpoint(tensors.into()).write(&folder.join(WEIGHTS))?;
        document::write_json(&folder.join(CONFIG), &self.config)
    }

    /// Commonest first.
    pub fn topics(&self) -> &[Topic] {
        &self.config.topics
    }

    /// The weights with which the topics best add up to a recipe's TF-IDF.
    pub(super) fn mixture(&self, tf_idf: &Sparse) -> Vec<f32> {
        let mut weights = vec![0.0; self.loadings.columns];
        descend(&mut weights, &self.overlaps, &self.loadings.mix(tf_idf), MIXTURE_SWEEPS);
        weights
    }

    /// A recipe's place among the word vectors. Its title and lines say more of that than its steps do.
    pub(super) fn vector(&self, bag: &[Posting], known: &KnownTerms) -> Vec<f32> {
        unit(self.vectors.mix(&weigh(bag, known, |word| (0.3 * word.boosted_count(9.0, 2.0)).ln_1p())))
    }
}

fn weigh(bag: &[Posting], known: &KnownTerms, frequency: impl Fn(Posting) -> f32) -> Sparse {
    bag.iter().filter_map(|&word| known[word.id as usize].map(|(id, idf)| (id, idf * frequency(word)))).collect()
}

/// With plain counts, so that a recipe's main ingredient leads its topic.
pub(super) fn tf_idf(bag: &[Posting], known: &KnownTerms) -> Sparse {
    text::unit(weigh(bag, known, |word| word.count.into()))
}
