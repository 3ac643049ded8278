//! The fifteen embedding models, and the settings that each one takes.

use docket_base::document::{self, VersionOne};
use docket_base::{Document, Error, Result};
use docket_receipt::Sha256;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::random::DEFAULT_SEED;

const MINILM: &str = "sentence-transformers/all-MiniLM-L6-v2";

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Model {
    Ease,
    SvdPpmi,
    Glove,
    SgnsCooc,
    SgnsCore,
    SgnsChem,
    Item2vec,
    Ials,
    Lightgcn,
    Sgc,
    Concat,
    Residual,
    TextEmbed,
    TextAligned,
    ChemSvd,
}

impl Model {
    pub fn named(name: &str) -> Option<Self> {
        serde_json::from_value(name.into()).ok()
    }

    pub fn name(self) -> String {
        json!(self).as_str().unwrap_or_default().to_owned()
    }

    pub fn needs_chemistry(self) -> bool {
        matches!(self, Self::SgnsCore | Self::SgnsChem | Self::ChemSvd)
    }

    /// Every setting that the model takes, with its default.
    fn defaults(self) -> Value {
        let walking = |walks: usize| {
            json!({
                "dimension": 300, "epochs": 20, "walks": walks, "batch_size": 524_288, "learning_rate": 0.01,
            })
        };
        match self {
            Self::SvdPpmi | Self::Sgc | Self::Concat | Self::ChemSvd => json!({ "dimension": 300 }),
            Self::Ease => json!({ "dimension": 300, "ridge": 250.0 }),
            Self::Residual => json!({ "dimension": 300, "ridge": 1.0 }),
            Self::Glove => json!({ "dimension": 300, "epochs": 200, "learning_rate": 0.05 }),
            Self::SgnsCooc | Self::SgnsCore => walking(100),
            Self::SgnsChem => walking(90),
            Self::Item2vec => json!({ "dimension": 300, "epochs": 5, "batch_size": 32_768, "learning_rate": 0.0025 }),
            Self::Lightgcn => json!({ "dimension": 300, "epochs": 60, "batch_size": 65_536, "learning_rate": 0.05 }),
            Self::Ials => json!({ "dimension": 128, "epochs": 15, "ridge": 0.05 }),
            Self::TextEmbed => json!({ "encoder": MINILM, "revision": null }),
            Self::TextAligned => json!({ "encoder": MINILM, "revision": null, "ridge": 1.0 }),
        }
    }
}

/// A setting that is left out takes the model's default. One that the model has no use for is refused.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Declaration {
    #[serde(default)]
    version: VersionOne,
    pub model: Model,
    #[serde(default = "default_seed")]
    pub(super) seed: u32,
    /// Train on the training split alone. If false, every record trains and the model gets no score.
    #[serde(default = "yes")]
    pub(super) hold_out: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 1, max = 1024))]
    pub(super) dimension: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 1, max = 10_000))]
    pub(super) epochs: Option<usize>,
    /// In windows, pairs or edges.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 1, max = 2_097_152))]
    pub(super) batch_size: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 1e-9, max = 1.0))]
    pub(super) learning_rate: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 1e-6, max = 1e9))]
    pub(super) ridge: Option<f64>,
    /// From each node, each epoch.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 1, max = 1000))]
    pub(super) walks: Option<usize>,
    /// A sentence-transformers model: a Hub repo, or a folder in the workspace.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub encoder: Option<String>,
    /// A tag, branch or commit of the encoder's repo. Left out, it is main; the receipt states the commit.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub revision: Option<String>,
    /// Of the rows of `--chemistry` that were used. Training fills it in, and refuses a table that differs.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) chemistry_sha256: Option<Sha256>,
}

fn default_seed() -> u32 {
    DEFAULT_SEED
}

fn yes() -> bool {
    true
}

impl Document for Declaration {
    const SCHEMA: &'static str = "embedding-declaration.v1";
}

impl Declaration {
    pub(crate) fn parse(text: &str, origin: &str) -> Result<Self> {
        let declared: Self = document::parse_toml(text, origin)?;
        let model = declared.model;
        let given = json!(declared);
        let defaults = model.defaults();
        let takes = |key: &str| {
            ["version", "model", "seed", "hold_out"].contains(&key)
                || defaults.get(key).is_some()
                || (key == "chemistry_sha256" && model.needs_chemistry())
        };
        if let Some(key) = keys(&given).find(|key| !takes(key)) {
            let help = format!("it takes seed, hold_out, {}", keys(&defaults).collect::<Vec<_>>().join(", "));
            return Err(Error::input(format!("{origin}: {} has no use for {key}", model.name()), help));
        }
        // JSON has no NaN and no infinity, so they pass the schema as null.
        if let Some(key) = keys(&given).find(|&key| given[key].is_null()) {
            return Err(Error::input(format!("{origin}: {key} is not a finite number"), "give it a value"));
        }
        if declared.encoder.as_ref().is_some_and(|encoder| std::path::Path::new(encoder).has_root()) {
            let help = "give it from the workspace: the declaration goes into a receipt";
            return Err(Error::input(format!("{origin}: encoder is an absolute path"), help));
        }
        Ok(Self::filled(model, &given))
    }

    fn filled(model: Model, given: &Value) -> Self {
        let mut settings = model.defaults();
        for key in keys(given) {
            settings[key] = given[key].clone();
        }
        serde_json::from_value(settings).expect("these are a declaration's own settings")
    }

    /// The models whose vectors this one is made from, with their defaults.
    pub fn parts(&self) -> Vec<Self> {
        let part = |model| {
            let part = Self::filled(model, &json!({ "model": model, "seed": self.seed, "hold_out": self.hold_out }));
            match model {
                Model::TextEmbed => Self { encoder: self.encoder.clone(), revision: self.revision.clone(), ..part },
                _ => part,
            }
        };
        match self.model {
            Model::Concat | Model::Residual => [Model::SvdPpmi, Model::SgnsCooc].map(part).into(),
            Model::TextAligned => [Model::TextEmbed, Model::SvdPpmi].map(part).into(),
            _ => Vec::new(),
        }
    }
}

fn keys(object: &Value) -> impl Iterator<Item = &str> {
    object.as_object().into_iter().flatten().map(|(key, _)| key.as_str())
}
