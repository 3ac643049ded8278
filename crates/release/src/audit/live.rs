//! One repo on the Hub against its receipts.

use std::collections::{BTreeMap, btree_map};

use docket_base::Result;
use docket_base::progress::{self, counted};
use docket_hub::{Hub, Info, MAIN, Refs};
use docket_receipt::facts::{Difference, Scope, Visibility};
use docket_receipt::{Facts, FileRecord, GitId, History, Inventory, Likeness, ReceiptId, RepoId, RepoPath};

use super::Audit;
use crate::observe::{ABSENT, Observation, file_differences};

pub(super) type Glance = (Info, Refs);

pub(super) struct Live<'a> {
    hub: &'a Hub,
    deep: bool,
    /// What was served for each record that the Hub states, so that no content is downloaded twice.
    served: BTreeMap<FileRecord, Option<FileRecord>>,
}

/// A branch or tag whose files are recorded.
struct Revision<'a> {
    name: &'a str,
    scope: Scope,
    commit: &'a GitId,
    recorded: &'a Inventory,
    /// A squash that a later receipt signs for may have purged its large files.
    may_be_purged: bool,
}

impl<'a> Live<'a> {
    pub(super) fn new(hub: &'a Hub, deep: bool) -> Self {
        Self { hub, deep, served: BTreeMap::new() }
    }

    /// Adds what it finds to `audit`, and says how the repo stands.
    pub(super) fn compare(
        &mut self,
        history: &History,
        glance: Option<Glance>,
        audit: &mut Audit,
    ) -> Result<&'static str> {
        let Some(glance) = glance else { return self.absent(history, audit) };
        let (repo, findings_before) = (&history.state.id, audit.findings.len());
        let seen = Observation::new(self.hub, glance, Some(history))?;
        audit.find(Some(repo), seen.differences(history));
        if history.is_deleted() {
            return Ok("recorded as deleted, but on the Hub");
        }
        if seen.info.gated != history.state.gated {
            audit.notes.push(format!("{repo}: gating is now {}", seen.info.gated.as_deref().unwrap_or("off")));
        }

        let squashed =
            |receipt: &&docket_receipt::Receipt| matches!(&receipt.facts, Facts::Adoption(it) if it.history_rewritten);
        let before_squash: Vec<ReceiptId> =
            history.this_life().skip_while(|it| !squashed(it)).map(|it| it.id).collect();
        let main = Revision {
            name: MAIN,
            scope: Scope::Main,
            commit: &seen.info.commit,
            recorded: &history.last.files,
            may_be_purged: false,
        };
        let mut trees = BTreeMap::from([(&seen.info.commit, seen.tree.files.clone())]);
        self.check_content(&seen.info.id, &main, &seen.tree.files, audit)?;
        for (name, tag) in &history.tags {
            let Some(commit) = seen.tags.get(*name) else { continue };
            let Some(recorded) = tag.files() else {
                audit
                    .notes
                    .push(format!("{repo}: no receipt lists the files of {name}, so only its commit was compared"));
                continue;
            };
            let stated = match trees.entry(commit) {
                btree_map::Entry::Occupied(tree) => tree.into_mut(),
                btree_map::Entry::Vacant(place) => place.insert(self.hub.tree(&seen.info.id, commit)?.files),
            };
            audit.find(Some(repo), file_differences(Scope::Tag, Some(name), recorded, stated));
            let revision = Revision {
                name,
                scope: Scope::Tag,
                commit,
                recorded,
                may_be_purged: before_squash.contains(&tag.receipt.id),
            };
            self.check_content(&seen.info.id, &revision, stated, audit)?;
        }
        Ok(if audit.findings.len() == findings_before { "matches its receipts" } else { "differs from its receipts" })
    }

    fn absent(&self, history: &History, audit: &mut Audit) -> Result<&'static str> {
        let repo = &history.state.id;
        let is_owner = self.hub.account()?.is_some_and(|account| account.sees_all_of(&repo.owner));
        if history.is_deleted() {
            return Ok(match is_owner {
                true => "deleted: absent even for its owner's token",
                false => {
                    "consistent with deletion; without the owner's token a private repo looks the same, so this is not proof"
                }
            });
        }
        if is_owner || history.state.visibility == Visibility::Public {
            let observed = if is_owner { ABSENT } else { "absent or private" };
            let expected = format!("a {} repo", history.state.visibility);
            audit.find(Some(repo), [Difference::new(Scope::Repo, "repo missing", repo, expected, observed)]);
            return Ok("missing from the Hub");
        }
        audit.not_checked.push(format!("{repo} is private: set HF_TOKEN to a token that can read it"));
        Ok("not checked")
    }

    /// Downloads what the Hub's digests cannot settle: every file if deep, else small ones with no digest in common.
    fn check_content(
        &mut self,
        repo: &RepoId,
        revision: &Revision,
        stated: &Inventory,
        audit: &mut Audit,
    ) -> Result<()> {
        let pairs = stated.iter().filter_map(|(path, stated)| Some((path, stated, revision.recorded.get(path)?)));
        let (wanted, skipped): (Vec<_>, Vec<_>) = pairs
            .filter(|(_, stated, recorded)| match recorded.compare(stated) {
                Likeness::Same => self.deep,
                Likeness::Unknown => true,
                Likeness::Different => false,
            })
            .partition(|(_, stated, _)| self.deep || stated.git_blob.is_some());
        let mut unsettled = skipped.len();

        let mut downloads: Vec<(&RepoPath, &FileRecord)> = Vec::new();
        let mut queued = std::collections::BTreeSet::new();
        for &(path, stated, _) in &wanted {
            if !stated.has_digest() || (!self.served.contains_key(stated) && queued.insert(stated)) {
                downloads.push((path, stated));
            }
        }
        let bar = progress::bytes(revision.name, downloads.iter().map(|(_, stated)| stated.bytes).sum());
        let hashed = self
            .hub
            .each(&downloads, |&(path, stated)| self.hub.hash((repo, revision.commit, path), stated, None, &bar))?;
        let by_path: BTreeMap<&RepoPath, &Option<FileRecord>> =
            downloads.iter().map(|(path, _)| *path).zip(&hashed).collect();
        self.served.extend(downloads.iter().map(|(_, stated)| (*stated).clone()).zip(hashed.iter().cloned()));

        for (path, stated, recorded) in wanted {
            let subject = format!("{path} at {}", revision.name);
            let differs =
                |kind, observed: String| [Difference::new(revision.scope, kind, &subject, recorded, observed)];
            match by_path.get(path).copied().or(self.served.get(stated)).and_then(Option::as_ref) {
                None if revision.may_be_purged => {
                    audit.notes.push(format!("{repo}: {subject} was purged when history was squashed"))
                }
                None => audit.find(Some(repo), differs("content lost", ABSENT.to_owned())),
                Some(served) => match served.compare(recorded) {
                    Likeness::Same => {}
                    Likeness::Different => audit.find(Some(repo), differs("content differs", served.to_string())),
                    Likeness::Unknown => unsettled += 1,
                },
            }
        }
        if unsettled > 0 {
            let (files, name) = (counted(unsettled, "file"), revision.name);
            audit.not_checked.push(match self.deep {
                true => format!("{repo}: {files} at {name} have no SHA-256 in any receipt; the publisher can sign one with `adopt --deep`"),
                false => format!("{repo}: the Hub states no comparable digest for {files} at {name} (Xet-only or gated); use --deep"),
            });
        }
        Ok(())
    }
}
