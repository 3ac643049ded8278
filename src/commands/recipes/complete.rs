use docket_base::{Error, Result};
use docket_corpus::{Lexicon, Resolver, Understood};
use docket_learn::predictor::{Completion, Predictor};
use docket_search::MAX_PANTRY;
use schemars::JsonSchema;
use serde::Serialize;

use super::exclude::Exclude;
use super::inputs::{ModelOptions, Names, foods, lexicon};
use crate::context::Context;
use crate::report::Report;

/// Suggest ingredients that go with two or more given ones
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    names: Names,
    #[command(flatten)]
    model: ModelOptions,
    #[command(flatten)]
    exclude: Exclude,
    /// How many suggestions
    #[arg(long, value_name = "N", default_value_t = 10, value_parser = clap::value_parser!(u16).range(1..))]
    top: u16,
}

#[derive(Serialize, JsonSchema)]
pub struct Completed<'a> {
    /// The names that the given ingredients were taken as.
    context: Vec<&'a str>,
    excluded: &'a [Understood],
    #[serde(flatten)]
    completion: &'a Completion,
}

impl Args {
    pub fn run(self, context: &Context) -> Result<Report> {
        let predictor = Predictor::load(&self.model.locate(context)?.path)?;
        let given = Resolver::new(&predictor.vocabulary, &lexicon()?).resolve(&self.names.all())?;
        if !(2..=MAX_PANTRY).contains(&given.len()) {
            let message = format!("the number of different ingredients is {}", given.len());
            return Err(Error::input(message, format!("give from 2 to {MAX_PANTRY}")));
        }
        let foods = foods(&Lexicon::default())?;
        let exclusion = foods.exclusion(&self.exclude.names)?;
        let completion = predictor.complete_without(&given, &exclusion, self.top.into())?;

        let answer = Completed {
            context: given.iter().map(|&id| predictor.vocabulary.name(id)).collect(),
            excluded: exclusion.understood(),
            completion: &completion,
        };
        let suggestions = completion.suggestions.iter();
        let lines = suggestions.map(|found| format!("{:>7.3}  {}", found.score, found.ingredient.replace('_', " ")));
        let notes = exclusion.remarks(completion.unreadable).into_iter().map(|remark| format!("! {remark}"));
        Ok(Report::from_lines(answer, lines.chain(notes)))
    }
}
