//! Why a name, or a list of names, cannot be used.

use std::fmt;

use docket_search::MAX_PANTRY;

use crate::MAX_NAMES;

#[derive(Debug, PartialEq)]
pub enum NameError {
    /// The vocabulary lacks it.
    Unknown {
        typed: String,
        near: Vec<String>,
    },
    /// An exclusion with an unknown word that is close to a food's name.
    Misspelt {
        typed: String,
        near: Vec<String>,
    },
    /// An exclusion whose words are known, but name no food.
    NoFood {
        typed: String,
        near: Vec<String>,
    },
    RequiredAndExcluded {
        name: String,
    },
    PantrySize {
        count: usize,
    },
    VocabularySize {
        origin: String,
        count: usize,
    },
    Repeated {
        origin: String,
        name: String,
    },
}

impl NameError {
    /// What may have been meant.
    pub fn near(&self) -> &[String] {
        match self {
            Self::Unknown { near, .. } | Self::Misspelt { near, .. } | Self::NoFood { near, .. } => near,
            _ => &[],
        }
    }

    pub fn help(&self) -> String {
        let near = format!("did you mean: {}", self.near().join(", "));
        match self {
            Self::Misspelt { typed, .. } => format!("{near}; to exclude the word as it is, quote it: '\"{typed}\"'"),
            _ if !self.near().is_empty() => near,
            Self::Unknown { .. } => "no name is near it; leave it out".into(),
            Self::NoFood { .. } => "name foods, or groups such as nuts, dairy, gluten, pork or alcohol".into(),
            Self::RequiredAndExcluded { .. } => "leave it out of one list".into(),
            Self::PantrySize { .. } => format!("give from 1 to {MAX_PANTRY}"),
            Self::VocabularySize { .. } | Self::Repeated { .. } => format!("list 1 to {MAX_NAMES} names, each once"),
        }
    }
}

impl fmt::Display for NameError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Unknown { typed, .. } => write!(f, "{typed:?} is not a known ingredient"),
            Self::Misspelt { typed, .. } => write!(f, "{typed:?} is not a known ingredient or group"),
            Self::NoFood { typed, .. } => write!(f, "{typed:?} is no food, group or diet that docket can exclude"),
            Self::RequiredAndExcluded { name } => write!(f, "{name} is both required and excluded"),
            Self::PantrySize { count } => write!(f, "the pantry has {count} ingredients that are not excluded"),
            Self::VocabularySize { origin, count } => write!(f, "{origin} has {count} ingredient names"),
            Self::Repeated { origin, name } => write!(f, "{origin} lists {name} twice"),
        }
    }
}

impl std::error::Error for NameError {}

#[cfg(feature = "documents")]
impl From<NameError> for docket_base::Error {
    fn from(error: NameError) -> Self {
        Self::input(error.to_string(), error.help())
    }
}

/// Typed text, cut to a length that an error can quote.
pub(crate) fn clipped(typed: &str) -> String {
    typed.chars().take(80).collect()
}
