//! What every command is given: the workspace, the Hub, the policies built into the binary, and what typed names mean.

use std::cell::OnceCell;
use std::env;
use std::path::{Path, PathBuf};

use docket_audit::Keys;
use docket_base::{Error, Result};
use docket_gate::policy::BuiltIn;
use docket_hub::{HUGGING_FACE, Hub};
use docket_local_hub::{LocalHub, Options};
use docket_publish::{Session, WriteLock};
use docket_receipt::{KeyChoice, Receipt, Recorder, Workspace};
use include_dir::{Dir, include_dir};

use crate::signing_key;

/// Names the folder for downloaded models and search indexes. Set to nothing, it turns the cache off.
pub const CACHE: &str = "DOCKET_CACHE";

static POLICIES: Dir = include_dir!("$CARGO_MANIFEST_DIR/policies");

pub fn built_in_policies() -> BuiltIn {
    let policies = POLICIES.files().filter(|file| file.path() != Path::new("trust.toml"));
    policies.filter_map(|file| Some((file.path().file_stem()?.to_str()?, file.contents_utf8()?))).collect()
}

/// As `hf.co`, `localhost:8080` and `hub.example/acme` do. `./hf.co` and an absolute path are folders.
fn looks_like_an_address(typed: &str) -> bool {
    let first = typed.split(['/', '\\']).next().unwrap_or_default();
    let is_host =
        first.eq_ignore_ascii_case("localhost") || first.contains(':') || first.trim_start_matches('.').contains('.');
    is_host && !Path::new(typed).is_absolute()
}

pub struct Context {
    pub workspace: Workspace,
    /// `--hub`, as typed.
    pub hub: Option<String>,
    pub json: bool,
    /// Runs for as long as the command does.
    local_hub: OnceCell<LocalHub>,
}

impl Context {
    pub fn new(workspace: &Path, hub: Option<String>, json: bool) -> Self {
        // A key that cannot be read is reported by the commands that sign.
        let user_key = signing_key::find().ok().flatten().map(|key| key.public());
        Self { workspace: Workspace { user_key, ..Workspace::new(workspace) }, hub, json, local_hub: OnceCell::new() }
    }

    /// Loads the user's key. Call it before long work, so that a missing key costs nothing.
    pub fn recorder(&self) -> Result<Recorder> {
        Recorder::new(&self.workspace, signing_key::load()?, &self.workspace.ledger()?)
    }

    /// Where a new file goes: a relative path starts at the workspace.
    pub fn output(&self, path: &Path) -> PathBuf {
        self.workspace.join(path)
    }

    /// Where a file is read: in the workspace or, as the shell completes it, in the current folder.
    pub fn input(&self, path: &Path) -> PathBuf {
        let inside = self.workspace.join(path);
        if !inside.exists() && path.exists() { path.to_owned() } else { inside }
    }

