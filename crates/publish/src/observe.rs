//! What a repo looks like on the Hub now, and how that differs from its receipts.

use std::collections::{BTreeMap, HashSet};

use docket_base::Result;
use docket_hub::{CommitInfo, Hub, Info, MAIN, Refs, Tree};
use docket_receipt::facts::{Commit, Difference, DifferenceKind, RepoState, Scope, TagState};
use docket_receipt::folder::ATTRIBUTES;
use docket_receipt::{
    Change, FileChange, FileRecord, GitId, History, HubId, Inventory, Likeness, ReceiptId, RepoId, TagName, changes,
};

use crate::branch::BRANCH;
use crate::marks::marked_content;
use crate::seed;
use docket_gate::secrets;

/// What a difference says of something that is not there.
pub const ABSENT: &str = "absent";

/// One look at a repo.
#[derive(Clone, Debug)]
pub struct Observation {
    /// Its name, settings and head.
    pub info: Info,
    /// Its branches, tags and pull requests.
    pub refs: Refs,
    /// The commit that each tag leads to.
    pub tags: BTreeMap<TagName, GitId>,
    /// The files on `main`.
    pub tree: Tree,
    /// Commits on `main` after `base`, newest first.
    pub since: Vec<CommitInfo>,
    /// The last receipt's commit, unless history was rewritten.
    /// With no receipt, the newest commit that is not docket's.
    pub base: Option<GitId>,
    /// With no receipt: the files at `base`, if they are only those that the Hub gives a new Space.
    pub seed: Inventory,
    /// The receipts that the repo's branch holds.
    pub on_branch: HashSet<ReceiptId>,
}

/// A repo's settings and refs, read so that they agree on where `main` is.
pub fn fetch_refs(hub: &Hub, repo: &RepoId) -> Result<Option<(Info, Refs)>> {
    let Some(mut info) = hub.info(repo, None)? else { return Ok(None) };
    let refs = hub.refs(&info.id)?;
    if let Some(head) = refs.branches.get(MAIN).filter(|head| **head != info.commit) {
        info = hub.existing(&info.id, Some(head))?;
    }
    Ok(Some((info, refs)))
}

fn seed_at(hub: &Hub, repo: &RepoId, commit: &CommitInfo) -> Result<Inventory> {
    if !seed::may_be_seed(repo, commit) || hub.commits(repo, &commit.id, |_| false)?.len() > 1 {
        return Ok(Inventory::new());
    }
    let tree = hub.tree(repo, &commit.id)?;
    Ok(if seed::is_seed(repo, commit, &tree) { tree.files } else { Inventory::new() })
}

/// Commits as a receipt lists them.
pub fn for_receipt(commits: &[CommitInfo]) -> Vec<Commit> {
    let commit =
        |it: &CommitInfo| Commit { id: it.id.clone(), title: secrets::withheld(&it.title), date: it.date.clone() };
    commits.iter().map(commit).collect()
}

impl Observation {
    /// `history` only saves requests: a tag whose target is a known id need not be followed.
    pub fn new(hub: &Hub, (info, refs): (Info, Refs), history: Option<&History>) -> Result<Self> {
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
        let mut since = Vec::new();
        let mut base = Some(info.commit.clone());
        let mut seed = Inventory::new();
        if history.is_none_or(|history| history.state.commit != info.commit) {
            since = hub.commits(&info.id, &info.commit, is_base)?;
            let oldest = since.pop_if(|commit| is_base(commit));
            if history.is_none()
                && let Some(oldest) = &oldest
            {
                seed = seed_at(hub, &info.id, oldest)?;
            }
            base = oldest.map(|commit| commit.id);
        }
        let tree = hub.tree(&info.id, &info.commit)?;
        Ok(Self { tree, info, refs, tags, since, base, seed, on_branch: HashSet::new() })
    }

    /// Where the receipts branch is, if there is one.
    pub fn receipts_head(&self) -> Option<&GitId> {
        self.refs.branches.get(BRANCH)
    }

    /// Whether all that has happened on `main` since the last receipt is docket's own unfinished work.
    pub fn is_half_done(&self) -> bool {
        self.base.is_some()
            && !self.since.is_empty()
            && self.since.iter().all(|commit| marked_content(commit).is_some())
    }

