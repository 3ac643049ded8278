//! What the commands that vouch for a dataset share.

use std::path::PathBuf;

use docket_base::Result;
use docket_gate::policy;
use docket_receipt::Receipt;

use crate::context::{Context, built_in_policies};

/// Words that go in a receipt.
pub fn stated(text: &str) -> Result<String, &'static str> {
    if text.trim().is_empty() { Err("it is blank") } else { Ok(text.trim().to_owned()) }
}

/// A dataset's folder, given that or the folder that holds it beside its Space.
pub fn dataset_in(folder: PathBuf) -> PathBuf {
    Some(folder.join("dataset")).filter(|inner| inner.is_dir()).unwrap_or(folder)
}

/// What the `dataset` policy will ask of a draw.
pub fn bound(context: &Context) -> Result<f64> {
    Ok(policy::load(&context.workspace, &built_in_policies(), "dataset")?.rules.link_bound())
}

/// The workspace's receipts that its own keys signed, oldest first.
pub fn trusted_receipts(context: &Context) -> Result<Vec<Receipt>> {
    let ledger = context.workspace.ledger()?;
    let trust = context.workspace.trust(&ledger)?;
    Ok(ledger.all().into_iter().filter(|receipt| trust.accepts(receipt)).cloned().collect())
}
