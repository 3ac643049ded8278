use docket_base::{Error, Result};
use docket_corpus::Resolver;
use docket_learn::predictor::Predictor;
use docket_search::MAX_PANTRY;
use serde_json::json;

use super::inputs::{ModelOptions, Names, lexicon};
use crate::context::Context;
use crate::report::Report;

/// Suggest ingredients that go with two or more given ones
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    names: Names,
    #[command(flatten)]
    model: ModelOptions,
    /// How many suggestions
    #[arg(long, value_name = "N", default_value_t = 10, value_parser = clap::value_parser!(u16).range(1..))]
    top: u16,
}

impl Args {
    pub fn run(self, context: &Context) -> Result<Report> {
        let predictor = Predictor::load(&self.model.locate(context)?.path)?;
        let given = Resolver::new(&predictor.vocabulary, &lexicon()?).resolve(&self.names.all())?;
        if !(2..=MAX_PANTRY).contains(&given.len()) {
            let message = format!("the number of different ingredients is {}", given.len());
            return Err(Error::input(message, format!("give from 2 to {MAX_PANTRY}")));
        }
        let suggestions = predictor.complete(&given, self.top.into())?;
        let given: Vec<_> = given.iter().map(|&id| predictor.vocabulary.name(id)).collect();
        let lines =
            suggestions.iter().map(|found| format!("{:>7.3}  {}", found.score, found.ingredient.replace('_', " ")));
        Ok(Report::from_lines(json!({ "context": given, "suggestions": suggestions }), lines))
    }
}
