//! Creating, renaming, configuring and deleting repos.

use axum::Json;
use axum::http::StatusCode;
use axum::response::IntoResponse;
use docket_receipt::{RepoId, RepoKind};
use git2::ObjectFormat;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Visit, kind_of};
use crate::Hub;
use crate::accounts::Caller;
use crate::attributes::{ATTRIBUTES_FILE, initial_attributes};
use crate::git::{Files, Git, MAIN};
use crate::http::{Call, Failure, Outcome, done, parse, reply};
use crate::store::{Settings, repo_id};

fn named(kind: Option<&str>, slug: &str) -> Outcome<RepoId> {
    let kind = kind_of(&format!("{}s", kind.unwrap_or("model")));
    let kind = kind.ok_or_else(|| Failure::bad("type must be model, dataset or space"))?;
    let id = slug.split_once('/').and_then(|(owner, name)| repo_id(kind, owner, name));
    id.ok_or_else(|| Failure::bad(format!("{slug} cannot be the name of a repository")))
}

#[derive(Deserialize)]
struct Target {
    name: String,
    organization: Option<String>,
    r#type: Option<String>,
}

impl Target {
    fn id(&self, caller: Caller) -> Outcome<RepoId> {
        let owner = self.organization.as_deref().unwrap_or(caller.name()?);
        named(self.r#type.as_deref(), &format!("{owner}/{}", self.name))
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Changes {
    private: Option<bool>,
    visibility: Option<String>,
    gated: Option<Value>,
    storage_version: Option<u8>,
}

impl Changes {
    fn apply(self, settings: &mut Settings) -> Outcome<()> {
        settings.private = match self.visibility.as_deref() {
            None => self.private.unwrap_or(settings.private),
            Some("public") => false,
            Some("private") => true,
            Some(_) => return Err(Failure::bad("visibility must be public or private")),
        };
        match self.gated {
            None => {}
            Some(Value::Bool(false)) => settings.gated = None,
            Some(Value::String(mode)) if mode == "auto" || mode == "manual" => settings.gated = Some(mode),
            Some(_) => return Err(Failure::bad("gated must be false, auto or manual")),
        }
        match self.storage_version {
            None => {}
            Some(version @ (1 | 2)) => settings.xet_only = version == 2,
            Some(_) => return Err(Failure::bad("storageVersion must be 1 or 2")),
        }
        Ok(())
    }
}

/// What a new repo already holds. A Space gets a card, and a static one a page too.
fn first_files(settings: &Settings) -> Vec<(&'static str, String)> {
    let mut files = vec![(ATTRIBUTES_FILE, initial_attributes(settings.id.kind))];
    let (RepoKind::Space, Some(sdk)) = (settings.id.kind, &settings.sdk) else { return files };
    let title = json!(settings.id.name);
    files.push(("README.md", format!("---\ntitle: {title}\nsdk: {}\npinned: false\n---\n", json!(sdk))));
    if sdk == "static" {
        files.push((
            "index.html",
            "<!doctype html>\n<link rel=stylesheet href=style.css>\n<p>A new Space.\n".to_owned(),
        ));
        files.push(("style.css", "body { padding: 2rem; }\n".to_owned()));
    }
    files
}

pub fn create(hub: &Hub, caller: Caller, call: &mut Call) -> Outcome {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Fixed {
        sdk: Option<String>,
        hash_algorithm: Option<String>,
    }
    let body = call.bytes()?;
    let id = parse::<Target>(&body)?.id(caller)?;
    let fixed = parse::<Fixed>(&body)?;
    caller.may_write(&id.owner)?;
    if id.kind == RepoKind::Space && fixed.sdk.is_none() {
        return Err(Failure::bad("A Space needs an sdk"));
    }
    let format = match fixed.hash_algorithm.as_deref() {
        None | Some("sha1") => ObjectFormat::Sha1,
        Some("sha256") => ObjectFormat::Sha256,
        Some(_) => return Err(Failure::bad("hashAlgorithm must be sha1 or sha256")),
    };
    let mut settings = Settings { id: id.clone(), private: false, gated: None, xet_only: false, sdk: fixed.sdk };
    parse::<Changes>(&body)?.apply(&mut settings)?;
    let first_files = first_files(&settings);
    let is_new = hub.store.create(settings, |lock, folder| {
        let git = Git::init(folder, format)?;
        let mut files = Files::new();
        for (path, text) in &first_files {
            files.insert((*path).to_owned(), git.blob(text.as_bytes())?);
        }
        let first = git.write_commit(caller.name()?, "initial commit", &git.write_tree(&files)?, &[])?;
        git.set_ref(lock, MAIN, Some(first))
    })?;
    let url = format!("{}/{id}", call.origin());
    if is_new {
        return reply(json!({ "url": url, "name": id.slug() }));
    }
    // Clients that accept an existing repo read its address from the refusal.
    let error = "The repository already exists";
    Ok((StatusCode::CONFLICT, [("x-error-message", error)], Json(json!({ "error": error, "url": url })))
        .into_response())
}

/// The repo that has this name now, if the caller may change it. An old name must not delete or move a repo.
fn owned<'a>(hub: &'a Hub, caller: Caller<'a>, id: &RepoId) -> Outcome<Visit<'a>> {
    let visit = Visit::new(hub, caller, id.kind, &id.owner, &id.name)?;
    if visit.repo.settings.id.folded() != id.folded() {
        let message = format!("{id} was renamed to {}", visit.repo.settings.id);
        return Err(Failure::new(StatusCode::NOT_FOUND, message).coded("RepoNotFound"));
    }
    visit.may_write()?;
    Ok(visit)
}

pub fn delete(hub: &Hub, caller: Caller, call: &mut Call) -> Outcome {
    let id = call.json::<Target>()?.id(caller)?;
    hub.store.delete(&owned(hub, caller, &id)?.repo)?;
    done()
}

pub fn rename(hub: &Hub, caller: Caller, call: &mut Call) -> Outcome {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Move {
        from_repo: String,
        to_repo: String,
        r#type: Option<String>,
    }
    let Move { from_repo, to_repo, r#type } = call.json()?;
    let from = named(r#type.as_deref(), &from_repo)?;
    let to = named(r#type.as_deref(), &to_repo)?;
    let (lock, mut repo) = hub.store.hold(&owned(hub, caller, &from)?.repo)?;
    caller.may_write(&to.owner)?;
    if hub.store.holder(&to)?.is_some_and(|other| other.key != repo.key) {
        return Err(Failure::new(StatusCode::CONFLICT, format!("The repository {to} already exists")));
    }
    repo.settings.id = to;
    hub.store.save(&lock, &repo)?;
    done()
}

pub fn configure(visit: &Visit, call: &mut Call) -> Outcome {
    visit.may_write()?;
    let changes: Changes = call.json()?;
    let (lock, mut repo) = visit.hub.store.hold(&visit.repo)?;
    changes.apply(&mut repo.settings)?;
    visit.hub.store.save(&lock, &repo)?;
    done()
}
