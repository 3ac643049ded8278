//! Deleting a repo, with a record of what it was and evidence that it is gone.

mod copy;

use std::collections::BTreeMap;
use std::path::Path;

use docket_base::{Error, Result};
use docket_hub::Hub;
use docket_receipt::facts::{BeforeDeletion, Deletion, Probe, RepoState, TagState};
use docket_receipt::{Check, CheckName, Draft, GitId, Inventory, Receipt, RepoId, Sha256, TagName};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::errors::{renamed, vanished};
use crate::observe::{enrich, for_receipt};
use crate::session::{Session, WriteLock};
use docket_gate::secrets;

const DELETE: &str = "delete";
const NOT_FOUND: &str = "404 RepoNotFound";

/// All that is known of a repo just before it goes. The journal holds it until the receipt does.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct DeletionPlan {
    /// What `--expect` takes.
    pub digest: Sha256,
    /// Its settings and tags.
    pub repo: RepoState,
    /// The files on `main`.
    pub files: Inventory,
    /// Its branches and commits.
    pub before: BeforeDeletion,
    /// By number.
    #[serde(default)]
    pub pull_requests: BTreeMap<String, GitId>,
    /// The fingerprint of the token that saw all this.
    #[serde(default)]
    token: Option<Sha256>,
    checks: Vec<Check>,
}

/// What would be deleted. `None` if the repo cannot be seen.
pub fn inspect(session: &mut Session, repo: &RepoId) -> Result<Option<DeletionPlan>> {
    let Some(seen) = session.observe(repo)? else { return Ok(None) };
    if seen.info.id.folded() != repo.folded() {
        return Err(renamed(repo, &seen.info.id));
    }
    let mut files = seen.tree.files.clone();
    if let Some(history) = session.history(repo)? {
        enrich(&mut files, &history.last.files);
    }
    let commits = for_receipt(&session.hub.commits(repo, &seen.info.commit, |_| false)?);
    let refs = &seen.refs;
    // A tag's commit pins its files. Listing them all again could outgrow a receipt, when it is too late to stop.
    let tags = session.hub.each(&Vec::from_iter(&seen.tags), |&(name, commit): &(&TagName, &GitId)| {
        let licenses = session.hub.existing(repo, Some(commit))?.licenses;
        Ok((
            name.clone(),
            TagState { commit: commit.clone(), target: refs.tags.get(name).cloned(), licenses, files: None },
        ))
    })?;
    Ok(Some(DeletionPlan {
        digest: Sha256::of_json(&json!([
            DELETE,
            session.hub_id,
            repo.folded(),
            refs.branches,
            refs.tags,
            refs.pull_requests
        ])),
        repo: seen.state(&session.hub_id, tags.into_iter().collect()),
        files,
        before: BeforeDeletion { branches: refs.branches.clone(), commits },
        pull_requests: refs.pull_requests.clone(),
        token: session.hub.token_fingerprint(),
        checks: Vec::new(),
    }))
}

impl DeletionPlan {
    /// Keeps a copy in `keep` if asked, deletes the repo, and signs once its absence is shown.
    pub fn delete(
        mut self,
        session: &mut Session,
        lock: &WriteLock,
        reason: &str,
        keep: Option<&Path>,
    ) -> Result<Receipt> {
        let repo = &self.repo.id.clone();
        ensure_no_secret(reason)?;
        if !session.hub.account()?.is_some_and(|account| account.belongs_to(&repo.owner))
            || !session.hub.may_write(repo)?
        {
            return Err(Error::unfinished(
                format!("your token may not delete {repo}"),
                "set HF_TOKEN to the owner's write token",
            ));
        }
        // The receipts on its branch go with it.
        session.keep(repo)?;
        self.checks.push(match keep {
            Some(folder) => self.keep_copy(session, folder)?,
            None => Check::not_checked(CheckName::Copy, "no copy was asked for"),
        });
        let refs = session.hub.refs(repo)?;
        let planned_tags = self.repo.tags.iter().map(|(name, tag)| (name, tag.target.as_ref()));
        let tags_hold = refs.tags.iter().map(|(name, target)| (name, Some(target))).eq(planned_tags);
        if refs.branches != self.before.branches || refs.pull_requests != self.pull_requests || !tags_hold {
            return Err(Error::refused(
                format!("{repo} changed while docket was reading it"),
                "run the same command again",
            ));
        }
        lock.journal.begin(repo, DELETE, DELETE, Some(&json!(self).to_string()))?;
        session.hub.delete(repo)?;
        self.sign(session, lock, reason)
    }

    fn sign(self, session: &mut Session, lock: &WriteLock, reason: &str) -> Result<Receipt> {
        let id = self.repo.id.clone();
        let facts = Deletion {
            absence: absence(&session.hub, &id)?,
            repo: self.repo,
            reason: reason.to_owned(),
            before: Some(self.before),
        };
        sign(session, lock, &id, Draft { checks: self.checks, ..Draft::new(facts, self.files) })
    }
}

