//! The masked-set predictor: given some of a recipe's ingredients, which is missing?

mod declaration;
mod evaluate;
mod examples;
mod model;
mod network;
mod train;

pub use declaration::{Declaration, MODEL};
pub(crate) use evaluate::score_files;
pub use model::{Completion, Config, Predictor, Suggestion};
pub use network::Architecture;
pub(crate) use train::train;
