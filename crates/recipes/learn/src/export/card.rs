//! The words of the card of a predictor, with or without a ranker.

use std::path::Path;

use docket_base::progress::HumanCount;
use docket_base::{Result, document};

use super::verification::Verification;
use crate::files::CONFIG;
use crate::package::{CardText, ExportInput, VERIFICATION, score_table};
use crate::predictor::Config;
use crate::ranker::{EVALUATION, Policy};

pub fn of_predictor(ranker: Option<&ExportInput>, package: &Path) -> Result<CardText> {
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

fn search_section(ranker: &ExportInput) -> Result<String> {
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
