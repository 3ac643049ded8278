use std::path::{Path, PathBuf};
use std::thread;

use docket_base::progress::counted;
use docket_base::{Error, Result};
use docket_corpus::finder::{Answer, Finder, Match, Request, Search};
use docket_corpus::{Corpus, Foods, json_lines, spoken};
use docket_learn::ranker::Policy;
use docket_search::Ranker;

use super::inputs::{Located, built_in_foods, line_index};
use crate::context::Context;
use crate::report::Report;

/// Find the recipes that a pantry can make
#[derive(clap::Args)]
pub struct Args {
    /// A folder that `corpus build` wrote
    #[arg(long, value_name = "DIR")]
    corpus: PathBuf,
    /// What you have, such as Tomatoes "olive oil"
    #[arg(long, value_name = "NAME", num_args = 1.., required_unless_present = "queries")]
    ingredients: Vec<String>,
    /// Answer each line of a JSON Lines file of {"ingredients": [...]}
    #[arg(long, value_name = "FILE", conflicts_with = "ingredients")]
    queries: Option<PathBuf>,
    /// A ranker's run, a package or a Hub repo [default: a fixed heuristic]
    #[arg(long, value_name = "RUN|PACKAGE")]
    ranker: Option<PathBuf>,
    /// heuristic, supervised or reinforce [default: the one that validation selected]
    #[arg(long, requires = "ranker", value_parser = policy)]
    policy: Option<Policy>,
    /// Ingredients that each recipe must have
    #[arg(long, value_name = "NAME", num_args = 1..)]
    must_use: Option<Vec<String>>,
    /// Foods, groups or diets to leave out in any form, such as peanut, dairy, gluten, pork or vegan
    #[arg(long, value_name = "FOOD", num_args = 1..)]
    exclude: Option<Vec<String>>,
    /// Exclude only the very names given, and read no title or line: not for allergies
    #[arg(long)]
    exclude_exactly: bool,
    /// Assume these too; with no names: salt, pepper, water, oil, sugar and flour
    #[arg(long, value_name = "NAME", num_args = 0..)]
    staples: Option<Vec<String>>,
    /// The most ingredients that you may lack
    #[arg(long, value_name = "N|any", default_value = "2", value_parser = missing)]
    max_missing: u8,
    /// The longest total time, as the source states it
    #[arg(long, value_name = "MINUTES", value_parser = clap::value_parser!(u32).range(1..))]
    max_total_minutes: Option<u32>,
    /// The fewest servings, as the source states them
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..))]
    min_servings: Option<u16>,
    /// A language code, such as en
    #[arg(long, value_name = "CODE")]
    language: Option<String>,
    /// Only recipes with a title and steps
    #[arg(long)]
    with_steps: bool,
    /// How many recipes to show
    #[arg(long, value_name = "N", default_value_t = 10, value_parser = clap::value_parser!(u8).range(1..=100))]
    top: u8,
}

fn policy(typed: &str) -> Result<Policy, &'static str> {
    Policy::ALL
        .into_iter()
        .find(|policy| policy.name().eq_ignore_ascii_case(typed))
        .ok_or("write heuristic, supervised or reinforce")
}

/// No recipe has more ingredients than the greatest value, so that stands for any.
fn missing(typed: &str) -> Result<u8, &'static str> {
    if typed.eq_ignore_ascii_case("any") {
        Ok(u8::MAX)
    } else {
        typed.parse().or(Err("write a number up to 255, or any"))
    }
}

