//! What every package has, whatever its model: a card, a licence, and a file of answers to repeat.

mod base;
mod card;
mod files;
mod part;
mod terms;

pub(crate) use base::check_license;
pub(crate) use card::{CardText, render_card, score_table};
pub use files::is_package;
pub(crate) use files::{CARD, TOLERANCE, VERIFICATION, copy, hash};
pub use part::Part;
pub(crate) use terms::{LICENSE, ReleasePolicy, write_release_policy, write_terms};
