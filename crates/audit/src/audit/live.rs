//! One repo on the Hub against its receipts.

use std::collections::{BTreeMap, btree_map};

use docket_base::Result;
use docket_base::progress::{self, counted};
use docket_hub::{Hub, Info, MAIN, Refs, Tree};
use docket_receipt::facts::{Difference, DifferenceKind, Scope, Visibility};
use docket_receipt::{FileRecord, GitId, History, Inventory, Likeness, RecordedTag, RepoId, RepoPath, TagName};

use super::standing::{Standing, TagStanding};
use super::{Audit, Request};
use docket_publish::delete::proving_token;
use docket_publish::observe::{ABSENT, Observation, file_differences, irregular_files};

/// A repo's settings and refs.
pub(super) type Found = (Info, Refs);

pub(super) struct Live<'a> {
    hub: &'a Hub,
    deep: bool,
    accept_unproved_deletions: bool,
    /// What was served for each record that the Hub states, so that no content is downloaded twice.
    served: BTreeMap<FileRecord, Option<FileRecord>>,
}

/// How a repo stands, and each of its tags that was looked at.
pub(super) struct Compared {
    pub standing: Standing,
    pub tags: BTreeMap<TagName, TagStanding>,
}

impl From<Standing> for Compared {
    fn from(standing: Standing) -> Self {
        Self { standing, tags: BTreeMap::new() }
    }
}

/// A branch or tag whose files are recorded.
struct Revision<'a> {
    name: &'a str,
    scope: Scope,
    commit: &'a GitId,
    recorded: &'a Inventory,
}

impl<'a> Live<'a> {
    pub(super) fn new(hub: &'a Hub, request: &Request) -> Self {
        Self {
            hub,
            deep: request.deep,
            accept_unproved_deletions: request.accept_unproved_deletions,
            served: BTreeMap::new(),
        }
    }

    /// Adds what it finds to `audit`.
    pub(super) fn compare(&mut self, history: &History, found: Option<Found>, audit: &mut Audit) -> Result<Compared> {
        let Some(found) = found else { return self.absent(history, audit).map(Compared::from) };
        let repo = &history.state.id;
        let unchecked_before = audit.not_checked.len();
        let seen = Observation::new(self.hub, found, Some(history))?;
        audit.find(Some(repo), seen.differences(history));
        if history.is_deleted() {
            return Ok(Standing::Returned.into());
        }
        for (name, commit) in seen.other_branches().filter(|(name, _)| !history.has_had_tag(name)) {
            audit.warnings.push(format!("{repo}: no receipt covers the branch {name}, at {}", commit.short()));
        }

        let main =
            Revision { name: MAIN, scope: Scope::Main, commit: &seen.info.commit, recorded: &history.last.files };
        self.check_content(&seen.info.id, &main, &seen.tree.files, audit)?;
        let mut trees = BTreeMap::from([(&seen.info.commit, seen.tree.clone())]);
        let mut tags = BTreeMap::new();
        for (&name, tag) in &history.tags {
            let standing = match seen.tags.get(name) {
                None => TagStanding::Deleted,
                Some(commit) => {
                    let tree = match trees.entry(commit) {
                        btree_map::Entry::Occupied(tree) => tree.into_mut(),
                        btree_map::Entry::Vacant(place) => place.insert(self.hub.tree(&seen.info.id, commit)?),
                    };
                    self.compare_tag(&seen, (name, tag), (commit, tree), audit)?
                }
            };
            tags.insert(name.clone(), standing);
        }
        let names = [repo.folded(), seen.info.id.folded()];
        let standing = if audit.findings.iter().flat_map(|it| &it.repo).any(|other| names.contains(&other.folded())) {
            Standing::Differs
        } else if audit.not_checked.len() > unchecked_before {
            Standing::PartlyChecked
        } else {
            Standing::Matches
        };
        Ok(Compared { standing, tags })
    }

    fn compare_tag(
        &mut self,
        seen: &Observation,
        (name, tag): (&TagName, &RecordedTag),
        (commit, tree): (&GitId, &Tree),
        audit: &mut Audit,
    ) -> Result<TagStanding> {
        let repo = &seen.info.id;
        let findings_before = audit.findings.len();
        let unchecked_before = audit.not_checked.len();
        // A commit's id fixes its list of files, so where no receipt has the list, the Hub's own will do.
        let recorded = tag.files().unwrap_or(&tree.files);
        if tag.files().is_none() {
            audit.notes.push(format!("{repo}: no receipt lists the files of {name}, so it is known by its commit"));
        }
        audit.find(Some(repo), file_differences(Scope::Tag, Some(name), recorded, &tree.files));
        audit.find(Some(repo), irregular_files(Scope::Tag, Some(name), tree));
        self.check_content(repo, &Revision { name, scope: Scope::Tag, commit, recorded }, &tree.files, audit)?;
        Ok(if !seen.tag_is_as_recorded(name, tag.state) {
            TagStanding::Moved
        } else if audit.findings.len() > findings_before || seen.refs.branches.contains_key(&**name) {
            TagStanding::Differs
        } else if audit.not_checked.len() > unchecked_before {
            TagStanding::NotChecked
        } else {
            TagStanding::Holds
        })
    }

    fn absent(&self, history: &History, audit: &mut Audit) -> Result<Standing> {
        let repo = &history.state.id;
        let is_proved = self.hub.shows_all_of(&repo.owner)?;
        if history.is_deleted() {
            if is_proved {
                return Ok(Standing::Deleted);
            }
            let doubt = format!("{repo}: its deletion is not proved, as to you a private repo looks the same");
            if self.accept_unproved_deletions {
                audit.warnings.push(doubt);
            } else {
                let remedy = format!("set HF_TOKEN to {}, or add --accept-unproved-deletions", proving_token(repo));
                audit.not_checked.push(format!("{doubt}; {remedy}"));
            }
            return Ok(Standing::DeletionUnproved);
        }
        if is_proved || history.state.visibility == Visibility::Public {
            let observed = if is_proved { ABSENT } else { "absent or private" };
            let expected = format!("a {} repo", history.state.visibility);
            audit.find(
                Some(repo),
                [Difference::new(Scope::Repo, DifferenceKind::RepoMissing, repo, expected, observed)],
            );
            return Ok(Standing::Missing);
        }
        audit.not_checked.push(format!("{repo} is private: set HF_TOKEN to a token that can read it"));
        Ok(Standing::NotChecked)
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
                None => audit.find(Some(repo), differs(DifferenceKind::ContentLost, ABSENT.to_owned())),
                Some(served) => match served.compare(recorded) {
                    Likeness::Same => {}
                    Likeness::Different => {
                        audit.find(Some(repo), differs(DifferenceKind::ContentDiffers, served.to_string()))
                    }
                    Likeness::Unknown => unsettled += 1,
                },
            }
        }
        if unsettled > 0 {
            let files = counted(unsettled, "file");
            let name = revision.name;
            audit.not_checked.push(match self.deep {
                true => format!(
                    "{repo}: {files} at {name} have no SHA-256 in any receipt; \
                     the publisher can sign one with `adopt --deep`"
                ),
                false => format!(
                    "{repo}: the Hub states no comparable digest for {files} at {name} \
                     (Xet-only or gated); use --deep"
                ),
            });
        }
        Ok(())
    }
}
