//! A release: each folder of a manifest through the gate and the planner, then all of them to the Hub together.

use std::path::PathBuf;

use docket_base::Result;
use docket_receipt::{CheckName, History, Inventory, KeyChoice, Outcome, Receipt, RepoPath, Sha256, Verdict};

use crate::apply::{Applier, Reload, learn_blob_ids};
use crate::desk::{Desk, Pen};
use crate::exposure::Exposure;
use crate::fault::Fault;
use crate::gate::Gate;
use crate::manifest::{Entry, Manifest};
use crate::observe::Observation;
use crate::plan::{self, Intent, MAX_COMMIT_FILES, Plan, Purpose};
use crate::source::{self, Pin};
use crate::{baseline, pins, policy, stale};

/// What the user has expressly allowed.
#[derive(Clone, Copy, Default)]
pub struct ReleaseOptions {
    /// The folders may undo recorded work, and send again what the Hub has purged.
    pub overwrite: bool,
    /// What passed no gate may become readable, unless it holds a secret.
    pub expose_history: bool,
}

pub struct RepoRelease {
    pub intent: Intent,
    /// `None` if there are faults.
    pub plan: Option<Plan>,
    pub faults: Vec<Fault>,
    folder: PathBuf,
}

pub struct Release {
    pub repos: Vec<RepoRelease>,
    pub source: Pin,
}

