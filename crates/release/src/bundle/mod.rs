//! Recovery bundles: the files that git does not keep, in one archive that a small lock file pins.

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

pub fn schemas() -> Vec<NamedSchema> {
    vec![schema::<Allowlist>(), schema::<Lock>()]
}
