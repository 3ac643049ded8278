//! Digests, inventories, keys, signed receipts and the ledger that chains them. No network.
//!
//! ```
//! use docket_receipt::facts::Rotation;
//! use docket_receipt::{Draft, Inventory, Ledger, Receipt, SecretKey, Trust, TrustFile};
//!
//! let old_key = SecretKey::generate()?;
//! let new_key = SecretKey::generate()?.public();
//! let receipt = Draft::new(Rotation { new_key }, Inventory::new()).sign(&old_key)?;
//!
//! // A reader checks the signature. Whether its key counts is the reader's own choice.
//! let mut ledger = Ledger::default();
//! ledger.insert(Receipt::parse(receipt.text.as_bytes(), "rotation.json")?);
//! let trust = Trust::new(&TrustFile::of([old_key.public()]), &ledger);
//! assert!(trust.keys.contains_key(&new_key));
//! # Ok::<(), docket_base::Error>(())
//! ```

#![deny(missing_docs)]

mod check;
mod digest;
mod envelope;
#[expect(missing_docs, reason = "most of its comments are part of released schemas")]
pub mod facts;
pub mod folder;
mod history;
mod inventory;
mod key;
mod ledger;
mod names;
pub mod oms;
mod receipt;
mod spellings;
mod statement;
mod trust;
mod verdict;
mod workspace;

pub use check::{Check, CheckName, Outcome};
pub use digest::{GitId, Hasher, ObjectFormat, Sha256};
pub use envelope::Envelope;
pub use facts::{Facts, Kind};
pub use history::{History, RecordedTag};
pub use inventory::{Change, FileChange, FileRecord, Inventory, Likeness, changes};
pub use key::{PublicKey, SecretKey, Signer};
pub use ledger::{Damage, Ledger};
pub use names::{HubId, RepoId, RepoKind, RepoPath, TagName};
pub use receipt::{Draft, Receipt, ReceiptId};
pub use spellings::Spellings;
pub use trust::{Trust, TrustFile};
pub use verdict::{KeyChoice, Verdict};
pub use workspace::{Recorder, Workspace};

use docket_base::document::{NamedSchema, schema};

/// The schema of every file that this crate reads or writes.
pub fn schemas() -> Vec<NamedSchema> {
    [vec![schema::<Envelope>(), schema::<TrustFile>()], facts::schemas(), oms::schemas()].concat()
}
