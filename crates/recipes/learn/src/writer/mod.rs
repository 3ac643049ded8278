//! The writer: from ingredients, and perhaps some opening words, to a recipe's steps.

mod compose;
mod declaration;
mod evaluate;
mod guide;
mod model;
mod text_model;
mod train;

pub use compose::{Request, TEMPERATURE};
pub use declaration::{Declaration, MODEL};
pub use model::{Config, NOTICE, Writer};
pub(crate) use train::train;
