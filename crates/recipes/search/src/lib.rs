//! Exact pantry search and ranking over plain arrays. No I/O, so it also builds to WebAssembly.

mod features;
mod find;
mod index;
mod postings;
mod query;
mod ranker;
mod sets;
mod terms;
mod vectors;

pub use features::{FEATURE_NAMES, FEATURES, Features, Featurizer, TIME_FEATURES};
pub use find::{Found, Hit};
pub use index::{Details, Index};
pub use postings::Postings;
pub use query::{MAX_PANTRY, Query, pantry_bucket};
pub use ranker::{HIDDEN, Network, Ranker};
pub use sets::{MAX_LENGTH, Sets};
pub use terms::{Screen, Term, TermIndex, TermIndexWriter, UNREADABLE};
pub use vectors::widest;

/// A position in the vocabulary.
pub type Ingredient = u16;
