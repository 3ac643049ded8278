//! The nine files that a ranker adds to a predictor's package.

use std::path::Path;

use docket_base::{Document, Result, document};
use docket_receipt::{Check, CheckName, Sha256};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::manifest::MANIFEST;
use crate::package::{ExportInput, copy, write_release_policy};
use crate::ranker::{self, EVALUATION, MIN_LIVE_QUERIES, POLICY_FILES, Policy, Report, SEARCH_CONFIG};

pub(crate) const RANKER_MANIFEST: &str = "recipe_training.json";

/// Names the corpus that the ranker was measured on. The recipes themselves stay private.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct CatalogSummary {
    corpus_sha256: Sha256,
    n_recipes: u64,
    n_slots: u64,
    n_ingredients: u64,
    generated: bool,
}

impl Document for CatalogSummary {
    const SCHEMA: &'static str = "recipe-catalog.v1";
}

pub fn write_ranker(run: &ExportInput, model: &ExportInput, folder: &Path) -> Result<Vec<Check>> {
    copy(&run.folder.join(MANIFEST), &folder.join(RANKER_MANIFEST))?;
    [SEARCH_CONFIG, EVALUATION].iter().try_for_each(|name| copy(&run.folder.join(name), &folder.join(name)))?;
    for policy in Policy::LEARNED {
        POLICY_FILES
            .iter()
            .try_for_each(|name| copy(&policy.folder(&run.folder).join(name), &policy.folder(folder).join(name)))?;
    }
    let corpus = &run.corpus;
    let [ours, theirs] = [run, model].map(|part| part.manifest.corpus_sha256);
    let n_recipes = corpus.kept;
    let n_slots = corpus.slots;
    let n_ingredients = corpus.vocabulary;
    let summary =
        CatalogSummary { corpus_sha256: ours, n_recipes, n_slots, n_ingredients, generated: corpus.generated };
    document::write_json(&folder.join("recipe_catalog.json"), &summary)?;
    write_release_policy(&folder.join("recipe_release_policy.json"), "The ranking policies", corpus.generated)?;

    let report: Report = document::read_json(&folder.join(EVALUATION))?;
    let queries = report.fewest_live_queries();
    let checks = [
        Check::new(
            CheckName::OneCorpus,
            ours == theirs,
            format!("the ranker's is {}, and the predictor's {}", ours.short(), theirs.short()),
        ),
        Check::new(
            CheckName::LiveEvaluation,
            queries >= MIN_LIVE_QUERIES,
            format!("{queries} queries or more in each partition, of {MIN_LIVE_QUERIES} needed"),
        ),
        report.operational_check(),
    ];
    Ok(checks.into_iter().chain(ranker::check(folder)?).collect())
}
