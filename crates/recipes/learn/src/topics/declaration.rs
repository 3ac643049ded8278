//! How topics are to be found.

use crate::training::declare;

pub const MODEL: &str = "topics";

declare! {
    model = MODEL, schema = "topics-declaration.v1";

    pub struct Declaration {
        /// Train on the training split alone. If false, every record trains and the model gets no score.
        pub(super) hold_out: bool = true,
        /// A small corpus may yield fewer.
        #[schemars(range(min = 1, max = 255))]
        pub(super) topics: usize = 50,
        /// For each topic.
        #[schemars(range(min = 1, max = 100))]
        pub(super) keywords: usize = 25,
        /// Of the vectors that carry related words.
        #[schemars(range(min = 1, max = 256))]
        pub(super) dimension: usize = 48,
        /// The model learns this many of the commonest words. The others are still found literally.
        #[schemars(range(min = 1, max = 200_000))]
        pub(super) max_terms: usize = 30_000,
        #[schemars(range(min = 1, max = 1000))]
        pub(super) max_epochs: usize = 100,
        /// Stop when an epoch changes the relative error by less than this.
        #[schemars(range(min = 0.0, max = 1.0))]
        pub(super) tolerance: f64 = 2e-6,
    }
}
