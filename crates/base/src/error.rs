//! One error type: what went wrong, what to do about it, and the exit code that it earns.

use std::path::Path;

use serde::Serialize;

/// A result whose error is docket's own.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// How a command ends. The order is the rank: where several apply, the greatest is reported.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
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

/// Why a command stopped.
#[derive(Clone, Debug, Serialize, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    /// How the command ends.
    #[serde(rename = "kind")]
    pub exit: Exit,
    /// What went wrong, and where.
    pub message: String,
    /// What the user can do about it.
    pub help: String,
}

impl Error {
    /// A gate refused, or a check found a difference.
    pub fn refused(message: impl Into<String>, help: impl Into<String>) -> Self {
        Self { exit: Exit::Refused, message: message.into(), help: help.into() }
    }

    /// Bad usage or unreadable input.
    pub fn input(message: impl Into<String>, help: impl Into<String>) -> Self {
        Self { exit: Exit::BadInput, message: message.into(), help: help.into() }
    }

    /// The work or a check could not be finished, and may be tried again.
    pub fn unfinished(message: impl Into<String>, help: impl Into<String>) -> Self {
        Self { exit: Exit::Unfinished, message: message.into(), help: help.into() }
    }

    /// Names the file or repo that the error arose in.
    pub fn within(self, place: impl std::fmt::Display) -> Self {
        Self { message: format!("{place}: {}", self.message), ..self }
    }
}

/// Names the file in a library's error.
pub trait IoContext<T> {
    /// A failure to read is bad input.
    fn reading(self, path: &Path) -> Result<T>;
    /// A failure to write leaves the work unfinished.
    fn writing(self, path: &Path) -> Result<T>;
}

impl<T, E: std::fmt::Display> IoContext<T> for Result<T, E> {
    fn reading(self, path: &Path) -> Result<T> {
        self.map_err(|cause| {
            Error::input(
                format!("cannot read {}: {cause}", path.display()),
                "check the path, and that the file is whole and readable",
            )
        })
    }

    fn writing(self, path: &Path) -> Result<T> {
        self.map_err(|cause| {
            Error::unfinished(
                format!("cannot write {}: {cause}", path.display()),
                "check free space and permissions, then run the same command again",
            )
        })
    }
}
