//! Drawing cases from held-out recipes, and the files that hold them.

use std::path::{Path, PathBuf};

use docket_base::{Document, Error, Result, document, output};
use docket_corpus::{Split, Vocabulary, json_lines};
use docket_search::{Ingredient, MAX_LENGTH, Sets};
use rand::prelude::*;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::random::Random;
use crate::training::Job;

/// A run's held-out cases. They are never exported.
const CASES: &str = "cases";
const TEST_SETS: [&str; 2] = ["test", "test-two-given"];
const MOST_CASES: usize = 20_000;

/// A target and its context.
pub(crate) type EncodedCase = (Ingredient, Vec<Ingredient>);

/// One line of a file of cases.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Case {
    #[schemars(length(max = MAX_LENGTH))]
    context: Vec<String>,
    target: String,
}

impl Document for Case {
    const SCHEMA: &'static str = "completion-case.v1";
}

fn case_file(folder: &Path, name: &str) -> PathBuf {
    folder.join(CASES).join(format!("{name}.jsonl"))
}

pub(crate) fn test_files(folder: &Path) -> [PathBuf; 2] {
    TEST_SETS.map(|name| case_file(folder, name))
}

/// Hides one ingredient of each of up to `most` recipes of a split.
pub(crate) fn draw(job: &Job, sets: &Sets, split: Split, most: usize) -> Vec<EncodedCase> {
    // One seed for every run, so that models of a corpus meet the same cases.
    let mut rng = Random::seed_from_u64(0);
    let rows: Vec<_> =
        (0..sets.len()).filter(|&row| job.corpus.is_in(row, split) && sets.get(row).len() >= 3).collect();
    let hide = |&row: &usize| {
        let mut context = sets.get(row).to_vec();
        context.shuffle(&mut rng);
        (context.remove(0), context)
    };
    rows.sample(&mut Random::seed_from_u64(0), most).map(hide).collect()
}

/// Saves the held-out cases in the run. False if there are no test cases.
pub(crate) fn save_cases(job: &Job, sets: &Sets) -> Result<bool> {
    let save = |name: &str, split: Split, most_shown: usize| {
        let cases = draw(job, sets, split, MOST_CASES);
        let mut lines = String::new();
        let named = |&id: &Ingredient| job.corpus.vocabulary.name(id).to_owned();
        for (target, context) in &cases {
            let case = Case { context: context.iter().take(most_shown).map(named).collect(), target: named(target) };
            lines += &format!("{}\n", document::checked_value(&case, name)?);
        }
        output::create(&case_file(job.folder, name), lines).map(|()| cases.len())
    };
    save("validation", Split::Validation, MAX_LENGTH)?;
    Ok(save(TEST_SETS[0], Split::Test, MAX_LENGTH)? + save(TEST_SETS[1], Split::Test, 2)? > 0)
}

/// The cases whose names are all in the vocabulary, shortest first, and the number of all.
pub(super) fn read_cases(path: &Path, vocabulary: &Vocabulary) -> Result<(Vec<EncodedCase>, usize)> {
    let cases = json_lines::<Case>(path, r#"{"context": ["egg", "flour"], "target": "milk"}"#)?;
    let mut known = Vec::new();
    for (line, case) in &cases {
        document::checked_value(case, format_args!("{}: line {line}", path.display()))?;
        let context: Option<Vec<_>> = case.context.iter().map(|name| vocabulary.id(name)).collect();
        known.extend(vocabulary.id(&case.target).zip(context));
    }
    if known.is_empty() {
        let message = format!("every case in {} names an ingredient that the model lacks", path.display());
        return Err(Error::input(message, "use the names in the model's config.json"));
    }
    known.sort_by_key(|(_, context)| context.len());
    Ok((known, cases.len()))
}
