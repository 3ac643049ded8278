//! Carrying out plans: commit and verify every repo, and only then tag, open up and sign.

use docket_base::progress::{self, ProgressBar, counted};
use docket_base::{Error, Result};
use docket_hub::{Content, Landing, MAIN, NewCommit, Tree, Upload};
use docket_receipt::facts::{Release, Relicense, Scope, SourceCommit, TagState, Visibility};
use docket_receipt::{Check, Draft, Facts, FileRecord, GitId, Inventory, Outcome, Receipt, RepoId, RepoKind, folder};

use crate::desk::{Desk, Pen};
use crate::fault::refusal;
use crate::observe::{Observation, file_differences};
use crate::plan::{Intent, Plan, Purpose, Source, recorded_plan};
use crate::{Data, attributes, public};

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
    pub desk: &'a mut Desk,
    pub pen: &'a Pen,
    pub source: Option<SourceCommit>,
    pub reload: Reload<'a>,
}

/// Gives the wanted files the git blob ids that they need to be compared with `others`.
pub(crate) fn learn_blob_ids(intent: &mut Intent, others: &Inventory) -> Result<()> {
    for (path, record) in intent.files.iter_mut().filter(|(_, record)| record.git_blob.is_none()) {
        let format = others.get(path).filter(|other| other.bytes == record.bytes).and_then(FileRecord::blob_format);
        let (Some(_), Some(Source { upload, .. })) = (format, intent.sources.get(path)) else { continue };
        let read = match &upload.content {
            Content::File(location) => folder::hash_file(location, format, &ProgressBar::hidden())?,
            Content::Text(text) => FileRecord::of(text.as_bytes(), format),
        };
        if !read.is_same(record) {
            return Err(upload.edited());
        }
        record.learn(&read);
    }
    Ok(())
}

fn ensure_unedited(intent: &Intent) -> Result<()> {
    let is_edited = |source: &&Source| match &source.upload.content {
        Content::File(path) => {
            !path.metadata().is_ok_and(|now| (now.len(), now.modified().ok()) == (source.upload.bytes, source.modified))
        }
        Content::Text(_) => false,
    };
    intent.sources.values().find(is_edited).map_or(Ok(()), |source| Err(source.upload.edited()))
}

impl Applier<'_> {
    /// Returns each repo's receipt.
    pub(crate) fn apply(&mut self, jobs: &[(&Intent, &Plan)]) -> Result<Vec<Receipt>> {
        if !self.desk.hub.has_token() {
            return Err(Error::input(
                "publishing needs a token, and none was found",
                "set HF_TOKEN, or run `hf auth login`",
            ));
        }
        let unfinished: Vec<_> = jobs.iter().filter(|(_, plan)| plan.finished.is_none()).collect();
        for (Intent { repo, .. }, plan) in &unfinished {
            if plan.head.is_some() && !self.desk.hub.may_write(repo)? {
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
        for Committed { intent, plan, commit, .. } in &committed {
            if let Some(tag) = &plan.new_tag {
                self.step(intent, "tag")?;
                self.desk.hub.tag(&intent.repo, tag, commit)?;
            }
        }
        for Committed { intent, plan, .. } in &committed {
            if (plan.visibility_now, plan.visibility) == (Visibility::Private, Visibility::Public) {
                self.step(intent, "make public")?;
                self.desk.hub.set_visibility(&intent.repo, Visibility::Public)?;
            }
        }
        let receipts = jobs.iter().map(|(intent, plan)| {
            let work = committed.iter().find(|work| work.intent.repo == intent.repo);
            self.sign(intent, plan, work)
        });
        let receipts: Vec<Receipt> = receipts.collect::<Result<_>>()?;
        for ((intent, plan), receipt) in jobs.iter().zip(&receipts) {
            if let Some(failed) =
                receipt.checks.iter().find(|check| plan.finished.is_none() && check.outcome == Outcome::Failed)
            {
                let message =
                    format!("{} was published, and its receipt records a failed check: {}", intent.repo, failed.how);
                return Err(Error::refused(
                    message,
                    format!("run `docket audit {}` to see what else changed", intent.repo),
                ));
            }
        }
        Ok(receipts)
    }

    fn step(&self, intent: &Intent, step: &str) -> Result<()> {
        self.pen.journal.begin(&intent.repo, intent.purpose.name(), step, None)
    }

    /// Makes sure of a repo to commit to, which is private first if it is to end so.
    fn prepare(&mut self, intent: &Intent, plan: &Plan) -> Result<Plan> {
        let plan = if plan.head.is_some() { plan.clone() } else { self.create(intent, plan)? };
        if (plan.visibility_now, plan.visibility) == (Visibility::Public, Visibility::Private) {
            self.step(intent, "make private")?;
            self.desk.hub.set_visibility(&intent.repo, Visibility::Private)?;
        }
        Ok(plan)
    }

    fn create(&mut self, intent: &Intent, plan: &Plan) -> Result<Plan> {
        let repo = &intent.repo;
        self.step(intent, "create")?;
        self.desk.hub.create(repo, intent.space_sdk.as_deref())?;
        // Another publisher may have made it first, so it is planned again as it stands.
        let (seen, mut intent) = (self.desk.observe(repo)?, intent.clone());
        if let Some(seen) = &seen {
            learn_blob_ids(&mut intent, &seen.tree.files)?;
        }
        let fresh = Plan::new(&self.desk.hub_id, &intent, self.desk.history(repo)?.as_ref(), seen.as_ref());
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
            head = match self.desk.hub.commit(repo, &commit, &bar, || ensure_unedited(intent))? {
                Landing::Landed(commit) => commit,
                Landing::Overtaken => return Err(overtaken(repo)),
            };
        }
        Ok(head)
    }

    fn verify<'a>(&self, intent: &'a Intent, plan: Plan, commit: GitId) -> Result<Committed<'a>> {
        let (hub, repo) = (&self.desk.hub, &intent.repo);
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
        crate::observe::enrich(&mut tree.files, &files);

        let mut checks = intent.checks.clone();
        let by_digests = "by the Hub's own digests (LFS SHA-256, git blob id)";
        checks.push(Check::new(
            "inventory",
            true,
            format!("{} at {commit}, {by_digests}", counted(files.len(), "file")),
        ));
        if matches!(intent.purpose, Purpose::Relicense { .. }) {
            let kept = counted(files.len() - plan.changes.len(), "file");
            checks.push(Check::new("untouched", true, format!("{kept} the same before and after, {by_digests}")));
        }
        checks.push(attributes::check(hub, repo, plan.base.as_ref(), (&commit, &tree))?);
        if matches!(&intent.purpose, Purpose::Release(policy) if policy.rules.reload) {
            checks.push((self.reload)(repo, &commit)?);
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
        let draft =
            |desk: &Desk, seen: &Observation| work.map_or(Ok(None), |work| work.draft(desk, seen, source.clone()));
        let last = self.desk.record_on_hub(self.pen, repo, intent.receipts_travel, draft)?;
        self.pen.journal.finish(repo)?;
        plan.finished.and_then(|id| self.desk.ledger.get(&id).cloned()).or(last).ok_or_else(|| overtaken(repo))
    }
}

