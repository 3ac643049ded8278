use std::path::PathBuf;

use docket_base::{Error, Result};
use docket_corpus::Resolver;
use docket_learn::predictor::Predictor;
use docket_search::MAX_PANTRY;
use serde_json::json;

use super::inputs::{Located, lexicon};
use crate::context::Context;
use crate::report::Report;

/// Suggest ingredients that go with the given ones
#[derive(clap::Args)]
pub struct Args {
    /// Two or more ingredients
    #[arg(value_name = "NAME", required_unless_present = "ingredients")]
    names: Vec<String>,
    /// The same, as `recipe find` takes them
    #[arg(long, value_name = "NAME", num_args = 1..)]
    ingredients: Vec<String>,
    /// A run, a package, or a Hub repo
    #[arg(long, value_name = "FOLDER|REPO")]
    model: PathBuf,
    /// A tag, branch or commit of the repo [default: main]
    #[arg(long, value_name = "REV")]
    revision: Option<String>,
    /// How many suggestions
    #[arg(long, value_name = "N", default_value_t = 10, value_parser = clap::value_parser!(u16).range(1..))]
    top: u16,
}

impl Args {
    pub fn run(self, context: &Context) -> Result<Report> {
        let predictor = Predictor::load(&Located::model(context, &self.model, self.revision.as_deref())?.path)?;
        let given =
            Resolver::new(&predictor.vocabulary, &lexicon()?).resolve(&[self.names, self.ingredients].concat())?;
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
