//! What every docket crate shares: errors, documents, cards' text, git's path patterns, atomic outputs and progress.
//!
//! ```
//! use docket_base::{Exit, document, output};
//!
//! let folder = tempfile::tempdir()?;
//! let path = folder.path().join("notes.txt");
//! output::create(&path, "whole, or not at all")?;
//! assert_eq!(document::read_text(&path)?, "whole, or not at all");
//!
//! // An error says what is wrong, what to do, and which exit code it earns.
//! let error = output::create(&path, "again").unwrap_err();
//! assert_eq!(error.exit(), Exit::BadInput);
//! assert!(error.help().contains("never overwrites"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#![deny(missing_docs)]

pub mod document;
mod error;
pub mod front_matter;
pub mod markdown;
pub mod output;
pub mod patterns;
pub mod progress;
pub mod runtime;
pub mod scratch;
pub mod visible;

pub use document::Document;
pub use error::{Cause, Error, ErrorReport, Exit, IoContext, Result};

/// Compiles one of docket's own regular expressions. Never give it a user's text unescaped.
pub fn pattern(source: &str) -> regex::Regex {
    regex::Regex::new(source).expect("docket's own patterns are valid")
}
