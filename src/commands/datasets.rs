//! What the commands that vouch for a dataset share.

use std::path::PathBuf;

use docket_base::Result;
use docket_gate::policy;

use crate::context::{Context, built_in_policies};

/// Words that go in a receipt.
pub fn stated(text: &str) -> Result<String, &'static str> {
    if text.trim().is_empty() { Err("it is blank") } else { Ok(text.trim().to_owned()) }
}

/// A dataset's folder, given that or the folder that holds it beside its Space.
pub fn dataset_in(folder: PathBuf) -> PathBuf {
    let inner = folder.join("dataset");
    if inner.is_dir() { inner } else { folder }
}

/// What the `dataset` policy will ask of a draw.
pub fn bound(context: &Context) -> Result<f64> {
    Ok(policy::load(&context.workspace, &built_in_policies(), "dataset")?.rules.link_bound())
}
