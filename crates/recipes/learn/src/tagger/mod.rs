//! The tagger: from a recipe's name, minutes, ingredients and steps to a set of tags.

mod claims;
mod declaration;
mod direct;
mod model;
mod sequence;
mod stand_ins;
mod tags;
mod train;

pub use declaration::{Declaration, Form, MODEL};
pub use model::{Config, Tagged, Tagger, Withheld};
pub(crate) use train::train;
