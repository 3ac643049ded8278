//! From what is wanted, what was last recorded and what the Hub shows, to the steps between. No side effects.

use std::collections::BTreeMap;
use std::time::SystemTime;

use docket_base::{Error, Result};
use docket_hub::{CommitInfo, MAIN, Upload};
use docket_receipt::facts::{Difference, NamedPolicy, Scope, Visibility};
use docket_receipt::{
    Check, Facts, FileChange, FileRecord, GitId, History, HubId, Inventory, Receipt, ReceiptId, RepoId, RepoPath,
    Sha256, TagName, changes,
};
use serde::Serialize;
use serde_json::json;

use crate::card::CARD;
use crate::desk::renamed;
use crate::fault::Fault;
use crate::license::is_license_file;
use crate::observe::{Observation, TAG_ADDED, VISIBILITY_CHANGED};

pub const MAX_COMMIT_FILES: usize = 25_000;
/// The Hub takes 1 GB inline in a commit, counted here before base64 adds a third.
const MAX_COMMIT_INLINE_BYTES: u64 = 700_000_000;
const MAX_INLINE_FILE_BYTES: u64 = 10 << 20;
const CONTENT_MARK: &str = "Docket-Content: ";
pub(crate) const HUB: &str = "hub";

/// Where a file's bytes come from.
#[derive(Clone, Debug)]
pub struct Source {
    pub upload: Upload,
    /// The Hub stores binary files in LFS, so only text counts against a commit's size.
    pub is_text: bool,
    /// When the gate read it.
    pub modified: Option<SystemTime>,
}

#[derive(Clone, Debug)]
pub enum Purpose {
    Release(NamedPolicy),
    Relicense { policy: Option<NamedPolicy>, previous_licenses: Vec<String> },
}

impl Purpose {
    pub fn name(&self) -> &'static str {
        match self {
            Self::Release(_) => "release",
            Self::Relicense { .. } => "relicense",
        }
    }

    pub fn policy(&self) -> Option<&NamedPolicy> {
        match self {
            Self::Release(policy) => Some(policy),
            Self::Relicense { policy, .. } => policy.as_ref(),
        }
    }
}

/// How one repo should end up.
#[derive(Clone, Debug)]
pub struct Intent {
    pub repo: RepoId,
    pub purpose: Purpose,
    pub files: Inventory,
    /// For every file that may have to be sent.
    pub sources: BTreeMap<RepoPath, Source>,
    pub licenses: Vec<String>,
    pub tag: Option<TagName>,
    pub visibility: Option<Visibility>,
    pub space_sdk: Option<String>,
    pub receipts_travel: bool,
    pub files_per_commit: usize,
    pub evidence: Vec<ReceiptId>,
    pub checks: Vec<Check>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Batch {
    pub number: usize,
    pub paths: Vec<RepoPath>,
}

/// The steps that remain for one repo.
#[derive(Clone, Debug, Serialize)]
pub struct Plan {
    /// The same before, during and after the work, so that `--expect` holds across a crash.
    pub digest: Sha256,
    pub content: Sha256,
    /// The receipt that shows the work to be finished already.
    pub finished: Option<ReceiptId>,
    /// The head of `main`, or null if the repo must be created.
    pub head: Option<GitId>,
    /// The head before the first of this plan's commits.
    pub base: Option<GitId>,
    /// From the last receipt's files to the wanted ones.
    pub changes: Vec<FileChange>,
    pub commits_made: usize,
    pub commits: Vec<Batch>,
    pub new_tag: Option<TagName>,
    pub visibility_now: Visibility,
    pub visibility: Visibility,
    pub gated: Option<String>,
}

/// The content digest that one of docket's commits carries.
pub(crate) fn marked_content(commit: &CommitInfo) -> Option<Sha256> {
    commit.message.split_once(CONTENT_MARK)?.1.get(..64)?.parse().ok()
}

/// The digest of a whole plan, which `--expect` takes.
pub fn combined(digests: impl IntoIterator<Item = Sha256>) -> Sha256 {
    Sha256::of_json(&Vec::from_iter(digests))
}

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

impl Plan {
    pub fn new(
        hub: &HubId,
        intent: &Intent,
        history: Option<&History>,
        seen: Option<&Observation>,
    ) -> Result<Self, Vec<Fault>> {
        let (empty, content) = (Inventory::new(), content_digest(&intent.files));
        let living = history.filter(|history| !history.is_deleted());
        let on_hub = seen.map_or(&empty, |seen| &seen.tree.files);
        let remaining = changes(on_hub, &intent.files);
        let faults = obstacles(intent, content, history, seen, remaining.is_empty());
        if !faults.is_empty() {
            return Err(faults);
        }

        let visibility_now = seen.map_or(Visibility::Private, |seen| seen.info.visibility);
        let visibility = intent.visibility.unwrap_or(visibility_now);
        let commits_made = seen.map_or(0, |seen| seen.since.len());
        let digest = Sha256::of_json(&json!({
            "action": intent.purpose.name(),
            "hub": hub,
            "repo": intent.repo.folded(),
            "base": living.map(|history| &history.state.commit),
            "content": content,
            "tag": intent.tag,
            "visibility": visibility,
            "policy": intent.purpose.policy(),
            "receipts_travel": intent.receipts_travel,
        }));
        let mut plan = Self {
            digest,
            content,
            finished: None,
            head: seen.map(|seen| seen.info.commit.clone()),
            base: seen.and_then(|seen| seen.base.clone()),
            changes: changes(living.map_or(&empty, |history| &history.last.files), &intent.files),
            commits_made,
            commits: batches(intent, remaining, commits_made),
            new_tag: intent.tag.clone().filter(|tag| !seen.is_some_and(|seen| seen.tags.contains_key(tag))),
            visibility_now,
            visibility,
            gated: seen.and_then(|seen| seen.info.gated.clone()),
        };
        if let Some(receipt) = living.map(|history| plan.finishing_receipt(intent, history)).transpose()?.flatten() {
            plan.digest = recorded_plan(receipt).unwrap_or(digest);
            plan.finished = Some(receipt.id);
            (plan.changes, plan.commits, plan.visibility) = (Vec::new(), Vec::new(), visibility_now);
        }
        Ok(plan)
    }

