//! Facts about the steps that come before a release. They hold no corpus text and no absolute path.

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{GitId, RepoId, RepoPath, Sha256};

/// Records were read from sources, and each was kept or dropped for a reason.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Corpus {
    pub sources: Vec<CorpusSource>,
    pub read: u64,
    pub kept: u64,
    /// Dropped records by reason.
    pub dropped: BTreeMap<String, u64>,
    /// Kept records by split.
    pub splits: BTreeMap<String, u64>,
    /// The sum of the kept records' lengths.
    pub slots: u64,
    pub vocabulary: u64,
    /// Some kept record was made by a program.
    pub generated: bool,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct CorpusSource {
    /// The file's name, or its path below the folder or repo that was named.
    pub name: String,
    /// The Hub repo that it came from.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub repo: Option<RepoId>,
    pub bytes: u64,
    /// Of a file's bytes; for a folder of shards, of its inventory's canonical JSON.
    pub sha256: Option<Sha256>,
    pub read: u64,
    pub kept: u64,
    /// Every licence stated for its kept records.
    pub licenses: BTreeSet<String>,
    /// Kept records with no stated licence.
    pub unlicensed: u64,
}

/// A model was trained on the corpus that the receipt rests on.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Training {
    /// The kind of model, such as `predictor`.
    pub model: String,
    /// The declaration with every default filled in.
    pub declaration: serde_json::Value,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub base_model: Option<BaseModel>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub base_folder: Option<BaseFolder>,
    pub device: TrainingDevice,
    pub parameters: u64,
    pub seconds: f64,
    pub passes: Vec<TrainingPass>,
    /// Empty where nothing was held out.
    pub scores: Vec<Score>,
    /// The corpus, and so every score, is generated.
    pub generated: bool,
}

/// Pretrained weights that training started from.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct BaseModel {
    pub id: RepoId,
    pub revision: GitId,
    pub license: Option<String>,
}

/// The same, where they came from a folder and so have no revision.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct BaseFolder {
    pub name: String,
    pub weights_sha256: Sha256,
    /// As its card states it.
    pub license: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct TrainingDevice {
    /// `cpu`, `gpu` or `software-gpu`.
    pub kind: String,
    pub name: String,
}

/// One pass over the records, as counted while it ran.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct TrainingPass {
    pub stage: String,
    pub epoch: u64,
    pub optimizer_steps: u64,
    pub loss: f64,
    pub unique_recipes: u64,
    pub examples_seen: u64,
    pub ingredient_slots_seen: u64,
    pub every_eligible_recipe_once: bool,
}

/// One measurement, beside what simpler methods get on the same cases.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Score {
    /// Which cases, such as `test`.
    pub cases: String,
    pub n: u64,
    pub metric: String,
    pub value: f64,
    pub controls: BTreeMap<String, f64>,
}

/// The runs that the receipt rests on were packaged.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Export {
    /// The kinds of model in the package.
    pub models: Vec<String>,
    pub license: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub base_models: Vec<BaseModel>,
    /// Files found equal to those of an earlier export, on which this one also rests.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub preserved: Vec<RepoPath>,
    pub generated: bool,
}
