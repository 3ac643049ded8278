//! The test that predictors and embeddings share: given part of a recipe, rank a hidden ingredient.

mod cases;
mod contestant;
mod course;
mod scores;

pub(crate) use cases::{Case, Known, draw, save_cases, test_files};
pub use contestant::{Contestant, Scoring};
pub(crate) use contestant::{NativeScorer, check_size, sum_rows};
pub use course::Course;
pub(crate) use course::held_out_scores;
pub(crate) use scores::{Cases, NON_STAPLE, hits, mrr, rank, recall, recall_of};
