use std::collections::BTreeMap;
use std::path::PathBuf;

use docket_base::progress::counted;
use docket_base::{Error, ErrorReport, Exit, Result};
use docket_license::{CARD, Mention};
use docket_publish::ensure_distinct;
use docket_publish::plan::{combined, ensure_expected};
use docket_publish::relicense::{RelicenseFile, Relicensing, Replacement, Settings};
use docket_receipt::{HubId, Receipt, RepoId, RepoPath, Sha256, TagName};
use schemars::JsonSchema;
use serde::Serialize;

use super::plan_json::RepoAnswer;
use super::plan_text;
use crate::context::Context;
use crate::report::Report;

/// Change the licence of Hub repos, and nothing else
#[derive(clap::Args)]
pub struct Args {
    #[arg(value_name = "REPO", required_unless_present = "file")]
    repos: Vec<RepoId>,
    /// The new licence, in Hub or SPDX spelling
    #[arg(long, value_name = "ID", required_unless_present = "file")]
    to: Option<String>,
    /// Tag the result
    #[arg(long)]
    tag: Option<TagName>,
    /// The copyright holder, for a licence whose text names one
    #[arg(long, value_name = "NAME")]
    holder: Option<String>,
    /// The text of a licence that is not in SPDX
    #[arg(long, value_name = "FILE")]
    license_file: Option<PathBuf>,
    /// Also change this prose in the card; OLD must be there exactly once
    #[arg(long, num_args = 2, value_names = ["OLD", "NEW"], allow_hyphen_values = true)]
    replace: Vec<String>,
    /// Let the card's lines that hold these words go on naming another licence
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    keep_prose: Vec<String>,
    /// Give another file of licence terms, such as COPYING, the new text too
    #[arg(long, value_name = "PATH")]
    replace_file: Vec<String>,
    /// Remove another file of licence terms
    #[arg(long, value_name = "PATH")]
    remove_file: Vec<String>,
    /// Leave another file of licence terms as it is
    #[arg(long, value_name = "PATH")]
    keep_file: Vec<String>,
    /// The policy to obey [default: the one that each repo was last released under]
    #[arg(long, value_name = "NAME")]
    policy: Option<String>,
    /// Repos and their own settings, in TOML
    #[arg(long, value_name = "FILE")]
    file: Option<PathBuf>,
    /// Change the Hub
    #[arg(long)]
    publish: bool,
    /// Go on only if the plan has this digest, as a dry run printed it
    #[arg(long, value_name = "DIGEST")]
    expect: Option<Sha256>,
}

#[derive(Serialize, JsonSchema)]
pub struct Relicensed<'a> {
    published: bool,
    hub: &'a HubId,
    digest: Sha256,
    repos: Vec<RepoResult<'a>>,
}

#[derive(Serialize, JsonSchema)]
#[serde(untagged)]
enum RepoResult<'a> {
    Planned(Box<RelicensedRepo<'a>>),
    Failed { id: &'a RepoId, error: ErrorReport },
}

#[derive(Serialize, JsonSchema)]
struct RelicensedRepo<'a> {
    #[serde(flatten)]
    repo: RepoAnswer<'a>,
    previous_licenses: Vec<String>,
    /// It had no receipts, and so is adopted first.
    adopted: bool,
    diffs: &'a BTreeMap<RepoPath, String>,
    mentions: &'a [Mention],
}

impl Args {
    /// A repo's own settings come first, then the command line, then the file's defaults.
    fn requests(&self, context: &Context) -> Result<Vec<(RepoId, Settings)>> {
        let typed = Settings {
            to: self.to.clone(),
            tag: self.tag.clone(),
            holder: self.holder.clone(),
            license_file: self.license_file.as_ref().map(|path| context.input(path)),
            policy: self.policy.clone(),
            replace: self
                .replace
                .chunks(2)
                .map(|pair| Replacement { old: pair[0].clone(), new: pair[1].clone() })
                .collect(),
            keep_prose: self.keep_prose.clone(),
            replace_files: self.replace_file.clone(),
            remove_files: self.remove_file.clone(),
            keep_files: self.keep_file.clone(),
        };
        let file = self.file.as_ref().map(|path| RelicenseFile::read(&context.input(path), &context.workspace.root));
        let RelicenseFile { defaults, repos: own, .. } = file.transpose()?.unwrap_or_default();
        let defaults = typed.or(&defaults);
        let repos = if self.repos.is_empty() { own.keys().cloned().collect() } else { self.repos.clone() };
        ensure_distinct(&repos, "the request")?;
        if repos.is_empty() {
            return Err(Error::input("no repo is named", "add a table such as [repos.\"acme/model\"] to the file"));
        }
        let settings_of =
            |repo: &RepoId| own.iter().find(|(id, _)| id.folded() == repo.folded()).map(|(_, it)| it.clone());
        Ok(repos.into_iter().map(|repo| (repo.clone(), settings_of(&repo).unwrap_or_default().or(&defaults))).collect())
    }

