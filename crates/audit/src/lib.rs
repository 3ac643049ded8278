//! Checking Hub repos and local folders against receipts. Nothing here writes to a Hub or a workspace.
//!
//! ```
//! use docket_audit::{Audit, Request};
//! use docket_receipt::facts::Rotation;
//! use docket_receipt::{Draft, Inventory, Ledger, SecretKey, Verdict};
//!
//! let key = SecretKey::generate()?;
//! let mut ledger = Ledger::default();
//! ledger.insert(Draft::new(Rotation { new_key: key.public() }, Inventory::new()).sign(&key)?);
//!
//! // With no Hub only the receipts are checked, and with no pinned key nothing counts as verified.
//! let audit = Audit::run(ledger, &Request::default())?;
//! assert_eq!(audit.verdict, Verdict::SelfConsistent);
//! # Ok::<(), docket_base::Error>(())
//! ```

#![deny(missing_docs)]

mod audit;
mod keys;
pub mod status;
pub mod verify;

pub use audit::{Audit, Event, Finding, KeyUse, RepoAudit, Request, Standing, TagStanding, TagSummary, is_report};
pub use keys::Keys;
