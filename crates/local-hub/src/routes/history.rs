//! Reading, merging and rewriting a repo's history.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fs;

use axum::http::StatusCode;
use docket_receipt::Sha256;
use git2::Oid;
use serde::Deserialize;
use serde_json::{Value, json};

use super::Visit;
use crate::git::{Git, MAIN, date, signature};
use crate::http::{Call, Failure, Outcome, done, reply};
use crate::lfs;
use crate::store::{Lock, Repo, optional};

const COMMITS_A_PAGE: usize = 50;
const LARGE_FILES_A_PAGE: usize = 1000;

pub fn list(visit: &Visit, call: &Call, revision: &str) -> Outcome {
    let git = visit.repo.git()?;
    let commits = git.history(Some(git.resolve(revision)?.id()))?;
    call.page(&commits, COMMITS_A_PAGE, |id| {
        let commit = git.find_commit(*id)?;
        let text = commit.message()?;
        let (title, message) = text.split_once('\n').unwrap_or((text, ""));
        Ok(json!({
            "id": id.to_string(),
            "title": title,
            "message": message.trim(),
            "date": date(&commit)?,
            "authors": [{ "user": commit.author().name()? }],
        }))
    })
}

/// Squashes a pull request onto `main`, as the Hub does.
pub fn merge(visit: &Visit, number: &str) -> Outcome {
    visit.may_write()?;
    let (lock, repo) = visit.hub.store.hold(&visit.repo)?;
    let git = repo.git()?;
    let head = git.resolve(MAIN)?;
    let proposed = git.resolve(&format!("refs/pr/{number}"))?;
    let mut merged = git.merge_commits(&head, &proposed, None)?;
    if merged.has_conflicts() {
        return Err(Failure::new(StatusCode::CONFLICT, format!("Pull request #{number} conflicts with main")));
    }
    let tree = git.find_tree(merged.write_tree_to(&git)?)?;
    if tree.id() == head.tree_id() {
        return Err(Failure::bad(format!("Pull request #{number} has nothing left to merge")));
    }
    let message = format!("{} (#{number})", proposed.summary()?.unwrap_or_default());
    git.set_ref(&lock, MAIN, Some(git.write_commit(visit.caller.name()?, &message, &tree, &[&head])?))?;
    done()
}

/// Every large file in the history of any ref, described as of the commit that brought it.
fn large_files(git: &Git) -> Outcome<BTreeMap<Sha256, Value>> {
    let mut found = BTreeMap::new();
    let mut seen = HashSet::new();
    for id in git.history(None)?.into_iter().rev() {
        let commit = git.find_commit(id)?;
        for (path, blob) in git.files(&commit)?.into_iter().filter(|(_, blob)| seen.insert(*blob)) {
            if let (_, Some(pointer)) = git.describe(blob)? {
                let file = json!({
                    "fileOid": pointer.oid,
                    "oid": blob.to_string(),
                    "size": pointer.size,
                    "filename": path,
                    "pushedAt": date(&commit)?,
                });
                found.insert(pointer.oid, file);
            }
        }
    }
    Ok(found)
}

fn remove_objects<'a>(repo: &Repo, oids: impl IntoIterator<Item = &'a Sha256>) -> Outcome<()> {
    for oid in oids {
        optional(fs::remove_file(lfs::object_path(&repo.folder, *oid)))?;
    }
    Ok(())
}

/// Leaves one commit on a branch, and removes the large files that only its past held.
pub fn squash(visit: &Visit, call: &mut Call, branch: &str) -> Outcome {
    #[derive(Deserialize)]
    struct Squash {
        message: Option<String>,
    }
    visit.may_write()?;
    let message = call.json::<Squash>()?.message.unwrap_or_else(|| format!("Super-squash branch '{branch}'"));
    let (lock, repo) = visit.hub.store.hold(&visit.repo)?;
    let git = repo.git()?;
    let name = format!("refs/heads/{branch}");
    let commit = git.write_commit(visit.caller.name()?, &message, &git.resolve(&name)?.tree()?, &[])?;
    let before = large_files(&git)?;
    git.set_ref(&lock, &name, Some(commit))?;
    let after = large_files(&git)?;
    remove_objects(&repo, before.keys().filter(|oid| !after.contains_key(oid)))?;
    reply(json!({ "commitId": commit.to_string() }))
}

pub fn list_large_files(visit: &Visit, call: &Call) -> Outcome {
    visit.may_write()?;
    let mut files = large_files(&visit.repo.git()?)?;
    files.retain(|oid, _| lfs::object_path(&visit.repo.folder, *oid).exists());
    call.page(&files.into_values().collect::<Vec<_>>(), LARGE_FILES_A_PAGE, |file| Ok(file.clone()))
}

pub fn purge(visit: &Visit, call: &mut Call) -> Outcome {
    #[derive(Deserialize)]
    struct Purge {
        deletions: Deletions,
    }
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Deletions {
        sha: HashSet<Sha256>,
        #[serde(default)]
        rewrite_history: bool,
    }
    visit.may_write()?;
    let Deletions { sha, rewrite_history } = call.json::<Purge>()?.deletions;
    let (lock, repo) = visit.hub.store.hold(&visit.repo)?;
    if rewrite_history {
        rewrite_without(&repo.git()?, &lock, &sha, visit.caller.name()?)?;
    }
    remove_objects(&repo, &sha)?;
    done()
}

/// Makes every commit again without the purged files, and moves every ref to match.
fn rewrite_without(git: &Git, lock: &Lock, purged: &HashSet<Sha256>, user: &str) -> Outcome<()> {
    let mut rewritten: HashMap<Oid, Oid> = HashMap::new();
    for id in git.history(None)?.into_iter().rev() {
        let commit = git.find_commit(id)?;
        let mut kept = BTreeMap::new();
        for (path, blob) in git.files(&commit)? {
            if !git.describe(blob)?.1.is_some_and(|pointer| purged.contains(&pointer.oid)) {
                kept.insert(path, blob);
            }
        }
        let parents = commit.parent_ids().map(|parent| git.find_commit(rewritten[&parent]));
        let parents = parents.collect::<Result<Vec<_>, _>>()?;
        let tree = git.write_tree(&kept)?;
        let parents = parents.iter().collect::<Vec<_>>();
        let copy = git.commit(None, &commit.author(), &commit.committer(), commit.message_raw()?, &tree, &parents)?;
        rewritten.insert(id, copy);
    }
    for (name, target) in git.refs("refs/")? {
        let old = git.resolve(&name)?.id();
        if rewritten[&old] == old {
            continue;
        }
        let commit = git.find_object(rewritten[&old], None)?;
        let target = match git.find_tag(target) {
            Ok(tag) => {
                git.tag_annotation_create(tag.name()?, &commit, &signature(user)?, tag.message()?.unwrap_or_default())?
            }
            Err(_) => commit.id(),
        };
        git.set_ref(lock, &name, Some(target))?;
    }
    Ok(())
}
