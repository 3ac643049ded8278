//! The gate: whether a set of files may be released under a policy and a licence. It needs no Hub, and never writes.
//!
//! ```
//! use docket_gate::{Folder, Gate};
//! use docket_receipt::facts::{NamedPolicy, Policy};
//! use docket_receipt::{CheckName, RepoKind};
//!
//! let folder = tempfile::tempdir()?;
//! std::fs::write(folder.path().join("README.md"), "---\nlicense: mit\n---\n")?;
//! std::fs::write(folder.path().join("model.pkl"), "weights")?;
//!
//! let rules = Policy { licenses: vec!["mit".into()], allow: vec!["*".into()], ..Policy::default() };
//! let policy = NamedPolicy { name: "anything".into(), rules };
//! let license = "mit".parse()?;
//! let inspection = Gate::new(RepoKind::Model, &policy, &license).inspect(&Folder::open(folder.path())?)?;
//!
//! let [fault] = &inspection.faults[..] else { panic!("one fault was expected") };
//! assert_eq!((&fault.check, fault.path.as_str()), (&CheckName::Pickles, "model.pkl"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#![deny(missing_docs)]

mod data;
mod fault;
mod gate;
pub mod json_fields;
pub mod policy;
pub mod secrets;
mod source;

pub use data::{Clearance, Data};
pub use fault::{Fault, check, refusal};
pub use gate::{Gate, Inspection, allow_list, evidence, is_pickle_name};
pub use source::{Folder, Source};
