//! All that a search needs of a model and some recipes, so that a query reads neither.

use bytemuck::cast_slice;
use docket_base::Result;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::factors::unit;
use super::index_file::{IndexFile, damaged};
use super::keywords::Topic;
use super::model::{TopicModel, tf_idf};
use super::ranking::Ranking;
use super::select::greatest;
use super::words::{Lexer, Posting};
use crate::text::idf;

/// Raise it whenever the layout changes, or how any of it is worked out.
pub const FORMAT: u32 = 1;
/// A vector's components are stored as whole numbers up to this.
const QUANTISED_MAX: f32 = 127.0;
const STRONGEST_TOPICS: usize = 6;

#[derive(Serialize, Deserialize)]
pub struct IndexSummary {
    pub ranking: Ranking,
    pub topics: Vec<Topic>,
    pub dimension: usize,
    pub mean_length: f32,
}

#[repr(C)]
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
pub struct Recipe {
    pub id: u32,
    /// In terms.
    pub length: f32,
    /// Of its TF-IDF vector.
    pub norm: f32,
    /// Each topic's number, and its weight in 255ths.
    topics: [[u8; 2]; STRONGEST_TOPICS],
}

impl Recipe {
    /// Its strongest topics and their weights, which may be zero.
    pub fn mixture(&self) -> impl Iterator<Item = (usize, f32)> {
        self.topics.into_iter().map(|[topic, weight]| (topic.into(), f32::from(weight) * (1.0 / 255.0)))
    }
}

/// `recipes` are ids, each with its bag of the `lexer`'s terms. All of those are indexed, known to the model or not.
pub fn build(
    model: &TopicModel,
    lexer: &Lexer,
    recipes: &[(u32, Vec<Posting>)],
    fingerprint: u64,
) -> Result<IndexFile> {
    let mut postings = vec![Vec::new(); lexer.terms.len()];
    for (row, (_, bag)) in (0..).zip(recipes) {
        for word in bag.iter() {
            postings[word.id as usize].push(Posting { id: row, ..*word });
        }
    }
    let known = model.terms.find_each(&lexer.terms);
    let dimension = model.config.dimension;
    let rarities: Vec<f32> = postings.iter().map(|postings| idf(postings.len(), recipes.len())).collect();
    let mut vectors = vec![0i8; recipes.len() * dimension];
    let describe = |((id, bag), vector): (&(u32, Vec<Posting>), &mut [i8])| {
        for (kept, value) in vector.iter_mut().zip(model.vector(bag, &known)) {
            *kept = (value * QUANTISED_MAX).round() as i8;
        }
        let mut topics = [[0; 2]; STRONGEST_TOPICS];
        let strongest = greatest(model.mixture(&tf_idf(bag, &known)), STRONGEST_TOPICS);
        for (kept, (topic, weight)) in topics.iter_mut().zip(strongest) {
            *kept = [topic as u8, (weight * 255.0).round() as u8];
        }
        let squares = bag.iter().map(|word| (f32::from(word.count) * rarities[word.id as usize]).powi(2));
        let length = bag.iter().map(|word| f32::from(word.count)).sum();
        Recipe { id: *id, length, norm: squares.sum::<f32>().sqrt(), topics }
    };
    let described: Vec<Recipe> = recipes.par_iter().zip(vectors.par_chunks_mut(dimension)).map(describe).collect();

    let vectors: Vec<i8> = (0..dimension).flat_map(|at| vectors.chunks(dimension).map(move |row| row[at])).collect();
    let mean_length =
        (described.iter().map(|it| f64::from(it.length)).sum::<f64>() / described.len().max(1) as f64) as f32;
    let summary =
        IndexSummary { ranking: model.config.ranking, topics: model.config.topics.clone(), dimension, mean_length };
    let summary = serde_json::to_vec(&summary).expect("it is plain data");
    let mut spellings: Vec<_> = lexer.usual_spellings().into_iter().zip(&postings).collect();
    spellings.sort_by_key(|(_, postings)| postings.len());
    let spellings: String = spellings.into_iter().map(|(spelling, _)| spelling + " ").collect();
    let embedding = |(id, (term, idf)): (usize, &(String, f32))| {
        let parts = unit(model.vectors.row(id).to_vec()).into_iter().chain(model.loadings.row(id).iter().copied());
        (format!("meaning of {term}"), parts.map(|value| value * idf).collect())
    };
    let embeddings: Vec<(String, Vec<f32>)> = model.config.terms.0.iter().enumerate().map(embedding).collect();

    let mut pieces: Vec<(String, &[u8])> = vec![
        ("about".into(), &summary),
        ("recipes".into(), cast_slice(&described)),
        ("vectors".into(), cast_slice(&vectors)),
        ("spellings".into(), spellings.as_bytes()),
    ];
    pieces.extend(
        lexer.terms.iter().zip(&postings).map(|(term, postings)| (format!("uses of {term}"), cast_slice(postings))),
    );
    pieces.extend(embeddings.iter().map(|(name, embedding)| (name.clone(), cast_slice(embedding))));
    IndexFile::new(&pieces, fingerprint)
}

pub struct Index<'a> {
    index_file: &'a IndexFile,
    pub summary: IndexSummary,
    pub recipes: &'a [Recipe],
    /// Every recipe's first component, then every recipe's second, and so on.
    vectors: &'a [i8],
}

impl<'a> Index<'a> {
    pub fn new(index_file: &'a IndexFile) -> Result<Self> {
        let summary = serde_json::from_slice(index_file.get("about")?).map_err(|_| damaged())?;
        Ok(Self { index_file, summary, recipes: index_file.get("recipes")?, vectors: index_file.get("vectors")? })
    }

    /// In the order of the recipes' rows.
    pub fn postings(&self, term: &str) -> Result<&'a [Posting]> {
        self.index_file.get(&format!("uses of {term}"))
    }

    /// A term's vector and then its loadings. Empty if the model lacks it.
    pub fn embedding(&self, term: &str) -> Result<&'a [f32]> {
        self.index_file.get(&format!("meaning of {term}"))
    }

    /// By row, the cosine of the recipe's vector and that of a `embedding`. Zero if that is empty.
    pub fn cosines(&self, embedding: &[f32]) -> Vec<f32> {
        let vector = unit(embedding.iter().take(self.summary.dimension).copied().collect());
        // Both vectors have a length of about `QUANTISED_MAX`, so 16 bits hold their product, and many rows go at once.
        let mut products = vec![0i16; self.recipes.len()];
        for (column, value) in self.vectors.chunks(self.recipes.len().max(1)).zip(vector) {
            let asked = (value * QUANTISED_MAX).round() as i16;
            for (sum, &own) in products.iter_mut().zip(column) {
                *sum += i16::from(own) * asked;
            }
        }
        products.into_iter().map(|product| f32::from(product) * QUANTISED_MAX.powi(-2)).collect()
    }

    /// The recipes' words, commonest last.
    pub fn spellings(&self) -> Result<impl Iterator<Item = &'a str>> {
        Ok(std::str::from_utf8(self.index_file.get("spellings")?).map_err(|_| damaged())?.split_whitespace())
    }
}
