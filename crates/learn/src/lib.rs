//! Every use of burn: the recipe models, their training, and their export.

mod checkpoint;
mod completion;
mod coverage;
mod crew;
mod curve;
mod declaration;
mod device;
pub mod embedding;
mod experiment;
pub mod export;
mod files;
mod fit;
mod layers;
pub mod leaderboard;
mod matrix;
mod negation;
mod optimise;
pub mod predictor;
pub mod ranker;
mod resume;
mod run;
mod statistics;
mod t5;
pub mod tagger;
mod text;
mod tokens;
pub mod topics;
pub mod writer;

pub use declaration::Declaration;
pub use device::{DeviceChoice, Hardware};
pub use experiment::Experiment;
pub use negation::Wishes;
pub use run::{Evaluation, Manifest, Trained, evaluate, score_line};
pub use t5::{BASE_FILES, Base};

use docket_base::document::{NamedSchema, schema};

/// Named, because the algorithm behind `StdRng` may change and a seed should keep its meaning.
type Random = rand::rngs::Xoshiro256PlusPlus;

/// A generator of its own for each place in a run, such as an epoch, a step and a share of its batch.
fn stream(seed: u32, place: [usize; 3]) -> Random {
    rand::SeedableRng::from_seed(docket_receipt::Sha256::of_json(&(seed, place)).0)
}

/// The schema of every file that this crate reads or writes.
pub fn schemas() -> Vec<NamedSchema> {
    vec![
        schema::<Manifest>(),
        schema::<resume::Progress>(),
        schema::<predictor::Declaration>(),
        schema::<predictor::Config>(),
        schema::<completion::Case>(),
        schema::<ranker::Declaration>(),
        schema::<ranker::PolicyConfig>(),
        schema::<ranker::SearchConfig>(),
        schema::<ranker::Selection>(),
        schema::<ranker::Report>(),
        schema::<embedding::Declaration>(),
        schema::<embedding::Config>(),
        schema::<t5::Architecture>(),
        schema::<tagger::Declaration>(),
        schema::<tagger::Config>(),
        schema::<topics::Declaration>(),
        schema::<topics::Config>(),
        schema::<writer::Declaration>(),
        schema::<writer::Config>(),
        schema::<Experiment>(),
        schema::<leaderboard::Leaderboard>(),
        schema::<export::CatalogSummary>(),
        schema::<export::Verification>(),
        schema::<export::Answers>(),
        schema::<export::ReleasePolicy>(),
    ]
}
