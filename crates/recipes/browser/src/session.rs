//! What one instance of the module holds, and the calls that it answers.

use docket_names::spoken;
use docket_search::{Index, TermIndex};
use serde::{Deserialize, Serialize};

use crate::{Answer, Names, Request, answer};

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Call {
    FoodNames,
    Ingredient(String),
    Exclusion(String),
    /// Which of these lines matched no name.
    Unmatched(Vec<String>),
    Search(Box<Request>),
}

#[derive(Serialize)]
#[serde(untagged)]
pub enum Outcome {
    Answer(Answer),
    Objection { objection: String },
}

pub struct Session<'a> {
    pub names: Names<'a>,
    pub index: Option<Index<'a>>,
    /// The words of a [`TermIndex`], which only an exclusion needs.
    pub terms: Vec<u32>,
}

impl Session<'_> {
    /// JSON, or `None` if the call cannot be answered.
    pub fn call(&self, call: Call) -> Option<Vec<u8>> {
        let names = &self.names;
        let json = match call {
            Call::FoodNames => serde_json::to_vec(&Vec::from_iter(names.foods.names().map(spoken))),
            Call::Ingredient(typed) => serde_json::to_vec(&names.ingredient(&typed)),
            Call::Exclusion(typed) => serde_json::to_vec(&names.exclusion(&typed)),
            Call::Unmatched(mut lines) => {
                lines.retain(|line| names.resolver.is_unmatched(line));
                serde_json::to_vec(&lines)
            }
            Call::Search(request) => serde_json::to_vec(&self.search(*request)?),
        };
        json.ok()
    }

    /// As the finder searches. `None` if a part of the index that it needs is missing.
    pub fn search(&self, mut request: Request) -> Option<Outcome> {
        let index = self.index.as_ref()?;
        let Names { vocabulary, resolver, foods } = &self.names;
        let exclusion = foods.exclusion(&request.without).ok()?;
        if let Err(error) = resolver.settle(&mut request.query, foods, &exclusion) {
            return Some(Outcome::Objection { objection: format!("There is nothing to search for: {error}.") });
        }
        if !exclusion.is_empty() {
            request.query.screen = Some(TermIndex::new(&self.terms, index.sets.len())?.screen(exclusion.terms()));
        }
        let mut answer = answer(index, &request)?;
        // A recipe with oat milk passes an exclusion of milk, though its line was matched to that name.
        answer.suggestions.retain(|&id| exclusion.judge_name(vocabulary.name(id)).is_allowed());
        Some(Outcome::Answer(answer))
    }
}
