//! Many models on the same cases, with paired intervals.

mod board;
mod bootstrap;
mod chart;
mod external;
mod load;
mod report;
mod table;

pub use crate::completion::{Entry, EvalSet, Scoring};
pub use load::{holds_vectors, load_entry};
pub use report::Leaderboard;
