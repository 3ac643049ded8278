//! How a tagger is to be trained.

use docket_base::document::{self, VersionOne};
use docket_base::{Document, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{MODEL, direct};
use crate::t5;

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Form {
    /// A network that gives every tag a probability at once.
    Direct,
    /// A T5 that writes the tags as an alphabetical list.
    Alphabetical,
    /// A T5 that writes the commonest tag first.
    Frequency,
}

impl Form {
    pub(super) fn name(self) -> &'static str {
        ["direct", "alphabetical", "frequency"][self as usize]
    }
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Declaration {
    version: VersionOne,
    #[schemars(extend("const" = MODEL))]
    model: String,
    /// Each is trained, and the best on the validation split is kept.
    #[schemars(length(min = 1), extend("uniqueItems" = true))]
    pub(super) forms: Vec<Form>,
    /// Train the chosen form again, on the validation split too.
    pub(super) refit: bool,
    /// Keep the test split out. If false, every record trains and the model gets no test score.
    pub(super) hold_out: bool,
    pub(super) seed: u32,
    /// How often to save the run, so that it can carry on if it is killed.
    pub(super) checkpoint_seconds: u32,
    pub(super) direct: direct::Settings,
    pub(super) t5: t5::Settings,
}

impl Default for Declaration {
    fn default() -> Self {
        Self {
            version: VersionOne::default(),
            model: MODEL.into(),
            forms: vec![Form::Direct],
            refit: true,
            hold_out: true,
            seed: 42,
            checkpoint_seconds: 30,
            direct: direct::Settings::default(),
            t5: t5::Settings::default(),
        }
    }
}

impl Document for Declaration {
    const SCHEMA: &'static str = "tagger-declaration.v1";
}

impl Declaration {
    pub(crate) fn parse(text: &str, origin: &str) -> Result<Self> {
        let mut declaration: Self = document::parse_toml(text, origin)?;
        declaration.t5.complete(origin)?;
        if declaration.t5.base().is_some() && declaration.forms == [Form::Direct] {
            let help = "add forms = [\"alphabetical\"] or [\"frequency\"], or remove t5.base";
            return Err(docket_base::Error::input(format!("{origin}: the direct form has no use for t5.base"), help));
        }
        Ok(declaration)
    }

    pub(crate) fn base(&self) -> Option<(&str, Option<&str>)> {
        self.t5.base()
    }
}
