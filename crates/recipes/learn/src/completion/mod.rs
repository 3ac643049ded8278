//! The test that predictors and embeddings share: given part of a recipe, rank a hidden ingredient.

mod cases;
mod entry;
mod eval_set;
mod scores;

pub(crate) use cases::{Case, EncodedCase, draw, save_cases, test_files};
pub use entry::{Entry, Scoring};
pub(crate) use entry::{NativeScorer, check_size, sum_rows};
pub use eval_set::EvalSet;
pub(crate) use eval_set::held_out_scores;
pub(crate) use scores::{Cases, NON_STAPLE, hits, mrr, rank, recall, recall_of};
