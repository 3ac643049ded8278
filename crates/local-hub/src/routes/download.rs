//! Getting files out. `resolve` only redirects: a small file within the Hub, a large one to the storage origin.

use std::fs::File;
use std::io::{Seek, SeekFrom};
use std::ops::Range;

use axum::body::Body;
use axum::http::{StatusCode, header};
use axum::response::{AppendHeaders, IntoResponse};
use git2::{Blob, Oid};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use tokio::io::AsyncReadExt;
use tokio_util::io::ReaderStream;

use super::Visit;
use super::signed::Object;
use crate::git::Git;
use crate::http::{Call, Failure, Outcome, redirect};
use crate::lfs::{self, Pointer};
use crate::store::optional;

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'.').remove(b'-').remove(b'_');
const CHUNK_BYTES: u64 = 512 << 10;

fn find<'a>(visit: &Visit, git: &'a Git, revision: &str, path: &str) -> Outcome<(Oid, Blob<'a>)> {
    visit.may_read()?;
    let commit = git.resolve(revision)?;
    let blob = visit.hub.recent_tree.files(git, &commit)?.get(path).copied();
    Ok((commit.id(), git.find_blob(blob.ok_or_else(|| Failure::no_entry(path))?)?))
}

pub fn resolve(visit: &Visit, revision: &str, path: &str) -> Outcome {
    let git = visit.repo.git()?;
    let (commit, blob) = find(visit, &git, revision, path)?;
    let mut headers = vec![("x-repo-commit", commit.to_string())];
    let response = if let Some(pointer) = Pointer::parse(blob.content()) {
        let digest = if visit.repo.settings.xet_only { pointer.xet_hash() } else { pointer.oid };
        headers.extend([("x-linked-etag", format!("\"{digest}\"")), ("x-linked-size", pointer.size.to_string())]);
        redirect(StatusCode::FOUND, Object::new(visit, pointer).url("download"))
    } else {
        headers.push(("x-linked-etag", format!("\"{}\"", blob.id())));
        let id = &visit.repo.settings.id;
        let path = utf8_percent_encode(path, ESCAPED);
        let location = format!("/api/resolve-cache/{}/{}/{commit}/{path}", id.kind.plural(), id.slug());
        redirect(StatusCode::TEMPORARY_REDIRECT, location)
    };
    Ok((AppendHeaders(headers), response).into_response())
}

pub fn cached(visit: &Visit, call: &mut Call, path: &[&str]) -> Outcome {
    let [revision, file @ ..] = path else { return Err(Failure::no_route()) };
    let git = visit.repo.git()?;
    let (commit, blob) = find(visit, &git, revision, &file.join("/"))?;
    let response = ranged(call, blob.size() as u64, |range| {
        Ok(blob.content()[range.start as usize..range.end as usize].to_vec().into())
    })?;
    Ok(([("x-repo-commit", commit.to_string()), ("etag", format!("\"{}\"", blob.id()))], response).into_response())
}

/// A static Space, served as a site.
pub fn app(visit: &Visit, path: &str) -> Outcome {
    let git = visit.repo.git()?;
    let (_, blob) = find(visit, &git, "main", path)?;
    if Pointer::parse(blob.content()).is_some() {
        return resolve(visit, "main", path);
    }
    let media_type = mime_guess::from_path(path).first_or_octet_stream().to_string();
    Ok(([(header::CONTENT_TYPE, media_type)], blob.content().to_vec()).into_response())
}

pub fn large(object: &Object, call: &Call) -> Outcome {
    let file = optional(File::open(lfs::object_path(&object.repo_folder(), object.pointer.oid)))?;
    let mut file = file.ok_or_else(|| Failure::new(StatusCode::NOT_FOUND, "This file's content was removed"))?;
    let response = ranged(call, file.metadata()?.len(), |range| {
        file.seek(SeekFrom::Start(range.start))?;
        let length = range.end - range.start;
        let content = tokio::fs::File::from_std(file).take(length);
        Ok(Body::from_stream(ReaderStream::with_capacity(content, length.clamp(1, CHUNK_BYTES) as usize)))
    })?;
    // A Space's page is sent here from the Hub's origin. The signed address is what grants access.
    Ok(([(header::ACCESS_CONTROL_ALLOW_ORIGIN, "*")], response).into_response())
}

/// The bytes that a `Range` header asks for. A form other than one range of bytes counts as no header.
fn asked_range(header: &str, size: u64) -> Option<Range<u64>> {
    match header.strip_prefix("bytes=")?.split_once('-')? {
        ("", last) => Some(size.saturating_sub(last.parse().ok()?)..size),
        (start, "") => Some(start.parse().ok()?..size),
        (start, end) => Some(start.parse().ok()?..size.min(end.parse::<u64>().ok()?.saturating_add(1))),
    }
}

fn ranged(call: &Call, size: u64, body: impl FnOnce(Range<u64>) -> Outcome<Body>) -> Outcome {
    let asked = call.header(header::RANGE).and_then(|header| asked_range(header, size));
    let (status, stated) = match &asked {
        None => (StatusCode::OK, None),
        Some(range) if range.is_empty() => {
            return Ok((StatusCode::RANGE_NOT_SATISFIABLE, [(header::CONTENT_RANGE, format!("bytes */{size}"))])
                .into_response());
        }
        Some(range) => (StatusCode::PARTIAL_CONTENT, Some(format!("bytes {}-{}/{size}", range.start, range.end - 1))),
    };
    let range = asked.unwrap_or(0..size);
    let headers = [
        (header::CONTENT_LENGTH, (range.end - range.start).to_string()),
        (header::CONTENT_TYPE, "application/octet-stream".to_owned()),
        (header::ACCEPT_RANGES, "bytes".to_owned()),
    ];
    let stated = AppendHeaders(stated.map(|range| (header::CONTENT_RANGE, range)));
    Ok((status, headers, stated, body(range)?).into_response())
}
