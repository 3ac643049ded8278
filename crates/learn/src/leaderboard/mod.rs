//! Many models on the same cases, with paired intervals.

mod board;
mod bootstrap;
mod chart;
mod load;
mod outside;
mod report;
mod table;

pub use crate::completion::{Contestant, Course, Scoring};
pub use load::{holds_vectors, load_contestant};
pub use report::Leaderboard;
