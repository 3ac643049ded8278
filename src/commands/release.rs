use std::path::PathBuf;
use std::process::Command;

use docket_base::progress::counted;
use docket_base::{Error, Result};
use docket_gate::Fault;
use docket_publish::plan::ensure_expected;
use docket_publish::{Manifest, Release, ReleaseOptions, adopt};
use docket_receipt::{Check, CheckName, GitId, HubId, Receipt, ReceiptId, RepoId, Sha256};
use schemars::JsonSchema;
use serde::Serialize;

use super::plan_json::RepoAnswer;
use super::plan_text;
use crate::context::{CACHE, Context};
use crate::report::Report;

/// Gate the folders of a manifest and show the plan; with --publish, carry it out
#[derive(clap::Args)]
pub struct Args {
    /// Such as releases/v1.toml
    manifest: PathBuf,
    /// Change the Hub
    #[arg(long)]
    publish: bool,
    /// Go on only if the plan has this digest, as a dry run printed it
    #[arg(long, value_name = "DIGEST")]
    expect: Option<Sha256>,
    /// Let the folders undo work on the Hub that they lack, and send again what the Hub has purged
    #[arg(long)]
    overwrite: bool,
    /// Let strangers read the listed parts of a repo's past that passed no gate; never a secret
    #[arg(long)]
    expose_history: bool,
    /// Give up a half-done release, with a receipt of what it left
    #[arg(long, conflicts_with_all = ["expect", "overwrite", "expose_history"])]
    abandon: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct Released<'a> {
    status: Status,
    hub: &'a HubId,
    /// Null if there are faults.
    digest: Option<Sha256>,
    repos: Vec<RepoAnswer<'a>>,
    /// What in the workspace's git state stops `--publish`.
    source_faults: &'a [Fault],
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Status {
    Planned,
    Published,
    AlreadyDone,
    Refused,
}

#[derive(Serialize, JsonSchema)]
#[serde(tag = "status", rename_all = "snake_case")]
pub enum Abandoned<'a> {
    Abandoned { repos: Vec<AbandonedRepo<'a>> },
}

#[derive(Serialize, JsonSchema)]
pub struct AbandonedRepo<'a> {
    id: &'a RepoId,
    /// Null if nothing was half done.
    receipt: Option<ReceiptId>,
}