    fn finishing_receipt<'a>(&self, intent: &Intent, history: &History<'a>) -> Result<Option<&'a Receipt>, Vec<Fault>> {
        let is_at_rest = self.commits.is_empty() && self.commits_made == 0;
        let receipt = match intent.tag.as_ref().map(|name| (name, history.tags.get(name))) {
            None if is_at_rest => history.last,
            None | Some((_, None)) => return Ok(None),
            Some((name, Some(tag))) => {
                if !tag.files().is_some_and(|files| changes(files, &intent.files).is_empty()) {
                    let problem = format!("this tag already names other content, at {}", tag.state.commit.short());
                    return Err(vec![Fault::new(HUB, name, problem, "tags never move: choose a new one")]);
                }
                if !is_at_rest {
                    // An old release, which later ones have followed.
                    return Ok(Some(tag.receipt));
                }
                if recorded_plan(history.last).is_some() { history.last } else { tag.receipt }
            }
        };
        // Content that was only adopted still gets a receipt for passing the gate.
        let is_vouched_for = recorded_plan(receipt).is_some() || matches!(intent.purpose, Purpose::Relicense { .. });
        Ok((is_vouched_for && self.visibility == history.state.visibility).then_some(receipt))
    }

    pub(crate) fn description(&self, batch: &Batch) -> String {
        format!(
            "{CONTENT_MARK}{}\nDocket-Batch: {}/{}",
            self.content,
            batch.number,
            self.commits_made + self.commits.len()
        )
    }
}

