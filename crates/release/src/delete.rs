//! Deleting a repo, with a record of what it was and evidence that it is gone.

use std::collections::BTreeMap;
use std::path::Path;

use docket_base::output::StagedFolder;
use docket_base::progress::counted;
use docket_base::{Error, IoContext, Result};
use docket_hub::{Hub, MAIN};
use docket_receipt::facts::{BeforeDeletion, Commit, Deletion, Probe, RepoState, Scope};
use docket_receipt::folder::{self, Symlinks};
use docket_receipt::{Check, Draft, GitId, Inventory, Receipt, RepoId, Sha256};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::adopt::unrecorded_tags;
use crate::desk::{Desk, Pen, renamed, vanished};
use crate::observe::{enrich, file_differences};

const DELETE: &str = "delete";
const NOT_FOUND: &str = "404 RepoNotFound";

/// All that is known of a repo just before it goes. The journal holds it until the receipt does.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Doomed {
    pub digest: Sha256,
    pub repo: RepoState,
    pub files: Inventory,
    pub before: BeforeDeletion,
    checks: Vec<Check>,
}

/// What would be deleted. `None` if the repo cannot be seen.
pub fn inspect(desk: &mut Desk, repo: &RepoId) -> Result<Option<Doomed>> {
    let Some(seen) = desk.observe(repo)? else { return Ok(None) };
    if seen.info.id.folded() != repo.folded() {
        return Err(renamed(repo, &seen.info.id));
    }
    let mut files = seen.tree.files.clone();
    if let Some(history) = desk.history(repo)? {
        enrich(&mut files, &history.last.files);
    }
    let commits = desk.hub.commits(repo, &seen.info.commit, |_| false)?.iter().map(Commit::from).collect();
    let refs = &seen.refs;
    // A tag's commit pins its files. Listing them all again could outgrow a receipt, when it is too late to stop.
    let mut tags = unrecorded_tags(desk, None, &seen)?;
    tags.values_mut().for_each(|tag| tag.files = None);
    Ok(Some(Doomed {
        digest: Sha256::of_json(&json!([DELETE, desk.hub_id, repo.folded(), refs.branches, refs.tags])),
        repo: seen.state(&desk.hub_id, tags),
        files,
        before: BeforeDeletion { branches: refs.branches.clone(), commits },
        checks: Vec::new(),
    }))
}

impl Doomed {
    /// Keeps a copy in `keep` if asked, deletes the repo, and signs once its absence is shown.
    pub fn delete(mut self, desk: &mut Desk, pen: &Pen, reason: &str, keep: Option<&Path>) -> Result<Receipt> {
        let repo = &self.repo.id.clone();
        if !desk.hub.account()?.is_some_and(|account| account.belongs_to(&repo.owner)) || !desk.hub.may_write(repo)? {
            return Err(Error::unfinished(
                format!("your token may not delete {repo}"),
                "set HF_TOKEN to the owner's write token",
            ));
        }
        // The receipts on its branch go with it.
        desk.keep(repo)?;
        self.checks.push(match keep {
            Some(folder) => self.keep_copy(&desk.hub, folder)?,
            None => Check::not_checked("copy", "no copy was asked for"),
        });
        let refs = desk.hub.refs(repo)?;
        if refs.branches != self.before.branches || !refs.tags.keys().eq(self.repo.tags.keys()) {
            return Err(Error::refused(
                format!("{repo} changed while docket was reading it"),
                "run the same command again",
            ));
        }
        pen.journal.begin(repo, DELETE, DELETE, Some(&json!(self).to_string()))?;
        desk.hub.delete(repo)?;
        self.sign(desk, pen, reason)
    }

    fn sign(self, desk: &mut Desk, pen: &Pen, reason: &str) -> Result<Receipt> {
        let id = self.repo.id.clone();
        let facts = Deletion {
            absence: absence(&desk.hub, &id)?,
            repo: self.repo,
            reason: reason.to_owned(),
            before: Some(self.before),
        };
        sign(desk, pen, &id, Draft { checks: self.checks, ..Draft::new(facts, self.files) })
    }

