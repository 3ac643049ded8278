//! Which handler answers which address.

mod commit;
mod download;
mod history;
mod info;
mod refs;
mod repos;
mod signed;
mod tree;
mod upload;

use axum::http::{StatusCode, header};
use axum::response::IntoResponse;
use docket_receipt::RepoKind;
use serde_json::json;

use crate::Hub;
use crate::accounts::Caller;
use crate::http::{Call, Failure, Outcome, done, redirect, reply};
use crate::store::{Repo, repo_id};

/// A caller at a repo that they can see.
pub struct Visit<'a> {
    hub: &'a Hub,
    caller: Caller<'a>,
    repo: Repo,
}

impl<'a> Visit<'a> {
    /// A repo that is hidden from the caller fails just as a missing one does.
    fn new(hub: &'a Hub, caller: Caller<'a>, kind: RepoKind, owner: &str, name: &str) -> Outcome<Self> {
        let repo = repo_id(kind, owner, name).map_or(Ok(None), |id| hub.store.find(&id))?;
        let visit = repo.map(|repo| Self { hub, caller, repo }).filter(Self::is_visible);
        visit.ok_or_else(|| caller.refused(StatusCode::NOT_FOUND, "Repository not found").coded("RepoNotFound"))
    }

    fn is_member(&self) -> bool {
        self.caller.belongs_to(&self.repo.settings.id.owner)
    }

    fn is_visible(&self) -> bool {
        !self.repo.settings.private || self.is_member()
    }

    fn is_behind_gate(&self) -> bool {
        self.repo.settings.gated.is_some() && !self.is_member()
    }

    fn may_read(&self) -> Outcome<()> {
        if self.is_behind_gate() {
            let message = format!("Access to {} is restricted", self.repo.settings.id);
            return Err(self.caller.refused(StatusCode::FORBIDDEN, message).coded("GatedRepo"));
        }
        Ok(())
    }

    fn may_write(&self) -> Outcome<()> {
        self.caller.may_write(&self.repo.settings.id.owner)
    }

    /// Anyone with a token who can read a repo may open a pull request.
    fn may_send(&self, as_pull_request: bool) -> Outcome<()> {
        if as_pull_request { self.caller.name().and(self.may_read()) } else { self.may_write() }
    }

    fn url(&self, call: &Call) -> String {
        format!("{}/{}", call.origin(), self.repo.settings.id)
    }
}

fn kind_of(plural: &str) -> Option<RepoKind> {
    [RepoKind::Model, RepoKind::Dataset, RepoKind::Space].into_iter().find(|kind| kind.plural() == plural)
}

type RepoRoutes = fn(&Visit, &mut Call, &[&str]) -> Outcome;

/// The Hub's own origin.
pub fn hub(hub: &Hub, call: &mut Call) -> Outcome {
    let segments = call.segments();
    let path: Vec<&str> = segments.iter().map(String::as_str).collect();
    if path == ["api", "docket", "hub"] {
        return reply(json!({ "id": hub.store.id }));
    }
    let caller = hub.accounts.identify(call.header(header::AUTHORIZATION))?;
    let kind = |plural| kind_of(plural).ok_or_else(Failure::no_route);
    let (kind, owner_at, routes): (_, _, RepoRoutes) = match (call.verb().as_str(), path.as_slice()) {
        ("GET", ["api", "whoami-v2"]) => return info::whoami(hub, caller),
        ("POST", ["api", "validate-yaml"]) => return commit::validate_card(call),
        ("POST", ["api", "repos", "create"]) => return repos::create(hub, caller, call),
        ("POST", ["api", "repos", "move"]) => return repos::rename(hub, caller, call),
        ("DELETE", ["api", "repos", "delete"]) => return repos::delete(hub, caller, call),
        ("GET", ["api", plural]) => return info::list(hub, caller, call, kind(plural)?),
        ("GET", ["api", "resolve-cache", plural, ..]) => (kind(plural)?, 3, download::cached),
        (_, ["api", plural, ..]) => (kind(plural)?, 2, api),
        (_, [plural @ ("datasets" | "spaces"), ..]) => (kind(plural)?, 1, site),
        _ => (RepoKind::Model, 0, site),
    };
    let [owner, last, rest @ ..] = &path[owner_at..] else { return Err(Failure::no_route()) };
    let name = last.strip_suffix(".git").unwrap_or(last);
    let visit = Visit::new(hub, caller, kind, owner, name)?;
    let id = &visit.repo.settings.id;
    if (id.owner.as_str(), id.name.as_str()) == (owner, name) {
        return routes(&visit, call, rest);
    }
    let true_name = format!("{}{}", id.slug(), &last[name.len()..]);
    let mut location: Vec<&str> = call.head.uri.path().split('/').collect();
    location.splice(owner_at + 1..owner_at + 3, [true_name.as_str()]);
    let query = call.head.uri.query().map(|query| format!("?{query}")).unwrap_or_default();
    Ok(redirect(StatusCode::TEMPORARY_REDIRECT, location.join("/") + &query))
}

