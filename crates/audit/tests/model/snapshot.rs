//! A repo as the local Hub's folder has it, read with git and none of docket's code.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine};
use git2::{Oid, Repository, TreeWalkMode, TreeWalkResult};
use serde_json::Value;

pub const RECEIPTS_BRANCH: &str = "docket-receipts";

/// Each file's text. A large file has its SHA-256 too.
pub type Files = BTreeMap<String, File>;

#[derive(Clone, Debug, PartialEq)]
pub struct File {
    /// `None` if it has been purged.
    pub text: Option<String>,
    pub sha256: Option<String>,
}

#[derive(Clone, Debug)]
pub struct Snapshot {
    pub private: bool,
    pub gated: bool,
    pub main: Oid,
    /// On `main`, less `.gitattributes`.
    pub files: Files,
    pub tags: BTreeMap<String, Oid>,
    /// Other branches and pull requests, by full name.
    pub other_refs: BTreeMap<String, Oid>,
    /// By file name.
    pub receipts: BTreeMap<String, String>,
    /// The commits that list a file whose content is purged.
    pub hollow: BTreeSet<Oid>,
    /// Every name and text that someone without a token can get.
    pub readable: String,
}

/// The Statement inside a receipt's file.
pub fn statement(receipt: &str) -> String {
    let envelope: Value = serde_json::from_str(receipt).unwrap();
    String::from_utf8(BASE64_STANDARD.decode(envelope["payload"].as_str().unwrap()).unwrap()).unwrap()
}

fn files(git: &Repository, commit: Oid) -> Files {
    let mut files = Files::new();
    let add = |folder: &str, entry: &git2::TreeEntry| {
        if let Ok(blob) = git.find_blob(entry.id()) {
            let text = String::from_utf8(blob.content().to_vec()).unwrap();
            let sha256 = text.lines().find_map(|line| line.strip_prefix("oid sha256:")).map(str::to_owned);
            let text =
                sha256.as_ref().map_or(Some(text), |name| fs::read_to_string(git.path().join("lfs").join(name)).ok());
            files.insert(format!("{folder}{}", entry.name().unwrap()), File { text, sha256 });
        }
        TreeWalkResult::Ok
    };
    git.find_commit(commit).unwrap().tree().unwrap().walk(TreeWalkMode::PreOrder, add).unwrap();
    files
}

impl Snapshot {
    /// `None` if there is no such repo.
    pub fn take(hub: &Path, repo: &str) -> Option<Self> {
        let key = fs::read_to_string(hub.join("names/models").join(repo)).ok()?;
        let folder = hub.join("repos").join(key);
        let settings: Value = serde_json::from_slice(&fs::read(folder.join("settings.json")).ok()?).unwrap();
        let git = Repository::open_bare(folder).unwrap();
        let main = git.refname_to_id("refs/heads/main").unwrap();
        let mut snapshot = Self {
            private: settings["private"].as_bool().unwrap(),
            gated: !settings["gated"].is_null(),
            main,
            files: files(&git, main),
            tags: BTreeMap::new(),
            other_refs: BTreeMap::new(),
            receipts: BTreeMap::new(),
            hollow: BTreeSet::new(),
            readable: String::new(),
        };
        snapshot.files.remove(".gitattributes");
        for reference in git.references().unwrap().map(Result::unwrap) {
            snapshot.add_ref(&git, reference.name().unwrap(), reference.peel_to_commit().unwrap().id());
        }
        let mut commits = git.revwalk().unwrap();
        commits.push_glob("refs/*").unwrap();
        commits.for_each(|commit| snapshot.add_commit(&git, commit.unwrap()));
        Some(snapshot)
    }

    fn add_ref(&mut self, git: &Repository, name: &str, commit: Oid) {
        if let Some(tag) = name.strip_prefix("refs/tags/") {
            self.tags.insert(tag.to_owned(), commit);
        } else if name.ends_with(RECEIPTS_BRANCH) {
            let receipt = |(path, file): (String, File)| Some((path.strip_prefix("receipts/")?.to_owned(), file.text?));
            self.receipts = files(git, commit).into_iter().filter_map(receipt).collect();
        } else if name != "refs/heads/main" {
            self.other_refs.insert(name.to_owned(), commit);
        }
    }

    /// A gated repo shows strangers the names of its files, and no more.
    fn add_commit(&mut self, git: &Repository, commit: Oid) {
        for (path, file) in files(git, commit) {
            if !self.private {
                self.readable += &path;
            }
            match file.text {
                None => _ = self.hollow.insert(commit),
                Some(_) if self.private || self.gated => {}
                Some(text) if path.starts_with("receipts/") => self.readable += &statement(&text),
                Some(text) => self.readable += &text,
            }
        }
    }
}
