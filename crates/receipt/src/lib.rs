//! Digests, inventories, keys, signed receipts and the ledger that chains them. No network.

mod check;
mod digest;
mod envelope;
pub mod facts;
pub mod folder;
mod history;
mod inventory;
mod key;
mod ledger;
mod names;
pub mod oms;
mod receipt;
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
pub use key::{PublicKey, SecretKey};
pub use ledger::{Damage, Ledger};
pub use names::{HubId, RepoId, RepoKind, RepoPath, TagName};
pub use receipt::{Draft, Receipt, ReceiptId};
pub use trust::{Trust, TrustFile};
pub use verdict::{KeyChoice, Verdict};
pub use workspace::{Notary, Workspace};

use docket_base::document::{NamedSchema, schema};

/// The schema of every file that this crate reads or writes.
pub fn schemas() -> Vec<NamedSchema> {
    [vec![schema::<Envelope>(), schema::<TrustFile>()], facts::schemas(), oms::schemas()].concat()
}
