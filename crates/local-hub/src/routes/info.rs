//! What the Hub says about callers and repos.

use docket_base::front_matter;
use docket_receipt::RepoKind;
use serde_json::{Value, json};

use super::{Visit, tree};
use crate::Hub;
use crate::accounts::{Caller, Limit};
use crate::git::date;
use crate::http::{Call, Outcome, reply};

const REPOS_A_PAGE: usize = 1000;
/// Given only when named in `expand`.
const ON_REQUEST: [&str; 2] = ["hashAlgorithm", "storageVersion"];

pub fn whoami(hub: &Hub, caller: Caller) -> Outcome {
    let name = caller.name()?;
    let orgs = if let Caller::User(account) = caller { account.orgs.clone() } else { hub.store.namespaces()? };
    let limit = if let Caller::User(account) = caller { account.limit } else { None };
    let role = if limit == Some(Limit::NoAccess) { "no_access" } else { "admin" };
    let org = |name| json!({ "type": "org", "name": name, "fullname": name, "roleInOrg": role });
    let auth = match limit {
        Some(Limit::OAuth) => json!({ "type": "oauth" }),
        _ => json!({ "type": "access_token", "accessToken": { "displayName": name, "role": "write" } }),
    };
    reply(json!({
        "type": "user",
        "name": name,
        "fullname": name,
        "orgs": orgs.iter().filter(|org| *org != name).map(org).collect::<Vec<_>>(),
        "auth": auth,
    }))
}

pub fn repo(visit: &Visit, call: &Call, revision: &str) -> Outcome {
    reply(describe(visit, call, revision, true)?)
}

pub fn list(hub: &Hub, caller: Caller, call: &Call, kind: RepoKind) -> Outcome {
    let authors = call.values("author");
    let visits = hub.store.repos()?.into_iter().map(|repo| Visit { hub, caller, repo });
    let wanted = |visit: &Visit| {
        let id = &visit.repo.settings.id;
        visit.is_visible() && id.kind == kind && authors.iter().all(|author| author.eq_ignore_ascii_case(&id.owner))
    };
    let mut visits: Vec<Visit> = visits.filter(wanted).collect();
    visits.sort_by_cached_key(|visit| visit.repo.settings.id.folded());
    call.page(&visits, REPOS_A_PAGE, |visit| describe(visit, call, "main", call.flag("full")))
}

fn describe(visit: &Visit, call: &Call, revision: &str, with_files: bool) -> Outcome<Value> {
    let settings = &visit.repo.settings;
    let git = visit.repo.git()?;
    let commit = git.resolve(revision)?;
    let expand = call.values("expand");
    let wanted = |key: &str| match expand.as_slice() {
        [] => !ON_REQUEST.contains(&key) && (with_files || key != "siblings"),
        named => key == "id" || named.iter().any(|name| name == key),
    };
    let mut siblings = Vec::new();
    if wanted("siblings") {
        let detailed = call.flag("blobs");
        for (path, blob) in git.files(&commit)? {
            let mut sibling =
                if detailed { tree::file_facts(visit, &git, blob, "blobId", "sha256")? } else { json!({}) };
            sibling["rfilename"] = path.into();
            siblings.push(sibling);
        }
    }
    let fields = [
        ("id", json!(settings.id.slug())),
        ("author", json!(settings.id.owner)),
        ("sha", json!(commit.id().to_string())),
        ("lastModified", json!(date(&commit)?)),
        ("private", json!(settings.private)),
        ("gated", settings.gated.as_deref().map_or(json!(false), Value::from)),
        ("disabled", json!(false)),
        ("sdk", json!(settings.sdk)),
        ("cardData", json!(front_matter::metadata(&git.text(&commit, "README.md")?).ok().filter(|it| !it.is_empty()))),
        ("siblings", Value::Array(siblings)),
        ("hashAlgorithm", json!(git.object_format().str())),
        ("storageVersion", json!(if settings.xet_only { 2 } else { 1 })),
    ];
    Ok(fields.into_iter().filter(|(key, value)| wanted(key) && !value.is_null()).collect())
}
