//! What a recipe does not state says nothing about it. So a recipe with no time, or no steps, is tagged as if it had
//! those of each of a few typical training recipes, and the results are averaged.

use docket_corpus::Written;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

const COUNT: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Sizes {
    pub minutes: Option<f32>,
    pub steps: usize,
    /// In all the steps.
    pub words: usize,
}

impl Sizes {
    pub fn of(recipe: &Written) -> Self {
        let words = recipe.instructions.iter().map(|step| step.matches(' ').count() + 1).sum();
        Self { minutes: recipe.total_minutes, steps: recipe.instructions.len(), words }
    }

    fn filled_from(self, other: Self) -> Self {
        let with_steps = if self.steps > 0 { self } else { other };
        Self { minutes: self.minutes.or(other.minutes), ..with_steps }
    }
}

/// Evenly spaced quantiles of the training recipes' sizes. They lack a size as often as those recipes did.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct StandIns(#[schemars(length(min = 1, max = 64))] Vec<Sizes>);

/// For a tagger that recorded none: a spread from a quick snack to a slow roast.
impl Default for StandIns {
    fn default() -> Self {
        let minutes = [10.0, 15.0, 25.0, 30.0, 40.0, 55.0, 75.0, 180.0];
        let steps = [3, 4, 6, 7, 9, 11, 14, 19];
        let sizes = |(minutes, steps)| Sizes { minutes: Some(minutes), steps, words: 11 * steps };
        Self(minutes.into_iter().zip(steps).map(sizes).collect())
    }
}

impl StandIns {
    pub fn learn(recipes: &[Written]) -> Self {
        let mut by_time: Vec<_> = recipes.iter().map(Sizes::of).collect();
        let mut by_length = by_time.clone();
        by_time.sort_by(|one, other| one.minutes.unwrap_or(0.0).total_cmp(&other.minutes.unwrap_or(0.0)));
        by_length.sort_by_key(|sizes| sizes.words);
        let places = (0..COUNT).map(|part| (2 * part + 1) * recipes.len() / (2 * COUNT));
        Self(places.map(|place| Sizes { minutes: by_time[place].minutes, ..by_length[place] }).collect())
    }

    /// The sizes that the recipe may have, all equally likely.
    pub fn sizes_of(&self, recipe: &Written) -> Vec<Sizes> {
        let stated = Sizes::of(recipe);
        one_if_alike(self.0.iter().map(|&stand_in| stated.filled_from(stand_in)).collect())
    }

    /// The same, for its time alone.
    pub fn times_of(&self, recipe: &Written) -> Vec<Option<f32>> {
        one_if_alike(self.sizes_of(recipe).into_iter().map(|sizes| sizes.minutes).collect())
    }
}

fn one_if_alike<T: PartialEq>(mut values: Vec<T>) -> Vec<T> {
    if values.iter().all(|value| *value == values[0]) {
        values.truncate(1);
    }
    values
}

#[test]
fn only_what_a_recipe_lacks_is_filled_in() {
    let taking = |total_minutes| Written { total_minutes, instructions: vec!["Boil it.".into()], ..Written::default() };
    let stand_ins = StandIns::learn(&[Some(60.0), None, Some(5.0), Some(60.0)].map(taking));
    let [five, sixty] = [Some(5.0), Some(60.0)];
    assert_eq!(stand_ins.times_of(&taking(None)), [None, None, five, five, sixty, sixty, sixty, sixty]);
    let without_steps = Written { total_minutes: Some(9.0), ..Written::default() };
    assert_eq!(stand_ins.sizes_of(&without_steps), [Sizes { minutes: Some(9.0), steps: 1, words: 2 }]);
}
