//! Ingredient vectors from the pairs in the records, from chemistry, or from the names themselves.

mod declaration;
mod descent;
mod encoder;
mod factorise;
mod graph;
mod ials;
mod model;
mod pairing;
mod skip_gram;
mod train;

pub use declaration::{Declaration, Model};
pub use encoder::ENCODER_FILES;
pub(crate) use encoder::{embed, is_encoder};
pub use model::{Config, Embedding};
pub use pairing::{Explanation, Neighbor, Pairing};
pub use train::Plan;
pub(crate) use train::train;