    /// The file of `--trust`. It is never looked for in the workspace, which may be the very thing that is checked.
    pub fn pinned<'a>(&self, path: &'a Path) -> Result<&'a Path> {
        if !path.exists() && self.workspace.join(path).exists() {
            let message = format!(
                "--trust {} is not in the current folder, and the workspace's copy is no proof",
                path.display()
            );
            return Err(Error::input(message, "give the path of your own copy of the key, from the current folder"));
        }
        Ok(path)
    }

    /// The pinned keys, or else the workspace's trust file if it has one.
    pub fn keys(&self, pinned: Option<&Path>) -> Result<Option<Keys>> {
        let own = self.workspace.trust_path();
        match pinned {
            Some(path) => Keys::read(self.pinned(path)?, KeyChoice::Pinned).map(Some),
            None if own.exists() => Keys::read(&own, KeyChoice::Unpinned).map(Some),
            None => Ok(None),
        }
    }

    /// A receipt by its file or its id, and where it is kept.
    pub fn receipt(&self, typed: &Path) -> Result<(Receipt, PathBuf)> {
        let places = [self.input(typed), self.workspace.receipts().join(typed)];
        if let Some(path) = places.into_iter().find(|path| path.is_file()) {
            return Ok((Receipt::read(&path)?, path));
        }
        let id =
            typed.to_str().filter(|id| id.trim().bytes().all(|digit| digit.is_ascii_hexdigit())).ok_or_else(|| {
                Error::input(format!("{} is no receipt's file or id", typed.display()), "see `docket receipt list`")
            })?;
        let receipt = self.workspace.ledger()?.find(id)?.clone();
        let path = self.workspace.receipts().join(receipt.file_name());
        Ok((receipt, path))
    }

    /// The folder that `--hub` names, unless it names a URL.
    fn hub_folder(&self) -> Result<Option<PathBuf>> {
        let Some(typed) = self.hub.as_ref().filter(|hub| !hub.contains("://")) else { return Ok(None) };
        if looks_like_an_address(typed) {
            let help = format!(
                "start a URL with https:// or http://; for a local Hub in a folder of that name, write ./{typed}"
            );
            return Err(Error::input(format!("--hub {typed} looks like an address"), help));
        }
        Ok(Some(self.input(typed.as_ref())))
    }

    /// Makes the local Hub that `--hub` names, if it is new. Only a release has a use for an empty Hub.
    pub fn start_hub(&self) -> Result<Option<&LocalHub>> {
        let Some(folder) = self.hub_folder()? else { return Ok(None) };
        if let Some(hub) = self.local_hub.get() {
            return Ok(Some(hub));
        }
        let started = LocalHub::start(&folder, Options::default())?;
        Ok(Some(self.local_hub.get_or_init(|| started)))
    }

    /// The user's token goes only to a Hub named by URL. A local Hub has a token of its own.
    pub fn connect(&self) -> Result<Hub> {
        if let Some(folder) = self.hub_folder()?.filter(|folder| !LocalHub::exists(folder)) {
            let help = "check the path; a relative one starts at the workspace, and a URL starts with https://";
            return Err(Error::input(format!("there is no local Hub at {}", folder.display()), help));
        }
        if let Some(local) = self.start_hub()? {
            return Hub::new(local.url(), Some(local.owner_token().to_owned()));
        }
        let url = self.hub.clone().or_else(|| env::var("HF_ENDPOINT").ok().filter(|url| !url.is_empty()));
        Hub::new(url.as_deref().unwrap_or(HUGGING_FACE), docket_hub::stored_token())
    }

    pub fn session_for_writing(&self) -> Result<(Session, WriteLock)> {
        Session::open_for_writing(&self.workspace, self.connect()?, built_in_policies(), signing_key::load()?)
    }

    /// With the lock only if the command is to publish, so a dry run needs no key and writes nothing.
    pub fn session(&self, publish: bool) -> Result<(Session, Option<WriteLock>)> {
        if publish {
            return self.session_for_writing().map(|(session, lock)| (session, Some(lock)));
        }
        let signer = self.workspace.user_key;
        Ok((Session::open(&self.workspace, self.connect()?, built_in_policies(), signer)?, None))
    }

    /// One folder of the cache, unless that is turned off.
    #[cfg(feature = "recipes")]
    pub fn cache(part: &str) -> Option<PathBuf> {
        let named = env::var_os(CACHE).map(|folder| (!folder.is_empty()).then(|| PathBuf::from(folder)));
        Some(named.unwrap_or_else(|| Some(dirs::cache_dir()?.join("docket")))?.join(part))
    }

    /// The `wanted` files of a Hub repo, checked against the Hub's digests.
    #[cfg(feature = "recipes")]
    pub fn fetch(
        &self,
        repo: &docket_receipt::RepoId,
        revision: Option<&str>,
        wanted: impl Fn(&docket_receipt::RepoPath) -> bool,
    ) -> Result<(docket_hub::LocalCopy, docket_hub::Info)> {
        let hub = self.connect()?;
        let info = hub.existing(repo, revision)?;
        let mut files = hub.tree(&info.id, &info.commit)?.files;
        files.retain(|path, _| wanted(path));
        // A dataset is read once, into a corpus, and a local Hub is on this disk already.
        let is_far = !hub.id()?.is_local() || env::var_os(CACHE).is_some();
        let is_model = repo.kind == docket_receipt::RepoKind::Model;
        let cache = if is_far && is_model { Self::cache("models") } else { None };
        Ok((hub.copy(&info.id, &info.commit, &files, cache.as_deref())?, info))
    }
}
