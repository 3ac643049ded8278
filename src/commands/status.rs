use std::path::Path;

use docket_audit::status;
use docket_base::{Exit, Result, document, output};
use schemars::JsonSchema;
use serde::Serialize;

use crate::context::Context;
use crate::report::Report;

/// Print the README section that sums up the ledger: corpora, scores and releases
#[derive(clap::Args)]
pub struct Args {
    /// Put it between the markers in the workspace's README.md
    #[arg(long)]
    write: bool,
    /// Exit 1 unless README.md already has it
    #[arg(long, conflicts_with = "write")]
    check: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct Status<'a> {
    section: &'a str,
    /// With `--write` or `--check`.
    #[serde(skip_serializing_if = "Option::is_none")]
    up_to_date: Option<bool>,
}

impl Args {
    pub fn run(self, context: &Context) -> Result<Report> {
        let ledger = context.workspace.ledger()?;
        let section = status::section(&ledger, &context.workspace.trust(&ledger)?)?;
        if !self.write && !self.check {
            return Ok(Report::new(Status { section: &section, up_to_date: None }, &section));
        }
        let path = context.output(Path::new("README.md"));
        let bytes = document::read_bytes(&path)?;
        let readme = document::decode(&bytes, path.display())?;
        let updated = status::splice(readme, &section, &path)?;
        let (state, exit) = match (updated == readme, self.write) {
            (true, _) => ("is up to date", Exit::Done),
            (false, true) => output::replace(&path, &updated).map(|()| ("was updated", Exit::Done))?,
            (false, false) => ("is out of date: run `docket status --write`", Exit::Refused),
        };
        let answer = Status { section: &section, up_to_date: Some(exit == Exit::Done) };
        Ok(Report::new(answer, format!("{} {state}", path.display())).with_exit(exit))
    }
}
