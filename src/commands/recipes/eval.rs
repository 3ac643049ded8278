use std::path::PathBuf;

use docket_base::Result;
use docket_base::progress::counted;
use docket_learn::{evaluate, score_line};

use super::inputs::Located;
use crate::context::Context;
use crate::report::Report;

/// Score a model on held-out recipes, beside its control
#[derive(clap::Args)]
pub struct Args {
    /// A run, a package, or a Hub repo
    #[arg(value_name = "RUN|PACKAGE")]
    model: PathBuf,
    /// JSON Lines of {"context": [...], "target": "..."}, from recipes that the model did not train on
    #[arg(long, value_name = "FILE")]
    cases: Option<PathBuf>,
}

impl Args {
    pub fn run(self, context: &Context) -> Result<Report> {
        let model = Located::model(context, &self.model, None)?;
        let evaluation = evaluate(&model.path, self.cases.as_ref().map(|cases| context.input(cases)).as_deref())?;
        let mut lines: Vec<_> = evaluation.scores.iter().map(|score| score_line(score, evaluation.generated)).collect();
        if evaluation.unknown > 0 {
            lines.push(format!(
                "Counted as misses: {} with a name that the model lacks.",
                counted(evaluation.unknown, "case")
            ));
        }
        if !evaluation.computed {
            lines.push("These scores were recorded in training, and were not computed again.".into());
        }
        if self.cases.is_some() {
            lines.push("Not checked: whether these cases were among the model's training recipes.".into());
        }
        Ok(Report::from_lines(evaluation, lines))
    }
}
