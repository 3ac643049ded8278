use docket_base::progress::HumanCount;
use docket_base::{Error, Result};
use docket_corpus::Resolver;
use docket_learn::embedding::{Neighbor, Pairing};
use schemars::JsonSchema;
use serde::Serialize;

use super::inputs::{EmbeddingRun, lexicon};
use crate::context::Context;
use crate::report::Report;

/// List the ingredients that go best with one
#[derive(clap::Args)]
pub struct Args {
    #[arg(required = true, value_name = "NAME")]
    name: Vec<String>,
    #[command(flatten)]
    model: EmbeddingRun,
    /// How many
    #[arg(short = 'k', long, value_name = "N", default_value_t = 10)]
    #[arg(value_parser = clap::value_parser!(u16).range(1..))]
    top: u16,
    /// Keep near-duplicates, such as brown rice beside rice
    #[arg(long)]
    raw: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct Neighbors<'a> {
    ingredient: &'a str,
    neighbors: Vec<Neighbor>,
}

impl Args {
    pub fn run(self, context: &Context) -> Result<Report> {
        let embedding = self.model.load(context)?;
        let lexicon = lexicon()?;
        let [id] = Resolver::new(&embedding.vocabulary, &lexicon).resolve(&[self.name.join(" ")])?[..] else {
            return Err(Error::input("that is not one ingredient", "give one; `recipe complete` takes several"));
        };
        let neighbors = Pairing::new(&embedding, &lexicon).neighbors(id, self.top.into(), self.raw);
        let cell = |value: Option<f32>| value.map(|value| format!("{value:+.3}")).unwrap_or_default();
        let mut lines = vec![" blend    NPMI  cosine  together".to_owned()];
        lines.extend(neighbors.iter().map(|found| {
            let [blend, npmi, cosine] = [found.blend, found.npmi, found.cosine].map(cell);
            let together = HumanCount(found.together).to_string();
            let name = found.ingredient.replace('_', " ");
            format!("{blend:>6}  {npmi:>6}  {cosine:>6}  {together:>8}  {name}")
        }));
        if neighbors.is_empty() {
            lines = vec!["It has no vector in this model, and no edge in its graph.".into()];
        }
        Ok(Report::from_lines(Neighbors { ingredient: embedding.vocabulary.name(id), neighbors }, lines))
    }
}
