//! Searches held-out recipes for their own tags and ingredients, with each ranking and with SQLite's FTS5.

use std::collections::{BTreeMap, BTreeSet};

use docket_base::{Error, Result};
use docket_corpus::Written;
use docket_receipt::facts::Score;
use rand::prelude::*;
use rayon::prelude::*;
use rusqlite::Connection;

use super::index::{self, Index};
use super::index_file::IndexFile;
use super::model::TopicModel;
use super::ranking::Ranking;
use super::scoring::Word;
use super::select::greatest;
use super::words::{Lexer, bag};
use crate::random::stream;
use crate::scores;
use crate::statistics::mean;
use crate::text::split_words;

/// A file of cases gives a recipe's ingredient set as tags that start with this.
pub const INGREDIENT: &str = "ingredient:";
const DEPTH: usize = 10;
const MOST_QUERIES: usize = 1000;
/// A tag that fewer recipes have is not asked for alone.
const LEAST_HOLDERS: usize = 3;

struct Query<'a> {
    phrases: Vec<&'a str>,
    /// The rows that have every one of them as a label.
    relevant: Vec<usize>,
}

impl Query<'_> {
    fn ndcg(&self, rows: impl IntoIterator<Item = usize>) -> f64 {
        let gain = |place: usize| 1.0 / (place as f64 + 2.0).log2();
        let hits = rows.into_iter().enumerate().filter(|(_, row)| self.relevant.binary_search(row).is_ok());
        hits.fold(0.0, |sum, (place, _)| sum + gain(place)) / (0..self.relevant.len().min(DEPTH)).map(gain).sum::<f64>()
    }
}

/// Each recipe's labels of one kind, and each label's rows.
struct Labels<'a> {
    of_recipes: Vec<Vec<&'a str>>,
    holders: BTreeMap<&'a str, BTreeSet<usize>>,
}

impl<'a> Labels<'a> {
    fn new(recipes: &'a [Written], label: impl Fn(&'a str) -> Option<&'a str>) -> Self {
        let labels = |it: &'a Written| Vec::from_iter(BTreeSet::from_iter(it.tags.iter().filter_map(|tag| label(tag))));
        let of_recipes = Vec::from_iter(recipes.iter().map(labels));
        let mut holders = BTreeMap::<_, BTreeSet<_>>::new();
        for (row, labels) in of_recipes.iter().enumerate() {
            for &label in labels.iter() {
                holders.entry(label).or_default().insert(row);
            }
        }
        Self { of_recipes, holders }
    }

    fn common(&self) -> Vec<Vec<&'a str>> {
        self.holders.iter().filter(|(_, rows)| rows.len() >= LEAST_HOLDERS).map(|(&label, _)| vec![label]).collect()
    }

    /// From each recipe, two to `most` of its labels.
    fn combinations(&self, most: usize) -> Vec<Vec<&'a str>> {
        let rng = &mut stream(0, [most, 0, 0]);
        let draw = |labels: &Vec<&'a str>| {
            let count = rng.random_range(2..=most);
            labels.sample(rng, count).copied().collect()
        };
        self.of_recipes.iter().filter(|labels| labels.len() >= 2).map(draw).collect()
    }

    fn queries(&self, mut asked: Vec<Vec<&'a str>>) -> Vec<Query<'a>> {
        asked.shuffle(&mut stream(0, [0; 3]));
        let query = |phrases: Vec<&'a str>| {
            let has_all = |row: &usize| phrases.iter().all(|label| self.holders[label].contains(row));
            Query { relevant: self.holders[phrases[0]].iter().copied().filter(has_all).collect(), phrases }
        };
        asked.into_iter().take(MOST_QUERIES).map(query).collect()
    }
}

/// Recipes to search, and the queries of each metric that they can give.
pub struct Benchmark<'a> {
    recipes: &'a [Written],
    metrics: Vec<(&'static str, Vec<Query<'a>>)>,
}

impl<'a> Benchmark<'a> {
    /// `None` if their labels give no query.
    pub fn new(recipes: &'a [Written]) -> Option<Self> {
        let tags = Labels::new(recipes, |tag| Some(tag).filter(|tag| !tag.starts_with(INGREDIENT)));
        let ingredients = Labels::new(recipes, |tag| tag.strip_prefix(INGREDIENT));
        let mut metrics = vec![
            ("tag nDCG@10", tags.queries(tags.common())),
            ("tag-pair nDCG@10", tags.queries(tags.combinations(2))),
            ("ingredients nDCG@10", ingredients.queries(ingredients.combinations(3))),
        ];
        metrics.retain(|(_, queries)| !queries.is_empty());
        (!metrics.is_empty()).then_some(Self { recipes, metrics })
    }

    /// For each ranking, each metric's value.
    pub fn measure(&self, model: &TopicModel) -> Result<Vec<(Ranking, Vec<f64>)>> {
        let (lexer, index_file) = build_index(model, self.recipes)?;
        let index = Index::new(&index_file)?;
        let values = |ranking: Ranking| {
            let ndcg = |query: &Query| {
                let scores = ranking.scores(&index, &Word::look_up(&index, &lexer, &query.phrases, 1.0)?);
                Ok(query.ndcg(greatest(scores, DEPTH).into_iter().map(|(row, _)| row)))
            };
            let value =
                |(_, queries): &(_, Vec<Query>)| Ok(mean(&queries.par_iter().map(ndcg).collect::<Result<Vec<_>>>()?));
            Ok((ranking, self.metrics.iter().map(value).collect::<Result<_>>()?))
        };
        Ranking::ALL.into_iter().map(values).collect()
    }

