//! Topics and word vectors from recipe text, and the search of a corpus with them.

mod aliases;
mod cache;
mod declaration;
mod evaluate;
mod factors;
mod index;
mod keywords;
mod ranking;
mod search;
mod shelf;
mod train;
mod words;

use std::collections::BTreeMap;
use std::path::Path;

use docket_base::progress::counted;
use docket_base::{Document, Error, Result, document};
use docket_corpus::Written;
use docket_receipt::facts::Score;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use cache::Library;
pub use declaration::Declaration;
pub use keywords::Topic;
pub use ranking::Ranking;
pub use search::{Found, Request, Results};
pub(crate) use train::train;
pub(crate) use words::written;

use crate::checkpoint::Checkpoint;
use crate::export::CardText;
use crate::files::{CONFIG, WEIGHTS};
use crate::matrix::Matrix;
use crate::text::{self, Answer, Sparse, TermList, Terms, TextModel};
use evaluate::Trial;
use factors::{descend, unit};
use words::{Reader, Use, bag};

pub const MODEL: &str = "topics";

const MIXTURE_SWEEPS: usize = 20;

/// For each of a reader's terms, its id in the model and its inverse document frequency.
type Known = [Option<(u32, f32)>];

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Config {
    /// The default.
    ranking: Ranking,
    /// Each ranking's mean score on the validation recipes, by which the default was chosen. Empty if there were none.
    validation: BTreeMap<String, f64>,
    #[schemars(range(min = 1, max = 256))]
    dimension: usize,
    #[schemars(length(min = 1, max = 255))]
    topics: Vec<Topic>,
    #[schemars(length(min = 1))]
    terms: TermList,
}

impl Document for Config {
    const SCHEMA: &'static str = "topics-config.v1";
}

pub struct TopicModel {
    config: Config,
    terms: Terms,
    /// Terms by topics, in columns of length one.
    loadings: Matrix,
    /// The loadings' Gram matrix.
    overlaps: Matrix,
    /// Terms by dimensions: the leading singular vectors.
    vectors: Matrix,
}

impl TopicModel {
    fn new(config: Config, loadings: Matrix, vectors: Matrix) -> Self {
        Self { terms: Terms::new(&config.terms), overlaps: loadings.gram(), config, loadings, vectors }
    }

