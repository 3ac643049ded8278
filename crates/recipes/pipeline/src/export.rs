//! From signed runs to a signed package.

use std::path::{Path, PathBuf};

use docket_base::output::StagedFolder;
use docket_base::{Error, Result};
use docket_learn::TrainingManifest;
use docket_learn::export::{ExportInput, Exported, is_package};
use docket_receipt::{Facts, Kind, Receipt, ReceiptId, Recorder, Workspace, folder};

use crate::sign_and_finish;

/// Packages `runs` in the new folder `out`. Each must match a trusted receipt.
pub fn export(recorder: &Recorder, runs: &[PathBuf], out: &Path) -> Result<Receipt> {
    let mut evidence = Vec::new();
    let parts: Vec<_> = runs.iter().map(|run| part(recorder.workspace(), run, &mut evidence)).collect::<Result<_>>()?;
    let staged = StagedFolder::new(out)?;
    let Exported { facts, checks } = docket_learn::export::export(&parts, staged.path())?;
    sign_and_finish(recorder, staged, facts, checks, evidence)
}

/// Finds the receipts behind a folder, and adds to `evidence` those that the export rests on.
fn part(workspace: &Workspace, path: &Path, evidence: &mut Vec<ReceiptId>) -> Result<ExportInput> {
    let manifest = TrainingManifest::read(path)?;
    let kind = if is_package(path) { Kind::Export } else { Kind::Training };
    let receipt = workspace.receipt_for(kind, &folder::inventory(path)?, path)?;
    let ledger = workspace.ledger()?;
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
