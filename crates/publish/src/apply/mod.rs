//! Carrying out plans: commit and verify every repo, and only then tag, open up and sign.

mod receipt;

use docket_base::progress::{self, ProgressBar, counted};
use docket_base::{Error, Exit, Result};
use docket_hub::{Landing, MAIN, NewCommit, Tree, Upload};
use docket_receipt::facts::{Scope, SourceCommit, Visibility};
use docket_receipt::{Check, CheckName, GitId, KeyChoice, Outcome, Receipt, RepoId, Verdict};

use crate::attributes;
use crate::errors::{overtaken, vanished};
use crate::intent::{Intent, Purpose, ensure_unedited, learn_blob_ids};
use crate::observe::{Observation, fetch_refs, file_differences};
use crate::plan::Plan;
use crate::session::{Session, WriteLock};
use docket_gate::refusal;

/// Loads a model from the Hub at a commit, in a fresh process, for policies that ask.
pub type Reload<'a> = &'a dyn Fn(&RepoId, &GitId) -> Result<Check>;

/// A repo whose `main` holds what was wanted.
struct Committed<'a> {
    intent: &'a Intent,
    plan: Plan,
    commit: GitId,
    tree: Tree,
    checks: Vec<Check>,
}

pub(crate) struct Applier<'a> {
    pub session: &'a mut Session,
    pub lock: &'a WriteLock,
    pub source: Option<SourceCommit>,
    /// `None` where this docket cannot load models.
    pub reload: Option<Reload<'a>>,
}

