//! All that a search needs of a model and some recipes, so that a query reads neither.

use bytemuck::cast_slice;
use docket_base::Result;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::factors::unit;
use super::keywords::Topic;
use super::model::{TopicModel, tf_idf};
use super::ranking::Ranking;
use super::select::greatest;
use super::shelf::{Shelf, damaged};
use super::words::{Reader, Use};
use crate::text::idf;

/// Raise it whenever the layout changes, or how any of it is worked out.
pub const FORMAT: u32 = 1;
/// A vector's components are stored as whole numbers up to this.
const STEPS: f32 = 127.0;
const STRONGEST_TOPICS: usize = 6;

#[derive(Serialize, Deserialize)]
pub struct About {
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

/// `recipes` are ids, each with its bag of the `reader`'s terms. All of those are indexed, known to the model or not.
pub fn build(model: &TopicModel, reader: &Reader, recipes: &[(u32, Vec<Use>)], binding: u64) -> Result<Shelf> {
    let mut uses = vec![Vec::new(); reader.terms.len()];
    for (row, (_, bag)) in (0..).zip(recipes) {
        bag.iter().for_each(|word| uses[word.id as usize].push(Use { id: row, ..*word }));
    }
    let (known, dimension) = (model.terms.find_each(&reader.terms), model.config.dimension);
    let rarities: Vec<f32> = uses.iter().map(|uses| idf(uses.len(), recipes.len())).collect();
    let mut vectors = vec![0i8; recipes.len() * dimension];
    let describe = |((id, bag), vector): (&(u32, Vec<Use>), &mut [i8])| {
        vector
            .iter_mut()
            .zip(model.vector(bag, &known))
            .for_each(|(kept, value)| *kept = (value * STEPS).round() as i8);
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
    let about = About { ranking: model.config.ranking, topics: model.config.topics.clone(), dimension, mean_length };
    let about = serde_json::to_vec(&about).expect("it is plain data");
    let mut spellings: Vec<_> = reader.usual_spellings().into_iter().zip(&uses).collect();
    spellings.sort_by_key(|(_, uses)| uses.len());
    let spellings: String = spellings.into_iter().map(|(spelling, _)| spelling + " ").collect();
    let meaning = |(id, (term, idf)): (usize, &(String, f32))| {
        let parts = unit(model.vectors.row(id).to_vec()).into_iter().chain(model.loadings.row(id).iter().copied());
        (format!("meaning of {term}"), parts.map(|value| value * idf).collect())
    };
    let meanings: Vec<(String, Vec<f32>)> = model.config.terms.0.iter().enumerate().map(meaning).collect();

    let mut pieces: Vec<(String, &[u8])> = vec![
        ("about".into(), &about),
        ("recipes".into(), cast_slice(&described)),
        ("vectors".into(), cast_slice(&vectors)),
        ("spellings".into(), spellings.as_bytes()),
    ];
    pieces.extend(reader.terms.iter().zip(&uses).map(|(term, uses)| (format!("uses of {term}"), cast_slice(uses))));
    pieces.extend(meanings.iter().map(|(name, meaning)| (name.clone(), cast_slice(meaning))));
    Shelf::new(&pieces, binding)
}

pub struct Index<'a> {
    shelf: &'a Shelf,
    pub about: About,
    pub recipes: &'a [Recipe],
    /// Every recipe's first component, then every recipe's second, and so on.
    vectors: &'a [i8],
}

impl<'a> Index<'a> {
    pub fn new(shelf: &'a Shelf) -> Result<Self> {
        let about = serde_json::from_slice(shelf.get("about")?).map_err(|_| damaged())?;
        Ok(Self { shelf, about, recipes: shelf.get("recipes")?, vectors: shelf.get("vectors")? })
    }

    /// In the order of the recipes' rows.
    pub fn uses(&self, term: &str) -> Result<&'a [Use]> {
        self.shelf.get(&format!("uses of {term}"))
    }

    /// A term's vector and then its loadings. Empty if the model lacks it.
    pub fn meaning(&self, term: &str) -> Result<&'a [f32]> {
        self.shelf.get(&format!("meaning of {term}"))
    }

    /// By row, the cosine of the recipe's vector and that of a `meaning`. Zero if that is empty.
    pub fn likeness(&self, meaning: &[f32]) -> Vec<f32> {
        let vector = unit(meaning.iter().take(self.about.dimension).copied().collect());
        // Both vectors have a length of about `STEPS`, so 16 bits hold their product, and many rows go at once.
        let mut products = vec![0i16; self.recipes.len()];
        for (column, value) in self.vectors.chunks(self.recipes.len().max(1)).zip(vector) {
            let asked = (value * STEPS).round() as i16;
            products.iter_mut().zip(column).for_each(|(sum, &own)| *sum += i16::from(own) * asked);
        }
        products.into_iter().map(|product| f32::from(product) * STEPS.powi(-2)).collect()
    }

    /// The recipes' words, commonest last.
    pub fn spellings(&self) -> Result<impl Iterator<Item = &'a str>> {
        Ok(std::str::from_utf8(self.shelf.get("spellings")?).map_err(|_| damaged())?.split_whitespace())
    }
}
