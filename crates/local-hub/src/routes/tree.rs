//! Listings of files and folders.

use std::collections::HashMap;

use axum::http::header;
use git2::Oid;
use serde::Deserialize;
use serde_json::{Value, json};

use super::Visit;
use crate::git::{Entry, Git};
use crate::http::{Call, Failure, Outcome, reply};

const ENTRIES_A_PAGE: usize = 1000;
const EXPANDED_ENTRIES_A_PAGE: usize = 50;
const MAX_PATHS: usize = 1000;

/// A file's size and ids. Trees and repo info give the same facts under different keys.
pub fn file_facts(visit: &Visit, git: &Git, blob: Oid, blob_key: &str, sha256_key: &str) -> Outcome<Value> {
    let (blob_size, pointer) = git.describe(blob)?;
    let mut facts = json!({ blob_key: blob.to_string(), "size": blob_size });
    if let Some(pointer) = pointer {
        let shown = |digest: String| if visit.is_behind_gate() { "*".repeat(digest.len()) } else { digest };
        facts["size"] = pointer.size.into();
        if visit.repo.settings.xet_only {
            facts["xetHash"] = shown(pointer.xet_hash().to_string()).into();
        } else {
            let digest = shown(pointer.oid.to_string());
            facts["lfs"] = json!({ sha256_key: digest, "size": pointer.size, "pointerSize": blob_size });
        }
    }
    Ok(facts)
}

fn describe(visit: &Visit, git: &Git, entry: &Entry) -> Outcome<Value> {
    if entry.is_folder {
        return Ok(json!({ "type": "directory", "path": entry.path, "oid": entry.id.to_string(), "size": 0 }));
    }
    let mut file = file_facts(visit, git, entry.id, "oid", "oid")?;
    file["type"] = "file".into();
    file["path"] = entry.path.as_str().into();
    Ok(file)
}

pub fn list(visit: &Visit, call: &Call, revision: &str, folder: &str) -> Outcome {
    let git = visit.repo.git()?;
    let root = git.resolve(revision)?.tree()?;
    let (tree, prefix) = match git.entry(&root, folder)? {
        Some(entry) if entry.is_folder => (entry.id, format!("{folder}/")),
        _ if folder.is_empty() => (root.id(), String::new()),
        _ => return Err(Failure::no_entry(folder)),
    };
    let most = if call.flag("expand") { EXPANDED_ENTRIES_A_PAGE } else { ENTRIES_A_PAGE };
    call.page(&git.entries(tree, &prefix, call.flag("recursive"))?, most, |entry| describe(visit, &git, entry))
}

pub fn paths_info(visit: &Visit, call: &mut Call, revision: &str) -> Outcome {
    #[derive(Deserialize)]
    struct Wanted {
        paths: Vec<String>,
    }
    let paths = if call.header(header::CONTENT_TYPE).is_some_and(|format| format.contains("json")) {
        call.json::<Wanted>()?.paths
    } else {
        let form = call.bytes()?;
        url::form_urlencoded::parse(&form).filter(|(key, _)| key == "paths").map(|(_, path)| path.into()).collect()
    };
    if paths.len() > MAX_PATHS {
        return Err(Failure::too_large(format!("Ask about at most {MAX_PATHS} paths at a time")));
    }
    let git = visit.repo.git()?;
    let all = git.entries(git.resolve(revision)?.tree_id(), "", true)?;
    let by_path: HashMap<&str, &Entry> = all.iter().map(|entry| (entry.path.as_str(), entry)).collect();
    let entries = paths.iter().filter_map(|path| by_path.get(path.as_str()));
    reply(entries.map(|entry| describe(visit, &git, entry)).collect::<Outcome<Vec<_>>>()?)
}
