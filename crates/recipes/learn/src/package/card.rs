//! The model card. Every figure in it comes from the run's manifest or a receipt.

use std::collections::BTreeSet;

use docket_base::markdown::plain;
use docket_base::progress::{HumanCount, counted};
use docket_receipt::facts::{Corpus, Score};

use super::base::{self, code};
use super::files::VERIFICATION;
use super::input::ExportInput;
use super::license::LICENSE;

const MOST_SOURCES: usize = 30;

const GENERATED: &str = "\n> **Trained on generated recipes.** A program made up some or all of them, so the scores \
below show only that the pipeline works. They say nothing about real cooking.\n";

/// What a card says of one kind of model, in Markdown.
pub(crate) struct CardText {
    pub title: String,
    /// For the Hub's search.
    pub tag: &'static str,
    pub summary: String,
    pub usage: String,
    /// How the scores were made.
    pub scoring: &'static str,
    /// Whole sections, to stand before the limits.
    pub more: String,
    pub limits: &'static str,
}

pub fn render_card(model: &ExportInput, text: &CardText) -> String {
    let training = &model.manifest.training;
    let corpus = &model.corpus;
    let CardText { title, tag, summary, usage, scoring, more, limits } = text;
    let quality = if training.scores.is_empty() {
        "No recipe was held out and scored, so this model has no quality score.".to_owned()
    } else {
        format!(
            "{scoring} Equal ingredient sets and near-duplicates stay on one side of the split.\n\n{}",
            score_table(&training.scores, corpus.generated)
        )
    };
    format!(
        "---
license: {LICENSE}
{base_key}tags:
- recipes
- {tag}
- docket
---

# {title}
{notice}
{summary}

## Use

{usage} `docket recipe check FOLDER_OR_REPO` repeats the predictions in `{VERIFICATION}`.

## Quality

{quality}

## Training

{parameters} parameters, trained for {epochs} over {records} of {kept} recipes, each seen once an epoch, on the \
{device}.{base}

{sources}
{more}
## Limits

{limits}

## Licence

See `LICENSE`. This repo holds no recipe text, and grants no rights in the sources.
",
        base_key = training.base_model.as_ref().map_or(String::new(), |base| format!("base_model: {}\n", base.id)),
        notice = if corpus.generated { GENERATED } else { "" },
        parameters = HumanCount(training.parameters),
        epochs = counted(training.passes.len(), "epoch"),
        records = HumanCount(training.passes.first().map_or(0, |pass| pass.unique_recipes)),
        kept = HumanCount(corpus.kept),
        device = training.device.kind.replace("cpu", "CPU").replace("gpu", "GPU"),
        base = base::credit(training).unwrap_or_default(),
        sources = source_table(corpus),
    )
}

pub fn score_table(scores: &[Score], generated: bool) -> String {
    let row = |score: &Score| {
        let cases = &score.cases;
        let label = if generated { " (generated)" } else { "" };
        let controls: Vec<_> = score.controls.iter().map(|(name, value)| format!("{name} {value:.4}")).collect();
        format!(
            "\n| {cases}{label} | {} | {} | {:.4} | {} |",
            HumanCount(score.n),
            score.metric,
            score.value,
            controls.join(", ")
        )
    };
    format!(
        "| cases | count | metric | score | controls |\n|---|--:|---|--:|---|{}",
        scores.iter().map(row).collect::<String>()
    )
}

fn source_table(corpus: &Corpus) -> String {
    let mut sources: Vec<_> = corpus.sources.iter().filter(|source| source.kept > 0).collect();
    sources.sort_by_key(|source| std::cmp::Reverse(source.kept));
    let mut table = "| source | recipes | licence as stated |\n|---|--:|---|".to_owned();
    for source in sources.iter().take(MOST_SOURCES) {
        let unstated = (source.unlicensed > 0).then_some("none stated");
        let licenses: BTreeSet<&str> = source.licenses.iter().map(String::as_str).chain(unstated).collect();
        let repo = source.repo.as_ref().map_or(String::new(), |repo| format!("{repo}/"));
        let licenses = plain(&Vec::from_iter(licenses).join(", "));
        table += &format!("\n| `{repo}{}` | {} | {licenses} |", code(&source.name), HumanCount(source.kept));
    }
    if sources.len() > MOST_SOURCES {
        table += &format!("\n\nThe corpus receipt lists all {} sources.", sources.len());
    }
    table
}
