use std::path::PathBuf;

use docket_base::Result;
use docket_corpus::Corpus;
use docket_demo::verify::{Verified, verify};
use docket_links::Linker;
use docket_receipt::{Draft, Kind, folder};
use docket_search::Ranker;
use serde_json::json;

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

impl Args {
    pub fn run(self, context: &Context) -> Result<Report> {
        let workspace = &context.workspace;
        let path = context.input(&self.corpus);
        let recorder = context.recorder()?;
        let corpus = Corpus::open(&path)?;
        let evidence = vec![workspace.receipt_for(Kind::Corpus, &folder::inventory(&path)?, &path)?.id];
        let dataset = dataset_in(context.input(&self.folder));
        let Verified { facts, files, checks } =
            verify(&corpus, &Linker::load(workspace)?, &Ranker::Heuristic, &dataset)?;
        let receipt = recorder.record(Draft { checks, evidence, ..Draft::new(facts, files) })?;
        Ok(Report::from_lines(json!({ "checks": receipt.checks, "receipt": receipt.id }), closing_lines(&receipt)))
    }
}
