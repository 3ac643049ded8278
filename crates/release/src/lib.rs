//! Gating, publishing, relicensing, deleting and auditing Hub repos. It knows nothing of recipes.
//!
//! Every change to a Hub is observe, plan, apply, verify, receipt. An audit is observe, then compare.

pub mod adopt;
mod apply;
mod attributes;
pub mod audit;
mod baseline;
mod branch;
pub mod bundle;
pub mod card;
pub mod delete;
mod desk;
pub mod draft;
mod exposure;
mod fault;
mod gate;
pub mod import;
mod journal;
mod json_fields;
mod keys;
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
mod secrets;
mod seed;
mod source;
mod stale;
pub mod status;
pub mod verify;

use docket_base::document::{NamedSchema, schema};

pub use desk::{Desk, Pen};
pub use exposure::describe as describe_exposed;
pub use fault::Fault;
pub use gate::data::{Clearance, Data};
pub use keys::Keys;
pub use license::License;
pub use manifest::{Manifest, ensure_distinct};
pub use release::{Release, ReleaseOptions, RepoRelease};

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
