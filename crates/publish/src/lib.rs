//! Releasing, relicensing, adopting and deleting Hub repos.
//!
//! Every change to a Hub goes the same way: observe, plan, apply, verify, receipt.
//!
//! ```
//! use docket_base::output::create;
//! use docket_hub::Hub;
//! use docket_local_hub::{LocalHub, Options};
//! use docket_publish::{Manifest, Release, ReleaseOptions, Session};
//! use docket_receipt::{SecretKey, TrustFile, Workspace};
//!
//! let home = tempfile::tempdir()?;
//! let workspace = Workspace::new(home.path());
//! create(&workspace.join("model/README.md"), "---\nlicense: mit\n---\n")?;
//! create(&workspace.join("policies/card.toml"), "licenses = ['mit']\nrequire = ['README.md']")?;
//! let manifest = workspace.join("releases/v1.toml");
//! create(&manifest, "license = 'mit'\nrepos = [{ id = 'acme/model', folder = 'model', policy = 'card' }]")?;
//! let key = SecretKey::generate()?;
//! TrustFile::add_key(&workspace.trust_path(), key.public(), None)?;
//!
//! let server = LocalHub::start(&workspace.join("hub"), Options::default())?;
//! let hub = Hub::new(server.url(), Some(server.owner_token().to_owned()))?;
//! let (mut session, lock) = Session::open_for_writing(&workspace, hub, Default::default(), key)?;
//!
//! // Preparing changes nothing. Publishing gives a receipt for each repo, unless there were faults.
//! let release = Release::prepare(&mut session, &Manifest::read(&manifest)?, ReleaseOptions::default())?;
//! let receipts = release.publish(&mut session, &lock, None)?.expect("the folder passes the gate");
//! assert!(receipts[0].files.contains_key("README.md"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#![deny(missing_docs)]

pub mod adopt;
mod apply;
mod attributes;
pub mod authorise;
mod baseline;
pub mod branch;
mod checkout;
pub mod delete;
pub mod draft;
mod errors;
mod exposure;
pub mod import;
mod intent;
mod journal;
mod manifest;
mod marks;
pub mod observe;
pub mod plan;
pub mod public;
pub mod pull;
mod purged;
mod release;
pub mod relicense;
mod seed;
mod session;
mod stale;

use docket_base::document::{NamedSchema, schema};

pub use exposure::describe as describe_exposed;
pub use intent::{Intent, Purpose};
pub use manifest::{Manifest, ensure_distinct};
pub use release::{Release, ReleaseOptions, RepoRelease};
pub use session::{Session, WriteLock};

/// The schema of every file that this crate reads or writes.
pub fn schemas() -> Vec<NamedSchema> {
    vec![schema::<Manifest>(), schema::<docket_receipt::facts::Policy>(), schema::<relicense::RelicenseFile>()]
}
