//! A made-up corpus, for trying the pipeline without any recipes of one's own.

use std::collections::BTreeMap;

use docket_base::Document;
use docket_base::document::VersionOne;
use rand::prelude::*;
use rand::rngs::Xoshiro256PlusPlus;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

const SERVINGS: [u8; 4] = [2, 4, 4, 6];

/// Templates for dishes.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Dishes {
    #[serde(default)]
    version: VersionOne,
    /// Lists of choices. Each choice is written `amount|ingredient`, and earlier ones are drawn more often.
    groups: BTreeMap<String, Vec<String>>,
    #[schemars(length(min = 1))]
    dishes: Vec<Dish>,
}

impl Document for Dishes {
    const SCHEMA: &'static str = "starter-dishes.v1";
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Dish {
    /// Here and in the steps, `{group}` stands for what was drawn from that group.
    title: String,
    tags: Vec<String>,
    /// The least and the most.
    minutes: [u32; 2],
    /// Choices that are nearly always there.
    base: Vec<String>,
    /// The least and the most to draw from each group.
    draw: BTreeMap<String, [usize; 2]>,
    steps: Vec<String>,
}

impl Dishes {
    /// The same seed gives the same records.
    pub fn generate(&self, count: usize, seed: u64) -> impl Iterator<Item = Value> {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
        (0..count).zip(self.dishes.iter().cycle()).map(move |(number, dish)| self.record(number, dish, &mut rng))
    }

    fn record(&self, number: usize, dish: &Dish, rng: &mut impl Rng) -> Value {
        let mut choices: Vec<&String> = dish.base.iter().filter(|_| rng.random_bool(0.9)).collect();
        let mut title = dish.title.clone();
        let mut steps = dish.steps.clone();
        for (group, &[least, most]) in &dish.draw {
            let mut left: Vec<&String> = self.groups.get(group).into_iter().flatten().collect();
            let count = rng.random_range(least..=most.max(least)).min(left.len());
            let drawn: Vec<_> =
                (0..count).map(|_| left.remove((rng.random::<f64>().powi(2) * left.len() as f64) as usize)).collect();
            let names: Vec<&str> = drawn.iter().filter_map(|choice| choice.rsplit('|').next()).collect();
            let slot = format!("{{{group}}}");
            title = title.replace(&slot, names.first().unwrap_or(&""));
            steps.retain(|step| !names.is_empty() || !step.contains(&slot));
            steps.iter_mut().for_each(|step| *step = step.replace(&slot, &names.join(" and ")));
            choices.extend(drawn);
        }
        let mut letters = title.chars();
        json!({
            "id": format!("starter:{number}"),
            "title": letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect::<String>(),
            "ingredients": choices.iter().map(|choice| choice.replace('|', " ")).collect::<Vec<_>>(),
            "instructions": steps,
            "tags": dish.tags,
            "total_minutes": rng.random_range(dish.minutes[0] / 5..=dish.minutes[1].max(dish.minutes[0]) / 5) * 5,
            "servings": SERVINGS.choose(rng),
            "source": "docket starter corpus (generated)",
            "language": "en",
            "license": "CC0-1.0",
            "generated": true,
        })
    }
}
