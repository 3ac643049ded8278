//! From what is wanted, what was last recorded and what the Hub shows, to the steps between. No side effects.

mod batches;
mod obstacles;

use std::collections::BTreeMap;

use docket_base::{Error, Result};
use docket_hub::Refs;
use docket_receipt::facts::{Access, Gating};
use docket_receipt::{
    CheckName, Facts, FileChange, FileRecord, GitId, History, HubId, Inventory, Kind, Receipt, ReceiptId, RepoPath,
    Sha256, TagName, changes,
};
use serde_json::json;

use self::batches::batches;
use self::obstacles::obstacles;
pub(crate) use self::obstacles::unsignable;
use crate::intent::{Intent, Purpose};
use crate::marks;
use crate::observe::Observation;
use docket_gate::Fault;

/// The Hub's limit on the large files of one commit.
pub const MAX_COMMIT_FILES: usize = 25_000;

/// One commit of a plan.
#[derive(Clone, Debug)]
pub struct Batch {
    /// Counted from 1, including the commits already made.
    pub number: usize,
    /// The files that it adds, changes or removes.
    pub paths: Vec<RepoPath>,
}

/// The steps that remain for one repo.
#[derive(Clone, Debug)]
pub struct Plan {
    /// The same before, during and after the work, so that `--expect` holds across a crash.
    pub digest: Sha256,
    /// The digest of the wanted files, which each commit's message carries.
    pub content: Sha256,
    /// The receipt that shows the work to be finished already.
    pub finished: Option<ReceiptId>,
    /// The head of `main`, or null if the repo must be created.
    pub head: Option<GitId>,
    /// The head before the first of this plan's commits.
    pub base: Option<GitId>,
    /// From the last receipt's files to the wanted ones.
    pub changes: Vec<FileChange>,
    /// By an earlier run that was stopped.
    pub commits_made: usize,
    /// Those still to make.
    pub commits: Vec<Batch>,
    /// The tag, unless it is there already.
    pub new_tag: Option<TagName>,
    /// The repo's settings as they are.
    pub access_now: Access,
    /// Its settings as they will be.
    pub access: Access,
    /// As they were when the plan was made.
    pub refs: Refs,
    /// The work is finished, and `main` has since moved on.
    pub is_superseded: bool,
}

/// The digest of a whole plan, which `--expect` takes.
pub fn combined(digests: impl IntoIterator<Item = Sha256>) -> Sha256 {
    Sha256::of_json(&Vec::from_iter(digests))
}

/// Fails if the user named another plan with `--expect`.
pub fn ensure_expected(digest: Sha256, expected: Option<Sha256>) -> Result<()> {
    match expected.filter(|expected| *expected != digest) {
        Some(expected) => Err(Error::refused(
            format!("the plan's digest is {digest}, not the expected {expected}"),
            "something changed since the dry run: make a new one, and read it",
        )),
        None => Ok(()),
    }
}

pub(crate) fn recorded_plan(receipt: &Receipt) -> Option<Sha256> {
    match &receipt.facts {
        Facts::Release(facts) => Some(facts.plan),
        Facts::Relicense(facts) => Some(facts.plan),
        _ => None,
    }
}

/// By each file's strongest digest, so that learning a weaker one changes nothing.
fn content_digest(files: &Inventory) -> Sha256 {
    let strongest = |record: &FileRecord| record.sha256.or(record.xet).map_or(json!(record.git_blob), |it| json!(it));
    Sha256::of_json(&BTreeMap::from_iter(files.iter().map(|(path, record)| (path, (record.bytes, strongest(record))))))
}

fn is_change_at(receipt: &Receipt, commit: &GitId) -> bool {
    recorded_plan(receipt).is_some() && receipt.facts.repo().is_some_and(|repo| repo.commit == *commit)
}

/// Covers all that the user is shown and signs for, and nothing that changes as the work goes on.
fn digest(hub: &HubId, intent: &Intent, history: Option<&History>, content: Sha256, access: Access) -> Sha256 {
    let mut plan = json!({
        "action": intent.purpose.name(),
        "hub": hub,
        "repo": intent.repo.folded(),
        "base": history.map(|history| &history.state.commit),
        "content": content,
        "tag": intent.tag,
        "visibility": access.visibility,
        "policy": intent.purpose.policy(),
        "receipts_travel": intent.receipts_travel,
    });
    if access.gating != Gating::Off {
        plan["gating"] = json!(access.gating);
    }
    if !intent.exposed.is_empty() {
        plan["exposed"] = json!(intent.exposed);
    }
    // A relicensing may adopt the repo on its way, and then signs for the tags too.
    if let (Purpose::Relicense { .. }, Some(history)) = (&intent.purpose, history) {
        plan["tags"] = json!(BTreeMap::from_iter(history.tags.iter().map(|(name, tag)| (name, &tag.state.commit))));
    }
    Sha256::of_json(&plan)
}

