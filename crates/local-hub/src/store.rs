//! The Hub's folder, which several processes may serve at once.
//!
//! ```text
//! hub-id                     marks the folder as a Hub
//! lock                       held, as a lock of the operating system, for every change to a repo
//! repos/KEY/                 a bare git repo, with settings.json and lfs/
//! names/KIND/OWNER/NAME      the KEY that the lower-case name leads to
//! owners/OWNER               each namespace that has had a repo
//! scratch/KEY/               one server's unfinished work
//! ```
//!
//! A repo's settings hold its true name, so an old name or another letter case is just a second way to its key.
//! Each change takes effect in one rename.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use axum::http::StatusCode;
use docket_base::scratch::{self, Scratch};
use docket_base::{Error, IoContext, Result, document, output};
use docket_receipt::{RepoId, RepoKind};
use serde::{Deserialize, Serialize};
use tempfile::{NamedTempFile, TempDir};

use crate::git::Git;
use crate::http::{Failure, Outcome};
use crate::random_hex;

const ID_FILE: &str = "hub-id";
const SETTINGS_FILE: &str = "settings.json";

/// The repo of that name, if the Hub allows the name.
pub fn repo_id(kind: RepoKind, owner: &str, name: &str) -> Option<RepoId> {
    let id: RepoId = format!("{}/{owner}/{name}", kind.plural()).parse().ok()?;
    let reserved = ["api", "models", "datasets", "spaces"].iter().any(|word| word.eq_ignore_ascii_case(owner));
    (id.owner == owner && id.name == name && !reserved).then_some(id)
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Settings {
    pub id: RepoId,
    pub private: bool,
    /// How access is granted: `auto` or `manual`.
    pub gated: Option<String>,
    pub xet_only: bool,
    pub sdk: Option<String>,
}

pub struct Repo {
    pub key: String,
    pub folder: PathBuf,
    pub settings: Settings,
}

impl Repo {
    pub fn git(&self) -> Outcome<Git> {
        Git::open(&self.folder)
    }
}

/// The sole right to change repos. The operating system takes it back from a process that dies.
pub struct Lock {
    _file: File,
}

impl Lock {
    /// Never truncated: on Windows a lock also keeps out writers.
    fn file(folder: &Path) -> io::Result<File> {
        File::options().write(true).create(true).truncate(false).open(folder.join("lock"))
    }

    fn on(folder: &Path) -> io::Result<Self> {
        let file = Self::file(folder)?;
        file.lock()?;
        Ok(Self { _file: file })
    }
}

pub struct Store {
    pub id: String,
    root: PathBuf,
    _scratch_in_use: Lock,
    scratch: Scratch,
}

fn file_names(folder: &Path) -> io::Result<Vec<String>> {
    fs::read_dir(folder)?.map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned())).collect()
}

/// `None` where the file is not there.
pub fn optional<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(cause) if matches!(cause.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => Ok(None),
        other => other.map(Some),
    }
}

impl Store {
    pub fn exists(folder: &Path) -> bool {
        folder.join(ID_FILE).is_file()
    }

    pub fn open(folder: &Path) -> Result<Self> {
        let id_file = folder.join(ID_FILE);
        let present = optional(file_names(folder)).reading(folder)?.unwrap_or_default();
        if !Self::exists(folder) {
            if folder.is_file() || present.iter().any(|name| !name.starts_with(scratch::PREFIX)) {
                let message = format!("{} is not a local Hub, and is not an empty folder", folder.display());
                return Err(Error::input(message, "name a local Hub's folder, or a new one"));
            }
            // Of two servers that start together, one writes the id and both use it.
            output::create(&id_file, random_hex() + "\n")
                .or_else(|error| if Self::exists(folder) { Ok(()) } else { Err(error) })?;
        }
        let id = document::read_text(&id_file)?.trim().to_owned();
        if id.len() != 32 || hex::decode(&id).is_err() {
            let message = format!("{} does not hold 32 hexadecimal digits", id_file.display());
            return Err(Error::input(message, "restore it: this Hub's receipts give the id, after \"local:\""));
        }
        Self::prepare(folder, id).writing(folder)
    }

