//! A training declaration of any kind, told apart by its `model` key.

use std::path::Path;

use docket_base::{Error, Result, document};
use docket_corpus::Corpus;
use docket_receipt::facts;

use crate::manifest::MANIFEST;
use crate::t5::Base;
use crate::training::{Hardware, Job, Trained, settings};
use crate::{embedding, predictor, ranker, tagger, topics, writer};

pub enum Declaration {
    Predictor(predictor::Declaration),
    Ranker(ranker::Declaration),
    Embedding(Box<embedding::Plan>),
    Tagger(Box<tagger::Declaration>),
    Topics(topics::Declaration),
    Writer(Box<writer::Declaration>),
}

impl Declaration {
    /// `origin` names the file in errors.
    pub fn parse(text: &str, origin: &str) -> Result<Self> {
        let help = "a declaration is TOML that starts with a line such as model = \"predictor\"; other models are \
                    ranker, tagger, topics, writer and the embeddings, such as ease";
        let keys: toml::Table =
            document::parse_table(text).map_err(|cause| Error::input(format!("{origin}: {cause}"), help))?;
        match keys.get("model").and_then(toml::Value::as_str) {
            Some(predictor::MODEL) => predictor::Declaration::parse(text, origin).map(Self::Predictor),
            Some(ranker::MODEL) => document::parse_toml(text, origin).map(Self::Ranker),
            Some(tagger::MODEL) => tagger::Declaration::parse(text, origin).map(Box::new).map(Self::Tagger),
            Some(topics::MODEL) => document::parse_toml(text, origin).map(Self::Topics),
            Some(writer::MODEL) => writer::Declaration::parse(text, origin).map(Box::new).map(Self::Writer),
            Some(name) if embedding::Model::named(name).is_some() => {
                Ok(Self::Embedding(Box::new(embedding::Plan::new(embedding::Declaration::parse(text, origin)?))))
            }
            Some(other) => Err(Error::input(format!("{origin}: no model is named {other:?}"), help)),
            None => Err(Error::input(format!("{origin} names no model"), help)),
        }
    }

    /// As a run's manifest states them.
    pub fn settings(&self) -> Result<serde_json::Value> {
        match self {
            Self::Predictor(declaration) => settings(declaration),
            Self::Ranker(declaration) => settings(declaration),
            Self::Embedding(plan) => settings(&plan.declaration),
            Self::Tagger(declaration) => settings(&**declaration),
            Self::Topics(declaration) => settings(declaration),
            Self::Writer(declaration) => settings(&**declaration),
        }
    }

    /// The name and revision of the T5 that training starts from, if any.
    pub fn base(&self) -> Option<(&str, Option<&str>)> {
        match self {
            Self::Tagger(declaration) => declaration.base(),
            Self::Writer(declaration) => declaration.t5.base(),
            _ => None,
        }
    }

    /// Trains into `folder`, which must be empty. `receipt` is what the corpus's receipt states, and `base` is where
    /// the model that [`Self::base`] names was found.
    pub fn train(
        &self,
        corpus: &Corpus,
        receipt: &facts::Corpus,
        hardware: &Hardware,
        base: Option<&Base>,
        folder: &Path,
    ) -> Result<Trained> {
        let job = Job { corpus, receipt, hardware, folder, started: std::time::Instant::now() };
        let trained = match self {
            Self::Predictor(declaration) => predictor::train(declaration, &job)?,
            Self::Ranker(declaration) => ranker::train(declaration, &job)?,
            Self::Embedding(plan) => embedding::train(plan, &job)?,
            Self::Tagger(declaration) => tagger::train(declaration, base, &job)?,
            Self::Topics(declaration) => topics::train(declaration, &job)?,
            Self::Writer(declaration) => writer::train(declaration, base, &job)?,
        };
        document::write_json(&folder.join(MANIFEST), &trained.manifest)?;
        Ok(trained)
    }
}
