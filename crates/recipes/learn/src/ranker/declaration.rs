//! How a ranker is to be trained.

use super::queries::Protocol;
use crate::training::declare;

/// The least in each partition for a release.
pub const MIN_LIVE_QUERIES: usize = 200;

pub const MODEL: &str = "ranker";

declare! {
    model = MODEL, schema = "ranker-declaration.v1";

    pub struct Declaration {
        /// How training queries and their rivals are made. The finder is then scored under both.
        pub(super) protocol: Protocol = Protocol::Kitchen,
        #[schemars(range(min = 1, max = 16_384))]
        pub(super) batch_size: usize = 128,
        /// A stage is one pass over the corpus, or as many as reach this many steps, up to 32.
        pub(super) min_steps: u32 = 3000,
        #[schemars(range(min = 1e-9, max = 1.0))]
        pub(super) supervised_rate: f64 = 0.03,
        #[schemars(range(min = 1e-9, max = 1.0))]
        pub(super) reinforce_rate: f64 = 0.003,
        /// Each stage lowers its rate in a line to zero.
        pub(super) decay: bool = true,
        /// Under the kitchen protocol, the most records among which a training query's rivals are retrieved.
        #[schemars(range(min = 256))]
        pub(super) pool_size: usize = 8192,
        /// How often to save the run, so that it can carry on if it is killed.
        pub(super) checkpoint_seconds: u32 = 30,
        /// Lists that choose the policy. Twice as many test it.
        #[schemars(range(min = 1, max = 100_000))]
        pub(super) validation_lists: usize = 2048,
        /// Queries for the whole finder, under each protocol, in validation and again in the test.
        #[schemars(range(min = MIN_LIVE_QUERIES, max = 100_000))]
        pub(super) live_queries: usize = 1000,
    }
}
