//! One repo of a release or a relicensing, as `--json` gives it.

use docket_gate::Fault;
use docket_publish::Intent;
use docket_publish::plan::Plan;
use docket_receipt::facts::{Exposed, Gating, Visibility};
use docket_receipt::{Check, GitId, Receipt, ReceiptId, RepoId, TagName};
use schemars::JsonSchema;
use serde::Serialize;

use super::plan_text::{bytes_to_send, sorted};

#[derive(Serialize, JsonSchema)]
pub struct RepoAnswer<'a> {
    id: &'a RepoId,
    tag: Option<&'a TagName>,
    licenses: &'a [String],
    checks: &'a [Check],
    faults: &'a [Fault],
    /// Null in a dry run, as is `commit`.
    receipt: Option<ReceiptId>,
    commit: Option<&'a GitId>,
    /// Absent if faults left the repo without a plan.
    #[serde(flatten)]
    plan: Option<PlanAnswer<'a>>,
}

#[derive(Serialize, JsonSchema)]
struct PlanAnswer<'a> {
    added: Vec<&'a str>,
    changed: Vec<&'a str>,
    removed: Vec<&'a str>,
    kept: Vec<&'a str>,
    /// How many bytes are to be sent.
    bytes: u64,
    commits: usize,
    visibility: Visibility,
    gated: Gating,
    /// What becomes readable, and passed no gate.
    exposed: &'a [Exposed],
    already_done: bool,
}

impl<'a> RepoAnswer<'a> {
    pub fn new(intent: &'a Intent, plan: Option<&'a Plan>, faults: &'a [Fault], receipt: Option<&'a Receipt>) -> Self {
        Self {
            id: &intent.repo,
            tag: intent.tag.as_ref(),
            licenses: &intent.licenses,
            checks: receipt.map_or(&intent.checks, |receipt| &receipt.checks),
            faults,
            receipt: receipt.map(|receipt| receipt.id),
            commit: receipt.and_then(|receipt| receipt.facts.repo()).map(|repo| &repo.commit),
            plan: plan.map(|plan| PlanAnswer::new(intent, plan)),
        }
    }
}

impl<'a> PlanAnswer<'a> {
    fn new(intent: &'a Intent, plan: &'a Plan) -> Self {
        let paths = |(_, files): (_, Vec<(&'a str, u64)>)| files.into_iter().map(|(path, _)| path).collect();
        let [added, changed, removed, kept] = sorted(intent, plan).map(paths);
        Self {
            added,
            changed,
            removed,
            kept,
            bytes: bytes_to_send(intent, plan),
            commits: plan.commits.len(),
            visibility: plan.access.visibility,
            gated: plan.access.gating,
            exposed: &intent.exposed,
            already_done: plan.finished.is_some(),
        }
    }
}
