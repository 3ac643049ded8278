//! Reading files from the Hub. Every download is hashed.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use docket_base::document::MAX_BYTES;
use docket_base::progress::{self, ProgressBar};
use docket_base::{Error, IoContext, Result};
use docket_receipt::{FileRecord, GitId, Hasher, Inventory, Likeness, RepoId};
use url::Url;

use crate::Hub;
use crate::transport::retrying;

fn corrupt(repo: &RepoId, path: &str, stated: &FileRecord, served: &FileRecord) -> Error {
    let message = format!("{repo}: the Hub lists {path} as {stated} but served {served}");
    Error::refused(message, "try again; if it stays so, the Hub's copy is damaged")
}

impl Hub {
    pub(crate) fn resolve(&self, repo: &RepoId, commit: &GitId, path: &str) -> Url {
        self.page(repo, &repo.name, ["resolve", commit].into_iter().chain(path.split('/')))
    }

    /// A small file, checked against the record that the Hub's tree gives for it.
    pub fn read(&self, repo: &RepoId, commit: &GitId, path: &str, stated: &FileRecord) -> Result<Vec<u8>> {
        if stated.bytes > MAX_BYTES {
            let message = format!("{repo}: {path} is larger than the limit of {} MiB", MAX_BYTES >> 20);
            return Err(Error::input(message, "make the file smaller on the Hub"));
        }
        let bytes = retrying(|| self.body(self.follow(self.resolve(repo, commit, path))?))
            .map_err(|failure| failure.while_doing(&format!("download {path} from {repo}")))?;
        let served = FileRecord::of(&bytes, stated.blob_format());
        if served.compare(stated) == Likeness::Different {
            Err(corrupt(repo, path, stated, &served))
        } else {
            Ok(bytes)
        }
    }

    /// Downloads a file, into `copy` if given, and says what was served. `None` if the Hub has lost its content.
    pub fn hash(
        &self,
        file: (&RepoId, &GitId, &str),
        stated: &FileRecord,
        copy: Option<&Path>,
        bar: &ProgressBar,
    ) -> Result<Option<FileRecord>> {
        let Some(copy) = copy else {
            let streamed = self.stream(file, stated, bar, || Ok(io::sink()))?;
            return Ok(streamed.map(|(_, served)| served));
        };
        let streamed = self.stream(file, stated, bar, || File::create(copy).writing(copy))?;
        streamed.map(|(written, served)| written.sync_all().writing(copy).map(|()| served)).transpose()
    }

    /// The same, into a writer that `start` makes afresh for each try.
    pub fn stream<W: Write>(
        &self,
        (repo, commit, path): (&RepoId, &GitId, &str),
        stated: &FileRecord,
        bar: &ProgressBar,
        start: impl Fn() -> Result<W>,
    ) -> Result<Option<(W, FileRecord)>> {
        let download = || {
            let response = self.follow(self.resolve(repo, commit, path))?;
            let mut sink = start()?;
            let mut hasher = Hasher::with_blob_id(stated.blob_format(), stated.bytes);
            self.drain(response, stated.bytes, |piece| {
                hasher.update(piece);
                bar.inc(piece.len() as u64);
                sink.write_all(piece).writing(Path::new(path))
            })?;
            Ok((sink, hasher.finish()))
        };
        match retrying(download) {
            Err(failure) if failure.is_lost_content() => Ok(None),
            served => served.map(Some).map_err(|failure| failure.while_doing(&format!("download {path} from {repo}"))),
        }
    }

    /// Downloads `files`, into `folder` if given, and fails unless each is as stated. Returns them with every digest.
    pub fn fetch(&self, repo: &RepoId, commit: &GitId, files: &Inventory, folder: Option<&Path>) -> Result<Inventory> {
        let bar = progress::bytes("downloading", files.values().map(|record| record.bytes).sum());
        let fetched = self.each(&Vec::from_iter(files), |&(path, stated)| {
            let copy = folder.map(|folder| path.under(folder));
            if let Some(parent) = copy.as_deref().and_then(Path::parent) {
                fs::create_dir_all(parent).writing(parent)?;
            }
            let mut served = self.hash((repo, commit, path), stated, copy.as_deref(), &bar)?.ok_or_else(|| {
                Error::unfinished(format!("{repo}: the Hub lists {path} but has no content for it"), "upload it again")
            })?;
            if served.compare(stated) == Likeness::Different {
                return Err(corrupt(repo, path, stated, &served));
            }
            served.learn(stated);
            Ok((path.clone(), served))
        })?;
        Ok(fetched.into_iter().collect())
    }
}
