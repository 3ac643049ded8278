//! What every docket crate shares: errors, schema-checked documents, cards' YAML and Markdown, atomic outputs and progress.

pub mod document;
mod error;
pub mod front_matter;
pub mod markdown;
pub mod output;
pub mod progress;
pub mod scratch;

pub use document::Document;
pub use error::{Error, Exit, IoContext, Result};