impl Plan {
    /// Plans what is left to do, or says why the Hub is in no state for it.
    pub fn new(
        hub: &HubId,
        intent: &Intent,
        history: Option<&History>,
        seen: Option<&Observation>,
    ) -> Result<Self, Vec<Fault>> {
        let empty = Inventory::new();
        let content = content_digest(&intent.files);
        let living = history.filter(|history| !history.is_deleted());
        let remaining = changes(seen.map_or(&empty, |seen| &seen.tree.files), &intent.files);
        let faults = obstacles(intent, content, history, seen, remaining.is_empty());
        if !faults.is_empty() {
            return Err(faults);
        }

        let access_now = seen.map_or(Access::NEW, |seen| seen.info.access());
        let access = Access {
            visibility: intent.visibility.unwrap_or(access_now.visibility),
            gating: intent.gating.unwrap_or(access_now.gating),
        };
        let commits_made = seen.map_or(0, |seen| seen.since.len());
        let mut plan = Self {
            digest: digest(hub, intent, living, content, access),
            content,
            finished: None,
            head: seen.map(|seen| seen.info.commit.clone()),
            base: seen.and_then(|seen| seen.base.clone()),
            changes: changes(living.map_or(&empty, |history| &history.last.files), &intent.files),
            commits_made,
            commits: batches(intent, remaining, commits_made),
            new_tag: intent.tag.clone().filter(|tag| !seen.is_some_and(|seen| seen.tags.contains_key(tag))),
            access_now,
            access,
            refs: seen.map(|seen| seen.refs.clone()).unwrap_or_default(),
            is_superseded: false,
        };
        if let Some(history) = living {
            plan.compare_with_earlier_work(intent, history).map_err(|fault| vec![fault])?;
        }
        Ok(plan)
    }

    /// Marks the plan as finished if a receipt shows all of it done, with every check held.
    fn compare_with_earlier_work(&mut self, intent: &Intent, history: &History) -> Result<(), Fault> {
        let is_at_rest = self.commits.is_empty() && self.commits_made == 0;
        let is_settled = self.access == self.access_now && intent.exposed.is_empty() && intent.resend.is_empty();
        let receipt = match intent.tag.as_ref().map(|name| (name, history.tags.get(name))) {
            None if is_at_rest => history.last,
            None | Some((_, None)) => return Ok(()),
            Some((name, Some(tag))) => {
                if !tag.files().is_some_and(|files| changes(files, &intent.files).is_empty()) {
                    let problem = format!("this tag already names other content, at {}", tag.state.commit.short());
                    return Err(Fault::new(CheckName::Hub, name, problem, "tags never move: choose a new one"));
                }
                let mut at_tag =
                    history.since_last_deletion().filter(|receipt| is_change_at(receipt, &tag.state.commit));
                if !is_at_rest {
                    return self.supersede(name, at_tag.next().unwrap_or(tag.receipt), is_settled);
                }
                if recorded_plan(history.last).is_some() { history.last } else { at_tag.next().unwrap_or(tag.receipt) }
            }
        };
        let is_release = matches!(intent.purpose, Purpose::Release(_));
        // Content that was only adopted still gets a receipt for passing the gate.
        let is_vouched_for = recorded_plan(receipt).is_some() || !is_release;
        if !is_vouched_for || !is_settled || self.access != history.state.access() {
            return Ok(());
        }
        self.digest = recorded_plan(receipt).unwrap_or(self.digest);
        // A check that was not met is made again, for a new receipt. Only a release repeats a release's checks.
        let mut standing = history.standing_changes().into_iter().filter(|it| is_release || it.kind() != Kind::Release);
        if standing.all(|receipt| receipt.unmet_checks().next().is_none()) {
            self.finish(receipt);
        }
        Ok(())
    }

    /// An old release, which later work has followed. Nothing more can be done for it without undoing that work.
    fn supersede(&mut self, tag: &TagName, receipt: &Receipt, is_settled: bool) -> Result<(), Fault> {
        let fix =
            "bring the folder up to date with `docket adopt REPO --pull FOLDER`, and release it with a new tag or none";
        let problem = match receipt.unmet_checks().next() {
            Some(check) => format!("it was released, but its {} check was not met: {}", check.name, check.how),
            None if self.access != self.access_now => {
                format!(
                    "the repo is {}, not {}; but main has changed since this tag was released",
                    self.access_now, self.access
                )
            }
            None if !is_settled => "there is more to do, but main has changed since this tag was released".to_owned(),
            None => {
                self.is_superseded = true;
                self.digest = recorded_plan(receipt).unwrap_or(self.digest);
                self.finish(receipt);
                return Ok(());
            }
        };
        Err(Fault::new(CheckName::Hub, tag, problem, fix))
    }

    fn finish(&mut self, receipt: &Receipt) {
        self.finished = Some(receipt.id);
        self.changes.clear();
        self.commits.clear();
    }

    pub(crate) fn description(&self, batch: &Batch) -> String {
        marks::description(self.content, batch.number, self.commits_made + self.commits.len())
    }
}

#[cfg(test)]
mod tests;
