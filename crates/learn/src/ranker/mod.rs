//! The ranker that orders a pantry's feasible recipes, and its files as the reference publishes them.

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
