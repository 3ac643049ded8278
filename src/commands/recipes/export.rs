use std::path::PathBuf;

use docket_base::Result;
use docket_base::progress::{HumanBytes, counted};
use docket_receipt::{Check, Inventory, ReceiptId};
use schemars::JsonSchema;
use serde::Serialize;

use super::closing_lines;
use crate::context::Context;
use crate::report::Report;

/// Package trained models for release, and sign for the files
#[derive(clap::Args)]
pub struct Args {
    /// A run of a predictor, tagger, topic model or writer. For recipe search: a predictor's run or package, and
    /// a ranker's run
    #[arg(required = true, value_name = "RUN")]
    runs: Vec<PathBuf>,
    /// The new package folder
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
}

#[derive(Serialize, JsonSchema)]
pub struct Package<'a> {
    package: String,
    files: &'a Inventory,
    checks: &'a [Check],
    receipt: ReceiptId,
}

impl Args {
    pub fn run(self, context: &Context) -> Result<Report> {
        let recorder = context.recorder()?;
        let out = context.output(&self.out);
        let runs: Vec<_> = self.runs.iter().map(|run| context.input(run)).collect();
        let receipt = docket_pipeline::export(&recorder, &runs, &out)?;

        let files = counted(receipt.files.len(), "file");
        let bytes = receipt.files.values().map(|file| file.bytes).sum();
        let answer = Package {
            package: out.display().to_string(),
            files: &receipt.files,
            checks: &receipt.checks,
            receipt: receipt.id,
        };
        let heading = format!("Exported {}: {files}, {}", out.display(), HumanBytes(bytes));
        Ok(Report::from_lines(answer, [heading].into_iter().chain(closing_lines(&receipt))))
    }
}
