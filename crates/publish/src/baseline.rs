//! Which receipt each release folder was last in step with, kept in `.docket/folders/`.
//!
//! Receipts cannot say this: a colleague's may arrive through git while the folder stays as it was.

use std::fs;
use std::path::{Path, PathBuf};

use docket_base::{IoContext, Result, output};
use docket_receipt::{History, ReceiptId, Sha256, Workspace};

/// By the folder's place in the workspace, and by the chain's first receipt, which outlasts a rename.
fn file(workspace: &Workspace, history: &History, folder: &Path) -> Result<PathBuf> {
    let root = workspace.root.canonicalize().reading(&workspace.root)?;
    let folder = folder.canonicalize().reading(folder)?;
    let place = folder.strip_prefix(root).unwrap_or(&folder).to_string_lossy();
    let first = history.receipts.first().map(|receipt| receipt.id);
    Ok(workspace.join(".docket").join("folders").join(Sha256::of_json(&(first, place)).to_string()))
}

/// `None` for a folder that has never been released or pulled in this checkout.
pub(crate) fn read(workspace: &Workspace, history: &History, folder: &Path) -> Result<Option<ReceiptId>> {
    Ok(fs::read_to_string(file(workspace, history, folder)?).ok().and_then(|id| id.parse().ok()))
}

/// Notes that the folder has all that the last receipt does.
pub(crate) fn write(workspace: &Workspace, history: &History, folder: &Path) -> Result<()> {
    output::replace(&file(workspace, history, folder)?, history.last.id.to_string())
}
