//! One commit on one expected parent, made exactly once.

use std::collections::HashSet;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use docket_base::Result;
use docket_base::progress::ProgressBar;
use docket_receipt::{GitId, RepoId, RepoPath};
use reqwest::header::CONTENT_TYPE;
use reqwest::{Body, Method};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::transport::Attempt;
use crate::write::settle;
use crate::{Hub, Upload};

/// A commit to make.
pub struct NewCommit<'a> {
    /// The branch to move.
    pub branch: &'a str,
    /// Where the branch must still be.
    pub parent: &'a GitId,
    /// The message's first line.
    pub title: &'a str,
    /// Must tell this commit from any other on the same parent: it is how a commit is found after a lost answer.
    pub description: &'a str,
    /// Files to add or replace.
    pub uploads: &'a [Upload],
    /// Files to remove.
    pub deletions: &'a [RepoPath],
}

/// What became of a commit.
#[derive(Debug, PartialEq, Eq)]
pub enum Landing {
    /// It was made, with this id.
    Landed(GitId),
    /// Someone else committed on the parent first.
    Overtaken,
}

fn line(key: &str, value: Value) -> String {
    format!("{}\n", json!({ "key": key, "value": value }))
}

fn upload_line(upload: &Upload, in_lfs: bool) -> Result<String> {
    let path = &upload.path;
    if in_lfs {
        return Ok(line(
            "lfsFile",
            json!({ "path": path, "algo": "sha256", "oid": upload.sha256, "size": upload.bytes }),
        ));
    }
    let content = BASE64_STANDARD.encode(upload.open()?.take(upload.bytes)?);
    Ok(line("file", json!({ "path": path, "encoding": "base64", "content": content })))
}

impl Hub {
    /// Uploads the content, then commits it if `still_wanted` agrees.
    pub fn commit(
        &self,
        repo: &RepoId,
        commit: &NewCommit,
        bar: &ProgressBar,
        still_wanted: impl Fn() -> Result<()>,
    ) -> Result<Landing> {
        let in_lfs = self.store_large(repo, commit.branch, commit.uploads, bar)?;
        still_wanted()?;
        settle(&format!("commit to {repo}"), || self.post(repo, commit, &in_lfs, bar), || self.landing(repo, commit))
    }

    fn post(
        &self,
        repo: &RepoId,
        commit: &NewCommit,
        in_lfs: &HashSet<RepoPath>,
        bar: &ProgressBar,
    ) -> Attempt<Landing> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Reply {
            commit_oid: GitId,
        }
        let header =
            json!({ "summary": commit.title, "description": commit.description, "parentCommit": commit.parent });
        let deletions = commit.deletions.iter().map(|path| line("deletedFile", json!({ "path": path })));
        let opening: String = [line("header", header)].into_iter().chain(deletions).collect();
        let uploads: Vec<_> =
            commit.uploads.iter().map(|upload| (upload.clone(), in_lfs.contains(&upload.path))).collect();
        let inline_bytes = uploads.iter().filter(|(_, in_lfs)| !in_lfs).map(|(upload, _)| upload.bytes).sum();
        // Streamed, so that memory holds one file at a time. A file that fails its digest cuts the request short.
        let bar = bar.clone();
        let files = uploads.into_iter().map(move |(upload, in_lfs)| {
            bar.inc(if in_lfs { 0 } else { upload.bytes });
            upload_line(&upload, in_lfs)
        });
        let body = Body::wrap_stream(futures_util::stream::iter([Ok(opening)].into_iter().chain(files)));
        let request = self.request(Method::POST, self.api(repo, &["commit", commit.branch]));
        let reply: Reply =
            self.json(self.send(request.header(CONTENT_TYPE, "application/x-ndjson").body(body), inline_bytes)?)?;
        Ok(Landing::Landed(reply.commit_oid))
    }

    /// What became of a commit whose answer was a failure. `None` if the branch has not moved.
    fn landing(&self, repo: &RepoId, commit: &NewCommit) -> Result<Option<Landing>> {
        Ok(match self.commits(repo, commit.branch, |other| other.id == *commit.parent)?.as_slice() {
            [head] if head.id == *commit.parent => None,
            [.., child, parent] if parent.id == *commit.parent && child.message.contains(commit.description) => {
                Some(Landing::Landed(child.id.clone()))
            }
            _ => Some(Landing::Overtaken),
        })
    }
}
