//! Gating, publishing, relicensing, deleting and auditing Hub repos. It knows nothing of recipes.
//!
//! Every change to a Hub is observe, plan, apply, verify, receipt. An audit is observe, then compare.

pub mod adopt;
mod apply;
mod attributes;
pub mod audit;
mod branch;
pub mod bundle;
pub mod card;
pub mod delete;
mod desk;
pub mod draft;
mod fault;
mod gate;
mod hub_edits;
pub mod import;
mod journal;
mod json_fields;
mod license;
mod manifest;
mod observe;
mod pins;
pub mod plan;
pub mod policy;
mod public;
pub mod pull;
mod release;
pub mod relicense;
mod source;
pub mod status;
pub mod verify;

use docket_base::document::{NamedSchema, schema};

pub use desk::{Desk, Pen};
pub use fault::Fault;
pub use gate::data::{Clearance, Data};
pub use license::{License, is_license_file};
pub use manifest::{Manifest, ensure_distinct};
pub use release::{Release, RepoRelease};

/// The schema of every file that this crate reads or writes.
pub fn schemas() -> Vec<NamedSchema> {
    [
        vec![schema::<Manifest>(), schema::<docket_receipt::facts::Policy>(), schema::<relicense::RelicenseFile>()],
        bundle::schemas(),
    ]
    .concat()
}

fn pattern(source: &str) -> regex::Regex {
    regex::Regex::new(source).expect("the patterns in this crate are valid")
}
