//! Loads anything that can rank ingredients.

use std::path::Path;

use docket_base::{Error, Result};
use docket_corpus::Vocabulary;

use super::outside;
use crate::completion::Contestant;
use crate::embedding::{self, Embedding};
use crate::manifest::Manifest;
use crate::matrix::Matrix;
use crate::predictor::Predictor;

/// Whether `path` holds vectors, and neither a predictor nor a ranker.
pub fn holds_vectors(path: &Path) -> bool {
    path.is_file() || Embedding::is_in(path) || embedding::is_encoder(path) || path.join(outside::ROWS).exists()
}

/// From a run, a package, a text model, or outside vectors. The last two give vectors for the `wanted` names.
pub fn load_contestant(name: &str, path: &Path, wanted: Option<&Vocabulary>) -> Result<Contestant> {
    let mut contestant = if Embedding::is_in(path) {
        Contestant::from(Embedding::load(path)?)
    } else if embedding::is_encoder(path) {
        let unlisted = || Error::input(format!("{name} is a text model, and lists no ingredients"), "add --like RUN");
        let vocabulary = wanted.ok_or_else(unlisted)?;
        Contestant::new(vocabulary.clone(), embedding::embed(path, vocabulary)?, None)
    } else if holds_vectors(path) {
        let (vocabulary, vectors) = outside::read(path, wanted)?;
        Contestant::new(vocabulary, vectors, None)
    } else {
        of_predictor(Predictor::load(path)?)?
    };
    contestant.name = name.to_owned();
    // Outside vectors have no manifest, and llmmm's is of another form.
    contestant.manifest = Manifest::read(path).ok();
    Ok(contestant)
}

/// A predictor's vectors are the rows of its token table.
fn of_predictor(predictor: Predictor) -> Result<Contestant> {
    let (shape, values) = predictor.checkpoint()?.0.remove("network.tok.weight").expect("a predictor has a table");
    let vocabulary = predictor.vocabulary.clone();
    let vectors = Matrix { rows: shape[0], columns: shape[1], values }.select(0..vocabulary.size());
    Ok(Contestant::new(vocabulary, vectors, Some(Box::new(move |contexts| predictor.logits(contexts)))))
}
