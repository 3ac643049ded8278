//! What a topic is called, and its keywords by TextRank.

use rayon::prelude::*;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::select::greatest;
use super::words::Posting;
use crate::matrix::{Matrix, add_scaled};

const TOP_RECIPES: usize = 2000;
const CANDIDATES_PER_KEYWORD: usize = 4;
const WINDOW: usize = 4;
const DAMPING: f32 = 0.85;
const WALK_STEPS: usize = 50;
const NAME_WORDS: usize = 3;

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct Topic {
    pub name: String,
    /// Its part of all the training recipes' mixtures.
    pub share: f32,
    pub keywords: Vec<String>,
}

/// `recipes` are the rows of `mixtures` as words in order. `spellings` are those of the rows of `loadings`.
pub fn describe(
    recipes: &[Vec<Posting>],
    [mixtures, loadings]: [&Matrix; 2],
    spellings: &[&str],
    count: usize,
) -> Vec<Topic> {
    let total = mixtures.row_sums().iter().sum::<f32>();
    let spreads = loadings.row_sums();
    let describe = |topic: usize| {
        let terms = greatest(loadings.column(topic), CANDIDATES_PER_KEYWORD * count);
        let best = greatest(mixtures.column(topic), TOP_RECIPES);
        let graph = Graph::new(&terms, loadings.rows, best.iter().map(|&(row, weight)| (&recipes[row][..], weight)));
        let spell = |(node, _): (usize, f32)| spellings[terms[node].0].to_owned();
        // Without titles, the loadings alone give the name.
        let fitness = terms.iter().zip(&graph.in_titles).map(|((_, loading), titled)| loading * (titled + 1e-3));
        // A word such as "cup" is central to every topic, and says nothing of any.
        let ranks = graph.text_rank(&terms).into_iter().zip(&terms);
        let ranks = ranks.map(|(rank, &(term, loading))| rank * loading / spreads[term]);
        Topic {
            name: greatest(fitness, NAME_WORDS).into_iter().map(spell).collect::<Vec<_>>().join("-"),
            share: mixtures.column(topic).sum::<f32>() / total,
            keywords: greatest(ranks, count).into_iter().map(spell).collect(),
        }
    };
    let mut topics: Vec<Topic> = (0..loadings.columns).into_par_iter().map(describe).collect();
    for later in 1..topics.len() {
        if topics[..later].iter().any(|topic| topic.name == topics[later].name) {
            topics[later].name += &format!("-{}", later + 1);
        }
    }
    topics
}

/// A topic's strongest terms, linked where they stand close in its recipes.
struct Graph {
    links: Matrix,
    in_titles: Vec<f32>,
}

impl Graph {
    fn new<'a>(terms: &[(usize, f32)], all_terms: usize, recipes: impl Iterator<Item = (&'a [Posting], f32)>) -> Self {
        let mut nodes = vec![None; all_terms];
        for (node, &(term, _)) in terms.iter().enumerate() {
            nodes[term] = Some(node);
        }
        let mut graph = Self { links: Matrix::zeros(terms.len(), terms.len()), in_titles: vec![0.0; terms.len()] };
        for (words, weight) in recipes {
            for (place, word) in words.iter().enumerate() {
                let Some(node) = nodes[word.id as usize] else { continue };
                graph.in_titles[node] += weight * f32::from(word.is_in_title());
                let near = words[place + 1..].iter().take(WINDOW - 1).filter_map(|other| nodes[other.id as usize]);
                for other in near.filter(|&other| other != node) {
                    graph.links[[node, other]] += weight;
                    graph.links[[other, node]] += weight;
                }
            }
        }
        graph
    }

    /// PageRank, whose walk restarts by the topic's loadings.
    fn text_rank(&self, terms: &[(usize, f32)]) -> Vec<f32> {
        let restarts: Vec<f32> = terms.iter().map(|(_, loading)| (1.0 - DAMPING) * loading).collect();
        let degrees = self.links.row_sums();
        let mut ranks = restarts.clone();
        for _ in 0..WALK_STEPS {
            let mut next = restarts.clone();
            for ((links, degree), rank) in self.links.each_row().zip(&degrees).zip(ranks) {
                add_scaled(&mut next, DAMPING * rank / degree.max(1e-12), links);
            }
            ranks = next;
        }
        ranks
    }
}

#[test]
fn the_word_that_the_others_stand_beside_ranks_first() {
    let recipes = [[0, 3], [1, 3], [2, 3]].map(|ids| ids.map(|id| Posting { id, count: 1, places: 0 }).to_vec());
    let mixtures = Matrix::from_fn(3, 1, |_, _| 1.0);
    let loadings = Matrix::from_fn(4, 1, |term, _| 4.0 - term as f32);
    let topics = describe(&recipes, [&mixtures, &loadings], &["fig", "rye", "oat", "hub"], 2);
    assert_eq!((&*topics[0].name, &*topics[0].keywords.join(" ")), ("fig-rye-oat", "hub fig"));
}