/// A receipt is for auditors to read, and can never be edited.
fn ensure_no_secret(reason: &str) -> Result<()> {
    match secrets::find(reason) {
        Some(secret) => {
            Err(Error::input(format!("--reason holds {secret}"), "describe the secret, and do not quote it"))
        }
        None => Ok(()),
    }
}

fn sign(session: &mut Session, lock: &WriteLock, repo: &RepoId, mut draft: Draft) -> Result<Receipt> {
    draft.previous = session.history(repo)?.map(|history| history.head_ids()).unwrap_or_default();
    draft.checks.push(Check::new(
        CheckName::Absence,
        true,
        "the owner's token and a stranger get the answers that an unused name gets",
    ));
    let receipt = session.record(lock, repo, draft)?;
    lock.journal.finish(repo)?;
    Ok(receipt)
}

/// The kind of token that no private repo can hide from.
pub fn proving_token(repo: &RepoId) -> String {
    format!("a read or write token (not a fine-grained or OAuth one) of {} or one of its admins", repo.owner)
}

/// Fails unless a receipt explains why the repo cannot be seen.
pub fn ensure_recorded(session: &Session, repo: &RepoId) -> Result<()> {
    if session.history(repo)?.is_some_and(|history| history.is_deleted()) { Ok(()) } else { Err(vanished(repo)) }
}

/// Signs for a repo that is already gone. `None` if a receipt says so already.
pub fn record_absence(session: &mut Session, lock: &WriteLock, repo: &RepoId, reason: &str) -> Result<Option<Receipt>> {
    let last =
        session.history(repo)?.map(|history| (history.is_deleted(), history.state.clone(), history.last.files.clone()));
    if last.as_ref().is_some_and(|(is_deleted, ..)| *is_deleted) {
        return lock.journal.finish(repo).map(|()| None);
    }
    ensure_no_secret(reason)?;
    let sees_all = session.hub.shows_all_of(&repo.owner)?;
    let memo = lock.journal.job(repo)?.and_then(|job| serde_json::from_str::<DeletionPlan>(&job.memo?).ok());
    // The very token that read the repo and sent the deletion can speak for its absence, however narrow it is.
    if let Some(plan) =
        memo.filter(|plan| sees_all || (plan.token.is_some() && plan.token == session.hub.token_fingerprint()))
    {
        return plan.sign(session, lock, reason).map(Some);
    }
    let (_, mut state, files) = last.ok_or_else(|| vanished(repo))?;
    if !sees_all {
        return Err(Error::unfinished(
            format!("{repo} cannot be seen, but to you a private repo looks the same as a deleted one"),
            format!("set HF_TOKEN to {}", proving_token(repo)),
        ));
    }
    state.tags.clear();
    let facts =
        Deletion { repo: state, reason: reason.to_owned(), before: None, absence: absence(&session.hub, repo)? };
    let checks =
        vec![Check::not_checked(CheckName::LastState, "the repo was already gone, so this is the last receipt's")];
    sign(session, lock, repo, Draft { checks, ..Draft::new(facts, files) }).map(Some)
}

/// Asks about the repo and about a name that never existed. Fails unless every answer is that of absence.
fn absence(hub: &Hub, repo: &RepoId) -> Result<Vec<Probe>> {
    let nonce = Sha256::of(format!("{repo}{}", jiff::Timestamp::now())).short();
    let control = RepoId { name: format!("never-created-{nonce}"), ..repo.clone() };
    let stranger = hub.anonymous();
    let listed = |hub: &Hub, repo: &RepoId| {
        let is_listed = hub.listing(repo.kind, &repo.owner)?.iter().any(|id| id.eq_ignore_ascii_case(&repo.slug()));
        Ok(if is_listed { "listed" } else { "not listed" }.to_owned())
    };
    type Ask<'a> = &'a dyn Fn(&RepoId) -> Result<String>;
    let questions: [(&str, Ask); 5] = [
        ("API, with the owner's token", &|repo| hub.api_answer(repo)),
        ("owner's listing", &|repo| listed(hub, repo)),
        ("API, anonymous", &|repo| stranger.api_answer(repo)),
        ("page, anonymous", &|repo| stranger.page_answer(repo)),
        ("anonymous listing", &|repo| listed(&stranger, repo)),
    ];
    let mut probes = Vec::new();
    for (question, ask) in questions {
        let answer = ask(repo)?;
        let control_answer = ask(&control)?;
        let expected = if probes.is_empty() { NOT_FOUND } else { &control_answer };
        if answer != expected || answer != control_answer {
            return Err(Error::refused(
                format!(
                    "{repo} is not shown to be gone: {question} answers {answer}, \
                     and for an unused name {control_answer}"
                ),
                "no receipt was signed; if the Hub is only slow, run the same command again",
            ));
        }
        probes.push(Probe { question: question.to_owned(), answer, control_name: control.clone(), control_answer });
    }
    Ok(probes)
}
