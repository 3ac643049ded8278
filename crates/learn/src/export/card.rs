//! The model card. Every figure in it comes from the run's manifest or a receipt.

use std::collections::BTreeSet;
use std::path::Path;

use docket_base::markdown::plain;
use docket_base::progress::{HumanCount, counted};
use docket_base::{Result, document};
use docket_receipt::facts::{Corpus, Score};

use super::{LICENSE, Part, VERIFICATION, Verification, base};
use crate::files::CONFIG;
use crate::predictor::Config;
use crate::ranker::{EVALUATION, Policy};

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

pub fn card(model: &Part, text: &CardText) -> String {
    let (training, corpus) = (&model.manifest.training, &model.corpus);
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

pub fn of_predictor(ranker: Option<&Part>, package: &Path) -> Result<CardText> {
    let verification: Verification = document::read_json(&package.join(VERIFICATION))?;
    let example = &verification.predictions[0];
    let suggested: Vec<_> = example.top.iter().take(5).map(|suggestion| suggestion.ingredient.as_str()).collect();
    Ok(CardText {
        title: format!("Ingredient predictor{}", if ranker.is_some() { " and recipe ranker" } else { "" }),
        tag: "ingredient-completion",
        summary: format!(
            "Given some of a recipe's ingredients, this model suggests others. It is a transformer over sets, with {} \
             ingredient names. Its design and file format start from \
             [llmmm](https://huggingface.co/incrediblecrab/llmmm-recipes); its weights were trained anew.",
            HumanCount(document::read_json::<Config>(&package.join(CONFIG))?.vocabulary.len() as u64)
        ),
        usage: format!(
            "```sh\ndocket recipe complete --model FOLDER_OR_REPO {}\n```\n\nThat suggests {}.",
            example.context.join(" "),
            suggested.join(", ")
        ),
        scoring: "One ingredient of each held-out recipe is hidden. `test` shows all the others, and \
                  `test-two-given` two.",
        more: ranker.map(search_section).transpose()?.unwrap_or_default(),
        limits: "The model knows which names occur together. It knows nothing of amounts, allergens or food safety, \
                 and it favours common ingredients. Ingredient lines were matched to names by program, and some \
                 matches are wrong.",
    })
}

fn search_section(ranker: &Part) -> Result<String> {
    let training = &ranker.manifest.training;
    Ok(format!(
        "
## Recipe search

`recipe_policies/` holds two rankers of {parameters} parameters, which order the recipes that a pantry can make. \
Validation selected the {policy} policy. The recipes are not included; bring a corpus of your own:

```sh
docket recipe find --corpus DIR --ranker FOLDER_OR_REPO --ingredients NAME...
```

Each test query is made from one recipe, and counts if that recipe's ingredient set comes back. That measures \
recovery, not taste. `kitchen` queries have pantries of 5 to 30 items and round time limits. `reference` queries \
follow llmmm, with pantries close to the recipe. `{EVALUATION}` has every policy's figures.

{scores}
",
        parameters = training.parameters,
        policy = Policy::selected(&ranker.folder)?.name(),
        scores = score_table(&training.scores, training.generated),
    ))
}

fn score_table(scores: &[Score], generated: bool) -> String {
    let row = |score: &Score| {
        let (cases, label) = (&score.cases, if generated { " (generated)" } else { "" });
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

/// Someone's text, made safe for a span of code.
pub(super) fn code(text: &str) -> String {
    text.replace(['|', '`', '<', '\n'], " ")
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
