//! What ingredient words mean: names as people write them, what each food is made from, and the one rule for
//! exclusions. No I/O, so the page runs this same code as WebAssembly.

mod error;
mod foods;
mod lexicon;
mod normaliser;
mod resolver;
mod vocabulary;
mod words;

pub use error::NameError;
pub use foods::{Exclusion, Foods, Reading, Understood, Verdict};
pub use lexicon::Lexicon;
pub use normaliser::{Mention, Normaliser};
pub use resolver::Resolver;
pub use vocabulary::{MAX_NAMES, Vocabulary, canonical, spoken};
pub use words::{fold, stems};
