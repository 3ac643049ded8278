//! The ranker, which orders the recipes that a pantry can make. Its files are in llmmm's format.

mod declaration;
mod evaluate;
mod lists;
mod network;
mod policy;
mod queries;
mod train;

pub use declaration::{Declaration, MIN_LIVE_QUERIES, MODEL};
pub use evaluate::{Report, Selection};
pub use policy::{EVALUATION, Policy, PolicyConfig, SEARCH_CONFIG, SearchConfig};
pub(crate) use policy::{POLICY_FILES, check};
pub(crate) use train::train;
