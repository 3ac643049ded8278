//! One record, whatever file it came from.

use schemars::JsonSchema;
use serde::Serialize;

/// What the catalog keeps of a recipe.
#[derive(Clone, Debug, Default, PartialEq, Serialize, JsonSchema)]
pub struct Text {
    /// The source's own id for it.
    pub key: Option<String>,
    pub title: Option<String>,
    pub lines: Vec<String>,
    /// Amounts that the source lists apart from its ingredients. They are never paired with them.
    pub quantities: Vec<String>,
    pub steps: Vec<String>,
    pub tags: Vec<String>,
    pub url: Option<String>,
    pub source: Option<String>,
    pub license: Option<String>,
}

#[derive(Debug, Default)]
pub(crate) struct Recipe {
    pub text: Text,
    /// What to match, where that is not simply the lines.
    pub terms: Option<Vec<String>>,
    pub minutes: Option<f32>,
    pub servings: Option<u16>,
    pub language: Option<String>,
    pub generated: bool,
    /// Each field that was stated but left unknown, with its value.
    pub unclear: Vec<(&'static str, String)>,
}

impl Recipe {
    pub fn terms(&self) -> &[String] {
        self.terms.as_deref().unwrap_or(&self.text.lines)
    }
}

/// Why a record is dropped.
#[derive(Clone, Debug)]
pub(crate) struct DropReason {
    pub reason: &'static str,
    pub detail: String,
}

impl DropReason {
    pub fn new(reason: &'static str, detail: impl ToString) -> Self {
        Self { reason, detail: detail.to_string() }
    }

    pub fn unreadable(detail: impl ToString) -> Self {
        Self::new("unreadable", detail)
    }
}
