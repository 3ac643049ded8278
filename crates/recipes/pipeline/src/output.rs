//! Folders that appear only with their receipt.

use docket_base::output::StagedFolder;
use docket_base::{Error, Result};
use docket_receipt::{Check, Draft, Facts, Outcome, Receipt, ReceiptId, Recorder, folder};

/// Signs for a staged folder and then shows it, so that no output is ever without its receipt.
pub fn sign_and_finish(
    recorder: &Recorder,
    staged: StagedFolder,
    facts: impl Into<Facts>,
    checks: Vec<Check>,
    evidence: Vec<ReceiptId>,
) -> Result<Receipt> {
    if let Some(failed) = checks.iter().find(|check| check.outcome == Outcome::Failed) {
        let message = format!("the {} check failed: {}", failed.name, failed.how);
        return Err(Error::refused(message, "nothing was written; mend the cause and run the command again"));
    }
    let receipt =
        recorder.record(Draft { checks, evidence, ..Draft::new(facts, folder::inventory(staged.path())?) })?;
    staged.finish()?;
    Ok(receipt)
}
