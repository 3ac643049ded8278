//! From ingredient lines, and names as people type them, to a vocabulary.

mod learning;
mod lexicon;
mod likeness;
mod normaliser;
mod resolver;
mod vocabulary;
mod words;

pub(crate) use learning::Terms;
pub use learning::{LineMatch, match_lines};
pub use lexicon::Lexicon;
pub use likeness::Likeness;
pub(crate) use normaliser::Mention;
pub use normaliser::Normaliser;
pub use resolver::Resolver;
pub use vocabulary::{Vocabulary, canonical};
