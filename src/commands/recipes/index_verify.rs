use std::path::PathBuf;

use docket_base::Result;
use docket_pipeline::index;
use docket_receipt::{Check, ReceiptId};
use schemars::JsonSchema;
use serde::Serialize;

use super::closing_lines;
use crate::commands::datasets::dataset_in;
use crate::context::Context;
use crate::report::Report;

/// Compare every row, link and shard of a dataset with its corpus, and sign for it
#[derive(clap::Args)]
pub struct Args {
    /// A folder that `index build` wrote, or its dataset
    #[arg(value_name = "INDEX")]
    folder: PathBuf,
    /// The corpus that it was built from
    #[arg(long, value_name = "DIR")]
    corpus: PathBuf,
}

#[derive(Serialize, JsonSchema)]
pub struct VerifiedIndex<'a> {
    checks: &'a [Check],
    receipt: ReceiptId,
}

impl Args {
    pub fn run(self, context: &Context) -> Result<Report> {
        let dataset = dataset_in(context.input(&self.folder));
        let receipt = index::verify(&context.recorder()?, &context.input(&self.corpus), &dataset)?;
        Ok(Report::from_lines(VerifiedIndex { checks: &receipt.checks, receipt: receipt.id }, closing_lines(&receipt)))
    }
}
