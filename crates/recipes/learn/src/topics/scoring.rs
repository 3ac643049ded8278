//! Three ways to score every recipe for a query.

use docket_base::Result;

use super::factors::unit;
use super::index::Index;
use super::ranking::Ranking;
use super::words::{Lexer, Posting};
use crate::matrix::add_scaled;
use crate::text::{idf, split_words};

/// BM25's, as SQLite has them.
const SATURATION: f32 = 1.2;
const BM25_LENGTH_EFFECT: f32 = 0.75;

// These were chosen on validation recipes.
const LENGTH_EFFECT: f32 = 0.3;
const TITLE_BOOST: f32 = 2.0;
const LINE_BOOST: f32 = 1.0;
const SAME_LINE_WEIGHT: f32 = 1.0 / 3.0;
const RELATED_WORD_WEIGHT: f32 = 0.6;
const VECTOR_WEIGHT: f32 = 0.15;
const MIXTURE_WEIGHT: f32 = 0.05;
/// More than all else can make up.
const EVERY_WORD_BONUS: f32 = 2.0;

impl Ranking {
    /// By row. A recipe that has nothing to do with the query gets zero or less.
    pub(super) fn scores(self, index: &Index, query: &[Word]) -> Vec<f32> {
        let count = index.recipes.len();
        let mut scores = vec![0.0; index.recipes.len()];
        let found = || query.iter().filter(|word| !word.postings.is_empty());
        match self {
            Self::Tfidf => {
                let rarity = |word: &Word| idf(word.postings.len(), count);
                let length = found().map(|word| (word.weight * rarity(word)).powi(2)).sum::<f32>().sqrt();
                for word in found() {
                    let weight = word.weight * rarity(word).powi(2) / length;
                    word.add(&mut scores, |it| weight * f32::from(it.count) / index.recipes[it.id as usize].norm);
                }
            }
            Self::Bm25 => found().for_each(|word| {
                let weight = word.weight * word.odds(count).ln().max(1e-6) * (SATURATION + 1.0);
                word.add(&mut scores, |it| weight * saturated(index, it, it.count.into(), BM25_LENGTH_EFFECT));
            }),
            Self::Topics => {
                let known = query.iter().filter(|word| !word.postings.is_empty() || !word.embedding.is_empty());
                add_each_word(&mut scores, index, &Vec::from_iter(known.copied()));
                add_whole_query(&mut scores, index, query);
                for (row, _) in with_all(&Vec::from_iter(found().copied())) {
                    scores[row] += EVERY_WORD_BONUS;
                }
            }
        }
        scores
    }
}

/// A term of a query.
#[derive(Clone, Copy)]
pub struct Word<'a> {
    pub typed: &'a str,
    /// Which of the query's phrases it is in.
    phrase: usize,
    weight: f32,
    pub postings: &'a [Posting],
    pub embedding: &'a [f32],
}

impl<'a> Word<'a> {
    /// Each phrase that has terms weighs `falloff` times the one before.
    pub fn look_up(index: &Index<'a>, lexer: &Lexer, phrases: &[&'a str], falloff: f32) -> Result<Vec<Self>> {
        let mut words: Vec<Self> = Vec::new();
        for text in phrases {
            let (phrase, weight) = words.last().map_or((0, 1.0), |last| (last.phrase + 1, last.weight * falloff));
            for typed in split_words(text) {
                for term in lexer.terms_of(typed) {
                    words.push(Self {
                        typed,
                        phrase,
                        weight,
                        postings: index.postings(&term)?,
                        embedding: index.embedding(&term)?,
                    });
                }
            }
        }
        Ok(words)
    }

    pub fn posting_in(&self, row: u32) -> Option<Posting> {
        self.postings.binary_search_by_key(&row, |it| it.id).ok().map(|place| self.postings[place])
    }

    /// Against a recipe's having it.
    fn odds(&self, recipes: usize) -> f32 {
        ((recipes - self.postings.len()) as f32 + 0.5) / (self.postings.len() as f32 + 0.5)
    }

    fn add(&self, scores: &mut [f32], score: impl Fn(Posting) -> f32) {
        for &it in self.postings.iter() {
            scores[it.id as usize] += score(it);
        }
    }
}

/// Below one, and slower to approach it in a long recipe.
fn saturated(index: &Index, it: Posting, count: f32, length_effect: f32) -> f32 {
    let length = index.recipes[it.id as usize].length / index.summary.mean_length;
    count / (count + SATURATION * (1.0 - length_effect + length_effect * length))
}

/// Up to one in all: for each word, how a recipe uses it, or else how near the recipe comes to it.
fn add_each_word(scores: &mut [f32], index: &Index, words: &[Word]) {
    let importance = |word: &Word| word.weight * word.odds(index.recipes.len()).ln_1p().sqrt();
    let total = words.iter().map(importance).sum::<f32>().max(f32::MIN_POSITIVE);
    for word in words {
        let mut credits = index.cosines(word.embedding);
        for credit in credits.iter_mut() {
            *credit = RELATED_WORD_WEIGHT * credit.max(0.0);
        }
        for &it in word.postings {
            let literal = saturated(index, it, it.boosted_count(TITLE_BOOST, LINE_BOOST), LENGTH_EFFECT);
            credits[it.id as usize] = (1.0 - SAME_LINE_WEIGHT) * literal;
        }
        add_scaled(scores, importance(word) / total, &credits);
    }
    for phrase in words.chunk_by(|one, other| one.phrase == other.phrase) {
        let weight = SAME_LINE_WEIGHT * phrase.iter().map(importance).sum::<f32>() / total;
        for (row, _) in with_all(phrase).filter(|&(_, places)| places != 0) {
            scores[row] += weight;
        }
    }
}

/// How near a recipe is to the query as a whole, by its vector and by its topics.
fn add_whole_query(scores: &mut [f32], index: &Index, words: &[Word]) {
    let mut embedding = vec![0.0; index.summary.dimension + index.summary.topics.len()];
    for word in words.iter() {
        add_scaled(&mut embedding, word.weight, word.embedding);
    }
    let topics = unit(embedding[index.summary.dimension..].to_vec());
    for ((score, recipe), cosines) in scores.iter_mut().zip(index.recipes).zip(index.cosines(&embedding)) {
        let shared: f32 = recipe.mixture().map(|(topic, weight)| topics[topic] * weight).sum();
        *score += VECTOR_WEIGHT * cosines + MIXTURE_WEIGHT * shared;
    }
}

/// The rows that have all of `words`, each with the places where they stand together.
fn with_all(words: &[Word]) -> impl Iterator<Item = (usize, u16)> {
    let rarest = words.iter().map(|word| word.postings).min_by_key(|postings| postings.len()).unwrap_or_default();
    rarest.iter().filter_map(move |it| {
        let mut others = words.iter().filter(|word| !std::ptr::eq(word.postings, rarest));
        let places = others.try_fold(it.places, |places, word| Some(places & word.posting_in(it.id)?.places))?;
        Some((it.id as usize, places))
    })
}
