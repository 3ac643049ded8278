use std::path::{Path, PathBuf};

use docket_base::Result;
use docket_base::progress::counted;
use docket_learn::leaderboard::{EvalSet, holds_vectors, load_entry};
use docket_learn::{Evaluation, TrainingManifest, evaluate, score_line};
use docket_receipt::facts::BaseModel;
use schemars::JsonSchema;
use serde::Serialize;

use super::inputs::Located;
use crate::context::Context;
use crate::report::{self, Report};

pub const NOT_CHECKED: &str = "Not checked: whether these cases were among the training recipes.";

/// Score a model on held-out recipes, beside its control
#[derive(clap::Args)]
pub struct Args {
    /// A run, a package, a file of vectors, a text model, or a Hub repo of these
    #[arg(value_name = "RUN|PACKAGE")]
    model: PathBuf,
    /// Recipes that the model did not train on. For a predictor or vectors: JSON Lines of
    /// {"context": [...], "target": "..."}
    #[arg(long, value_name = "FILE")]
    cases: Option<PathBuf>,
    /// A tag, branch or commit of the repo [default: main]
    #[arg(long, value_name = "REV")]
    revision: Option<String>,
    /// Use this run's held-out cases, its ingredients as the candidates, and its popularity control
    #[arg(long, value_name = "RUN")]
    like: Option<PathBuf>,
    /// Add recall for staples, by the size of the context, and with every target counting the same
    #[arg(long)]
    subgroups: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct Evaluated {
    #[serde(flatten)]
    evaluation: Evaluation,
    /// The commit that was scored, for a model on a Hub.
    #[serde(skip_serializing_if = "Option::is_none")]
    model: Option<BaseModel>,
}

impl Args {
    pub fn run(self, context: &Context) -> Result<Report> {
        let model = Located::model(context, &self.model, self.revision.as_deref())?;
        let evaluation = self.evaluate(context, &model.path)?;
        let mut lines: Vec<_> = evaluation.scores.iter().map(|score| score_line(score, evaluation.generated)).collect();
        if evaluation.unknown > 0 {
            lines.push(format!(
                "Counted as misses: {} with a name that the model lacks.",
                counted(evaluation.unknown, "case")
            ));
        }
        if !evaluation.computed {
            lines.push("These scores were recorded in training, and were not computed again.".into());
        }
        if self.cases.is_some() || self.like.is_some() {
            lines.push(NOT_CHECKED.into());
        }
        if let Some(source) = &model.source {
            lines.insert(0, format!("{} at {}", source.id, source.revision));
        }
        Ok(Report::from_lines(Evaluated { evaluation, model: model.source }, lines))
    }

    fn evaluate(&self, context: &Context, path: &Path) -> Result<Evaluation> {
        let cases = self.cases.as_ref().map(|cases| context.input(cases));
        if self.like.is_none() && !self.subgroups && !holds_vectors(path) {
            return evaluate(path, cases.as_deref());
        }
        let name = self.model.to_string_lossy();
        let like = self.like.as_ref().map(|run| context.input(run));
        let (model, eval_set) = if let Some(run) = like {
            TrainingManifest::read(&run)?;
            let eval_set = EvalSet::new(&load_entry(&run.to_string_lossy(), &run, None)?, &run, cases.as_slice())?;
            (load_entry(&name, path, Some(&eval_set.vocabulary))?, eval_set)
        } else {
            let model = load_entry(&name, path, None)?;
            let eval_set = EvalSet::new(&model, path, cases.as_slice())?;
            (model, eval_set)
        };
        if let Some(gaps) = model.gaps(&eval_set.vocabulary) {
            report::note(&gaps);
        }
        eval_set.evaluate(&model, self.subgroups)
    }
}
