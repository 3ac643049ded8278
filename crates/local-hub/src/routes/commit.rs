//! Commits. The whole request is read and checked before anything is written.

use std::collections::BTreeMap;
use std::io::{BufRead, Read};

use axum::Json;
use axum::http::StatusCode;
use axum::response::IntoResponse;
use base64::prelude::{BASE64_STANDARD, Engine};
use docket_receipt::Sha256;
use git2::Commit;
use serde::Deserialize;
use serde_json::json;

use super::Visit;
use crate::attributes::{self, ATTRIBUTES_FILE};
use crate::git::{Files, Git, check_path};
use crate::http::{Call, Failure, Outcome, parse, reply};
use crate::lfs::{self, MAX_INLINE_BYTES, Pointer};
use crate::store::Repo;

const MAX_LINE_BYTES: u64 = 2 * MAX_INLINE_BYTES;
const MAX_COMMIT_BYTES: usize = 1_000_000_000;
const MAX_LARGE_FILES: usize = 25_000;
const MAX_PATH_BYTES: usize = 1000;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Header {
    summary: String,
    description: Option<String>,
    parent_commit: Option<String>,
}

#[derive(Deserialize)]
#[serde(tag = "key", content = "value", rename_all = "camelCase")]
enum Line {
    Header(Header),
    File { path: String, content: String, encoding: Option<String> },
    LfsFile { path: String, oid: Sha256, size: Option<u64> },
    DeletedFile { path: String },
    DeletedFolder { path: String },
}

/// What a commit asks for. Deletions apply first.
#[derive(Default)]
struct Changes {
    deleted_files: Vec<String>,
    /// Each ends in a slash.
    deleted_folders: Vec<String>,
    /// A large file's content is its pointer.
    written: BTreeMap<String, Vec<u8>>,
}

fn not_uploaded(path: &str) -> Failure {
    Failure::bad(format!("The LFS pointer of {path} points to a file that was not uploaded"))
}

fn too_large(what: &str) -> Failure {
    Failure::too_large(format!("{what} is larger than {} MiB, so it must be sent through LFS", MAX_INLINE_BYTES >> 20))
}

fn decode(path: &str, content: String, encoding: Option<&str>) -> Outcome<Vec<u8>> {
    let bytes = match encoding {
        Some("base64") => BASE64_STANDARD.decode(content).map_err(|cause| Failure::bad(format!("{path}: {cause}")))?,
        None | Some("utf-8") => content.into_bytes(),
        Some(other) => return Err(Failure::bad(format!("{path}: unknown encoding {other}"))),
    };
    if bytes.len() as u64 > MAX_INLINE_BYTES { Err(too_large(path)) } else { Ok(bytes) }
}

fn next_line(body: &mut impl BufRead) -> Outcome<Option<Line>> {
    loop {
        let mut line = Vec::new();
        match body.by_ref().take(MAX_LINE_BYTES).read_until(b'\n', &mut line)? as u64 {
            0 => return Ok(None),
            MAX_LINE_BYTES => return Err(too_large("A file")),
            _ if line.trim_ascii().is_empty() => {}
            _ => return parse(&line).map(Some),
        }
    }
}

fn read(repo: &Repo, body: &mut impl BufRead) -> Outcome<(Header, Changes)> {
    let header = match next_line(body)? {
        Some(Line::Header(header)) if !header.summary.trim().is_empty() => header,
        _ => return Err(Failure::bad("A commit starts with a header that has a summary")),
    };
    let mut changes = Changes::default();
    let mut bytes = 0;
    let mut large_files = 0;
    while let Some(line) = next_line(body)? {
        let (path, content) = match line {
            Line::Header(_) => return Err(Failure::bad("A commit has one header")),
            Line::DeletedFile { path } => {
                changes.deleted_files.push(path);
                continue;
            }
            Line::DeletedFolder { path } => {
                changes.deleted_folders.push(format!("{}/", path.trim_end_matches('/')));
                continue;
            }
            Line::File { path, content, encoding } => {
                let content = decode(&path, content, encoding.as_deref())?;
                (path, content)
            }
            Line::LfsFile { path, oid, size } => {
                large_files += 1;
                // A copy of a file that is already there comes without its size.
                let size = if size.is_some() { size } else { lfs::stored_size(&repo.folder, oid)? };
                let pointer = Pointer { oid, size: size.ok_or_else(|| not_uploaded(&path))? };
                (path, pointer.text().into_bytes())
            }
        };
        check_path(&path).map_err(Failure::bad)?;
        bytes += content.len();
        if path.len() > MAX_PATH_BYTES {
            return Err(Failure::bad(format!("A path may have at most {MAX_PATH_BYTES} bytes")));
        }
        if bytes > MAX_COMMIT_BYTES || large_files > MAX_LARGE_FILES {
            return Err(Failure::too_large(format!(
                "A commit holds {MAX_LARGE_FILES} LFS files and 1 GB inline at most"
            )));
        }
        changes.written.insert(path, content);
    }
    Ok((header, changes))
}

