//! Whether a list of links opens: rules for each site, a seeded sample, polite probing and a Wilson interval.
//!
//! ```
//! use docket_links::Tally;
//!
//! // To show that 95% of all links open, a sample must do better than 95%.
//! let sample = |successes| Tally { n: 300, successes, exact: false };
//! assert!(!sample(285).passes(0.95));
//! assert!(sample(297).passes(0.95));
//! ```

#![deny(missing_docs)]

mod address;
mod archive;
mod client;
mod draws;
mod list;
mod page;
mod probe;
pub mod read;
mod rules;
mod signing;
mod survey;
mod tally;
#[cfg(test)]
mod tests;

pub use address::publishable;
pub use archive::pin;
pub use client::ProbeOptions;
pub use draws::{Draw, draft_draw, draws_of};
pub use list::{Fingerprint, Link, Sample, summarise};
pub use probe::Prober;
pub use rules::{Captures, Choice, Linker, RULES, Rules};
pub use signing::{check, overrule};
pub use survey::{SiteSurvey, survey};
pub use tally::Tally;

use docket_base::document::{NamedSchema, schema};

/// The schema of every file that this crate reads or writes.
pub fn schemas() -> Vec<NamedSchema> {
    vec![schema::<Rules>(), schema::<Captures>()]
}
