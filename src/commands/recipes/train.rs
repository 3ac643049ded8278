use std::path::PathBuf;

use docket_base::Result;
use docket_base::progress::HumanCount;
use docket_learn::{Declaration, score_line};
use serde_json::json;

use super::closing_lines;
use super::trainer::{Options, Trainer, read_declared};
use crate::context::Context;
use crate::report::Report;

/// Train the model that a declaration describes, and sign for the run
#[derive(clap::Args)]
pub struct Args {
    /// A TOML file, or a built-in one, such as predictor, predictor-quick, ranker, ease, tagger, topics or writer
    declaration: PathBuf,
    /// The new run folder
    #[arg(long, value_name = "RUN")]
    out: PathBuf,
    #[command(flatten)]
    options: Options,
}

impl Args {
    pub fn run(self, context: &Context) -> Result<Report> {
        let (text, origin) = read_declared(context, &self.declaration)?;
        let mut declaration = Declaration::parse(&text, &origin)?;
        let out = context.output(&self.out);
        let trainer = Trainer::new(context, self.options)?;
        trainer.complete(&mut declaration)?;
        let (training, receipt) = trainer.train(declaration, &out)?;

        let model = &training.model;
        let parameters = HumanCount(training.parameters);
        let mut lines = vec![format!(
            "Trained {}: {model} with {parameters} parameters, in {:.1} s",
            out.display(),
            training.seconds
        )];
        lines.extend(training.scores.iter().map(|score| format!("  {}", score_line(score, training.generated))));
        if training.scores.is_empty() {
            lines.push("  no recipe was held out and scored, so it has no quality score".into());
        }
        let mut json = json!(training);
        json["run"] = json!(out.display().to_string());
        json["receipt"] = json!(receipt.id);
        Ok(Report::from_lines(json, lines.into_iter().chain(closing_lines(&receipt))))
    }
}