impl Changes {
    fn apply(&self, repo: &Repo, git: &Git, parent: &Commit) -> Outcome<Files> {
        let mut files = git.files(parent)?;
        for path in &self.deleted_files {
            files.remove(path).ok_or_else(|| Failure::no_entry(path))?;
        }
        for folder in &self.deleted_folders {
            if files.extract_if(.., |path, _| path.starts_with(folder)).count() == 0 {
                return Err(Failure::no_entry(folder));
            }
        }
        let mut large = Vec::new();
        for (path, pointer) in self.written.iter().filter_map(|(path, blob)| Some((path, Pointer::parse(blob)?))) {
            super::upload::require_lfs(repo)?;
            if !pointer.is_stored(&repo.folder)? {
                return Err(not_uploaded(path));
            }
            large.push(&**path);
        }
        let blobs = git.write_blobs(&self.written.values().map(Vec::as_slice).collect::<Vec<_>>())?;
        files.extend(self.written.keys().cloned().zip(blobs));
        if !large.is_empty() {
            let blob = files.get(ATTRIBUTES_FILE).map(|blob| git.find_blob(*blob)).transpose()?;
            let attributes = String::from_utf8_lossy(blob.as_ref().map_or(&[], |blob| blob.content()));
            let attributes = attributes::track(&attributes, large.into_iter())?;
            files.insert(ATTRIBUTES_FILE.to_owned(), git.blob(attributes.as_bytes())?);
        }
        Ok(files)
    }
}

pub fn create(visit: &Visit, call: &mut Call, revision: &str) -> Outcome {
    let as_pull_request = call.flag("create_pr");
    visit.may_send(as_pull_request)?;
    let (header, changes) = read(&visit.repo, &mut call.body)?;
    let (lock, repo) = visit.hub.store.hold(&visit.repo)?;
    let git = repo.git()?;
    let branch =
        git.lookup(revision).filter(|branch| !branch.is_tag()).ok_or_else(|| Failure::no_revision(revision))?;
    let parent = match &header.parent_commit {
        Some(expected) if as_pull_request => git.resolve(expected)?,
        _ => branch.peel_to_commit()?,
    };
    if header.parent_commit.is_some_and(|id| id.is_empty() || !parent.id().to_string().starts_with(&id)) {
        return Err(Failure::new(StatusCode::PRECONDITION_FAILED, "A commit has happened since the given parent"));
    }
    let tree = git.write_tree(&changes.apply(&repo, &git, &parent)?)?;
    let message = format!("{}\n\n{}", header.summary, header.description.unwrap_or_default());
    let commit = git.write_commit(visit.caller.name()?, message.trim_end(), &tree, &[&parent])?;
    let url = visit.url(call);
    let mut answer =
        json!({ "success": true, "commitOid": commit.to_string(), "commitUrl": format!("{url}/commit/{commit}") });
    let mut moved = branch.name()?.to_owned();
    if as_pull_request {
        let number = git.refs("refs/pr/")?.len() + 1;
        answer["pullRequestUrl"] = format!("{url}/discussions/{number}").into();
        moved = format!("refs/pr/{number}");
    }
    git.set_ref(&lock, &moved, Some(commit))?;
    reply(answer)
}

pub fn validate_card(call: &mut Call) -> Outcome {
    #[derive(Deserialize)]
    struct Card {
        content: String,
    }
    let (status, errors) = match crate::card::validate(&call.json::<Card>()?.content) {
        Ok(()) => (StatusCode::OK, json!([])),
        Err(message) => (StatusCode::BAD_REQUEST, json!([{ "message": message }])),
    };
    Ok((status, Json(json!({ "errors": errors, "warnings": [] }))).into_response())
}