    fn prepare(folder: &Path, id: String) -> io::Result<Self> {
        let root = std::path::absolute(folder)?;
        let _lock = Lock::on(&root)?;
        for part in ["repos", "owners", "scratch"] {
            fs::create_dir_all(root.join(part))?;
        }
        for entry in fs::read_dir(root.join("scratch"))? {
            let left = entry?.path();
            if Lock::file(&left).is_ok_and(|lock| lock.try_lock().is_ok()) {
                // Its server is dead, or is stopping and removing the same files.
                let _ = fs::remove_dir_all(left);
            }
        }
        let scratch = Scratch::folder_in(&root.join("scratch"), scratch::SHARED).map_err(io::Error::other)?;
        Ok(Self { id, root, _scratch_in_use: Lock::on(scratch.path())?, scratch })
    }

    pub fn scratch(&self) -> &Path {
        self.scratch.path()
    }

    fn lock(&self) -> Outcome<Lock> {
        Ok(Lock::on(&self.root)?)
    }

    /// Takes the lock, and reads the repo again now that nobody can change it.
    pub fn hold(&self, repo: &Repo) -> Outcome<(Lock, Repo)> {
        let lock = self.lock()?;
        let gone = || Failure::new(StatusCode::NOT_FOUND, "The repository was just deleted").coded("RepoNotFound");
        Ok((lock, self.by_key(&repo.key)?.ok_or_else(gone)?))
    }

    fn name_file(&self, id: &RepoId) -> PathBuf {
        let RepoId { kind, owner, name } = id.folded();
        self.root.join("names").join(kind.plural()).join(owner).join(name)
    }

    pub fn repo_folder(&self, key: &str) -> PathBuf {
        self.root.join("repos").join(key)
    }

    fn by_key(&self, key: &str) -> Outcome<Option<Repo>> {
        let folder = self.repo_folder(key);
        let Some(settings) = optional(fs::read(folder.join(SETTINGS_FILE)))? else { return Ok(None) };
        Ok(Some(Repo { key: key.to_owned(), folder, settings: serde_json::from_slice(&settings)? }))
    }

    /// The repo that `id` leads to, which may have another name.
    pub fn find(&self, id: &RepoId) -> Outcome<Option<Repo>> {
        optional(fs::read_to_string(self.name_file(id)))?.map_or(Ok(None), |key| self.by_key(key.trim()))
    }

    pub fn repos(&self) -> Outcome<Vec<Repo>> {
        file_names(&self.root.join("repos"))?.iter().filter_map(|key| self.by_key(key).transpose()).collect()
    }

    pub fn namespaces(&self) -> Outcome<Vec<String>> {
        let mut namespaces = file_names(&self.root.join("owners"))?;
        namespaces.sort();
        Ok(namespaces)
    }

    fn write(&self, path: &Path, bytes: &[u8]) -> Outcome<()> {
        let mut file = NamedTempFile::new_in(self.scratch())?;
        file.write_all(bytes)?;
        fs::create_dir_all(path.parent().unwrap_or(path))?;
        file.persist(path)?;
        Ok(())
    }

    /// The repo that has this name now, in any letter case.
    pub fn holder(&self, id: &RepoId) -> Outcome<Option<Repo>> {
        Ok(self.find(id)?.filter(|repo| repo.settings.id.folded() == id.folded()))
    }

    /// Saves a repo's settings, its name among them.
    pub fn save(&self, _: &Lock, repo: &Repo) -> Outcome<()> {
        let id = &repo.settings.id;
        File::create(self.root.join("owners").join(&id.owner))?;
        self.write(&self.name_file(id), repo.key.as_bytes())?;
        self.write(&repo.folder.join(SETTINGS_FILE), &serde_json::to_vec_pretty(&repo.settings)?)
    }

    /// Makes a repo, which appears only after `fill` has put a git repo in its folder. False if the name is taken.
    pub fn create(&self, settings: Settings, fill: impl FnOnce(&Lock, &Path) -> Outcome<()>) -> Outcome<bool> {
        let stage = TempDir::new_in(self.scratch())?;
        let repo = Repo { key: random_hex(), folder: stage.path().join("new"), settings };
        let lock = self.lock()?;
        if self.holder(&repo.settings.id)?.is_some() {
            return Ok(false);
        }
        fill(&lock, &repo.folder)?;
        fs::create_dir(repo.folder.join(crate::lfs::FOLDER))?;
        self.save(&lock, &repo)?;
        fs::rename(&repo.folder, self.repo_folder(&repo.key))?;
        Ok(true)
    }

    pub fn delete(&self, repo: &Repo) -> Outcome<()> {
        let bin = TempDir::new_in(self.scratch())?;
        let (_lock, repo) = self.hold(repo)?;
        Ok(fs::rename(repo.folder, bin.path().join("old"))?)
    }
}
