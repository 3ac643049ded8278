//! How a writer is to be trained.

use docket_base::document::{self, VersionOne};
use docket_base::{Document, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::t5;

pub const MODEL: &str = "writer";

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Declaration {
    version: VersionOne,
    #[schemars(extend("const" = MODEL))]
    model: String,
    pub(super) seed: u32,
    /// Train on the training split alone. If false, every record trains and the model gets no score.
    pub(super) hold_out: bool,
    /// Scoring writes steps for at most this many recipes, evenly spaced among the cases.
    #[schemars(range(min = 1))]
    pub(super) scored_recipes: usize,
    /// How often to save the run, so that it can carry on if it is killed.
    pub(super) checkpoint_seconds: u32,
    pub(crate) t5: t5::Settings,
}

impl Default for Declaration {
    fn default() -> Self {
        Self {
            version: VersionOne::default(),
            model: MODEL.into(),
            seed: 42,
            hold_out: true,
            scored_recipes: 300,
            checkpoint_seconds: 60,
            t5: t5::Settings::default(),
        }
    }
}

impl Document for Declaration {
    const SCHEMA: &'static str = "writer-declaration.v1";
}

impl Declaration {
    pub(crate) fn parse(text: &str, origin: &str) -> Result<Self> {
        let mut declaration: Self = document::parse_toml(text, origin)?;
        declaration.t5.complete(origin)?;
        Ok(declaration)
    }
}
