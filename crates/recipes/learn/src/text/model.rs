//! What the rest of the crate asks of a model that reads text.

use std::collections::BTreeMap;

use docket_base::Result;
use docket_corpus::Written;
use docket_receipt::facts::Score;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::package::CardText;

/// All that `eval`, `export` and `recipe check` ask of a model. Its files are `config.json` and `model.safetensors`.
pub(crate) trait TextModel {
    /// `training` is what the model learned from, where that is at hand; some controls are made from it.
    fn score(&self, cases: &[Written], training: Option<&[Written]>) -> Result<Vec<Score>>;

    /// Whether a run must keep its training recipes for [`Self::score`].
    fn has_trained_controls(&self) -> bool {
        true
    }

    /// Its answers to fixed, made-up questions, which every faithful copy of it repeats.
    fn answers(&self) -> Result<Vec<Answer>>;

    fn card(&self) -> CardText;
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Answer {
    pub question: String,
    /// Their names must not hang on a near tie, which another processor may break the other way.
    #[schemars(extend("minProperties" = 1))]
    pub values: BTreeMap<String, f32>,
}
