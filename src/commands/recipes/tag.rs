use std::collections::BTreeMap;
use std::path::PathBuf;

use docket_base::Result;
use docket_base::progress::counted;
use docket_corpus::{Columns, Lexicon, Written};
use docket_learn::tagger::{Tagged, Tagger, Withheld};
use schemars::JsonSchema;
use serde::Serialize;

use super::inputs::{ModelOptions, foods};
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

#[derive(Serialize, JsonSchema)]
pub struct TaggedRecipe<'a> {
    title: Option<&'a str>,
    tags: Vec<&'a str>,
    confidence: BTreeMap<&'a str, f64>,
    /// Tags that the model gave, and that the text does not bear out.
    withheld: &'a [Withheld<'a>],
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
        let foods = foods(&Lexicon::default())?;
        let tagged: Vec<_> = recipes.iter().map(|recipe| &recipe.title).zip(tagger.tag(&recipes, &foods)?).collect();
        let withheld = tagged.iter().map(|(_, it)| it.withheld.len()).sum();
        if withheld > 0 && !context.json {
            report::note(&format!(
                "withheld {} that the text does not bear out; --json says why",
                counted(withheld, "tag")
            ));
        }
        let items = tagged.iter().map(|(title, Tagged { tags, withheld })| {
            let rounded = |confidence: f32| (f64::from(confidence) * 1e4).round() / 1e4;
            TaggedRecipe {
                title: title.as_deref(),
                tags: tags.iter().map(|&(tag, _)| tag).collect(),
                confidence: tags.iter().map(|&(tag, confidence)| (tag, rounded(confidence))).collect(),
                withheld,
            }
        });
        let lines = (1..).zip(&tagged).map(|(number, (title, Tagged { tags, .. }))| {
            let tags = Vec::from_iter(tags.iter().map(|(tag, confidence)| format!("{tag} {confidence:.2}")));
            format!("{number}. {}\n   {}", title.as_deref().unwrap_or("(no title)"), tags.join(", "))
        });
        Ok(if context.json { Report::new(Vec::from_iter(items), "") } else { Report::text_only(lines) })
    }
}