    /// The repo as a receipt records it, with these `tags`.
    pub fn state(&self, hub: &HubId, tags: BTreeMap<TagName, TagState>) -> RepoState {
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

    /// Whether a tag still leads to the commit in `state`.
    pub fn tag_is_as_recorded(&self, name: &TagName, state: &TagState) -> bool {
        let is_unpeeled_match = state.target.is_none() && self.refs.tags.get(name) == Some(&state.commit);
        self.tags.get(name) == Some(&state.commit) || is_unpeeled_match
    }

    /// What is on the Hub that no receipt could record, and so must go before anything is signed.
    pub fn unsignable(&self, history: Option<&History>) -> Vec<Difference> {
        let mut found = irregular_files(Scope::Main, None, &self.tree);
        for (name, target) in &self.refs.irregular_tags {
            found.push(Difference::new(Scope::Tag, DifferenceKind::TagAdded, name, ABSENT, target));
        }
        let was_tag = |name: &str| history.is_some_and(|it| it.has_had_tag(name)) || self.tags.contains_key(name);
        // A download by name cannot tell the branch from the tag.
        for (name, commit) in self.refs.branches.iter().filter(|(name, _)| was_tag(name)) {
            let observed = format!("a branch at {commit}");
            found.push(Difference::new(
                Scope::Tag,
                DifferenceKind::BranchNamedLikeTag,
                name,
                "no such branch",
                observed,
            ));
        }
        found
    }

    /// The branches that receipts do not cover.
    pub fn other_branches(&self) -> impl Iterator<Item = (&String, &GitId)> {
        self.refs.branches.iter().filter(|(name, _)| ![MAIN, BRANCH].contains(&name.as_str()))
    }

    /// Everything about the repo's name, settings, tags and `main` that is not as `history` left it.
    pub fn differences(&self, history: &History) -> Vec<Difference> {
        if history.is_deleted() {
            let observed = format!("a {} repo at {}", self.info.visibility, self.info.commit);
            return vec![Difference::new(
                Scope::Repo,
                DifferenceKind::DeletedNameIsBack,
                &history.state.id,
                ABSENT,
                observed,
            )];
        }
        let unsignable = self.unsignable(Some(history));
        [self.changed_settings(history.state), self.changed_tags(history), self.changed_main(history), unsignable]
            .concat()
    }

    fn changed_settings(&self, recorded: &RepoState) -> Vec<Difference> {
        let info = &self.info;
        let mut found = Vec::new();
        if recorded.id.folded() != info.id.folded() {
            found.push(Difference::new(Scope::Repo, DifferenceKind::Renamed, &recorded.id, &recorded.id, &info.id));
        }
        if recorded.visibility != info.visibility {
            let kind = DifferenceKind::VisibilityChanged;
            found.push(Difference::new(Scope::Repo, kind, &info.id, recorded.visibility, info.visibility));
        }
        if recorded.gated != info.gated {
            found.push(Difference::new(
                Scope::Repo,
                DifferenceKind::GatingChanged,
                &info.id,
                recorded.gated,
                info.gated,
            ));
        }
        found
    }

    fn changed_tags(&self, history: &History) -> Vec<Difference> {
        let mut found = Vec::new();
        for (name, tag) in history.tags.iter().filter(|(name, tag)| !self.tag_is_as_recorded(name, tag.state)) {
            found.push(match self.tags.get(*name) {
                Some(commit) => Difference::new(Scope::Tag, DifferenceKind::TagMoved, name, &tag.state.commit, commit),
                None => Difference::new(Scope::Tag, DifferenceKind::TagDeleted, name, &tag.state.commit, ABSENT),
            });
        }
        for (name, commit) in self.tags.iter().filter(|(name, _)| !history.tags.contains_key(name)) {
            // A name that was signed for, deleted and then used again has moved all the same.
            found.push(match history.removed_tags.get(name).filter(|old| old.state.commit != *commit) {
                Some(old) => Difference::new(Scope::Tag, DifferenceKind::TagMoved, name, &old.state.commit, commit),
                None => Difference::new(Scope::Tag, DifferenceKind::TagAdded, name, ABSENT, commit),
            });
        }
        found
    }

    fn changed_main(&self, history: &History) -> Vec<Difference> {
        let recorded = history.state;
        let mut found = Vec::new();
        if recorded.commit != self.info.commit {
            let kind = if self.base.is_some() { DifferenceKind::MainMoved } else { DifferenceKind::HistoryRewritten };
            found.push(Difference::new(Scope::Main, kind, MAIN, &recorded.commit, &self.info.commit));
        }
        found.extend(file_differences(Scope::Main, None, &history.last.files, &self.tree.files));
        if let Some((old, new)) = recorded.attributes.as_ref().zip(self.tree.attributes.as_ref())
            && old.compare(new) == Likeness::Different
        {
            found.push(Difference::new(Scope::Main, DifferenceKind::FileChanged, ATTRIBUTES, old, new));
        }
        found
    }
}

fn subject(path: &str, tag: Option<&str>) -> String {
    tag.map_or_else(|| path.to_owned(), |tag| format!("{path} at {tag}"))
}

/// No receipt can list these files, so each is one too many.
pub fn irregular_files(scope: Scope, tag: Option<&str>, tree: &Tree) -> Vec<Difference> {
    let added = |(path, record): (&String, &FileRecord)| {
        let observed = format!("{record}, under a name that no receipt can hold");
        Difference::new(scope, DifferenceKind::FileAdded, subject(path, tag), ABSENT, observed)
    };
    tree.irregular.iter().map(added).collect()
}

/// Files known to differ. Those with no digest in common are left to the caller.
pub fn file_differences(
    scope: Scope,
    tag: Option<&str>,
    expected: &Inventory,
    observed: &Inventory,
) -> Vec<Difference> {
    described_differences(scope, tag, changes(expected, observed), FileRecord::to_string)
}

/// The same, with the caller's own words for each record.
pub fn described_differences(
    scope: Scope,
    tag: Option<&str>,
    changes: Vec<FileChange>,
    describe: fn(&FileRecord) -> String,
) -> Vec<Difference> {
    let describe = |record: Option<FileRecord>| record.as_ref().map_or_else(|| ABSENT.to_owned(), describe);
    let differences = changes.into_iter().filter_map(|file| {
        let kind = match file.change {
            Change::Added => DifferenceKind::FileAdded,
            Change::Changed => DifferenceKind::FileChanged,
            Change::Removed => DifferenceKind::FileMissing,
            Change::Unverified => return None,
        };
        Some(Difference::new(scope, kind, subject(&file.path, tag), describe(file.before), describe(file.after)))
    });
    differences.collect()
}

/// Gives each of `files` the digests that `known` has for the same content.
pub fn enrich(files: &mut Inventory, known: &Inventory) {
    for (path, record) in files {
        if let Some(known) = known.get(path).filter(|known| known.is_same(record)) {
            record.learn(known);
        }
    }
}