/// Under `/api/KIND/OWNER/NAME`.
fn api(visit: &Visit, call: &mut Call, path: &[&str]) -> Outcome {
    match (call.verb().as_str(), path) {
        ("GET", []) => info::repo(visit, call, "main"),
        ("GET", ["revision", revision]) => info::repo(visit, call, revision),
        ("GET", ["auth-check"]) => visit.may_read().and_then(|()| done()),
        ("GET", ["auth-check", "write"]) => visit.may_write().and_then(|()| done()),
        ("PUT", ["settings"]) => repos::configure(visit, call),
        ("GET", ["tree", revision, folder @ ..]) => tree::list(visit, call, revision, &folder.join("/")),
        ("POST", ["paths-info", revision]) => tree::paths_info(visit, call, revision),
        ("POST", ["preupload", revision]) => upload::preupload(visit, call, revision),
        ("POST", ["commit", revision]) => commit::create(visit, call, revision),
        ("GET", ["refs"]) => refs::list(visit, call),
        ("POST", ["tag", revision]) => refs::create_tag(visit, call, revision),
        ("DELETE", ["tag", tag]) => refs::delete(visit, "refs/tags/", tag),
        ("POST", ["branch", branch]) => refs::create_branch(visit, call, branch),
        ("DELETE", ["branch", branch]) => refs::delete(visit, "refs/heads/", branch),
        ("GET", ["commits", revision]) => history::list(visit, call, revision),
        ("POST", ["discussions", number, "merge"]) => history::merge(visit, number),
        ("POST", ["super-squash", branch]) => history::squash(visit, call, branch),
        ("GET", ["lfs-files"]) => history::list_large_files(visit, call),
        ("POST", ["lfs-files", "batch"]) => history::purge(visit, call),
        _ => Err(Failure::no_route()),
    }
}

/// Under a repo's own address.
fn site(visit: &Visit, call: &mut Call, path: &[&str]) -> Outcome {
    match (call.verb().as_str(), path) {
        ("GET", []) => Ok(format!("{} on a local Hub\n", visit.repo.settings.id).into_response()),
        ("GET", ["resolve", revision, file @ ..]) => download::resolve(visit, revision, &file.join("/")),
        ("GET", ["app", file @ ..]) if visit.repo.settings.id.kind == RepoKind::Space => {
            download::app(visit, &file.join("/"))
        }
        ("POST", ["info", "lfs", "objects", "batch"]) => upload::batch(visit, call),
        ("POST", ["info", "lfs", "objects", "verify"]) => upload::verify(visit, call),
        _ => Err(Failure::no_route()),
    }
}

/// The second origin, where a signed address stands in for a token.
pub fn storage(hub: &Hub, call: &mut Call) -> Outcome {
    let (object, action) = signed::Object::from_call(hub, call)?;
    match (call.verb().as_str(), action.split('/').collect::<Vec<_>>().as_slice()) {
        ("GET", ["download"]) => download::large(&object, call),
        ("PUT", ["upload"]) => upload::whole(&object, call),
        ("PUT", ["parts", upload, number]) => upload::part(&object, call, upload, number.parse()?),
        ("POST", ["parts", upload]) => upload::complete(&object, call, upload),
        _ => Err(Failure::no_route()),
    }
}
