//! How a writer is to be trained.

use docket_base::{Result, document};

use crate::t5;
use crate::training::declare;

pub const MODEL: &str = "writer";

declare! {
    model = MODEL, schema = "writer-declaration.v1";

    pub struct Declaration {
        /// Train on the training split alone. If false, every record trains and the model gets no score.
        pub(super) hold_out: bool = true,
        /// Scoring writes steps for at most this many recipes, evenly spaced among the cases.
        #[schemars(range(min = 1))]
        pub(super) scored_recipes: usize = 300,
        /// How often to save the run, so that it can carry on if it is killed.
        pub(super) checkpoint_seconds: u32 = 60,
        pub(crate) t5: t5::Settings = t5::Settings::default(),
    }
}

impl Declaration {
    pub(crate) fn parse(text: &str, origin: &str) -> Result<Self> {
        let mut declaration: Self = document::parse_toml(text, origin)?;
        declaration.t5.complete(origin)?;
        Ok(declaration)
    }
}
