//! The test that predictors and embeddings share: given part of a recipe, rank a hidden ingredient.

mod cases;
mod scores;

pub use cases::Case;
pub(crate) use cases::{Known, draw, save_cases, test_files};
pub(crate) use scores::{Cases, NON_STAPLE, hits, mrr, rank, recall, recall_of};
