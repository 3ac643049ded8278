//! What a repo looks like on the Hub now, and how that differs from its receipts.

use std::collections::BTreeMap;

use docket_base::Result;
use docket_hub::{CommitInfo, Hub, Info, MAIN, Refs, Tree};
use docket_receipt::facts::{Difference, RepoState, Scope, TagState};
use docket_receipt::folder::ATTRIBUTES;
use docket_receipt::{Change, FileRecord, GitId, History, HubId, Inventory, Likeness, RepoId, TagName, changes};

use crate::branch::BRANCH;
use crate::plan::marked_content;

pub(crate) const ABSENT: &str = "absent";

#[derive(Clone, Debug)]
pub struct Observation {
    pub info: Info,
    pub refs: Refs,
    /// The commit that each tag leads to.
    pub tags: BTreeMap<TagName, GitId>,
    pub tree: Tree,
    /// Commits on `main` after `base`, newest first.
    pub since: Vec<CommitInfo>,
    /// The last receipt's commit, unless history was rewritten. With no receipt, the newest commit that is not docket's.
    pub base: Option<GitId>,
}

/// A repo's settings and refs, read so that they agree on where `main` is.
pub(crate) fn glance(hub: &Hub, repo: &RepoId) -> Result<Option<(Info, Refs)>> {
    let Some(mut info) = hub.info(repo, None)? else { return Ok(None) };
    let refs = hub.refs(&info.id)?;
    if let Some(head) = refs.branches.get(MAIN).filter(|head| **head != info.commit) {
        info = hub.existing(&info.id, Some(head))?;
    }
    Ok(Some((info, refs)))
}

impl Observation {
    /// `history` only saves requests: a tag whose target is a known id need not be followed.
    pub(crate) fn new(hub: &Hub, (info, refs): (Info, Refs), history: Option<&History>) -> Result<Self> {
        let history = history.filter(|history| !history.is_deleted());
        let peel = |&(name, target): &(&TagName, &GitId)| {
            let recorded = history.and_then(|history| history.tags.get(name)).map(|tag| tag.state);
            let commit = match recorded.filter(|state| state.target.as_ref() == Some(target)) {
                Some(state) if state.commit == *target => target.clone(),
                _ if *target == info.commit => target.clone(),
                _ => hub.existing(&info.id, Some(name))?.commit,
            };
            Ok((name.clone(), commit))
        };
        let tags = hub.each(&Vec::from_iter(&refs.tags), peel)?.into_iter().collect();

        let is_base = |commit: &CommitInfo| match history {
            Some(history) => commit.id == history.state.commit,
            None => marked_content(commit).is_none(),
        };
        let (since, base) = if history.is_some_and(|history| history.state.commit == info.commit) {
            (Vec::new(), Some(info.commit.clone()))
        } else {
            let mut since = hub.commits(&info.id, &info.commit, is_base)?;
            let base = since.pop_if(|commit| is_base(commit)).map(|commit| commit.id);
            (since, base)
        };
        Ok(Self { tree: hub.tree(&info.id, &info.commit)?, info, refs, tags, since, base })
    }

    pub(crate) fn receipts_head(&self) -> Option<&GitId> {
        self.refs.branches.get(BRANCH)
    }

    /// Whether all that has happened on `main` since the last receipt is docket's own unfinished work.
    pub(crate) fn is_half_done(&self) -> bool {
        self.base.is_some()
            && !self.since.is_empty()
            && self.since.iter().all(|commit| marked_content(commit).is_some())
    }

    pub(crate) fn state(&self, hub: &HubId, tags: BTreeMap<TagName, TagState>) -> RepoState {
        let Info { id, commit, visibility, gated, licenses, .. } = self.info.clone();
        RepoState {
            hub: hub.clone(),
            id,
            commit,
            visibility,
            gated,
            licenses,
            attributes: self.tree.attributes.clone(),
            tags,
        }
    }

    pub(crate) fn tag_is_as_recorded(&self, name: &TagName, state: &TagState) -> bool {
        let is_unpeeled_match = state.target.is_none() && self.refs.tags.get(name) == Some(&state.commit);
        self.tags.get(name) == Some(&state.commit) || is_unpeeled_match
    }

    /// Everything about the repo's name, visibility, tags and `main` that is not as `history` left it.
    pub(crate) fn differences(&self, history: &History) -> Vec<Difference> {
        let (recorded, info) = (history.state, &self.info);
        if history.is_deleted() {
            let observed = format!("a {} repo at {}", info.visibility, info.commit);
            return vec![Difference::new(Scope::Repo, "deleted name is back", &recorded.id, ABSENT, observed)];
        }
        let mut found = Vec::new();
        if recorded.id.folded() != info.id.folded() {
            found.push(Difference::new(Scope::Repo, "renamed", &recorded.id, &recorded.id, &info.id));
        }
        if recorded.visibility != info.visibility {
            found.push(Difference::new(
                Scope::Repo,
                VISIBILITY_CHANGED,
                &info.id,
                recorded.visibility,
                info.visibility,
            ));
        }
        for (name, tag) in history.tags.iter().filter(|(name, tag)| !self.tag_is_as_recorded(name, tag.state)) {
            found.push(match self.tags.get(*name) {
                Some(commit) => Difference::new(Scope::Tag, "tag moved", name, &tag.state.commit, commit),
                None => Difference::new(Scope::Tag, "tag deleted", name, &tag.state.commit, ABSENT),
            });
        }
        for (name, commit) in self.tags.iter().filter(|(name, _)| !history.tags.contains_key(name)) {
            found.push(Difference::new(Scope::Tag, TAG_ADDED, name, ABSENT, commit));
        }
        if recorded.commit != info.commit {
            let kind = if self.base.is_some() { "main moved" } else { "history rewritten" };
            found.push(Difference::new(Scope::Main, kind, MAIN, &recorded.commit, &info.commit));
        }
        found.extend(file_differences(Scope::Main, None, &history.last.files, &self.tree.files));
        if let Some((old, new)) = recorded.attributes.as_ref().zip(self.tree.attributes.as_ref())
            && old.compare(new) == Likeness::Different
        {
            found.push(Difference::new(Scope::Main, "file changed", ATTRIBUTES, old, new));
        }
        found
    }
}

pub(crate) const TAG_ADDED: &str = "tag added";
pub(crate) const VISIBILITY_CHANGED: &str = "visibility changed";

/// Files known to differ. Those with no digest in common are left to the caller.
pub(crate) fn file_differences(
    scope: Scope,
    tag: Option<&str>,
    expected: &Inventory,
    observed: &Inventory,
) -> Vec<Difference> {
    let describe = |record: Option<FileRecord>| record.map_or_else(|| ABSENT.to_owned(), |record| record.to_string());
    let differences = changes(expected, observed).into_iter().filter_map(|file| {
        let kind = match file.change {
            Change::Added => "file added",
            Change::Changed => "file changed",
            Change::Removed => "file missing",
            Change::Unverified => return None,
        };
        let subject = tag.map_or_else(|| file.path.to_string(), |tag| format!("{} at {tag}", file.path));
        Some(Difference::new(scope, kind, subject, describe(file.before), describe(file.after)))
    });
    differences.collect()
}

/// Gives each of `files` the digests that `known` has for the same content.
pub(crate) fn enrich(files: &mut Inventory, known: &Inventory) {
    for (path, record) in files {
        if let Some(known) = known.get(path).filter(|known| known.is_same(record)) {
            record.learn(known);
        }
    }
}
