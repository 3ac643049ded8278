//! Every use of burn: the recipe models, their training, and their export.
//!
//! The modules are listed below in layers. Each imports only from its own layer and from those listed before it.

// Building blocks.
mod checkpoint;
mod files;
mod layers;
mod manifest;
mod matrix;
mod random;
mod scores;
mod statistics;
mod tokens;

// Training, scoring and packaging. None of these names a model.
mod completion;
mod negation;
mod package;
mod t5;
mod text;
mod training;

// The models. None imports another.
pub mod embedding;
pub mod predictor;
pub mod ranker;
pub mod tagger;
pub mod topics;
pub mod writer;

// What has to know the models by name.
mod declaration;
mod evaluate;
mod experiment;
pub mod export;
pub mod leaderboard;
mod registry;

pub use declaration::Declaration;
pub use evaluate::evaluate;
pub use experiment::Experiment;
pub use manifest::TrainingManifest;
pub use negation::ParsedQuery;
pub use scores::{Evaluation, score_line};
pub use t5::{BASE_FILES, Base};
pub use training::{DeviceChoice, Hardware, Trained};

use docket_base::document::{NamedSchema, schema};

/// The schema of every file that this crate reads or writes.
pub fn schemas() -> Vec<NamedSchema> {
    vec![
        schema::<TrainingManifest>(),
        schema::<training::Progress>(),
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
        schema::<package::ReleasePolicy>(),
    ]
}
