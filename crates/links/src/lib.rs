//! Whether a list of links opens: rules for each site, a seeded sample, polite probing and a Wilson interval.

mod address;
mod archive;
mod client;
mod draws;
mod list;
mod page;
mod probe;
pub mod read;
mod rules;
mod survey;
mod tally;
#[cfg(test)]
mod tests;

pub use address::publishable;
pub use archive::pin;
pub use client::Manners;
pub use draws::{Draw, draft_draw, draws_of};
pub use list::{Fingerprint, Link, Sample, summarise};
pub use probe::Prober;
pub use rules::{Captures, Choice, Linker, RULES, Rules};
pub use survey::{SiteSurvey, survey};
pub use tally::Tally;

use docket_base::document::{NamedSchema, schema};

/// The schema of every file that this crate reads or writes.
pub fn schemas() -> Vec<NamedSchema> {
    vec![schema::<Rules>(), schema::<Captures>()]
}
