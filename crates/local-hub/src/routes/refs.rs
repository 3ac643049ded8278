//! Branches and tags.

use axum::http::StatusCode;
use git2::{Commit, Oid, Reference};
use serde::Deserialize;
use serde_json::{Value, json};

use super::Visit;
use crate::git::{Git, MAIN, signature};
use crate::http::{Call, Failure, Outcome, done, reply};

/// As on the Hub, `targetCommit` of an annotated tag is the tag object, not a commit.
pub fn list(visit: &Visit, call: &Call) -> Outcome {
    let git = visit.repo.git()?;
    let under = |prefix: &str| -> Outcome<Value> {
        let describe = |(name, target): (String, Oid)| {
            let short_name = &name[prefix.len()..];
            json!({ "name": short_name, "ref": name, "targetCommit": target.to_string() })
        };
        Ok(git.refs(prefix)?.into_iter().map(describe).collect())
    };
    let mut refs = json!({ "branches": under("refs/heads/")?, "tags": under("refs/tags/")?, "converts": [] });
    if call.flag("include_prs") {
        refs["pullRequests"] = under("refs/pr/")?;
    }
    reply(refs)
}

/// Makes the ref `prefix` + `name`, pointing at whatever `target` makes of the commit at `revision`.
fn create(
    visit: &Visit,
    prefix: &str,
    name: &str,
    revision: &str,
    target: impl FnOnce(&Git, &Commit) -> Outcome<Oid>,
) -> Outcome {
    visit.may_write()?;
    let full_name = format!("{prefix}{name}");
    if !Reference::is_valid_name(&full_name) || name.starts_with("refs/") || name.len() > 200 {
        return Err(Failure::bad(format!("{name} cannot be the name of a branch or tag")));
    }
    let (lock, repo) = visit.hub.store.hold(&visit.repo)?;
    let git = repo.git()?;
    let commit = git.resolve(revision)?;
    let is_inside = |inner: &str, outer: &str| inner.strip_prefix(outer).is_some_and(|rest| rest.starts_with('/'));
    let nests = git.refs(prefix)?.keys().any(|other| is_inside(other, &full_name) || is_inside(&full_name, other));
    if nests || git.lookup(name).is_some() {
        return Err(Failure::new(StatusCode::CONFLICT, format!("Reference already exists: {name}")));
    }
    git.set_ref(&lock, &full_name, Some(target(&git, &commit)?))?;
    done()
}

pub fn create_tag(visit: &Visit, call: &mut Call, revision: &str) -> Outcome {
    #[derive(Deserialize)]
    struct NewTag {
        tag: String,
        message: Option<String>,
    }
    let NewTag { tag, message } = call.json()?;
    create(visit, "refs/tags/", &tag, revision, |git, commit| match message.filter(|message| !message.is_empty()) {
        Some(message) => git
            .tag_annotation_create(&tag, commit.as_object(), &signature(visit.caller.name()?)?, &message)
            .map_err(|cause| Failure::bad(cause.message())),
        None => Ok(commit.id()),
    })
}

pub fn create_branch(visit: &Visit, call: &mut Call, branch: &str) -> Outcome {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct NewBranch {
        starting_point: Option<String>,
    }
    let start = call.json::<NewBranch>()?.starting_point;
    create(visit, "refs/heads/", branch, start.as_deref().unwrap_or("main"), |_, commit| Ok(commit.id()))
}

pub fn delete(visit: &Visit, prefix: &str, name: &str) -> Outcome {
    visit.may_write()?;
    let full_name = format!("{prefix}{name}");
    if full_name == MAIN {
        return Err(Failure::new(StatusCode::FORBIDDEN, "The main branch cannot be deleted"));
    }
    let (lock, repo) = visit.hub.store.hold(&visit.repo)?;
    let git = repo.git()?;
    git.named(&full_name).ok_or_else(|| Failure::no_revision(name))?;
    git.set_ref(&lock, &full_name, None)?;
    done()
}
