//! A run or an earlier package, from which a package is made.

use std::path::PathBuf;

use docket_receipt::{Inventory, facts};

use crate::manifest::TrainingManifest;

/// A folder whose receipt has been found.
pub struct ExportInput {
    pub folder: PathBuf,
    pub manifest: TrainingManifest,
    /// What the receipt of its corpus states.
    pub corpus: facts::Corpus,
    /// For a package, as against a run, the files that its receipt lists.
    pub exported: Option<Inventory>,
}
