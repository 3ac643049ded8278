//! What every package has, whatever its model: a card, a licence, and a file of answers to repeat.

mod base;
mod card;
mod files;
mod input;
mod license;

pub(crate) use base::check_license;
pub(crate) use card::{CardText, render_card, score_table};
pub use files::is_package;
pub(crate) use files::{CARD, TOLERANCE, VERIFICATION, copy, hash};
pub use input::ExportInput;
pub(crate) use license::{LICENSE, ReleasePolicy, write_license, write_release_policy};
