//! Counts each record as it is fed to a model, and compares the counts with the corpus.

use docket_base::{Error, Result};
use docket_receipt::facts::TrainingPass;
use docket_receipt::{Check, CheckName};
use docket_search::Sets;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The visits of one pass.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct Coverage {
    /// A bit for each row that was seen.
    seen: Vec<u32>,
    examples: u64,
    slots: u64,
    steps: u64,
}

impl Coverage {
    /// Records one step's examples: the row of each, and how many ingredients it was made from.
    pub fn step(&mut self, examples: impl IntoIterator<Item = (usize, usize)>) {
        for (row, slots) in examples {
            self.seen.resize(self.seen.len().max(row / 32 + 1), 0);
            self.seen[row / 32] |= 1 << (row % 32);
            self.examples += 1;
            self.slots += slots as u64;
        }
        self.steps += 1;
    }

    /// Fails unless the pass saw every eligible row of `sets` once, whole, and no other.
    pub fn close(
        self,
        stage: &str,
        epoch: usize,
        loss: f64,
        sets: &Sets,
        eligible: impl Fn(usize) -> bool,
    ) -> Result<TrainingPass> {
        let was_seen = |row: usize| self.seen.get(row / 32).is_some_and(|bits| bits >> (row % 32) & 1 == 1);
        let unique: u64 = self.seen.iter().map(|bits| u64::from(bits.count_ones())).sum();
        let misplaced = (0..sets.len()).filter(|&row| was_seen(row) != eligible(row)).count() as u64;
        let repeated = self.examples - unique;
        let wrong = misplaced + repeated;
        let slots: u64 =
            sets.iter().enumerate().filter(|(row, _)| eligible(*row)).map(|(_, set)| set.len() as u64).sum();
        if wrong > 0 || slots != self.slots {
            let message = format!(
                "{stage} epoch {epoch} miscounted {wrong} records, and saw {} of {slots} ingredients",
                self.slots
            );
            return Err(Error::refused(message, "check that nothing else writes to the corpus, and train again"));
        }
        Ok(TrainingPass {
            stage: stage.to_owned(),
            epoch: epoch as u64,
            optimizer_steps: self.steps,
            loss,
            unique_recipes: unique,
            examples_seen: self.examples,
            ingredient_slots_seen: self.slots,
            every_eligible_recipe_once: wrong == 0,
        })
    }
}

/// Compares the passes with the number of `records` that the corpus receipt states for their rows.
pub fn check(passes: &[TrainingPass], records: u64) -> Check {
    let covers = |pass: &TrainingPass| {
        pass.every_eligible_recipe_once && [pass.unique_recipes, pass.examples_seen] == [records; 2]
    };
    let covering = passes.iter().filter(|pass| covers(pass)).count();
    let how = format!(
        "{covering} of {} passes saw each of the hashed corpus's {records} eligible records once",
        passes.len()
    );
    Check::new(CheckName::Coverage, covering == passes.len() && covering > 0, how)
}

#[test]
fn a_skipped_repeated_cut_or_held_out_record_stops_the_run() {
    let sets = Sets::collect([&[1][..], &[1, 2], &[3, 4]]);
    let close = |examples: &[(usize, usize)]| {
        let mut coverage = Coverage::default();
        coverage.step(examples.iter().copied());
        coverage.close("test", 1, 0.0, &sets, |row| row < 2)
    };
    let pass = close(&[(1, 2), (0, 1)]).unwrap();
    assert_eq!((pass.unique_recipes, pass.ingredient_slots_seen, pass.optimizer_steps), (2, 3, 1));
    for examples in [&[(1, 2)][..], &[(0, 1), (0, 1), (0, 1)], &[(0, 1), (1, 1)], &[(0, 1), (2, 2)]] {
        assert!(close(examples).is_err(), "{examples:?}");
    }
}
