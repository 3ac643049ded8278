use std::path::PathBuf;

use docket_base::{Error, Exit, Result};
use docket_receipt::{Check, Outcome};
use schemars::JsonSchema;
use serde::Serialize;

use super::inputs::Located;
use crate::context::Context;
use crate::report::Report;

/// Load a package and check that it repeats the predictions that its export recorded
#[derive(clap::Args)]
pub struct Args {
    /// A package, or a Hub repo
    #[arg(value_name = "FOLDER|REPO")]
    model: PathBuf,
    /// A tag, branch or commit of the repo [default: main]
    #[arg(long, value_name = "REV")]
    revision: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct Checked<'a> {
    passed: bool,
    checks: &'a [Check],
}

impl Args {
    pub fn run(self, context: &Context) -> Result<Report> {
        let model = Located::model(context, &self.model, self.revision.as_deref())?;
        // A package that does not load has failed the check.
        let checks = docket_learn::export::check(&model.path)
            .map_err(|error| Error::refused(error.to_string(), error.help()))?;
        let passed = checks.iter().all(|check| check.outcome == Outcome::Passed);
        let report = Report::from_lines(Checked { passed, checks: &checks }, checks.iter().map(Check::to_string));
        Ok(report.with_exit(if passed { Exit::Done } else { Exit::Refused }))
    }
}
