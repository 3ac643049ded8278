//! What a corpus and its models do with names. The names themselves are in `docket_names`.

mod checklist;
mod learning;
mod likeness;
mod list;

pub use checklist::{Checklist, Ticks};
pub(crate) use learning::TermCounts;
pub use learning::{LineMatch, match_lines};
pub use likeness::Likeness;
pub use list::read_vocabulary;