    pub fn load(folder: &Path) -> Result<Self> {
        text::expect_kind(folder, MODEL)?;
        let (config, path) = (document::read_json::<Config>(&folder.join(CONFIG))?, folder.join(WEIGHTS));
        let (mut tensors, rows) = (Checkpoint::read(&path)?, config.terms.0.len());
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

    fn write(&self, folder: &Path) -> Result<()> {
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
    fn mixture(&self, tf_idf: &Sparse) -> Vec<f32> {
        let mut weights = vec![0.0; self.loadings.columns];
        descend(&mut weights, &self.overlaps, &self.loadings.mix(tf_idf), MIXTURE_SWEEPS);
        weights
    }

    /// A recipe's place among the word vectors. Its title and lines say more of that than its steps do.
    fn vector(&self, bag: &[Use], known: &Known) -> Vec<f32> {
        unit(self.vectors.mix(&weigh(bag, known, |word| (0.3 * word.stressed(9.0, 2.0)).ln_1p())))
    }
}

fn weigh(bag: &[Use], known: &Known, frequency: impl Fn(Use) -> f32) -> Sparse {
    bag.iter().filter_map(|&word| known[word.id as usize].map(|(id, idf)| (id, idf * frequency(word)))).collect()
}

/// With plain counts, so that a recipe's main ingredient leads its topic.
fn tf_idf(bag: &[Use], known: &Known) -> Sparse {
    text::unit(weigh(bag, known, |word| word.count.into()))
}

/// The `count` greatest values above zero, each after its place. Of equals, the earlier comes first.
fn greatest(values: impl IntoIterator<Item = f32>, count: usize) -> Vec<(usize, f32)> {
    let (mut best, mut least) = (Vec::<(usize, f32)>::with_capacity(count + 1), 0.0);
    for (place, value) in values.into_iter().enumerate() {
        if value > least {
            best.insert(best.partition_point(|&(_, kept)| kept >= value), (place, value));
            best.truncate(count);
            least = best.last().filter(|_| best.len() == count).map_or(0.0, |&(_, last)| last);
        }
    }
    best
}

impl TextModel for TopicModel {
    fn score(&self, cases: &[Written], _: Option<&[Written]>) -> Result<Vec<Score>> {
        let help = "give recipes with two tags or more, or with tags that three of them share";
        Trial::new(cases).ok_or_else(|| Error::input("these recipes give no tags to search for", help))?.scores(self)
    }

    fn has_trained_controls(&self) -> bool {
        false
    }

    fn answers(&self) -> Result<Vec<Answer>> {
        let answer = |question: &str, bag: &[Use], known: &Known| {
            let mixture = self.topics().iter().map(|topic| topic.name.clone()).zip(self.mixture(&tf_idf(bag, known)));
            let vector = (1..).map(|number| format!("dimension {number}")).zip(self.vector(bag, known));
            Answer { question: question.to_owned(), values: mixture.chain(vector).collect() }
        };
        let (mut reader, title) = (Reader::new(), "Baked chicken with lemon, rice and chocolate");
        let asked = bag(reader.read(Some(title), &[], &[]));
        // Whatever its language, the model knows these.
        let terms: Vec<_> = self.config.terms.0.iter().map(|(term, _)| term).collect();
        let all: Vec<_> = (0..terms.len() as u32).map(|id| Use { id, count: 1, places: 0 }).collect();
        Ok(vec![
            answer(title, &asked, &self.terms.find_each(&reader.terms)),
            answer("each of the model's terms, once", &all, &self.terms.find_each(&terms)),
        ])
    }

    fn card(&self) -> CardText {
        let Config { ranking, validation, dimension, topics, terms } = &self.config;
        let figures: Vec<_> = validation.iter().map(|(name, value)| format!("{name} {value:.4}")).collect();
        let reason = match figures.join(", ").as_str() {
            "" => "no validation recipes were searched".to_owned(),
            figures => format!("the mean scores on validation recipes were {figures}"),
        };
        let row = |topic: &Topic| {
            format!("| {} | {:.1}% | {} |\n", topic.name, 100.0 * topic.share, topic.keywords.join(", "))
        };
        CardText {
            title: "Recipe topics".into(),
            tag: "topic-modeling",
            summary: format!(
                "This model searches recipes for dishes that combine the words you give. It holds {} from a \
                 non-negative factorisation of TF-IDF, and vectors of {dimension} numbers that relate its {}.",
                counted(topics.len(), "topic"),
                counted(terms.0.len(), "word"),
            ),
            usage: format!(
                "The recipes are not included; bring a corpus of your own:\n\n```sh\n\
                 docket recipe search --model FOLDER_OR_REPO --corpus DIR chicken chocolate\n\
                 docket recipe topics --model FOLDER_OR_REPO\n```\n\nThe default ranking is `{}`; {reason}.",
                ranking.name()
            ),
            scoring: "The held-out recipes are searched for one of their tags, two of them, or two or three of their \
                      ingredients, and those that have all count as relevant. Tags are never indexed. The score is the \
                      default ranking's, and `fts5` is SQLite's BM25.",
            more: format!(
                "\n## Topics\n\n| name | share | keywords |\n|---|--:|---|\n{}",
                topics.iter().map(row).collect::<String>()
            ),
            limits: "The search matches words. An exclusion goes by a recipe's title and lines, and cannot know what is \
                     in a bought product. Stop words and word endings are English. Beyond the lexicon's aliases, \
                     related words are those used in like recipes, not synonyms.",
        }
    }
}