impl Release {
    /// Reads the folders and the Hub, and changes neither.
    pub fn prepare(desk: &mut Desk, manifest: &Manifest, options: ReleaseOptions) -> Result<Self> {
        let files_per_commit = manifest.files_per_commit.map_or(usize::MAX, usize::from).min(MAX_COMMIT_FILES);
        let repos = manifest.repos.iter().map(|entry| prepare_repo(desk, entry, files_per_commit, options));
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

    /// The faults of the workspace's git state, which stop only publishing.
    pub fn source_faults(&self) -> &[Fault] {
        if self.is_finished() { &[] } else { &self.source.faults }
    }

    /// Whether the plan may be shown or, if `is_publishing`, carried out.
    pub fn verdict(&self, is_publishing: bool) -> Verdict {
        let source_faults = if is_publishing { self.source_faults() } else { &[] };
        let faults = self.repos.iter().flat_map(|repo| &repo.faults).chain(source_faults);
        Verdict::of(faults.map(|_| Outcome::Failed), KeyChoice::Pinned)
    }

    /// Each repo's receipt, or `None` if there are faults, in which case nothing is touched.
    pub fn publish(&self, desk: &mut Desk, pen: &Pen, reload: Option<Reload>) -> Result<Option<Vec<Receipt>>> {
        let (Verdict::Verified, Some(jobs)) = (self.verdict(true), self.jobs()) else { return Ok(None) };
        let receipts = Applier { desk, pen, source: self.source.commit.clone(), reload }.apply(&jobs)?;
        for repo in &self.repos {
            if let Some(history) = desk.history(&repo.intent.repo)?
                && docket_receipt::changes(&history.last.files, &repo.intent.files).is_empty()
            {
                baseline::write(&desk.workspace, &history, &repo.folder)?;
            }
        }
        Ok(Some(receipts))
    }
}

fn prepare_repo(
    desk: &mut Desk,
    entry: &Entry,
    files_per_commit: usize,
    options: ReleaseOptions,
) -> Result<RepoRelease> {
    let repo = &entry.id;
    let license = entry.license()?;
    let policy = policy::load(&desk.workspace, &desk.policies, &entry.policy)?;
    let seen = desk.observe(repo)?;
    // Reads follow another letter case by redirect, but writes need the Hub's own.
    let repo = seen.as_ref().map(|seen| &seen.info.id).filter(|id| id.folded() == repo.folded()).unwrap_or(repo);
    let history = desk.history(repo)?;
    let gate = Gate {
        repo,
        policy: &policy,
        license: &license,
        gating: entry.gated,
        ledger: &desk.ledger,
        trust: &desk.trust(),
        history: history.as_ref(),
    };
    let folder = desk.workspace.join(&entry.folder);
    let inspection = gate.inspect(&folder)?;

    let mut intent = Intent {
        repo: repo.clone(),
        purpose: Purpose::Release(policy),
        files: inspection.files,
        sources: inspection.sources,
        licenses: inspection.licenses,
        tag: entry.tag.clone(),
        visibility: entry.visibility,
        gating: entry.gated,
        exposed: Vec::new(),
        resend: Vec::new(),
        space_sdk: inspection.space_sdk,
        receipts_travel: entry.publish_receipts.unwrap_or(true),
        files_per_commit,
        evidence: inspection.evidence,
        checks: inspection.checks,
    };
    let tagged = history.as_ref().zip(entry.tag.as_ref()).and_then(|(history, tag)| history.tags.get(tag)?.files());
    for files in seen.iter().map(|seen| &seen.tree.files).chain(history.iter().map(|it| &it.last.files)).chain(tagged) {
        learn_blob_ids(&mut intent, files)?;
    }
    let mut release = RepoRelease { intent, plan: None, faults: inspection.faults, folder };
    release.make_plan(desk, history.as_ref(), seen.as_ref(), options)?;
    Ok(release)
}

impl RepoRelease {
    fn make_plan(
        &mut self,
        desk: &Desk,
        history: Option<&History>,
        seen: Option<&Observation>,
        options: ReleaseOptions,
    ) -> Result<()> {
        let Some(mut plan) = self.try_plan(desk, history, seen) else { return Ok(()) };
        let living = history.filter(|history| !history.is_deleted());
        // Work that has begun was let past this check when it began.
        let is_starting = plan.finished.is_none() && plan.commits_made == 0;
        if let (Some(history), true) = (living, is_starting && !options.overwrite) {
            let undone = stale::undone(desk, history, &self.folder, &self.intent.files)?;
            self.faults.extend(undone.iter().map(|file| file.fault(&self.intent.repo)));
        }

        let exposure = Exposure::survey(desk, &mut self.intent, &plan, (history, seen), options.expose_history)?;
        self.faults.extend(exposure.faults(options.expose_history));
        self.intent.checks.extend(exposure.check(options.expose_history));
        let purged = seen.map(|seen| purged(desk, &self.intent, seen)).transpose()?.unwrap_or_default();
        if !options.overwrite {
            let fix = "take it out of the folder, or send it again with --overwrite";
            self.faults.extend(purged.iter().map(|path| purged_fault(path, fix)));
        }
        if !self.faults.is_empty() {
            return Ok(());
        }
        if !exposure.ungated.is_empty() || !purged.is_empty() {
            self.intent.exposed = exposure.ungated.into_iter().collect();
            self.intent.resend = purged;
            let Some(with_those) = self.try_plan(desk, history, seen) else { return Ok(()) };
            plan = with_those;
        }
        self.plan = Some(plan);
        Ok(())
    }

    fn try_plan(&mut self, desk: &Desk, history: Option<&History>, seen: Option<&Observation>) -> Option<Plan> {
        Plan::new(&desk.hub_id, &self.intent, history, seen).map_err(|faults| self.faults.extend(faults)).ok()
    }
}

/// The files that are to be kept as they are, but whose content the Hub no longer has.
pub(crate) fn purged(desk: &Desk, intent: &Intent, seen: &Observation) -> Result<Vec<RepoPath>> {
    let is_kept =
        |(path, on_hub): &(&RepoPath, &_)| intent.files.get(*path).is_some_and(|wanted| wanted.is_same(on_hub));
    let kept: Inventory =
        seen.tree.files.iter().filter(is_kept).map(|(path, file)| (path.clone(), file.clone())).collect();
    desk.hub.purged(&seen.info.id, &seen.info.commit, &kept)
}

pub(crate) fn purged_fault(path: &RepoPath, fix: &str) -> Fault {
    Fault::new(CheckName::Content, path, "the Hub lists it, but its content has been purged", fix)
}
