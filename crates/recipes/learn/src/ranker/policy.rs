//! The ways to rank, and their files.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use docket_base::{Document, Error, Result, document, output};
use docket_receipt::{Check, CheckName, Sha256};
use docket_search::{FEATURE_NAMES, FEATURES, Features, HIDDEN, Network, Ranker};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::checkpoint::{Checkpoint, weights_error};

pub const SEARCH_CONFIG: &str = "recipe_search_config.json";
pub const EVALUATION: &str = "recipe_evaluation.json";
pub(crate) const POLICY_FILES: [&str; 2] = [POLICY_CONFIG, POLICY_WEIGHTS];
const POLICY_CONFIG: &str = "recipe_ranker_config.json";
const POLICY_WEIGHTS: &str = "recipe_ranker.safetensors";

/// The published tensors, in the order that [`Network::new`] takes them.
const TENSORS: [(&str, &[usize]); 5] = [
    ("feature_mask", &[FEATURES]),
    ("network.0.weight", &[HIDDEN, FEATURES]),
    ("network.0.bias", &[HIDDEN]),
    ("network.2.weight", &[1, HIDDEN]),
    ("network.2.bias", &[1]),
];

/// A way to rank, in the order in which each must beat the best before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Policy {
    Heuristic,
    Supervised,
    Reinforce,
}

impl Policy {
    pub const ALL: [Self; 3] = [Self::Heuristic, Self::Supervised, Self::Reinforce];
    pub(crate) const LEARNED: [Self; 2] = [Self::Supervised, Self::Reinforce];

    pub fn name(self) -> &'static str {
        ["heuristic", "supervised", "reinforce"][self as usize]
    }

    pub(crate) fn folder(self, root: &Path) -> PathBuf {
        root.join("recipe_policies").join(self.name())
    }

    /// The policy that validation chose for a run or package.
    pub fn selected(root: &Path) -> Result<Self> {
        Ok(SearchConfig::read(root)?.selected_policy)
    }

    pub fn load(self, root: &Path) -> Result<Ranker> {
        if self == Self::Heuristic {
            return Ok(Ranker::Heuristic);
        }
        let [config, weights] = POLICY_FILES.map(|name| self.folder(root).join(name));
        if document::read_json::<PolicyConfig>(&config)?.weights_sha256 != Sha256::of(document::read_bytes(&weights)?) {
            return Err(weights_error(&weights, format!("its digest is not the one in {POLICY_CONFIG}")));
        }
        let checkpoint = Checkpoint::read(&weights)?;
        let layout = Checkpoint(TENSORS.map(|(name, shape)| (name.to_owned(), (shape.to_vec(), Vec::new()))).into());
        checkpoint.check_layout(&layout, &weights)?;
        let [mask, input, hidden_bias, output, output_bias] = TENSORS.map(|(name, _)| &checkpoint.0[name].1);
        Ok(Ranker::Learned(Network::new(mask, input, hidden_bias, output, output_bias[0]).into()))
    }

    /// `values` are those of [`TENSORS`].
    pub(super) fn save(self, root: &Path, values: [Vec<f32>; 5]) -> Result<()> {
        let time_features_enabled = !values[0].contains(&0.0);
        let tensors =
            TENSORS.into_iter().zip(values).map(|((name, shape), values)| (name.into(), (shape.into(), values)));
        let bytes = Checkpoint(tensors.collect()).to_bytes();
        let config = PolicyConfig {
            schema_version: 1,
            model_type: MODEL_TYPE.into(),
            feature_version: 1,
            feature_names: FEATURE_NAMES.map(String::from).into(),
            hidden_dim: HIDDEN,
            activation: "tanh".into(),
            dtype: "float32".into(),
            time_features_enabled,
            weights_file: POLICY_WEIGHTS.into(),
            weights_sha256: Sha256::of(&bytes),
        };
        output::create(&self.folder(root).join(POLICY_WEIGHTS), bytes)?;
        document::write_json(&self.folder(root).join(POLICY_CONFIG), &config)
    }
}

const MODEL_TYPE: &str = "recipe-ranking-mlp";

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct PolicyConfig {
    #[schemars(extend("const" = 1))]
    schema_version: u32,
    #[schemars(extend("const" = MODEL_TYPE))]
    model_type: String,
    #[schemars(extend("const" = 1))]
    feature_version: u32,
    #[schemars(extend("const" = FEATURE_NAMES))]
    feature_names: Vec<String>,
    #[schemars(extend("const" = HIDDEN))]
    hidden_dim: usize,
    #[schemars(extend("const" = "tanh"))]
    activation: String,
    #[schemars(extend("const" = "float32"))]
    dtype: String,
    time_features_enabled: bool,
    #[schemars(extend("const" = POLICY_WEIGHTS))]
    weights_file: String,
    weights_sha256: Sha256,
}

impl Document for PolicyConfig {
    const SCHEMA: &'static str = "ranker-config.v1";
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct SearchConfig {
    pub(super) selected_policy: Policy,
    /// What each learned policy gave, in training, for 64 fixed feature vectors.
    #[serde(default)]
    pub(super) probe_scores: BTreeMap<Policy, Vec<f32>>,
}

impl Document for SearchConfig {
    const SCHEMA: &'static str = "recipe-search-config.v1";
}

impl SearchConfig {
    fn read(root: &Path) -> Result<Self> {
        let path = root.join(SEARCH_CONFIG);
        if !path.exists() {
            let message = format!("{} holds no ranker: it has no {SEARCH_CONFIG}", root.display());
            return Err(Error::input(message, "name a ranker's run, or a package that was exported with one"));
        }
        document::read_json(&path)
    }
}

/// Spread evenly over each feature's range, and drawn from no query.
pub(super) fn probes() -> Vec<Features> {
    (0..64)
        .map(|probe| std::array::from_fn(|feature| ((probe * FEATURES + feature) * 37 % 101) as f32 / 100.0))
        .collect()
}

/// Loads each learned policy as the finder does, and compares its scores with those that burn gave in training.
pub(crate) fn check(root: &Path) -> Result<Vec<Check>> {
    const TOLERANCE: f32 = 1e-3;
    let recorded = SearchConfig::read(root)?.probe_scores;
    let probes = probes();
    let repeat = |policy: Policy| {
        let ranker = policy.load(root)?;
        let scores = recorded.get(&policy).into_iter().flatten();
        let equal = probes
            .iter()
            .zip(scores)
            .filter(|&(probe, score)| (ranker.score(probe) - score).abs() <= TOLERANCE)
            .count();
        let how = format!("{equal} of {} feature vectors score as recorded, within {TOLERANCE}", probes.len());
        let name = if policy == Policy::Supervised { CheckName::SupervisedPolicy } else { CheckName::ReinforcePolicy };
        Ok(Check::new(name, equal == probes.len(), how))
    };
    Policy::LEARNED.into_iter().map(repeat).collect()
}
