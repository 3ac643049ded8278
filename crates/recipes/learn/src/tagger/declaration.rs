//! How a tagger is to be trained.

use docket_base::{Result, document};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::t5;
use crate::training::declare;

pub const MODEL: &str = "tagger";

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

declare! {
    model = MODEL, schema = "tagger-declaration.v1";

    pub struct Declaration {
        /// Each is trained, and the best on the validation split is kept.
        #[schemars(length(min = 1), extend("uniqueItems" = true))]
        pub(super) forms: Vec<Form> = vec![Form::Direct],
        /// Train the chosen form again, on the validation split too.
        pub(super) refit: bool = true,
        /// Keep the test split out. If false, every record trains and the model gets no test score.
        pub(super) hold_out: bool = true,
        /// How often to save the run, so that it can carry on if it is killed.
        pub(super) checkpoint_seconds: u32 = 30,
        pub(super) direct: DirectSettings = DirectSettings::default(),
        pub(super) t5: t5::Settings = t5::Settings::default(),
    }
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

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct DirectSettings {
    /// The most words and word pairs to know in each of title, ingredients and steps.
    #[schemars(range(min = 1, max = 200_000))]
    pub terms: usize,
    #[schemars(range(min = 0.01, max = 1000.0))]
    pub ridge: f32,
    /// The network learns from each of this many parts of the recipes, as estimated by a ridge fitted to the others.
    #[schemars(range(min = 2, max = 50))]
    pub folds: usize,
    #[schemars(range(min = 1, max = 10_000))]
    pub epochs: usize,
    /// Of the Jaccard distance in the loss. At 0, confidences are closest to true rates and the score is lower.
    #[schemars(range(min = 0.0, max = 10_000.0))]
    pub overlap_weight: f32,
}

impl Default for DirectSettings {
    fn default() -> Self {
        Self { terms: 8000, ridge: 1.2, folds: 8, epochs: 24, overlap_weight: 200.0 }
    }
}