    fn measure_fts5(&self) -> rusqlite::Result<Vec<f64>> {
        let fts5 = Fts5::new(self.recipes)?;
        let ndcg = |query: &Query| Ok(query.ndcg(fts5.search(&query.phrases)?.into_iter().map(|(row, _)| row)));
        let value =
            |(_, queries): &(_, Vec<Query>)| Ok(mean(&queries.iter().map(ndcg).collect::<rusqlite::Result<Vec<_>>>()?));
        self.metrics.iter().map(value).collect()
    }

    /// Of the model's default ranking, with the others as controls.
    pub fn scores(&self, model: &TopicModel) -> Result<Vec<Score>> {
        let (ours, fts5) = rayon::join(|| self.measure(model), || self.measure_fts5());
        let fts5 = fts5.map_err(|cause| Error::unfinished(format!("FTS5 failed: {cause}"), "try fewer recipes"))?;
        let (default, others): (Vec<_>, Vec<_>) = ours?.into_iter().partition(|(it, _)| *it == model.config.ranking);
        let controls: Vec<_> =
            others.into_iter().map(|(it, values)| (it.name(), values)).chain([("fts5", fts5)]).collect();
        let score = |(at, (metric, queries)): (usize, &(&str, Vec<Query>))| {
            let controls = controls.iter().map(|(name, values)| ((*name).to_owned(), values[at]));
            scores::new(metric, queries.len(), default[0].1[at], controls)
        };
        Ok(self.metrics.iter().enumerate().map(score).collect())
    }
}

fn build_index(model: &TopicModel, recipes: &[Written]) -> Result<(Lexer, IndexFile)> {
    let mut lexer = Lexer::new();
    let bags = recipes.iter().map(|it| bag(lexer.read(it.title.as_deref(), &it.ingredients, &it.instructions)));
    let bags: Vec<_> = (0..).zip(bags).collect();
    let index_file = index::build(model, &lexer, &bags, 0)?;
    Ok((lexer, index_file))
}

/// The outside control: SQLite's own words, stems and BM25.
struct Fts5(Connection);

impl Fts5 {
    fn new(recipes: &[Written]) -> rusqlite::Result<Self> {
        let connection = Connection::open_in_memory()?;
        connection.execute_batch(
            "CREATE VIRTUAL TABLE recipes USING fts5(title, lines, steps, content = '', tokenize = 'porter'); BEGIN",
        )?;
        for (row, recipe) in (0u32..).zip(recipes) {
            let cells = (row, &recipe.title, recipe.ingredients.join("\n"), recipe.instructions.join("\n"));
            connection
                .prepare_cached("INSERT INTO recipes (rowid, title, lines, steps) VALUES (?, ?, ?, ?)")?
                .execute(cells)?;
        }
        connection.execute_batch("COMMIT")?;
        Ok(Self(connection))
    }

    /// The best rows with any of the words. Each is quoted, and has no quote in it, so none is an operator.
    fn search(&self, phrases: &[&str]) -> rusqlite::Result<Vec<(usize, f64)>> {
        let words: Vec<_> = phrases.iter().flat_map(|phrase| split_words(phrase)).collect();
        let sql = "SELECT rowid, -bm25(recipes) AS score FROM recipes(?) ORDER BY score DESC, rowid LIMIT ?";
        let any = format!("\"{}\"", words.join("\" OR \""));
        let mut statement = self.0.prepare_cached(sql)?;
        statement.query_map((any, DEPTH as u32), |row| Ok((row.get::<_, u32>(0)? as usize, row.get(1)?)))?.collect()
    }
}

#[test]
fn ndcg_discounts_by_place_and_by_what_could_be_found() {
    let query = Query { phrases: Vec::new(), relevant: vec![2, 5] };
    assert_eq!(
        [query.ndcg([5, 2, 1]), query.ndcg([1, 3]), query.ndcg([1, 3, 2])],
        [1.0, 0.0, 0.5 / (1.0 + 1.0 / 3f64.log2())]
    );
}

#[test]
fn bm25_scores_as_fts5_does_and_operators_are_only_words() {
    let titles = ["fig fig rye", "fig oat oat oat ham", "rye", "oat ham", "ham", "yam ham", "yam"];
    let recipes = titles.map(|title| Written { title: Some(title.into()), ..Written::default() });
    let (model, _) = super::fit::fit(&super::declaration::Declaration::default(), &recipes).unwrap();
    let (lexer, index_file) = build_index(&model, &recipes).unwrap();
    let phrases = ["fig", "NOT \"rye*", "NEAR(", "title:-^"];
    let index = Index::new(&index_file).unwrap();
    let ours = greatest(Ranking::Bm25.scores(&index, &Word::look_up(&index, &lexer, &phrases, 1.0).unwrap()), DEPTH);
    let fts5 = Fts5::new(&recipes).unwrap();
    let theirs = fts5.search(&phrases).unwrap();
    assert_eq!((ours.len(), theirs.len(), fts5.search(&["\""]).unwrap().len()), (3, 3, 0));
    assert!(
        ours.iter()
            .zip(&theirs)
            .all(|(ours, theirs)| ours.0 == theirs.0 && (f64::from(ours.1) - theirs.1).abs() < 1e-5)
    );
}
