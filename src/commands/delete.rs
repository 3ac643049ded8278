use std::path::PathBuf;

use docket_base::progress::{HumanBytes, counted};
use docket_base::{Error, Result};
use docket_publish::delete::{self, DeletionPlan};
use docket_publish::plan::ensure_expected;
use docket_receipt::facts::{BeforeDeletion, Probe, RepoState};
use docket_receipt::{Facts, Inventory, Receipt, ReceiptId, RepoId, Sha256};
use schemars::JsonSchema;
use serde::Serialize;

use super::plan_text;
use crate::context::Context;
use crate::report::Report;

/// Delete a repo, and sign for what it held and for its absence
#[derive(clap::Args)]
pub struct Args {
    repo: RepoId,
    /// Why; it goes in the receipt
    #[arg(long, value_name = "TEXT", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    reason: String,
    /// First keep a verified copy of every branch, tag and pull request in this new folder
    #[arg(long, value_name = "DIR")]
    keep: Option<PathBuf>,
    /// Really delete it
    #[arg(long, requires = "confirm")]
    publish: bool,
    /// The repo's name again
    #[arg(long, value_name = "REPO")]
    confirm: Option<RepoId>,
    /// Go on only if the plan has this digest, as a dry run printed it
    #[arg(long, value_name = "DIGEST")]
    expect: Option<Sha256>,
}

#[derive(Serialize, JsonSchema)]
#[serde(tag = "status", rename_all = "snake_case")]
pub enum Deletion<'a> {
    Planned { digest: Sha256, repo: &'a RepoState, files: &'a Inventory, before: &'a BeforeDeletion },
    Deleted { id: &'a RepoId, receipt: ReceiptId, absence: &'a [Probe] },
    AlreadyDone { id: &'a RepoId },
}

impl Args {
    pub fn run(self, context: &Context) -> Result<Report> {
        let repo = &self.repo;
        if let Some(other) = self.confirm.as_ref().filter(|other| other.folded() != repo.folded()) {
            return Err(Error::input(
                format!("--confirm names {other}, not {repo}"),
                "check which repo you mean to delete",
            ));
        }
        let (mut session, lock) = context.session(self.publish)?;
        let plan = delete::inspect(&mut session, repo)?;
        plan.as_ref().map_or(Ok(()), |plan| ensure_expected(plan.digest, self.expect))?;
        let keep = self.keep.as_ref().map(|folder| context.output(folder));
        let receipt = match (plan, lock) {
            (Some(plan), None) => return Ok(self.dry_run(&plan)),
            (Some(plan), Some(lock)) => Some(plan.delete(&mut session, &lock, &self.reason, keep.as_deref())?),
            (None, Some(lock)) => delete::record_absence(&mut session, &lock, repo, &self.reason)?,
            (None, None) => delete::ensure_recorded(&session, repo).map(|()| None)?,
        };
        Ok(match receipt {
            Some(receipt) => deleted(repo, &receipt),
            None => Report::new(Deletion::AlreadyDone { id: repo }, format!("{repo} is already deleted.")),
        })
    }

    fn dry_run(&self, plan: &DeletionPlan) -> Report {
        let DeletionPlan { repo, files, before, digest, pull_requests, .. } = plan;
        let bytes = HumanBytes(files.values().map(|record| record.bytes).sum());
        let names = |names: Vec<&str>| if names.is_empty() { "none".to_owned() } else { names.join(", ") };
        let lines = [
            format!("Would delete the {} repo {} from {}", repo.visibility, repo.id, repo.hub.describe()),
            format!(
                "  main at {}: {}, {bytes}, {}",
                repo.commit.short(),
                counted(files.len(), "file"),
                counted(before.commits.len(), "commit")
            ),
            format!("  branches: {}", names(before.branches.keys().map(String::as_str).collect())),
            format!("  tags: {}", names(repo.tags.keys().map(|tag| &**tag).collect())),
            format!("  pull requests: {}", names(pull_requests.keys().map(String::as_str).collect())),
            format!(
                "  copy: {}",
                self.keep.as_ref().map_or("none; --keep DIR makes one".to_owned(), |it| it.display().to_string())
            ),
            format!(
                "\nDry run: nothing was changed. To delete it, add: --publish --confirm {} --expect {digest}",
                repo.id
            ),
        ];
        Report::from_lines(Deletion::Planned { digest: *digest, repo, files, before }, lines)
    }
}

fn deleted(repo: &RepoId, receipt: &Receipt) -> Report {
    let absence = if let Facts::Deletion(facts) = &receipt.facts { &facts.absence[..] } else { &[] };
    let whereabouts = receipt.facts.repo().map_or("", |repo| plan_text::whereabouts(&repo.hub));
    let mut lines = vec![format!("Deleted {repo}{whereabouts}.")];
    lines.extend(absence.iter().map(|probe| format!("  {}: {}, as for an unused name", probe.question, probe.answer)));
    lines.extend(plan_text::checks(&receipt.checks).chain([plan_text::signed(receipt)]));
    lines.push("The Hub cannot hold this receipt, so give auditors the receipts/ folder.".to_owned());
    Report::from_lines(Deletion::Deleted { id: repo, receipt: receipt.id, absence }, lines)
}
