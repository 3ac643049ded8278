use std::path::PathBuf;

use docket_base::Result;
use docket_corpus::{Columns, Written};
use docket_learn::tagger::Tagger;
use serde_json::{Map, json};

use super::inputs::ModelOptions;
use crate::context::Context;
use crate::report::{self, Report};

/// Predict the tags of each recipe in a file
#[derive(clap::Args)]
pub struct Args {
    /// Recipes, in any form that `corpus build` reads
    file: PathBuf,
    #[command(flatten)]
    model: ModelOptions,
    /// Where a field is, if docket does not know the column's name, such as ingredients=Zutaten
    #[arg(long = "column", value_name = "FIELD=NAME")]
    columns: Vec<String>,
}

impl Args {
    pub fn run(self, context: &Context) -> Result<Report> {
        let mut unclear = Vec::new();
        let recipes = Written::read(&context.input(&self.file), &Columns::new(&self.columns)?, |it| unclear.push(it))?;
        if let [first, rest @ ..] = &unclear[..] {
            report::note(&if rest.is_empty() { first.clone() } else { format!("{first}; so are {} more", rest.len()) });
        }
        if recipes.iter().all(|recipe| recipe.instructions.is_empty()) {
            report::note("no recipe has steps, so the tags are less sure; --column steps=NAME names their column");
        }
        let tagger = Tagger::load(&self.model.locate(context)?.path)?;
        let tagged: Vec<_> = recipes.iter().map(|recipe| &recipe.title).zip(tagger.tag(&recipes)?).collect();
        let items = tagged.iter().map(|(title, tags)| {
            let rounded = |confidence: f32| (f64::from(confidence) * 1e4).round() / 1e4;
            let confidence = Map::from_iter(tags.iter().map(|&(tag, it)| (tag.to_owned(), json!(rounded(it)))));
            json!({ "title": title, "tags": Vec::from_iter(tags.iter().map(|(tag, _)| tag)), "confidence": confidence })
        });
        let lines = (1..).zip(&tagged).map(|(number, (title, tags))| {
            let tags = Vec::from_iter(tags.iter().map(|(tag, confidence)| format!("{tag} {confidence:.2}")));
            format!("{number}. {}\n   {}", title.as_deref().unwrap_or("(no title)"), tags.join(", "))
        });
        Ok(if context.json { Report::new(Vec::from_iter(items), "") } else { Report::from_lines((), lines) })
    }
}
