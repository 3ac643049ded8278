//! How a ranker is to be trained.

use docket_base::Document;
use docket_base::document::VersionOne;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::queries::Protocol;

/// The least in each partition for a release.
pub const MIN_LIVE_QUERIES: usize = 200;

pub const MODEL: &str = "ranker";

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Declaration {
    version: VersionOne,
    #[schemars(extend("const" = MODEL))]
    model: String,
    pub(super) seed: u32,
    /// How training queries and their rivals are made. The finder is then scored under both.
    pub(super) protocol: Protocol,
    #[schemars(range(min = 1, max = 16_384))]
    pub(super) batch_size: usize,
    /// A stage is one pass over the corpus, or as many as reach this many steps, up to 32.
    pub(super) min_steps: u32,
    #[schemars(range(min = 1e-9, max = 1.0))]
    pub(super) supervised_rate: f64,
    #[schemars(range(min = 1e-9, max = 1.0))]
    pub(super) reinforce_rate: f64,
    /// Each stage lowers its rate in a line to zero.
    pub(super) decay: bool,
    /// Under the kitchen protocol, the most records among which a training query's rivals are retrieved.
    #[schemars(range(min = 256))]
    pub(super) pool_size: usize,
    /// How often to save the run, so that it can carry on if it is killed.
    pub(super) checkpoint_seconds: u32,
    /// Lists that choose the policy. Twice as many test it.
    #[schemars(range(min = 1, max = 100_000))]
    pub(super) validation_lists: usize,
    /// Queries for the whole finder, under each protocol, in validation and again in the test.
    #[schemars(range(min = MIN_LIVE_QUERIES, max = 100_000))]
    pub(super) live_queries: usize,
}

impl Default for Declaration {
    fn default() -> Self {
        Self {
            version: VersionOne::default(),
            model: MODEL.into(),
            seed: 42,
            protocol: Protocol::Kitchen,
            batch_size: 128,
            min_steps: 3000,
            supervised_rate: 0.03,
            reinforce_rate: 0.003,
            decay: true,
            pool_size: 8192,
            checkpoint_seconds: 30,
            validation_lists: 2048,
            live_queries: 1000,
        }
    }
}

impl Document for Declaration {
    const SCHEMA: &'static str = "ranker-declaration.v1";
}
