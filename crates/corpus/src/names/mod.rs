//! From ingredient lines, and names as people type them, to a vocabulary.

mod checklist;
mod learning;
mod lexicon;
mod likeness;
mod normaliser;
mod resolver;
mod vocabulary;
mod words;

pub use checklist::{Checklist, Ticks};
pub(crate) use learning::Terms;
pub use learning::{LineMatch, match_lines};
pub use lexicon::Lexicon;
pub use likeness::Likeness;
pub(crate) use normaliser::Mention;
pub use normaliser::Normaliser;
pub use resolver::Resolver;
pub use vocabulary::{Vocabulary, canonical};
pub use words::stems;
