//! A reason to refuse, with its remedy. Faults are gathered, so that all are reported at once.

use docket_base::Error;
use docket_receipt::{Check, CheckName};
use schemars::JsonSchema;
use serde::Serialize;

/// One reason to refuse.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct Fault {
    /// The check that found it.
    #[schemars(with = "String")]
    pub check: CheckName,
    /// The file, tag or repo.
    pub path: String,
    /// What is wrong with it.
    pub problem: String,
    /// What the user can do.
    pub fix: String,
}

impl Fault {
    /// A fault that `check` found in `path`.
    pub fn new(check: CheckName, path: impl ToString, problem: impl Into<String>, fix: impl Into<String>) -> Self {
        Self { check, path: path.to_string(), problem: problem.into(), fix: fix.into() }
    }
}

/// The check `name`, which passed unless it found one of `faults`.
pub fn check(name: CheckName, faults: &[Fault], how: impl Into<String>) -> Check {
    let passed = !faults.iter().any(|fault| fault.check == name);
    Check::new(name, passed, how)
}

/// Several faults as one refusal, with the first one's remedy.
pub fn refusal(faults: &[Fault]) -> Error {
    let problems: Vec<String> = faults.iter().map(|fault| format!("{}: {}", fault.path, fault.problem)).collect();
    Error::refused(problems.join("\n"), faults.first().map(|fault| fault.fix.clone()).unwrap_or_default())
}