    pub fn run(self, context: &Context) -> Result<Report> {
        let requests = self.requests(context)?;
        let (mut session, lock) = context.session(self.publish)?;
        let prepared: Vec<_> =
            requests.iter().map(|(repo, settings)| Relicensing::prepare(&mut session, repo, settings)).collect();
        let digest =
            combined(prepared.iter().flatten().filter(|work| work.faults.is_empty()).map(|work| work.plan.digest));
        ensure_expected(digest, self.expect)?;

        let mut publish = |work: Relicensing| match &lock {
            Some(lock) if work.faults.is_empty() => Ok((Some(work.publish(&mut session, lock)?), work)),
            _ => Ok((None, work)),
        };
        let results: Vec<Result<_>> = prepared.into_iter().map(|work| publish(work?)).collect();

        let mut lines = vec![format!("Hub: {}", session.hub_id.describe())];
        let mut repos = Vec::new();
        let mut failures = Vec::new();
        for ((repo, _), result) in requests.iter().zip(&results) {
            lines.push(format!("\n{repo}"));
            match result {
                Ok((receipt, work)) => {
                    lines.extend(describe(work, receipt.as_ref()));
                    repos.push(RepoResult::Planned(Box::new(RelicensedRepo::new(work, receipt.as_ref()))));
                    if !work.faults.is_empty() {
                        failures.push(Exit::Refused);
                    }
                }
                Err(error) => {
                    lines.push(format!("  error: {error}\n  help: {}", error.help()));
                    repos.push(RepoResult::Failed { id: repo, error: error.into() });
                    failures.push(error.exit());
                }
            }
        }
        let good = counted(requests.len() - failures.len(), "repo");
        let failed = if failures.is_empty() { String::new() } else { format!("; {} failed", failures.len()) };
        lines.push(match self.publish {
            true => format!("\nRelicensed {good}{failed}."),
            false if failures.len() == requests.len() => "\nNothing can be relicensed.".to_owned(),
            false => format!(
                "\nDry run of {good}{failed}: nothing was changed. To publish just this plan, add: \
                 --publish --expect {digest}"
            ),
        });
        let answer = Relicensed { published: self.publish, hub: &session.hub_id, digest, repos };
        Ok(Report::from_lines(answer, lines).with_exit(failures.into_iter().max().unwrap_or(Exit::Done)))
    }
}

fn describe(work: &Relicensing, receipt: Option<&Receipt>) -> Vec<String> {
    let mut lines = Vec::new();
    if let Some(adoption) = &work.adoption {
        lines.push("  it has no receipts, so it is adopted first, which signs for this:".to_owned());
        lines.extend(plan_text::adopted(adoption));
    }
    lines.extend(plan_text::steps(&work.intent, &work.plan));
    if work.plan.finished.is_none() {
        lines.extend(plan_text::checks(receipt.map_or(&work.intent.checks, |receipt| &receipt.checks)));
        lines.extend(plan_text::faults(&work.source.faults));
        lines.extend(receipt.map(plan_text::signed));
    }
    if receipt.is_some() {
        return lines;
    }
    for (path, diff) in &work.diffs {
        let diff = diff.lines().map(|line| format!("  {line}")).collect();
        // A legal code is long, and replaced whole.
        lines.extend(if &**path == CARD || path.extension() == "json" { diff } else { plan_text::shortened(diff) });
    }
    lines.extend(plan_text::faults(&work.faults));
    lines
}

impl<'a> RelicensedRepo<'a> {
    fn new(work: &'a Relicensing, receipt: Option<&'a Receipt>) -> Self {
        Self {
            repo: RepoAnswer::new(&work.intent, Some(&work.plan), &work.faults, receipt),
            previous_licenses: work.previous.iter().map(ToString::to_string).collect(),
            adopted: work.adoption.is_some(),
            diffs: &work.diffs,
            mentions: &work.mentions,
        }
    }
}
