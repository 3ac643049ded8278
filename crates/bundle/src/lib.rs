//! Recovery bundles: the files that git does not keep, in one archive that a small lock file pins.
//!
//! ```
//! use docket_base::output::create;
//! use docket_receipt::Workspace;
//!
//! let home = tempfile::tempdir()?;
//! let workspace = Workspace::new(home.path());
//! create(&workspace.join("data/rows.txt"), "a row")?;
//! create(&workspace.join(docket_bundle::ALLOWLIST_FILE), r#"{ "data_files": ["data"] }"#)?;
//! docket_bundle::pack(&workspace, None)?;
//!
//! std::fs::remove_dir_all(workspace.join("data"))?;
//! docket_bundle::restore(&workspace, None)?;
//! assert_eq!(std::fs::read_to_string(workspace.join("data/rows.txt"))?, "a row");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#![deny(missing_docs)]

mod archive;
mod files;
mod gzip;
mod names;
mod pack;
mod restore;
#[cfg(test)]
mod tests;

use docket_base::document::{NamedSchema, schema};

pub use files::{ALLOWLIST_FILE, Allowlist, LOCK_FILE, Lock};
pub use pack::{Omission, Packed, pack};
pub use restore::{Restored, Survey, restore, verify};

/// Where in a workspace archives go, unless another place is named.
pub const FOLDER: &str = "bundles";

/// The schema of every file that this crate reads or writes.
pub fn schemas() -> Vec<NamedSchema> {
    vec![schema::<Allowlist>(), schema::<Lock>()]
}
