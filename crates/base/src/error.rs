//! One error type: what went wrong, what to do about it, and the exit code that it earns.

use std::path::Path;

use serde::Serialize;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// How a command ends. The order is the rank: where several apply, the greatest is reported.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Exit {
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
    pub fn code(self) -> u8 {
        match self {
            Self::Done => 0,
            Self::Refused => 1,
            Self::BadInput => 2,
            Self::Unfinished => 3,
        }
    }
}

#[derive(Clone, Debug, Serialize, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    #[serde(rename = "kind")]
    pub exit: Exit,
    pub message: String,
    pub help: String,
}

impl Error {
    pub fn refused(message: impl Into<String>, help: impl Into<String>) -> Self {
        Self { exit: Exit::Refused, message: message.into(), help: help.into() }
    }

    pub fn input(message: impl Into<String>, help: impl Into<String>) -> Self {
        Self { exit: Exit::BadInput, message: message.into(), help: help.into() }
    }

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
    fn reading(self, path: &Path) -> Result<T>;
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
