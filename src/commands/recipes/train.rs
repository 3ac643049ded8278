use std::path::PathBuf;

use docket_base::Result;
use docket_base::progress::HumanCount;
use docket_learn::{Declaration, score_line};
use docket_receipt::ReceiptId;
use docket_receipt::facts::Training;
use schemars::JsonSchema;
use serde::Serialize;

use super::closing_lines;
use super::trainer::{Options, read_declared};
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

#[derive(Serialize, JsonSchema)]
pub struct Run<'a> {
    run: String,
    receipt: ReceiptId,
    #[serde(flatten)]
    training: &'a Training,
}

impl Args {
    pub fn run(self, context: &Context) -> Result<Report> {
        let (text, origin) = read_declared(context, &self.declaration)?;
        let mut declaration = Declaration::parse(&text, &origin)?;
        let out = context.output(&self.out);
        let trainer = self.options.trainer(context)?;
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
        let answer = Run { run: out.display().to_string(), receipt: receipt.id, training: &training };
        Ok(Report::from_lines(answer, lines.into_iter().chain(closing_lines(&receipt))))
    }
}