    /// `main/`, then each other branch and tag that differs from it, under `branches/` and `tags/`.
    fn keep_copy(&self, hub: &Hub, folder: &Path) -> Result<Check> {
        let branches = self.before.branches.iter().map(|(name, commit)| (format!("branches/{name}"), commit));
        let tags = self.repo.tags.iter().map(|(name, tag)| (format!("tags/{name}"), &tag.commit));
        let mut revisions: BTreeMap<String, &GitId> =
            branches.chain(tags).filter(|(_, commit)| **commit != self.repo.commit).collect();
        revisions.insert(MAIN.to_owned(), &self.repo.commit);

        // A copy left by an interrupted run is checked, not made again.
        let staged = (!folder.exists()).then(|| StagedFolder::new(folder)).transpose()?;
        let mut count = 0;
        for (name, commit) in &revisions {
            let name: docket_receipt::RepoPath = name.parse().writing(folder)?;
            let files = hub.tree(&self.repo.id, commit)?.files;
            count += files.len();
            match &staged {
                Some(staged) => drop(hub.fetch(&self.repo.id, commit, &files, Some(&name.under(staged.path())))?),
                None => ensure_copy(&name.under(folder), &files)?,
            }
        }
        staged.map_or(Ok(()), StagedFolder::finish)?;
        let kept = format!("{} of {}", counted(count, "file"), counted(revisions.len(), "revision"));
        Ok(Check::new("copy", true, format!("{kept} kept, and hashed against the Hub's digests")))
    }
}

fn ensure_copy(root: &Path, files: &Inventory) -> Result<()> {
    let listed = if root.exists() { folder::list(root, Symlinks::Refuse, &[])?.files } else { Vec::new() };
    let held = folder::hash_files(root, &listed, |path| files.get(path)?.blob_format())?;
    if docket_receipt::changes(files, &held).is_empty() {
        return Ok(());
    }
    let why =
        file_differences(Scope::Folder, None, files, &held).first().map(|it| format!(": {it}")).unwrap_or_default();
    Err(Error::input(
        format!("{} is not a copy of the repo{why}", root.display()),
        "give --keep a folder that does not exist yet",
    ))
}

fn sign(desk: &mut Desk, pen: &Pen, repo: &RepoId, mut draft: Draft) -> Result<Receipt> {
    draft.previous = desk.history(repo)?.map(|history| history.head_ids()).unwrap_or_default();
    draft.checks.push(Check::new(
        "absence",
        true,
        "the owner's token and a stranger get the answers that an unused name gets",
    ));
    let receipt = desk.record(pen, repo, draft)?;
    pen.journal.finish(repo)?;
    Ok(receipt)
}

/// Fails unless a receipt explains why the repo cannot be seen.
pub fn ensure_recorded(desk: &Desk, repo: &RepoId) -> Result<()> {
    if desk.history(repo)?.is_some_and(|history| history.is_deleted()) { Ok(()) } else { Err(vanished(repo)) }
}

/// Signs for a repo that is already gone. `None` if a receipt says so already.
pub fn record_absence(desk: &mut Desk, pen: &Pen, repo: &RepoId, reason: &str) -> Result<Option<Receipt>> {
    let last =
        desk.history(repo)?.map(|history| (history.is_deleted(), history.state.clone(), history.last.files.clone()));
    if last.as_ref().is_some_and(|(is_deleted, ..)| *is_deleted) {
        return pen.journal.finish(repo).map(|()| None);
    }
    let account = desk.hub.account()?;
    let memo = pen.journal.job(repo)?.and_then(|job| serde_json::from_str::<Doomed>(&job.memo?).ok());
    if let Some(doomed) = memo.filter(|_| account.as_ref().is_some_and(|account| account.belongs_to(&repo.owner))) {
        return doomed.sign(desk, pen, reason).map(Some);
    }
    let (_, mut state, files) = last.ok_or_else(|| vanished(repo))?;
    if !account.is_some_and(|account| account.sees_all_of(&repo.owner)) {
        return Err(Error::unfinished(
            format!("{repo} cannot be seen, but to you a private repo looks the same as a deleted one"),
            format!("set HF_TOKEN to a read or write token (not a fine-grained one) of {}", repo.owner),
        ));
    }
    state.tags.clear();
    let facts = Deletion { repo: state, reason: reason.to_owned(), before: None, absence: absence(&desk.hub, repo)? };
    let checks = vec![Check::not_checked("last state", "the repo was already gone, so this is the last receipt's")];
    sign(desk, pen, repo, Draft { checks, ..Draft::new(facts, files) }).map(Some)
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
        let (answer, control_answer) = (ask(repo)?, ask(&control)?);
        let expected = if probes.is_empty() { NOT_FOUND } else { &control_answer };
        if answer != expected || answer != control_answer {
            return Err(Error::refused(
                format!(
                    "{repo} is not shown to be gone: {question} answers {answer}, and for an unused name {control_answer}"
                ),
                "no receipt was signed; if the Hub is only slow, run the same command again",
            ));
        }
        probes.push(Probe { question: question.to_owned(), answer, control_name: control.clone(), control_answer });
    }
    Ok(probes)
}
