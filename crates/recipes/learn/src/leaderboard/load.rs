//! Loads anything that can rank ingredients.

use std::path::Path;

use docket_base::{Error, Result};
use docket_corpus::Vocabulary;

use super::external;
use crate::completion::Entry;
use crate::embedding::{self, Embedding};
use crate::manifest::TrainingManifest;
use crate::matrix::Matrix;
use crate::predictor::Predictor;

/// Whether `path` holds vectors, and neither a predictor nor a ranker.
pub fn holds_vectors(path: &Path) -> bool {
    path.is_file() || Embedding::is_in(path) || embedding::is_encoder(path) || path.join(external::ROWS).exists()
}

/// From a run, a package, a text model, or outside vectors. The last two give vectors for the `wanted` names.
pub fn load_entry(name: &str, path: &Path, wanted: Option<&Vocabulary>) -> Result<Entry> {
    let mut entry = if Embedding::is_in(path) {
        Entry::from(Embedding::load(path)?)
    } else if embedding::is_encoder(path) {
        let unlisted = || Error::input(format!("{name} is a text model, and lists no ingredients"), "add --like RUN");
        let vocabulary = wanted.ok_or_else(unlisted)?;
        Entry::new(vocabulary.clone(), embedding::embed(path, vocabulary)?, None)
    } else if holds_vectors(path) {
        let (vocabulary, vectors) = external::read(path, wanted)?;
        Entry::new(vocabulary, vectors, None)
    } else {
        of_predictor(Predictor::load(path)?)?
    };
    entry.name = name.to_owned();
    // Outside vectors have no manifest, and llmmm's is of another form.
    entry.manifest = TrainingManifest::read(path).ok();
    Ok(entry)
}

/// A predictor's vectors are the rows of its token table.
fn of_predictor(predictor: Predictor) -> Result<Entry> {
    let (shape, values) = predictor.checkpoint()?.0.remove("network.tok.weight").expect("a predictor has a table");
    let vocabulary = predictor.vocabulary.clone();
    let vectors = Matrix { rows: shape[0], columns: shape[1], values }.select(0..vocabulary.size());
    Ok(Entry::new(vocabulary, vectors, Some(Box::new(move |contexts| predictor.logits(contexts)))))
}
