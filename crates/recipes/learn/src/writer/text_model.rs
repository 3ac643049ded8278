//! A writer's scores, fixed answers and card.

use docket_base::Result;
use docket_corpus::Written;
use docket_receipt::facts::Score;

use super::evaluate;
use super::model::Writer;
use crate::package::CardText;
use crate::text::{Answer, TextModel};

impl TextModel for Writer {
    fn score(&self, cases: &[Written], training: Option<&[Written]>) -> Result<Vec<Score>> {
        evaluate::scores(self, cases, training)
    }

    fn answers(&self) -> Result<Vec<Answer>> {
        let steps = "Melt the butter in a pan over low heat. | Add the onion, and cook until it is soft. | Stir in the \
                     tomatoes, then simmer for 20 minutes.";
        Ok(vec![self.model.answer("tomatoes, onion, butter,", steps)?])
    }

    fn card(&self) -> CardText {
        CardText {
            title: "Recipe writer".into(),
            tag: "recipe-generation",
            summary: "Given ingredients, this T5 writes a recipe's steps. **What it writes is generated, and untested \
                      for food safety.**"
                .into(),
            usage: "```sh\ndocket recipe write --model FOLDER_OR_REPO tomatoes onion butter\n```\n\ndocket steers the \
                    model towards the given ingredients and away from others."
                .into(),
            scoring: "Steps are written for held-out recipes' ingredients, and set beside the model's without \
                      steering, the nearest training recipe's, and the real ones, all within one budget of tokens. \
                      Ingredients are found by the same word list that steers, so those two scores flatter the model. \
                      Overlap is the share of eight-word runs that occur in the training text.",
            more: String::new(),
            limits: "The model imitates the wording of recipes and knows nothing of cooking. Its times, temperatures \
                     and order of steps are often wrong, and it may leave meat or eggs raw. It may repeat phrases of \
                     its training text.",
        }
    }
}
