//! Holds every `--json` answer that a test reads to its schema.

use std::fs;
use std::path::Path;

use serde_json::Value;

/// The answer must fit a schema that is named for a word of the command `line`, or that of an error.
#[track_caller]
pub fn parse(line: &str, stdout: &[u8]) -> Value {
    let answer: Value = serde_json::from_slice(stdout).unwrap();
    let mut problems = Vec::new();
    for file in fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("schemas")).unwrap() {
        let path = file.unwrap().path();
        let name = path.file_name().unwrap().to_str().unwrap().split('.').next().unwrap();
        let Some(command) = name.strip_prefix("answer-").or((name == "leaderboard").then_some(name)) else { continue };
        let first_word = command.split('-').next().unwrap();
        if command != "error" && !line.split(' ').any(|word| word == first_word) {
            continue;
        }
        let schema = serde_json::from_slice(&fs::read(&path).unwrap()).unwrap();
        match jsonschema::validate(&schema, &answer) {
            Ok(()) => return answer,
            Err(problem) => problems.push(format!("{name}, at {}: {}", problem.instance_path(), problem.masked())),
        }
    }
    panic!("the answer of `docket {line}` fits no schema: {problems:#?}");
}