/// Why the Hub is in no state for this change.
fn obstacles(
    intent: &Intent,
    content: Sha256,
    history: Option<&History>,
    seen: Option<&Observation>,
    is_committed: bool,
) -> Vec<Fault> {
    let repo = &intent.repo;
    let adopt = format!("look at it, then run `docket adopt {repo}` to sign for it");
    let one = |problem: &str, fix: &str| vec![Fault::new(HUB, repo, problem, fix)];
    if history.is_some_and(|history| history.heads.len() > 1) {
        return one("its chain of receipts has forked", &adopt);
    }
    let living = history.filter(|history| !history.is_deleted());
    let Some(seen) = seen else {
        let fix = format!("check HF_TOKEN; if it was deleted on the website, run `docket adopt {repo}`");
        return living
            .map_or_else(Vec::new, |_| one("it has receipts, but is gone from the Hub or hidden from you", &fix));
    };
    if seen.info.id.folded() != repo.folded() {
        let error = renamed(repo, &seen.info.id);
        return one(&error.message, &error.help);
    }
    if seen.info.xet_only {
        return one(
            "it takes only Xet uploads, which docket cannot make",
            "change it with `hf`, then run `docket adopt --deep`",
        );
    }
    let is_resumable = seen.base.is_some() && seen.since.iter().all(|commit| marked_content(commit) == Some(content));
    if seen.is_half_done() && !is_resumable {
        let fix =
            "run the command that began it again, or end it with `docket release MANIFEST --abandon` or `docket adopt`";
        return one("it holds docket commits of other content that no receipt records", fix);
    }

    // A file may be as it was or as it is wanted, and only our own commits may have made it so.
    let is_wanted = |path: &str| match (seen.tree.files.get(path), intent.files.get(path)) {
        (Some(on_hub), Some(wanted)) => on_hub.is_same(wanted),
        (on_hub, wanted) => on_hub.is_none() && wanted.is_none(),
    };
    let is_our_tag = |name: &str| {
        is_committed && intent.tag.as_deref() == Some(name) && seen.tags.get(name) == Some(&seen.info.commit)
    };
    let Some(history) = living else {
        let is_ours = is_resumable
            && seen.tree.files.keys().all(|path| !seen.since.is_empty() && is_wanted(path))
            && seen.tags.keys().all(|name| is_our_tag(name));
        return if is_ours { Vec::new() } else { one("it has content that no receipt records", &adopt) };
    };
    let is_ours = |difference: &Difference| match difference.scope {
        Scope::Main => {
            is_resumable && !seen.since.is_empty() && (difference.subject == MAIN || is_wanted(&difference.subject))
        }
        Scope::Tag => difference.kind == TAG_ADDED && is_our_tag(&difference.subject),
        _ => difference.kind == VISIBILITY_CHANGED && intent.visibility == Some(seen.info.visibility),
    };
    let foreign = seen.differences(history).into_iter().filter(|difference| !is_ours(difference));
    let fault = |Difference { kind, subject, expected, observed, .. }| {
        Fault::new(
            HUB,
            subject,
            format!("{kind} on the Hub since the last receipt: was {expected}; is {observed}"),
            &adopt,
        )
    };
    foreign.map(fault).collect()
}

/// One commit where the limits allow. Otherwise new files go first, and card, manifests and deletions last,
/// so that `main` never describes what it does not hold.
fn batches(intent: &Intent, mut remaining: Vec<FileChange>, commits_made: usize) -> Vec<Batch> {
    let describes_others = |path: &RepoPath| {
        let is_declared = intent.purpose.policy().is_some_and(|it| it.rules.json.iter().any(|rule| rule.file == *path));
        &**path == CARD || is_license_file(path) || is_declared || path.file_name().contains("manifest")
    };
    // Git cannot hold a file and a folder of one name, so a deletion that makes room goes before all else.
    let makes_room = |path: &RepoPath| {
        let folder = format!("{path}/");
        let after = intent.files.range(path.clone()..).map(|(wanted, _)| wanted);
        after.take_while(|wanted| wanted.starts_with(&**path)).any(|wanted| wanted.starts_with(&folder))
            || path.match_indices('/').any(|(end, _)| intent.files.contains_key(&path[..end]))
    };
    remaining.sort_by_cached_key(|file| match (&file.before, &file.after) {
        (_, None) if makes_room(&file.path) => 0,
        (_, None) => 4,
        _ if &*file.path == CARD => 5,
        _ if describes_others(&file.path) => 3,
        (None, _) => 1,
        _ => 2,
    });
    let (mut batches, mut inline_bytes) = (Vec::<Batch>::new(), 0);
    for FileChange { path, .. } in remaining {
        let may_go_inline = |source: &&Source| source.is_text && source.upload.bytes <= MAX_INLINE_FILE_BYTES;
        let bytes = intent.sources.get(&path).filter(may_go_inline).map_or(0, |source| source.upload.bytes);
        inline_bytes += bytes;
        let has_room =
            |batch: &&mut Batch| batch.paths.len() < intent.files_per_commit && inline_bytes <= MAX_COMMIT_INLINE_BYTES;
        match batches.last_mut().filter(has_room) {
            Some(batch) => batch.paths.push(path),
            None => {
                batches.push(Batch { number: commits_made + batches.len() + 1, paths: vec![path] });
                inline_bytes = bytes;
            }
        }
    }
    batches
}

#[cfg(test)]
mod tests;