impl Committed<'_> {
    /// The receipt for the repo as it now stands, unless another publisher of this plan has signed one.
    fn draft(&self, desk: &Desk, seen: &Observation, source: Option<SourceCommit>) -> Result<Option<Draft>> {
        let Self { intent, plan, commit, .. } = self;
        let history = desk.history(&intent.repo)?;
        if history.as_ref().is_some_and(|it| recorded_plan(it.last) == Some(plan.digest) && it.state.commit == *commit)
        {
            return Ok(None);
        }
        let old_tags = history.iter().flat_map(|history| &history.tags);
        let new_tag = intent.tag.iter().find(|name| !old_tags.clone().any(|(old, _)| old == name));
        let tags_hold = old_tags.clone().all(|(name, tag)| seen.tag_is_as_recorded(name, tag.state))
            && new_tag.is_none_or(|name| seen.tags.get(name) == Some(commit));
        let (info, tag_count) = (&seen.info, old_tags.count() + usize::from(new_tag.is_some()));
        let settings_hold = (info.visibility, &info.gated) == (plan.visibility, &plan.gated);
        let gating = info.gated.as_deref().unwrap_or("off");

        let mut checks = self.checks.clone();
        checks.push(Check::new("head", info.commit == *commit, format!("main read back at {}", info.commit)));
        checks.push(Check::new("tags", tags_hold, format!("{} read back", counted(tag_count, "tag"))));
        checks.push(Check::new(
            "settings",
            settings_hold,
            format!("read back as {}, with gating {gating}", info.visibility),
        ));
        let is_open = desk.hub.anonymous().info(&intent.repo, None)?.is_some();
        let access = if is_open { "it can be seen without a token" } else { "it is hidden without a token" };
        checks.push(Check::new("access", is_open == (plan.visibility == Visibility::Public), access));
        if matches!(&intent.purpose, Purpose::Release(policy) if policy.rules.download) {
            let (hub, repo, is_open) = (&desk.hub, &intent.repo, is_open && info.gated.is_none());
            checks.push(public::download(hub, repo, commit, &self.tree.files, is_open)?);
            let data =
                Data::as_recorded(&intent.evidence, &desk.ledger).filter(|_| is_open && repo.kind == RepoKind::Dataset);
            checks.extend(data.map(|data| public::viewer(hub, repo, commit, data.index.records, public::VIEWER_TRIES)));
        }

        let tag_state = |name| TagState {
            commit: commit.clone(),
            target: seen.refs.tags.get(name).or(Some(commit)).cloned(),
            licenses: intent.licenses.clone(),
            files: None,
        };
        let mut repo =
            seen.state(&desk.hub_id, new_tag.map(|name| (name.clone(), tag_state(name))).into_iter().collect());
        (repo.commit, repo.licenses, repo.attributes) =
            (commit.clone(), intent.licenses.clone(), self.tree.attributes.clone());
        let facts: Facts = match intent.purpose.clone() {
            Purpose::Release(policy) => Release { repo, plan: plan.digest, policy, source }.into(),
            Purpose::Relicense { policy, previous_licenses } => {
                Relicense { repo, plan: plan.digest, policy, source, previous_licenses, changed: plan.changes.clone() }
                    .into()
            }
        };
        let previous = history.map(|history| history.head_ids()).unwrap_or_default();
        Ok(Some(Draft {
            previous,
            evidence: intent.evidence.clone(),
            checks,
            ..Draft::new(facts, self.tree.files.clone())
        }))
    }
}

fn overtaken(repo: &RepoId) -> Error {
    Error::refused(
        format!("someone else changed {repo} while docket was working on it"),
        "their work is untouched: run the same command again to see what it was and what to do",
    )
}
