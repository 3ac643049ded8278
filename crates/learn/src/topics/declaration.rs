//! How topics are to be found.

use docket_base::Document;
use docket_base::document::VersionOne;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub const MODEL: &str = "topics";

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Declaration {
    version: VersionOne,
    #[schemars(extend("const" = MODEL))]
    model: String,
    pub(super) seed: u32,
    /// Train on the training split alone. If false, every record trains and the model gets no score.
    pub(super) hold_out: bool,
    /// A small corpus may yield fewer.
    #[schemars(range(min = 1, max = 255))]
    pub(super) topics: usize,
    /// For each topic.
    #[schemars(range(min = 1, max = 100))]
    pub(super) keywords: usize,
    /// Of the vectors that carry related words.
    #[schemars(range(min = 1, max = 256))]
    pub(super) dimension: usize,
    /// The model learns this many of the commonest words. The others are still found literally.
    #[schemars(range(min = 1, max = 200_000))]
    pub(super) max_terms: usize,
    #[schemars(range(min = 1, max = 1000))]
    pub(super) max_epochs: usize,
    /// Stop when an epoch changes the relative error by less than this.
    #[schemars(range(min = 0.0, max = 1.0))]
    pub(super) tolerance: f64,
}

impl Default for Declaration {
    fn default() -> Self {
        Self {
            version: VersionOne::default(),
            model: MODEL.into(),
            seed: 42,
            hold_out: true,
            topics: 50,
            keywords: 25,
            dimension: 48,
            max_terms: 30_000,
            max_epochs: 100,
            tolerance: 2e-6,
        }
    }
}

impl Document for Declaration {
    const SCHEMA: &'static str = "topics-declaration.v1";
}
