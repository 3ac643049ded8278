//! What every docket crate shares: errors, schema-checked documents, atomic outputs and progress.

pub mod document;
mod error;
pub mod output;
pub mod progress;

pub use document::Document;
pub use error::{Error, Exit, IoContext, Result};
