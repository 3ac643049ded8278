use std::path::{Path, PathBuf};

use docket_base::output::StagedFolder;
use docket_base::progress::{HumanBytes, counted};
use docket_base::{Error, Result};
use docket_learn::TrainingManifest;
use docket_learn::export::{ExportInput, Exported, export, is_package};
use docket_receipt::{Facts, Kind, ReceiptId, folder};
use serde_json::json;

use super::{closing_lines, sign_and_finish};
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

impl Args {
    pub fn run(self, context: &Context) -> Result<Report> {
        let recorder = context.recorder()?;
        let out = context.output(&self.out);
        let mut evidence = Vec::new();
        let parts: Vec<_> =
            self.runs.iter().map(|run| part(context, &context.input(run), &mut evidence)).collect::<Result<_>>()?;
        let staged = StagedFolder::new(&out)?;
        let Exported { facts, checks } = export(&parts, staged.path())?;
        let receipt = sign_and_finish(&recorder, staged, facts, checks, evidence)?;
        let files = counted(receipt.files.len(), "file");
        let bytes = receipt.files.values().map(|file| file.bytes).sum();
        let json = json!({
            "package": out.display().to_string(),
            "files": receipt.files,
            "checks": receipt.checks,
            "receipt": receipt.id,
        });
        let heading = format!("Exported {}: {files}, {}", out.display(), HumanBytes(bytes));
        Ok(Report::from_lines(json, [heading].into_iter().chain(closing_lines(&receipt))))
    }
}

/// Finds the receipts behind a folder, and adds to `evidence` those that the export rests on.
fn part(context: &Context, path: &Path, evidence: &mut Vec<ReceiptId>) -> Result<ExportInput> {
    let manifest = TrainingManifest::read(path)?;
    let kind = if is_package(path) { Kind::Export } else { Kind::Training };
    let receipt = context.workspace.receipt_for(kind, &folder::inventory(path)?, path)?;
    let ledger = context.workspace.ledger()?;
    evidence.push(receipt.id);
    let corpus = ledger.lineage([receipt.id]).into_iter().find_map(|earlier| match &earlier.facts {
        Facts::Corpus(corpus) => Some((**corpus).clone()),
        _ => None,
    });
    let corpus = corpus.ok_or_else(|| {
        Error::refused(format!("the corpus receipt behind {} is missing", path.display()), "restore it to receipts/")
    })?;
    Ok(ExportInput {
        folder: path.to_owned(),
        manifest,
        corpus,
        exported: (kind == Kind::Export).then(|| receipt.files.clone()),
    })
}
