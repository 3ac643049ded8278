use std::path::PathBuf;

use docket_base::Result;
use docket_corpus::Corpus;
use docket_learn::topics::{Results, Searcher, Topic, TopicModel};
use schemars::JsonSchema;
use serde::Serialize;

use super::inputs::ModelOptions;
use super::search::Display;
use crate::context::Context;
use crate::report::Report;

const KEYWORDS_LISTED: usize = 8;

/// List a model's topics, or browse one
#[derive(clap::Args)]
pub struct Args {
    /// A topic's name or number, or words of its name
    #[arg(value_name = "NAME")]
    name: Vec<String>,
    #[command(flatten)]
    model: ModelOptions,
    /// Show the named topic's recipes from this corpus
    #[arg(long, value_name = "DIR")]
    corpus: Option<PathBuf>,
    #[command(flatten)]
    display: Display,
}

#[derive(Serialize, JsonSchema)]
#[serde(untagged)]
pub enum Topics<'a> {
    All {
        topics: &'a [Topic],
    },
    One {
        topic: &'a Topic,
        /// With `--corpus`.
        #[serde(flatten)]
        results: Option<&'a Results>,
    },
}

impl Args {
    pub fn run(self, context: &Context) -> Result<Report> {
        let located = self.model.locate(context)?;
        let model = TopicModel::load(&located.path)?;
        let topics = model.topics();
        if self.name.is_empty() {
            return Ok(Report::from_lines(Topics::All { topics }, list(topics)));
        }
        let place = Topic::find(topics, &self.name.join(" "))?;
        let topic = &topics[place];
        let heading = format!("Topic {}, {}: {}", place + 1, topic.name, topic.keywords.join(", "));
        let Some(corpus) = &self.corpus else {
            return Ok(Report::new(
                Topics::One { topic, results: None },
                heading + "\n\nAdd --corpus DIR to see its recipes.",
            ));
        };
        let corpus = Corpus::open(&context.input(corpus))?;
        let results =
            Searcher::open(&located.path, &corpus, Context::cache("search"))?.browse(place, self.display.top.into())?;
        Ok(Report::new(Topics::One { topic, results: Some(&results) }, self.display.show(heading, &results)))
    }
}

fn list(topics: &[Topic]) -> impl Iterator<Item = String> {
    let width = topics.iter().map(|topic| topic.name.chars().count().min(40)).max().unwrap_or(0);
    (1..).zip(topics).map(move |(number, Topic { name, share, keywords })| {
        let keywords = keywords[..keywords.len().min(KEYWORDS_LISTED)].join(", ");
        format!("{number:>3}  {name:<width$}  {:>4.1}%  {keywords}", 100.0 * share)
    })
}
