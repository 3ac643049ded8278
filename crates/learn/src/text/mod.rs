//! What the models that read recipe text share: held-out recipes, scoring, and what a package needs to know.

mod recipes;
mod terms;

use std::collections::BTreeMap;
use std::path::Path;

use docket_base::{Error, Result};
use docket_corpus::Written;
use docket_receipt::facts::Score;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub(crate) use recipes::{Recipes, finish, held_out, score_file};
pub(crate) use terms::{Sparse, TermList, Terms, idf, unit};

use crate::Manifest;
use crate::export::CardText;

/// All that `eval`, `export` and `recipe check` ask of a model. Its files are `config.json` and `model.safetensors`.
pub(crate) trait TextModel {
    /// `training` is what the model learned from, where that is at hand; some controls are made from it.
    fn score(&self, cases: &[Written], training: Option<&[Written]>) -> Result<Vec<Score>>;

    /// Whether a run must keep its training recipes for [`Self::score`].
    fn has_trained_controls(&self) -> bool {
        true
    }

    /// Its answers to fixed, made-up questions, which every faithful copy of it repeats.
    fn answers(&self) -> Result<Vec<Answer>>;

    fn card(&self) -> CardText;
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Answer {
    pub question: String,
    /// Their names must not hang on a near tie, which another processor may break the other way.
    #[schemars(extend("minProperties" = 1))]
    pub values: BTreeMap<String, f32>,
}

/// The model of a run or package, or `None` if it is not one that reads text.
pub(crate) fn load(folder: &Path) -> Result<Option<Box<dyn TextModel>>> {
    let Ok(manifest) = Manifest::read(folder) else { return Ok(None) };
    load_as(&manifest.training.model, folder)
}

fn load_as(model: &str, folder: &Path) -> Result<Option<Box<dyn TextModel>>> {
    Ok(Some(match model {
        crate::tagger::MODEL => Box::new(crate::tagger::Tagger::load(folder)?),
        crate::topics::MODEL => Box::new(crate::topics::TopicModel::load(folder)?),
        crate::writer::MODEL => Box::new(crate::writer::Writer::load(folder)?),
        _ => return Ok(None),
    }))
}

/// Fails if `folder` is a run or package of another kind than `model`.
pub(crate) fn expect_kind(folder: &Path, model: &str) -> Result<()> {
    // The manifest of one of llmmm's packages is of another form, and tells nothing.
    let found = Manifest::read(folder).ok().map(|it| it.training.model);
    let message = match found {
        Some(found) if found != model => format!("{} holds a {found} model, not a {model} model", folder.display()),
        None if !folder.join(crate::files::CONFIG).exists() => format!("{} holds no model", folder.display()),
        _ => return Ok(()),
    };
    Err(Error::input(message, format!("name a run of `docket train {model}`, or its package")))
}

/// A score whose cases are named later, by whoever read them.
pub(crate) fn score(metric: &str, n: usize, value: f64, controls: impl IntoIterator<Item = (String, f64)>) -> Score {
    Score { cases: String::new(), n: n as u64, metric: metric.into(), value, controls: controls.into_iter().collect() }
}
