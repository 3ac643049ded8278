use docket_base::progress::{HumanCount, counted};
use docket_base::{Error, Result};
use docket_corpus::Resolver;
use docket_learn::embedding::{Explanation, Pairing};

use super::inputs::{ChemistryFiles, EmbeddingRun, lexicon};
use crate::context::Context;
use crate::report::Report;

const LISTED: usize = 5;

/// Show what speaks for two ingredients together
#[derive(clap::Args)]
pub struct Args {
    /// Two ingredients
    #[arg(required = true, value_name = "NAME")]
    names: Vec<String>,
    #[command(flatten)]
    model: EmbeddingRun,
    #[command(flatten)]
    chemistry: ChemistryFiles,
}

impl Args {
    pub fn run(self, context: &Context) -> Result<Report> {
        let embedding = self.model.load(context)?;
        let lexicon = lexicon()?;
        let given = Resolver::new(&embedding.vocabulary, &lexicon).resolve(&self.names)?;
        let [one, other] = given[..] else {
            let message = format!("the number of different ingredients is {}", given.len());
            return Err(Error::input(message, "give two, and quote a name of several words"));
        };
        let chemistry = self.chemistry.read(context, &embedding.vocabulary)?;
        let explanation = Pairing::new(&embedding, &lexicon).explain(one, other, chemistry.as_ref());
        let lines = lines(&explanation, chemistry.is_some()).into_iter().map(|line| line.replace('_', " "));
        Ok(Report::from_lines(&explanation, lines))
    }
}

fn lines(found: &Explanation, has_chemistry: bool) -> Vec<String> {
    let line = |label: &str, value: Option<f32>, remark: &str| {
        let value = value.map_or("none".into(), |value| format!("{value:+.3}"));
        format!("  {label:<10} {value:>6}  {remark}").trim_end().to_owned()
    };
    let mut together = format!("together in {} of {}", HumanCount(found.together), counted(found.records, "recipe"));
    if !found.is_edge {
        together += ", too seldom to count in the blend";
    }
    let mut lines = vec![
        found.ingredients.join(" + "),
        line("NPMI", found.npmi, &together),
        line("cosine", found.cosine, if found.signals_disagree { "far from the NPMI: the two disagree" } else { "" }),
        line("blend", found.blend, ""),
    ];
    if has_chemistry {
        let shared = &found.shared_compounds;
        let remark = match (found.chemistry_cosine, shared.len()) {
            (None, _) => "the table does not list both".into(),
            (_, 0) => "no shared compound".into(),
            (_, count) => format!(
                "{}, rarest first: {}",
                counted(count, "shared compound"),
                shared[..count.min(LISTED)].join("; ")
            ),
        };
        lines.push(line("chemistry", found.chemistry_cosine, &remark));
    }
    lines.extend(found.bridges.iter().map(|bridge| line("bridge", Some(bridge.npmi), &bridge.ingredient)));
    lines
}
