//! A release: each folder of a manifest through the gate and the planner, then all of them to the Hub together.

mod pins;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use docket_base::Result;
use docket_receipt::{History, KeyChoice, Outcome, Receipt, RepoPath, Sha256, Verdict};

use crate::apply::{Applier, Reload};
use crate::baseline;
use crate::checkout::{self, Pin};
use crate::exposure::Exposure;
use crate::intent::{FileSource, Intent, Purpose, learn_blob_ids};
use crate::manifest::{Entry, Manifest};
use crate::observe::Observation;
use crate::plan::{self, MAX_COMMIT_FILES, Plan};
use crate::purged::{purged, purged_fault};
use crate::session::{Session, WriteLock};
use crate::stale;
use docket_gate::Fault;
use docket_gate::policy;
use docket_gate::{Folder, Gate, Inspection, Source};
use docket_hub::{Content, Upload};

/// What the user has expressly allowed.
#[derive(Clone, Copy, Default)]
pub struct ReleaseOptions {
    /// The folders may undo recorded work, and send again what the Hub has purged.
    pub overwrite: bool,
    /// What passed no gate may become readable, unless it holds a secret.
    pub expose_history: bool,
}

/// One repo's part of a release.
pub struct RepoRelease {
    /// How the repo should end up.
    pub intent: Intent,
    /// `None` if there are faults.
    pub plan: Option<Plan>,
    /// Every reason to refuse it.
    pub faults: Vec<Fault>,
    folder: PathBuf,
}

/// A manifest, gated and planned.
pub struct Release {
    /// In the manifest's order.
    pub repos: Vec<RepoRelease>,
    /// The workspace's git commit.
    pub source: Pin,
}

impl Release {
    /// Reads the folders and the Hub, and changes neither.
    pub fn prepare(session: &mut Session, manifest: &Manifest, options: ReleaseOptions) -> Result<Self> {
        let files_per_commit = manifest.files_per_commit.map_or(usize::MAX, usize::from).min(MAX_COMMIT_FILES);
        let repos = manifest.repos.iter().map(|entry| prepare_repo(session, entry, files_per_commit, options));
        let mut repos: Vec<RepoRelease> = repos.collect::<Result<_>>()?;
        pins::check_all(session, &mut repos)?;
        let must_be_pushed = repos.iter().any(|repo| repo.intent.purpose.policy().is_some_and(|it| it.rules.pushed));
        let source = checkout::pin(&session.workspace, must_be_pushed)?;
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

    /// Whether the Hub already matches all of the manifest.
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
    pub fn publish(
        &self,
        session: &mut Session,
        lock: &WriteLock,
        reload: Option<Reload>,
    ) -> Result<Option<Vec<Receipt>>> {
        let (Verdict::Verified, Some(jobs)) = (self.verdict(true), self.jobs()) else { return Ok(None) };
        let receipts = Applier { session, lock, source: self.source.commit.clone(), reload }.apply(&jobs)?;
        for repo in &self.repos {
            if let Some(history) = session.history(&repo.intent.repo)?
                && docket_receipt::changes(&history.last.files, &repo.intent.files).is_empty()
            {
                baseline::write(&session.workspace, &history, &repo.folder)?;
            }
        }
        Ok(Some(receipts))
    }
}

fn prepare_repo(
    session: &mut Session,
    entry: &Entry,
    files_per_commit: usize,
    options: ReleaseOptions,
) -> Result<RepoRelease> {
    let repo = &entry.id;
    let license = entry.license()?;
    let policy = policy::load(&session.workspace, &session.policies, &entry.policy)?;
    let seen = session.observe(repo)?;
    // Reads follow another letter case by redirect, but writes need the Hub's own.
    let repo = seen.as_ref().map(|seen| &seen.info.id).filter(|id| id.folded() == repo.folded()).unwrap_or(repo);
    let history = session.history(repo)?;
    let gate = Gate {
        kind: repo.kind,
        policy: &policy,
        license: &license,
        gating: entry.gated,
        ledger: &session.ledger,
        trust: &session.trust(),
        history: history.as_ref(),
    };
    let folder = session.workspace.join(&entry.folder);
    let source = Folder::open(&folder)?;
    // Before the gate reads them, so that any later edit shows.
    let modified =
        source.listing().files.iter().map(|(path, _)| path.under(&folder).metadata().and_then(|it| it.modified()).ok());
    let modified: Vec<_> = modified.collect();
    let inspection = gate.inspect(&source)?;
    let sources = file_sources(&folder, &inspection, modified);

    let mut intent = Intent {
        repo: repo.clone(),
        purpose: Purpose::Release(policy),
        files: inspection.files,
        sources,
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
    release.make_plan(session, history.as_ref(), seen.as_ref(), options)?;
    Ok(release)
}

/// `modified` has a time for each file, in path order.
fn file_sources(
    root: &Path,
    inspection: &Inspection,
    modified: Vec<Option<SystemTime>>,
) -> BTreeMap<RepoPath, FileSource> {
    let mut sources = BTreeMap::new();
    for ((path, record), modified) in inspection.files.iter().zip(modified) {
        let sha256 = record.sha256.expect("the gate hashes every file");
        let upload =
            Upload { path: path.clone(), bytes: record.bytes, sha256, content: Content::File(path.under(root)) };
        sources.insert(path.clone(), FileSource { upload, is_text: inspection.text_files.contains(path), modified });
    }
    sources
}

impl RepoRelease {
    fn make_plan(
        &mut self,
        session: &Session,
        history: Option<&History>,
        seen: Option<&Observation>,
        options: ReleaseOptions,
    ) -> Result<()> {
        let Some(mut plan) = self.try_plan(session, history, seen) else { return Ok(()) };
        let living = history.filter(|history| !history.is_deleted());
        // Work that has begun was let past this check when it began.
        let is_starting = plan.finished.is_none() && plan.commits_made == 0;
        if let Some(history) = living
            && is_starting
            && !options.overwrite
        {
            let undone = stale::undone(session, history, &self.folder, &self.intent.files)?;
            self.faults.extend(undone.iter().map(|file| file.fault(&self.intent.repo)));
        }

        let chain = session.for_branch(&self.intent.repo, &self.intent.evidence)?;
        let exposure =
            Exposure::survey(&session.hub, &chain, &mut self.intent, &plan, (history, seen), options.expose_history)?;
        self.faults.extend(exposure.faults(options.expose_history));
        self.intent.checks.extend(exposure.check(options.expose_history));
        let purged = seen.map(|seen| purged(&session.hub, &self.intent, seen)).transpose()?.unwrap_or_default();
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
            let Some(with_those) = self.try_plan(session, history, seen) else { return Ok(()) };
            plan = with_those;
        }
        self.plan = Some(plan);
        Ok(())
    }

    fn try_plan(&mut self, session: &Session, history: Option<&History>, seen: Option<&Observation>) -> Option<Plan> {
        Plan::new(&session.hub_id, &self.intent, history, seen).map_err(|faults| self.faults.extend(faults)).ok()
    }
}
