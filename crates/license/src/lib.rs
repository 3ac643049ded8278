//! Licences by Hub or SPDX spelling, their wording, and the cards that state them.
//!
//! ```
//! use docket_license::{Card, License};
//!
//! let mit: License = "MIT".parse()?;
//! let text = mit.legal_code(Some("Acme Ltd"))?;
//! assert_eq!(mit.departure(&text), None);
//! assert!(mit.departure(&format!("Never sell this.\n{text}")).is_some());
//!
//! // Only the licence changes. The comment and the quotes stay.
//! let card = Card::parse("---\nlicense: 'apache-2.0' # ours\n---\n")?;
//! assert_eq!(card.relicensed(&mit, "LICENSE")?, "---\nlicense: 'mit' # ours\n---\n");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#![deny(missing_docs)]

mod card;
mod files;
mod license;
mod notice;
mod reuse;
mod table;
mod wording;

pub use card::{CARD, Card, Mention};
pub use files::{is_license_file, is_named_like_terms};
pub use license::License;
pub use reuse::{Reuse, reuse};