impl Args {
    pub fn run(self, context: &Context) -> Result<Report> {
        // Every query waits for the food table, so it is parsed and built while the corpus and the ranker load.
        let built_in = thread::spawn(built_in_foods);
        let corpus = Corpus::open(&context.input(&self.corpus))?;
        let lexicon = corpus.lexicon()?;
        let mut tables = built_in.join().expect("parsing does not panic")?;
        tables.push(lexicon.clone());
        let foods = thread::spawn(|| Foods::new(tables));
        let (policy, ranker) = self.ranker(context)?;
        let foods = foods.join().expect("building the table does not panic");
        let lines = line_index(&corpus, &foods)?;
        let finder = Finder::new(&corpus, &lexicon, &foods, &lines)?;
        let answer = |search: &Search| finder.answer(search, (policy.name(), &ranker), self.top.into());
        let request = Request {
            ingredients: self.ingredients,
            must_use: self.must_use,
            exclude: self.exclude,
            exclude_exactly: Some(self.exclude_exactly),
            staples: self.staples,
            max_missing: Some(self.max_missing),
            max_total_minutes: self.max_total_minutes.map(|minutes| minutes as f32),
            min_servings: self.min_servings,
            language: self.language,
            with_steps: Some(self.with_steps),
        };
        let Some(path) = &self.queries else {
            let answer = answer(&finder.search(&request)?)?;
            return Ok(Report::new(&answer, show(&answer)));
        };
        let answers: Vec<_> =
            read_queries(&context.input(path), &request, &finder)?.iter().map(answer).collect::<Result<_>>()?;
        Ok(Report::new(&answers, answers.iter().map(show).collect::<Vec<_>>().join("\n\n")))
    }

    fn ranker(&self, context: &Context) -> Result<(Policy, Ranker)> {
        let Some(typed) = &self.ranker else { return Ok((Policy::Heuristic, Ranker::Heuristic)) };
        let model = Located::model(context, typed, None)?;
        let policy = self.policy.map_or_else(|| Policy::selected(&model.path), Ok)?;
        Ok((policy, policy.load(&model.path)?))
    }
}

fn read_queries<'a>(path: &Path, defaults: &Request, finder: &Finder<'a>) -> Result<Vec<Search<'a>>> {
    let query = |(line, request): (u64, Request)| {
        let placed = |error: Error| error.within(format!("{}: line {line}", path.display()));
        finder.search(&request.or(defaults.clone())).map_err(placed)
    };
    json_lines(path, r#"{"ingredients": ["egg", "flour"]}"#)?.into_iter().map(query).collect()
}

fn listed(items: &[String]) -> String {
    if items.is_empty() { "nothing".into() } else { items.join(", ") }
}

fn show(answer: &Answer) -> String {
    let count = counted(answer.feasible, "feasible recipe");
    let pantry = spoken(&listed(&answer.ingredients));
    let mut parts = vec![format!("{count} for {pantry} ({} ranking, {:.1} ms)", answer.ranking, answer.milliseconds)];
    if answer.recipes.is_empty() {
        parts.push("Try more ingredients, --staples, a higher --max-missing, or fewer limits.".into());
    }
    parts.extend((1..).zip(&answer.recipes).map(|(place, found)| format!("{place}. {}", card(found).join("\n   "))));
    parts.push(answer.warnings.iter().map(|warning| format!("! {warning}")).collect::<Vec<_>>().join("\n"));
    parts.join("\n\n")
}

fn card(found: &Match) -> Vec<String> {
    let text = &found.text;
    let facts = [
        text.source.clone(),
        text.license.clone(),
        found.total_minutes.map(|minutes| format!("{} min", minutes.ceil())),
        found.servings.map(|servings| format!("serves {servings}")),
        (found.merged > 0).then(|| format!("{} more with these ingredients", found.merged)),
    ];
    let facts = facts.into_iter().flatten().collect::<Vec<_>>().join(" · ");
    let mut lines = vec![text.title.clone().unwrap_or_else(|| "(untitled)".into())];
    lines.extend(Some(facts).filter(|facts| !facts.is_empty()).into_iter().chain(text.url.clone()));
    let unmatched = found.unmatched.iter().map(|line| format!("\"{line}\""));
    let need = Vec::from_iter(found.need.iter().map(|name| spoken(name)).chain(unmatched));
    lines.push(format!("Have: {}", spoken(&listed(&found.have))));
    lines.push(format!("Need: {}", listed(&need)));
    lines.extend(text.lines.iter().map(|line| format!("- {line}")));
    if !text.quantities.is_empty() {
        let quantities: Vec<_> =
            text.quantities.iter().map(|amount| if amount.is_empty() { "?" } else { amount }).collect();
        lines.push(format!("Quantities: {}", quantities.join(", ")));
    }
    lines.extend(text.steps.iter().map(|step| format!("> {step}")));
    lines.extend(found.warnings.iter().map(|warning| format!("! {warning}")));
    lines
}
