//! The model card. Every figure in it comes from the run's manifest or a receipt.

use std::collections::BTreeSet;
use std::path::Path;

use docket_base::progress::{HumanCount, counted};
use docket_base::{Result, document};
use docket_receipt::facts::{Corpus, Score};

use super::{LICENSE, Part, VERIFICATION, Verification};
use crate::ranker::{EVALUATION, Policy};

const MOST_SOURCES: usize = 30;

const GENERATED: &str = "\n> **Trained on generated recipes.** A program made up some or all of them, so the scores \
below show only that the pipeline works. They say nothing about real cooking.\n";

pub fn card(model: &Part, ranker: Option<&Part>, package: &Path) -> Result<String> {
    let (training, corpus) = (&model.manifest.training, &model.corpus);
    let verification: Verification = document::read_json(&package.join(VERIFICATION))?;
    let example = &verification.predictions[0];
    let suggested: Vec<_> = example.top.iter().take(5).map(|suggestion| suggestion.ingredient.as_str()).collect();
    let quality = if training.scores.is_empty() {
        "No recipe was held out and scored, so this model has no quality score.".to_owned()
    } else {
        format!(
            "One ingredient of each held-out recipe is hidden. `test` shows all the others, and `test-two-given` two. \
             Equal ingredient sets and near-duplicates stay on one side of the split.\n\n{}",
            score_table(&training.scores, corpus.generated)
        )
    };
    Ok(format!(
        "---
license: {LICENSE}
tags:
- recipes
- ingredient-completion
- docket
---

# Ingredient predictor{and_ranker}
{notice}
Given some of a recipe's ingredients, this model suggests others. It is a transformer over sets, with {parameters} \
parameters and {names} ingredient names. Its design and file format start from \
[llmmm](https://huggingface.co/incrediblecrab/llmmm-recipes); its weights were trained anew.

## Use

```sh
docket recipe complete --model FOLDER_OR_REPO {context}
```

That suggests {suggested}. `docket recipe check FOLDER_OR_REPO` repeats the predictions in `{VERIFICATION}`.

## Quality

{quality}

## Training

{epochs} over {records} of {kept} recipes, each seen once an epoch, on the {device}.

{sources}
{search}
## Limits

The model knows which names occur together. It knows nothing of amounts, allergens or food safety, and it favours \
common ingredients. Ingredient lines were matched to names by program, and some matches are wrong.

## Licence

See `LICENSE`. This repo holds no recipe text, and grants no rights in the sources.
",
        and_ranker = if ranker.is_some() { " and recipe ranker" } else { "" },
        search = ranker.map(search_section).transpose()?.unwrap_or_default(),
        notice = if corpus.generated { GENERATED } else { "" },
        parameters = HumanCount(training.parameters),
        names = HumanCount(corpus.vocabulary),
        context = example.context.join(" "),
        suggested = suggested.join(", "),
        epochs = counted(training.passes.len(), "epoch"),
        records = HumanCount(training.passes.first().map_or(0, |pass| pass.unique_recipes)),
        kept = HumanCount(corpus.kept),
        device = training.device.kind.replace("cpu", "CPU").replace("gpu", "GPU"),
        sources = source_table(corpus),
    ))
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

fn source_table(corpus: &Corpus) -> String {
    let cell = |text: &str| text.replace(['|', '`', '<', '\n'], " ");
    let mut sources: Vec<_> = corpus.sources.iter().filter(|source| source.kept > 0).collect();
    sources.sort_by_key(|source| std::cmp::Reverse(source.kept));
    let mut table = "| source | recipes | licence as stated |\n|---|--:|---|".to_owned();
    for source in sources.iter().take(MOST_SOURCES) {
        let unstated = (source.unlicensed > 0).then_some("none stated");
        let licenses: BTreeSet<&str> = source.licenses.iter().map(String::as_str).chain(unstated).collect();
        let repo = source.repo.as_ref().map_or(String::new(), |repo| format!("{repo}/"));
        let licenses = cell(&Vec::from_iter(licenses).join(", "));
        table += &format!("\n| `{repo}{}` | {} | {licenses} |", cell(&source.name), HumanCount(source.kept));
    }
    if sources.len() > MOST_SOURCES {
        table += &format!("\n\nThe corpus receipt lists all {} sources.", sources.len());
    }
    table
}
