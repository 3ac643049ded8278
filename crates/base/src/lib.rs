//! What every docket crate shares: errors, documents, cards' text, git's path patterns, atomic outputs and progress.

pub mod document;
mod error;
pub mod front_matter;
pub mod markdown;
pub mod output;
pub mod patterns;
pub mod progress;
pub mod scratch;
pub mod visible;

pub use document::Document;
pub use error::{Error, Exit, IoContext, Result};
