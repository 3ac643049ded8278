//! Topics and word vectors from recipe text, and the search of a corpus with them.

mod aliases;
mod cache;
mod declaration;
mod evaluate;
mod factors;
mod fit;
mod index;
mod index_file;
mod keywords;
mod model;
mod ranking;
mod scoring;
mod search;
mod select;
mod text_model;
mod train;
mod words;

pub use cache::Searcher;
pub use declaration::{Declaration, MODEL};
pub use keywords::Topic;
pub use model::{Config, TopicModel};
pub use ranking::Ranking;
pub use search::{Found, Request, Results};
pub(crate) use train::train;
