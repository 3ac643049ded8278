use std::path::PathBuf;

use docket_audit::Event;
use docket_base::Result;
use docket_base::progress::counted;
use docket_publish::adopt::{AdoptOptions, Adopted, adopt};
use docket_publish::pull::pull;
use docket_receipt::facts::Difference;
use docket_receipt::{Facts, FileChange, ReceiptId, RepoId};
use schemars::JsonSchema;
use serde::Serialize;

use super::plan_text;
use crate::context::Context;
use crate::report::{Report, note};

/// Sign for what was done on the Hub some other way: a whole repo, or changes since its last receipt
#[derive(clap::Args)]
pub struct Args {
    repo: RepoId,
    /// Also bring the Hub's changes into this release folder
    #[arg(long, value_name = "FOLDER")]
    pull: Option<PathBuf>,
    /// Download and hash the files on main, and do not rely on the Hub's digests
    #[arg(long)]
    deep: bool,
    /// Sign for moved or deleted tags too; audits will always show them
    #[arg(long)]
    accept_tags: bool,
    /// Put the receipts on the repo's docket-receipts branch now, not with the next release
    #[arg(long)]
    publish: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct Adoption<'a> {
    id: &'a RepoId,
    /// Null if there was nothing to adopt.
    receipt: Option<ReceiptId>,
    differences: &'a [Difference],
    /// Null without `--pull`.
    pulled: Option<Vec<FileChange>>,
}

impl Args {
    pub fn run(self, context: &Context) -> Result<Report> {
        let (mut session, lock) = context.session_for_writing()?;
        let options = AdoptOptions { deep: self.deep, accept_tags: self.accept_tags, publish: self.publish };
        let Adopted { repo, receipt } = adopt(&mut session, &lock, &self.repo, options)?;

        let differences = match receipt.as_ref().map(|receipt| &receipt.facts) {
            Some(Facts::Adoption(facts)) => &facts.differences[..],
            _ => &[],
        };
        let mut lines = match &receipt {
            None => vec![format!("{repo} is as its last receipt says; there is nothing to adopt.")],
            Some(receipt) => {
                let mut lines = vec![format!("{repo}: {}", Event::new(receipt).summary)];
                lines.extend(plan_text::adopted(receipt));
                lines.extend(plan_text::checks(&receipt.checks).chain([plan_text::signed(receipt)]));
                lines
            }
        };
        // The adoption is signed by now, so it is shown even if the folder cannot take it.
        let pulled = self.pull.as_ref().map(|folder| pull(&session, &repo, &context.input(folder))).transpose();
        let pulled = pulled.inspect_err(|_| note(&lines.join("\n")))?;
        if let Some(files) = &pulled {
            lines.extend(plan_text::shortened(files.iter().map(|file| format!("  pulled   {}", file.path)).collect()));
            lines.push(format!("Pulled {}.", counted(files.len(), "change")));
        }
        let receipt = receipt.as_ref().map(|receipt| receipt.id);
        Ok(Report::from_lines(Adoption { id: &repo, receipt, differences, pulled }, lines))
    }
}
