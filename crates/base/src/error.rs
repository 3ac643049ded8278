//! One error type: what went wrong, what to do about it, and the exit code that it earns.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use schemars::JsonSchema;
use serde::Serialize;

/// A result whose error is docket's own.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// How a command ends. The order is the rank: where several apply, the greatest is reported.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Exit {
    /// Done or verified.
    #[default]
    Done,
    /// Could not finish, or could not make a check that was asked for.
    Unfinished,
    /// A gate refused, or a check found a difference.
    Refused,
    /// Bad usage or unreadable input.
    BadInput,
}

impl Exit {
    /// The process's exit code.
    pub fn code(self) -> u8 {
        match self {
            Self::Done => 0,
            Self::Refused => 1,
            Self::BadInput => 2,
            Self::Unfinished => 3,
        }
    }
}

/// The error of the library or the system that a failure came from.
pub type Cause = Arc<dyn std::error::Error + Send + Sync>;

/// Why a command stopped. Its text says what went wrong and where, and [`Error::help`] what to do.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the fields' names say what they are")]
pub enum Error {
    /// A file cannot be read, or is not what its name says.
    #[error("cannot read {}: {cause}", path.display())]
    Read {
        path: PathBuf,
        #[source]
        cause: Cause,
    },
    /// A file cannot be written.
    #[error("cannot write {}: {cause}", path.display())]
    Write {
        path: PathBuf,
        #[source]
        cause: Cause,
    },
    /// A document does not parse, or does not fit its schema.
    #[error("{origin}: {problem}")]
    Invalid { origin: String, schema: &'static str, problem: String },
    /// Another error, with the file or repo that it arose in.
    #[error("{place}: {cause}")]
    Within {
        place: String,
        #[source]
        cause: Box<Error>,
    },
    /// A gate refused, or a check found a difference.
    #[error("{message}")]
    Refused { message: String, help: String },
    /// Any other bad usage or input.
    #[error("{message}")]
    Input { message: String, help: String },
    /// The work or a check could not be finished, and may be tried again.
    #[error("{message}")]
    Unfinished { message: String, help: String },
}

impl Error {
    /// See [`Error::Refused`].
    pub fn refused(message: impl Into<String>, help: impl Into<String>) -> Self {
        Self::Refused { message: message.into(), help: help.into() }
    }

    /// See [`Error::Input`].
    pub fn input(message: impl Into<String>, help: impl Into<String>) -> Self {
        Self::Input { message: message.into(), help: help.into() }
    }

    /// See [`Error::Unfinished`].
    pub fn unfinished(message: impl Into<String>, help: impl Into<String>) -> Self {
        Self::Unfinished { message: message.into(), help: help.into() }
    }

    /// The error that ends a command with `exit`.
    pub fn with_exit(exit: Exit, message: impl Into<String>, help: impl Into<String>) -> Self {
        match exit {
            Exit::Refused => Self::refused(message, help),
            Exit::BadInput => Self::input(message, help),
            Exit::Done | Exit::Unfinished => Self::unfinished(message, help),
        }
    }

    /// Names the file or repo that the error arose in.
    pub fn within(self, place: impl std::fmt::Display) -> Self {
        Self::Within { place: place.to_string(), cause: Box::new(self) }
    }

    /// How the command ends.
    pub fn exit(&self) -> Exit {
        match self {
            Self::Refused { .. } => Exit::Refused,
            Self::Read { .. } | Self::Invalid { .. } | Self::Input { .. } => Exit::BadInput,
            Self::Write { .. } | Self::Unfinished { .. } => Exit::Unfinished,
            Self::Within { cause, .. } => cause.exit(),
        }
    }

    /// What the user can do about it.
    pub fn help(&self) -> String {
        match self {
            Self::Read { .. } => "check the path, and that the file is whole and readable".to_owned(),
            Self::Write { .. } => "check free space and permissions, then run the same command again".to_owned(),
            Self::Invalid { schema, .. } => {
                format!("correct or restore the file; `docket schema {schema}` describes it")
            }
            Self::Within { cause, .. } => cause.help(),
            Self::Refused { help, .. } | Self::Input { help, .. } | Self::Unfinished { help, .. } => help.clone(),
        }
    }
}

/// An error as `--json` gives it.
#[derive(Serialize, JsonSchema)]
pub struct ErrorReport {
    kind: Exit,
    message: String,
    help: String,
}

impl From<&Error> for ErrorReport {
    fn from(error: &Error) -> Self {
        Self { kind: error.exit(), message: error.to_string(), help: error.help() }
    }
}

/// Names the file in a library's error.
pub trait IoContext<T> {
    /// A failure to read is bad input.
    fn reading(self, path: &Path) -> Result<T>;
    /// A failure to write leaves the work unfinished.
    fn writing(self, path: &Path) -> Result<T>;
}

impl<T, E: Into<Box<dyn std::error::Error + Send + Sync>>> IoContext<T> for Result<T, E> {
    fn reading(self, path: &Path) -> Result<T> {
        self.map_err(|cause| Error::Read { path: path.to_owned(), cause: cause.into().into() })
    }

    fn writing(self, path: &Path) -> Result<T> {
        self.map_err(|cause| Error::Write { path: path.to_owned(), cause: cause.into().into() })
    }
}