impl Args {
    pub fn run(self, context: &Context) -> Result<Report> {
        let manifest = Manifest::read(&context.input(&self.manifest))?;
        if self.abandon {
            return self.abandon(context, &manifest);
        }
        context.start_hub()?;
        let (mut session, lock) = context.session(self.publish)?;
        let options = ReleaseOptions { overwrite: self.overwrite, expose_history: self.expose_history };
        let release = Release::prepare(&mut session, &manifest, options)?;
        let digest = release.digest();
        digest.map_or(Ok(()), |digest| ensure_expected(digest, self.expect))?;
        let reload = |repo: &RepoId, commit: &GitId| reload(context, repo, commit);
        let reload = cfg!(feature = "recipes").then_some(&reload as _);
        let receipts = lock.map(|lock| release.publish(&mut session, &lock, reload)).transpose()?.flatten();

        let mut lines = vec![format!("Hub: {}", session.hub_id.describe())];
        let mut repos = Vec::new();
        if !session.hub.has_token() {
            lines.push("No token was found, so private repos are hidden from this plan.".to_owned());
        }
        for (place, repo) in release.repos.iter().enumerate() {
            let receipt = receipts.as_ref().map(|receipts| &receipts[place]);
            let had_work = repo.plan.as_ref().is_some_and(|plan| plan.finished.is_none());
            let new_receipt = if had_work { receipt } else { None };
            lines.push(format!("\n{}", repo.intent.repo));
            let checks = new_receipt.map_or(&repo.intent.checks, |receipt| &receipt.checks);
            if new_receipt.is_some() && self.expect.is_some() {
                // The plan and the gate's checks were read in the dry run.
                lines.extend(plan_text::checks(&checks[repo.intent.checks.len().min(checks.len())..]));
            } else {
                lines.extend(repo.plan.iter().flat_map(|plan| plan_text::steps(&repo.intent, plan)));
                lines.extend(plan_text::checks(checks));
            }
            if reload.is_none() && repo.intent.demands_reload() && receipts.is_none() {
                lines.push("warning: the policy demands a reload, which this build of docket cannot make".to_owned());
            }
            lines.extend(new_receipt.map(plan_text::signed));
            if !repo.faults.is_empty() {
                lines.push(String::new());
                lines.extend(plan_text::faults(&repo.faults));
            }
            repos.push(RepoAnswer::new(&repo.intent, repo.plan.as_ref(), &repo.faults, receipt));
        }
        let source_faults = release.source_faults();
        lines.extend((!source_faults.is_empty()).then(|| "\nThe workspace's git state stops --publish:".to_owned()));
        lines.extend(plan_text::faults(source_faults));

        let fault_count = release.repos.iter().map(|repo| repo.faults.len()).sum::<usize>() + source_faults.len();
        let (status, closing) = match (digest, &receipts) {
            (Some(_), _) if release.is_finished() => {
                (Status::AlreadyDone, "Nothing to do: this release is finished.".to_owned())
            }
            (_, Some(receipts)) => (
                Status::Published,
                format!("Published {}{}.", counted(receipts.len(), "repo"), plan_text::whereabouts(&session.hub_id)),
            ),
            (Some(digest), None) if !self.publish => (
                Status::Planned,
                format!("Dry run: nothing was changed. To publish just this plan, add: --publish --expect {digest}"),
            ),
            _ => (Status::Refused, format!("Refused, for {}. Nothing was changed.", counted(fault_count, "fault"))),
        };
        lines.push(String::new());
        lines.extend(digest.map(|digest| format!("Plan digest: {digest}")));
        lines.push(closing);
        let answer = Released { status, hub: &session.hub_id, digest, repos, source_faults };
        Ok(Report::from_lines(answer, lines).with_exit(release.verdict(self.publish).exit()))
    }

    fn abandon(&self, context: &Context, manifest: &Manifest) -> Result<Report> {
        let (mut session, lock) = context.session_for_writing()?;
        let mut lines = Vec::new();
        let mut repos = Vec::new();
        for entry in &manifest.repos {
            let publish = self.publish && entry.publish_receipts.unwrap_or(true);
            let receipt: Option<Receipt> = adopt::abandon(&mut session, &lock, &entry.id, publish)?;
            match &receipt {
                Some(receipt) => {
                    lines.push(format!("{}: given up as it stands", entry.id));
                    lines.extend(plan_text::adopted(receipt).into_iter().chain([plan_text::signed(receipt)]));
                }
                None => lines.push(format!("{}: nothing was half done", entry.id)),
            }
            repos.push(AbandonedRepo { id: &entry.id, receipt: receipt.map(|receipt| receipt.id) });
        }
        Ok(Report::from_lines(Abandoned::Abandoned { repos }, lines))
    }
}

/// Has a fresh docket load the model from the Hub, so that nothing in a cache, this process or the folder helps it.
fn reload(context: &Context, repo: &RepoId, commit: &GitId) -> Result<Check> {
    let mut arguments = vec!["recipe".to_owned(), "check".to_owned(), repo.to_string(), format!("--revision={commit}")];
    arguments.extend(context.hub.iter().map(|hub| format!("--hub={hub}")));
    let run =
        |docket| Command::new(docket).env(CACHE, "").arg("-C").arg(&context.workspace.root).args(&arguments).output();
    let unfinished =
        |cause: String| Error::unfinished(format!("cannot reload {repo}: {cause}"), "run the same command again");
    let output = std::env::current_exe().and_then(run).map_err(|cause| unfinished(cause.to_string()))?;
    let said = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).trim().to_owned();
    match output.status.code() {
        Some(0) => Ok(Check::new(
            CheckName::Reload,
            true,
            "a fresh process loaded it from the Hub and repeated the export's predictions",
        )),
        Some(1) => Ok(Check::new(CheckName::Reload, false, said)),
        _ => Err(unfinished(said)),
    }
}
