//! A release: each folder of a manifest through the gate and the planner, then all of them to the Hub together.

use docket_base::Result;
use docket_receipt::{Receipt, Sha256};

use crate::apply::{Applier, Reload, learn_blob_ids};
use crate::desk::{Desk, Pen};
use crate::fault::Fault;
use crate::gate::Gate;
use crate::manifest::{Entry, Manifest};
use crate::plan::{self, Intent, MAX_COMMIT_FILES, Plan, Purpose};
use crate::source::{self, Pin};
use crate::{hub_edits, pins, policy};

pub struct RepoRelease {
    pub intent: Intent,
    /// `None` if there are faults.
    pub plan: Option<Plan>,
    pub faults: Vec<Fault>,
}

pub struct Release {
    pub repos: Vec<RepoRelease>,
    pub source: Pin,
}

impl Release {
    /// Reads the folders and the Hub, and changes neither. `overwrite` lets the folders undo recorded Hub edits.
    pub fn prepare(desk: &mut Desk, manifest: &Manifest, overwrite: bool) -> Result<Self> {
        let files_per_commit = manifest.files_per_commit.map_or(usize::MAX, usize::from).min(MAX_COMMIT_FILES);
        let repos = manifest.repos.iter().map(|entry| prepare_repo(desk, entry, files_per_commit, overwrite));
        let mut repos: Vec<RepoRelease> = repos.collect::<Result<_>>()?;
        pins::check_all(desk, &mut repos)?;
        let must_be_pushed = repos.iter().any(|repo| repo.intent.purpose.policy().is_some_and(|it| it.rules.pushed));
        let source = source::pin(&desk.workspace, must_be_pushed)?;
        // Today's working tree says nothing of a release that is finished.
        let unfinished = repos.iter_mut().filter(|repo| repo.plan.as_ref().is_none_or(|plan| plan.finished.is_none()));
        unfinished.for_each(|repo| repo.intent.checks.push(source.check.clone()));
        Ok(Self { repos, source })
    }

    fn jobs(&self) -> Option<Vec<(&Intent, &Plan)>> {
        self.repos.iter().map(|repo| Some((&repo.intent, repo.plan.as_ref()?))).collect()
    }

    /// `None` if any repo was refused.
    pub fn digest(&self) -> Option<Sha256> {
        Some(plan::combined(self.jobs()?.iter().map(|(_, plan)| plan.digest)))
    }

    pub fn is_finished(&self) -> bool {
        self.jobs().is_some_and(|jobs| jobs.iter().all(|(_, plan)| plan.finished.is_some()))
    }

    /// Each repo's receipt, or `None` if there are faults, in which case nothing is touched.
    pub fn publish(&self, desk: &mut Desk, pen: &Pen, reload: Reload) -> Result<Option<Vec<Receipt>>> {
        let jobs = self.jobs().filter(|_| self.source.faults.is_empty() || self.is_finished());
        jobs.map(|jobs| Applier { desk, pen, source: self.source.commit.clone(), reload }.apply(&jobs)).transpose()
    }
}

fn prepare_repo(desk: &mut Desk, entry: &Entry, files_per_commit: usize, overwrite: bool) -> Result<RepoRelease> {
    let (repo, license) = (&entry.id, entry.license()?);
    let policy = policy::load(&desk.workspace, &desk.policies, &entry.policy)?;
    let seen = desk.observe(repo)?;
    // Reads follow another letter case by redirect, but writes need the Hub's own.
    let repo = seen.as_ref().map(|seen| &seen.info.id).filter(|id| id.folded() == repo.folded()).unwrap_or(repo);
    let (history, trust) = (desk.history(repo)?, desk.trust());
    let gate = Gate {
        repo,
        policy: &policy,
        license: &license,
        ledger: &desk.ledger,
        trust: &trust,
        history: history.as_ref(),
    };
    let verdict = gate.inspect(&desk.workspace.join(&entry.folder))?;

    let mut faults = verdict.faults;
    let mut intent = Intent {
        repo: repo.clone(),
        purpose: Purpose::Release(policy),
        files: verdict.files,
        sources: verdict.sources,
        licenses: verdict.licenses,
        tag: entry.tag.clone(),
        visibility: entry.visibility,
        space_sdk: verdict.space_sdk,
        receipts_travel: entry.publish_receipts.unwrap_or(true),
        files_per_commit,
        evidence: verdict.evidence,
        checks: verdict.checks,
    };
    let tagged = history.as_ref().zip(entry.tag.as_ref()).and_then(|(history, tag)| history.tags.get(tag)?.files());
    for files in seen.iter().map(|seen| &seen.tree.files).chain(history.iter().map(|it| &it.last.files)).chain(tagged) {
        learn_blob_ids(&mut intent, files)?;
    }
    let plan =
        Plan::new(&desk.hub_id, &intent, history.as_ref(), seen.as_ref()).map_err(|found| faults.extend(found)).ok();
    if let Some(history) = history.filter(|_| !overwrite && plan.as_ref().is_some_and(|plan| plan.finished.is_none())) {
        faults.extend(hub_edits::undone(&desk.hub, &intent, &history)?);
    }
    Ok(RepoRelease { intent, plan: plan.filter(|_| faults.is_empty()), faults })
}
