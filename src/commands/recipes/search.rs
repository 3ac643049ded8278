use std::path::PathBuf;

use docket_base::Result;
use docket_base::progress::counted;
use docket_corpus::Corpus;
use docket_learn::ParsedQuery;
use docket_learn::topics::{Found, Ranking, Request, Results, Searcher};
use schemars::JsonSchema;
use serde::Serialize;

use super::exclude::Exclude;
use super::inputs::{ModelOptions, Names, foods, line_index};
use crate::context::Context;
use crate::report::Report;

const TOPICS_SHOWN: usize = 3;

/// Search recipes for dishes that combine ingredients or other words, as in: cookies without nuts
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    words: Names,
    #[command(flatten)]
    model: ModelOptions,
    /// A folder that `corpus build` wrote
    #[arg(long, value_name = "DIR")]
    corpus: PathBuf,
    #[command(flatten)]
    exclude: Exclude,
    /// topics, bm25 or tfidf [default: the one that validation selected]
    #[arg(long, value_name = "NAME", value_parser = ranking)]
    ranking: Option<Ranking>,
    /// Weigh each ingredient this times the one before, such as 0.7
    #[arg(long, value_name = "FACTOR", default_value_t = 1.0, value_parser = falloff)]
    falloff: f32,
    #[command(flatten)]
    display: Display,
}

#[derive(clap::Args)]
pub struct Display {
    /// How many recipes to show
    #[arg(long, value_name = "N", default_value_t = 10, value_parser = clap::value_parser!(u8).range(1..=100))]
    pub top: u8,
    /// Show each recipe's ingredient lines and steps
    #[arg(long)]
    full: bool,
}

fn ranking(typed: &str) -> Result<Ranking, &'static str> {
    let is_typed = |ranking: &Ranking| ranking.name().eq_ignore_ascii_case(&typed.replace('-', ""));
    Ranking::ALL.into_iter().find(is_typed).ok_or("write topics, bm25 or tfidf")
}

fn falloff(typed: &str) -> Result<f32, &'static str> {
    typed
        .parse()
        .ok()
        .filter(|&factor| factor > 0.0 && factor <= 1.0)
        .ok_or("write a number above 0 and up to 1, such as 0.7")
}

#[derive(Serialize, JsonSchema)]
pub struct Searched<'a> {
    /// As it was typed.
    query: &'a [String],
    #[serde(flatten)]
    results: &'a Results,
}

impl Args {
    pub fn run(self, context: &Context) -> Result<Report> {
        let corpus = Corpus::open(&context.input(&self.corpus))?;
        let foods = foods(&corpus.lexicon()?)?;
        let typed = self.words.all();
        let ParsedQuery { wanted: phrases, unwanted } = ParsedQuery::read(&typed, &foods);
        let exclusion = foods.exclusion(&[self.exclude.names, unwanted].concat())?;
        let screen = if exclusion.is_empty() { None } else { line_index(&corpus, &foods)?.screen(&exclusion) };
        let model = self.model.locate(context)?;
        let request = Request {
            phrases: &phrases,
            falloff: self.falloff,
            ranking: self.ranking,
            top: self.display.top.into(),
            lexicons: foods.lexicons(),
            exclusion: &exclusion,
            screen,
        };
        let results = Searcher::open(&model.path, &corpus, Context::cache("search"))?.search(&request)?;
        let heading = format!(
            "Searched {} for {} ({} ranking, {:.1} ms)",
            counted(results.searched, "recipe"),
            phrases.join(", "),
            results.ranking.map_or("", Ranking::name),
            results.milliseconds
        );
        Ok(Report::new(Searched { query: &typed, results: &results }, self.display.show(heading, &results)))
    }
}

impl Display {
    pub fn show(&self, heading: String, results: &Results) -> String {
        let cards = (1..).zip(&results.recipes).map(|(place, it)| format!("{place}. {}", self.card(it).join("\n   ")));
        let mut parts: Vec<_> = [heading].into_iter().chain(cards).collect();
        if results.recipes.is_empty() {
            parts.push("No recipe was found.".to_owned());
        }
        if !results.aliases.is_empty() {
            parts.push(format!("Also found as: {}.", results.aliases.join(", ")));
        }
        parts.extend(results.warnings.iter().map(|warning| format!("! {warning}")));
        parts.join("\n\n")
    }

    fn card(&self, Found { text, missing, topics, .. }: &Found) -> Vec<String> {
        let source: Vec<_> = [&text.source, &text.license].into_iter().flatten().cloned().collect();
        let topics: Vec<_> =
            topics.iter().take(TOPICS_SHOWN).map(|it| format!("{} {:.0}%", it.name, 100.0 * it.share)).collect();
        let listed =
            |label: &str, items: &[String], joint| (!items.is_empty()).then(|| label.to_owned() + &items.join(joint));
        let mut lines = vec![text.title.clone().unwrap_or_else(|| "(untitled)".into())];
        let facts = [
            listed("", &source, " · "),
            text.url.clone(),
            listed("Lacks: ", missing, ", "),
            listed("Topics: ", &topics, ", "),
        ];
        lines.extend(facts.into_iter().flatten());
        if self.full || text.title.is_none() {
            lines.extend(text.lines.iter().map(|line| format!("- {line}")));
            lines.extend(listed("Quantities: ", &text.quantities, ", "));
            lines.extend(text.steps.iter().map(|step| format!("> {step}")));
        }
        lines
    }
}