impl Applier<'_> {
    /// Returns each repo's receipt.
    pub(crate) fn apply(&mut self, jobs: &[(&Intent, &Plan)]) -> Result<Vec<Receipt>> {
        if !self.session.hub.has_token() {
            return Err(Error::input(
                "publishing needs a token, and none was found",
                "set HF_TOKEN, or run `hf auth login`",
            ));
        }
        let unfinished: Vec<_> = jobs.iter().filter(|(_, plan)| plan.finished.is_none()).collect();
        for (intent, plan) in &unfinished {
            let repo = &intent.repo;
            if intent.demands_reload() && self.reload.is_none() {
                return Err(Error::unfinished(
                    format!(
                        "the policy of {repo} demands a reload, and this docket was built without the recipe models"
                    ),
                    "nothing was changed: publish with a docket that has the default features",
                ));
            }
            if plan.head.is_some() && !self.session.hub.may_write(repo)? {
                return Err(Error::unfinished(
                    format!("your token may not write to {repo}"),
                    "set HF_TOKEN to one that may",
                ));
            }
        }
        let plans: Vec<Plan> =
            unfinished.iter().map(|(intent, plan)| self.prepare(intent, plan)).collect::<Result<_>>()?;
        let mut committed = Vec::new();
        for ((intent, _), plan) in unfinished.iter().zip(plans) {
            let commit = self.commit(intent, &plan)?;
            committed.push(self.verify(intent, plan, commit)?);
        }
        committed.iter().try_for_each(|work| self.ensure_as_surveyed(work))?;
        for Committed { intent, plan, commit, .. } in &committed {
            if let Some(tag) = &plan.new_tag {
                self.step(intent, "tag")?;
                self.session.hub.tag(&intent.repo, tag, commit)?;
            }
        }
        for Committed { intent, plan, .. } in &committed {
            self.open(intent, plan)?;
        }
        let receipts = jobs.iter().map(|(intent, plan)| {
            let work = committed.iter().find(|work| work.intent.repo == intent.repo);
            self.sign(intent, plan, work)
        });
        let receipts: Vec<Receipt> = receipts.collect::<Result<_>>()?;
        for ((intent, _), receipt) in jobs.iter().zip(&receipts) {
            ensure_met(receipt, &intent.repo)?;
        }
        Ok(receipts)
    }

    fn step(&self, intent: &Intent, step: &str) -> Result<()> {
        self.lock.journal.begin(&intent.repo, intent.purpose.name(), step, None)
    }

    /// Makes sure of a repo to commit to. Whatever closes the repo comes before its new content.
    fn prepare(&mut self, intent: &Intent, plan: &Plan) -> Result<Plan> {
        let plan = if plan.head.is_some() { plan.clone() } else { self.create(intent, plan)? };
        if plan.access.visibility == Visibility::Private && plan.access_now.visibility == Visibility::Public {
            self.step(intent, "make private")?;
            self.session.hub.set_visibility(&intent.repo, Visibility::Private)?;
        }
        if plan.access.gating < plan.access_now.gating {
            self.step(intent, "set gating")?;
            self.session.hub.set_gating(&intent.repo, plan.access.gating)?;
        }
        Ok(plan)
    }

    /// An upload can take hours. Whatever arrived meanwhile passed no gate, and must not be opened with the rest.
    fn ensure_as_surveyed(&self, Committed { intent, plan, commit, .. }: &Committed) -> Result<()> {
        if !plan.access.is_wider_than(plan.access_now) {
            return Ok(());
        }
        let (info, refs) = fetch_refs(&self.session.hub, &intent.repo)?.ok_or_else(|| vanished(&intent.repo))?;
        let mut expected = plan.refs.clone();
        expected.branches.insert(MAIN.to_owned(), commit.clone());
        // Another publisher of this plan may have got further.
        expected.tags.extend(
            plan.new_tag.iter().filter(|tag| refs.tags.contains_key(*tag)).map(|tag| (tag.clone(), commit.clone())),
        );
        let is_open_already = info.access() == plan.access;
        if is_open_already || (refs == expected && info.gated <= plan.access.gating) {
            Ok(())
        } else {
            Err(overtaken(&intent.repo))
        }
    }

    fn open(&self, intent: &Intent, plan: &Plan) -> Result<()> {
        if plan.access.gating > plan.access_now.gating {
            self.step(intent, "set gating")?;
            self.session.hub.set_gating(&intent.repo, plan.access.gating)?;
        }
        if plan.access.visibility == Visibility::Public && plan.access_now.visibility == Visibility::Private {
            self.step(intent, "make public")?;
            self.session.hub.set_visibility(&intent.repo, Visibility::Public)?;
        }
        Ok(())
    }

    fn create(&mut self, intent: &Intent, plan: &Plan) -> Result<Plan> {
        let repo = &intent.repo;
        self.step(intent, "create")?;
        self.session.hub.create(repo, intent.space_sdk.as_deref())?;
        // Another publisher may have made it first, so it is planned again as it stands.
        let seen = self.session.observe(repo)?;
        let mut intent = intent.clone();
        if let Some(seen) = &seen {
            learn_blob_ids(&mut intent, &seen.tree.files)?;
        }
        let fresh = Plan::new(&self.session.hub_id, &intent, self.session.history(repo)?.as_ref(), seen.as_ref());
        let fresh = fresh.map_err(|faults| refusal(&faults))?;
        if fresh.digest == plan.digest && fresh.head.is_some() { Ok(fresh) } else { Err(overtaken(repo)) }
    }

    fn commit(&self, intent: &Intent, plan: &Plan) -> Result<GitId> {
        let repo = &intent.repo;
        let upload_of = |path| intent.sources.get(path).map(|source| source.upload.clone());
        let all_paths = plan.commits.iter().flat_map(|batch| &batch.paths);
        let bar = progress::bytes(&repo.to_string(), all_paths.filter_map(upload_of).map(|upload| upload.bytes).sum());
        let title = match (&intent.purpose, &intent.tag) {
            (Purpose::Relicense { .. }, _) => format!("Relicense under {}", intent.licenses.join(", ")),
            (_, Some(tag)) => format!("Release {tag}"),
            (_, None) => "Release".to_owned(),
        };
        if !intent.resend.is_empty() {
            self.step(intent, "send again")?;
            let uploads: Vec<Upload> = intent.resend.iter().filter_map(upload_of).collect();
            self.session.hub.store_large(repo, MAIN, &uploads, &ProgressBar::hidden())?;
        }
        let mut head = plan.head.clone().ok_or_else(|| overtaken(repo))?;
        for batch in &plan.commits {
            self.step(intent, &format!("commit {}", batch.number))?;
            let uploads: Vec<Upload> = batch.paths.iter().filter_map(upload_of).collect();
            let deletions: Vec<_> =
                batch.paths.iter().filter(|path| !intent.files.contains_key(*path)).cloned().collect();
            let description = &plan.description(batch);
            let commit = NewCommit {
                branch: MAIN,
                parent: &head,
                title: &title,
                description,
                uploads: &uploads,
                deletions: &deletions,
            };
            head = match self.session.hub.commit(repo, &commit, &bar, || ensure_unedited(intent))? {
                Landing::Landed(commit) => commit,
                Landing::Overtaken => return Err(overtaken(repo)),
            };
        }
        Ok(head)
    }

    fn verify<'a>(&self, intent: &'a Intent, plan: Plan, commit: GitId) -> Result<Committed<'a>> {
        let hub = &self.session.hub;
        let repo = &intent.repo;
        self.step(intent, "verify")?;
        let untagged = "nothing was tagged or made public; `docket release MANIFEST --abandon` records what is there";
        let mut tree = hub.tree(repo, &commit)?;
        let mut sent = intent.clone();
        learn_blob_ids(&mut sent, &tree.files)?;
        let files = sent.files;
        if let Some(file) = docket_receipt::changes(&files, &tree.files).first() {
            let difference = file_differences(Scope::Main, None, &files, &tree.files).first().map(ToString::to_string);
            let difference = difference.unwrap_or_else(|| format!("the Hub states no digest for {}", file.path));
            return Err(Error::refused(format!("{repo} does not hold what was sent: {difference}"), untagged));
        }
        if let Some(path) = tree.irregular.keys().next() {
            return Err(Error::refused(format!("{repo} holds {path}, which was not sent"), untagged));
        }
        crate::observe::enrich(&mut tree.files, &files);

        let mut checks = intent.checks.clone();
        let by_digests = "by the Hub's own digests (LFS SHA-256, git blob id)";
        checks.push(Check::new(
            CheckName::Inventory,
            true,
            format!("{} at {commit}, {by_digests}", counted(files.len(), "file")),
        ));
        let purged = hub.purged(repo, &commit, &tree.files)?;
        let served = match purged.first() {
            Some(path) => format!("the Hub lists {path}, but has purged its content"),
            None => "the Hub still stores every large file".to_owned(),
        };
        checks.push(Check::new(CheckName::Content, purged.is_empty(), served));
        if matches!(intent.purpose, Purpose::Relicense { .. }) {
            let written = plan.changes.iter().filter(|file| file.after.is_some()).count();
            let kept = counted(files.len() - written, "file");
            checks.push(Check::new(
                CheckName::Untouched,
                true,
                format!("{kept} the same before and after, {by_digests}"),
            ));
        }
        checks.push(attributes::check(hub, repo, plan.base.as_ref(), (&commit, &tree))?);
        if intent.demands_reload()
            && let Some(reload) = self.reload
        {
            checks.push(reload(repo, &commit)?);
        }
        match checks.iter().find(|check| check.outcome == Outcome::Failed) {
            Some(failed) => {
                Err(Error::refused(format!("{repo} failed the {} check: {}", failed.name, failed.how), untagged))
            }
            None => Ok(Committed { intent, plan, commit, tree, checks }),
        }
    }

    fn sign(&mut self, intent: &Intent, plan: &Plan, work: Option<&Committed>) -> Result<Receipt> {
        let repo = &intent.repo;
        if work.is_some() {
            self.step(intent, "sign")?;
        }
        let source = &self.source;
        let draft = |session: &Session, seen: &Observation| {
            work.map_or(Ok(None), |work| work.draft(session, seen, source.clone()))
        };
        let last = self.session.record_on_hub(self.lock, repo, intent.receipts_travel, draft)?;
        self.lock.journal.finish(repo)?;
        plan.finished.and_then(|id| self.session.ledger.get(&id).cloned()).or(last).ok_or_else(|| overtaken(repo))
    }
}

/// Fails if a receipt that was just signed records a check that was not met.
fn ensure_met(receipt: &Receipt, repo: &RepoId) -> Result<()> {
    let exit = Verdict::of(receipt.unmet_checks().map(|check| check.outcome), KeyChoice::Pinned).exit();
    if exit == Exit::Done {
        return Ok(());
    }
    let unmet: Vec<String> = receipt.unmet_checks().map(|check| format!("{}: {}", check.name, check.how)).collect();
    let message = format!("{repo} was published, and its receipt records a failed check: {}", unmet.join("; "));
    let help =
        format!("run `docket audit {repo}`; audits fail until a release passes, and the same command tries again");
    Err(Error::with_exit(exit, message, help))
}
