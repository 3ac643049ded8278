//! Every use of burn: the recipe models, their training, and their export.

mod checkpoint;
mod coverage;
mod declaration;
mod device;
pub mod export;
mod layers;
mod optimise;
pub mod predictor;
pub mod ranker;
mod run;
mod statistics;

pub use declaration::Declaration;
pub use device::{DeviceChoice, Hardware};
pub use run::{Evaluation, Manifest, Trained, evaluate, score_line};

use docket_base::document::{NamedSchema, schema};

/// Named, because the algorithm behind `StdRng` may change and a seed should keep its meaning.
type Random = rand::rngs::Xoshiro256PlusPlus;

/// The schema of every file that this crate reads or writes.
pub fn schemas() -> Vec<NamedSchema> {
    vec![
        schema::<Manifest>(),
        schema::<predictor::Declaration>(),
        schema::<predictor::Config>(),
        schema::<predictor::Case>(),
        schema::<ranker::Declaration>(),
        schema::<ranker::PolicyConfig>(),
        schema::<ranker::SearchConfig>(),
        schema::<ranker::Selection>(),
        schema::<ranker::Report>(),
        schema::<export::CatalogSummary>(),
        schema::<export::Verification>(),
        schema::<export::ReleasePolicy>(),
    ]
}
