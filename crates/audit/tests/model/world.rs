//! A Hub, three workspaces and an auditor, and the taking of steps among them.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};

use docket_audit::Keys;
use docket_audit::{Audit, Request};
use docket_base::{Error, Result};
use docket_hub::Hub;
use docket_local_hub::{Fault, LocalHub, Options};
use docket_publish::adopt::{AdoptOptions, abandon, adopt};
use docket_publish::relicense::{Relicensing, Settings};
use docket_publish::{Manifest, Release, ReleaseOptions, Session, WriteLock, delete, pull};
use docket_receipt::facts::Rotation;
use docket_receipt::{Draft, Inventory, KeyChoice, Ledger, Recorder, RepoId, SecretKey, TrustFile, Workspace};
use tempfile::TempDir;

use crate::snapshot::Snapshot;
use crate::steps::{CARD, Command, Edit, Ending, INTRUDER, PATHS, Step};

const POLICY: &str = "licenses = ['mit', 'isc']\nrequire = ['README.md']\nallow = ['**']\n";

/// What all sequences share.
pub struct Servers {
    pub local: LocalHub,
    pub http: reqwest::Client,
    pub runtime: tokio::runtime::Runtime,
    hub: Hub,
    folder: TempDir,
}

impl Servers {
    pub fn start() -> Self {
        let folder = TempDir::new().unwrap();
        let local = LocalHub::start(folder.path(), Options::default()).unwrap();
        Self {
            http: reqwest::Client::builder().no_proxy().tls_certs_only([]).build().unwrap(),
            runtime: tokio::runtime::Runtime::new().unwrap(),
            hub: Hub::new(local.url(), Some(local.owner_token().to_owned())).unwrap(),
            local,
            folder,
        }
    }
}

pub struct World<'a> {
    pub servers: &'a Servers,
    pub repo: RepoId,
    /// The repo as the last step left it.
    pub hub: Option<Snapshot>,
    home: TempDir,
    /// Each signer's key, by its seed.
    keys: [u8; 3],
    /// The last step's release passed its gate and its plan.
    pub passed_the_gate: bool,
}

/// A card with the front matter of `card`, and this prose.
pub fn with_prose(card: Option<&str>, prose: &str) -> String {
    format!("---\nlicense: {}\n---\n{prose}\n", card.map_or("mit", license_of))
}

pub fn license_of(card: &str) -> &str {
    card.lines().find_map(|line| line.strip_prefix("license: ")).unwrap()
}

/// The texts of a folder's files, by name.
pub fn read_folder(folder: &Path) -> BTreeMap<String, String> {
    let paths = fs::read_dir(folder).into_iter().flatten().map(|entry| entry.unwrap().path());
    paths
        .map(|path| (path.file_name().unwrap().to_str().unwrap().to_owned(), fs::read_to_string(path).unwrap()))
        .collect()
}

fn write(path: PathBuf, text: &str) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, text).unwrap();
}

fn key(seed: u8) -> SecretKey {
    SecretKey::from_seed([seed; 32])
}

impl<'a> World<'a> {
    pub fn new(servers: &'a Servers, seed: u64) -> Self {
        let repo = format!("acme/model-{seed}").parse().unwrap();
        let world =
            Self { servers, repo, hub: None, home: TempDir::new().unwrap(), keys: [1, 2, 3], passed_the_gate: false };
        for signer in 0..=INTRUDER {
            write(world.workspace(signer).join("policies/any.toml"), POLICY);
            for path in PATHS {
                world.edit_folder(signer, path, Some("own-start"));
            }
        }
        for seed in &world.keys[..INTRUDER] {
            TrustFile::add_key(&world.trust_file(), key(*seed).public(), None).unwrap();
        }
        world
    }

    fn workspace(&self, signer: usize) -> Workspace {
        Workspace::new(&self.home.path().join(signer.to_string()))
    }

    pub fn folder(&self, signer: usize) -> PathBuf {
        self.workspace(signer).join("model")
    }

    /// The team's, and the auditor's.
    fn trust_file(&self) -> PathBuf {
        self.home.path().join("trust.toml")
    }

    /// Every receipt so far, as the team's git repo would have them.
    pub fn all_receipts(&self) -> PathBuf {
        self.home.path().join("receipts")
    }

    fn look_at_the_hub(&mut self) {
        self.hub = Snapshot::take(self.servers.folder.path(), &self.repo.to_string());
    }

    fn edit_folder(&self, signer: usize, path: &str, text: Option<&str>) {
        let file = self.folder(signer).join(path);
        match text {
            Some(prose) if path == CARD => {
                write(file.clone(), &with_prose(fs::read_to_string(file).ok().as_deref(), prose))
            }
            Some(text) => write(file, text),
            None => _ = fs::remove_file(file),
        }
    }

    /// Hands a signer the trust file, and the receipts if the Hub does not have them all.
    fn bring_up_to_date(&self, signer: usize) {
        let workspace = self.workspace(signer);
        let mut trust = fs::read_to_string(self.trust_file()).unwrap();
        if signer == INTRUDER {
            trust = (1..=*self.keys.iter().max().unwrap())
                .map(|seed| format!("[[keys]]\nkey = '{}'\n", key(seed).public()))
                .collect();
        }
        write(workspace.trust_path(), &trust);
        let on_branch = self.hub.as_ref().map(|hub| hub.receipts.clone()).unwrap_or_default();
        let all = read_folder(&self.all_receipts());
        // The manual asks for a rotation to be committed, as a clone needs it before it may sign.
        if all.keys().any(|name| !on_branch.contains_key(name) || name.contains("rotation")) {
            all.iter().for_each(|(name, text)| write(workspace.receipts().join(name), text));
        }
    }

    fn collect_receipts(&self, signer: usize) {
        let on_branch = self.hub.as_ref().map(|hub| hub.receipts.clone()).unwrap_or_default();
        for (name, text) in read_folder(&self.workspace(signer).receipts()).iter().chain(&on_branch) {
            if !self.all_receipts().join(name).exists() {
                write(self.all_receipts().join(name), text);
            }
        }
    }

    pub fn take(&mut self, step: &Step) -> Ending {
        self.passed_the_gate = false;
        let done = match step {
            Step::Outside(edit) => {
                let done = self.edit(edit, self.hub.as_ref());
                self.look_at_the_hub();
                done
            }
            Step::Rotate { signer, revoke_old } => self.rotate(*signer, *revoke_old).map_err(|error| error.to_string()),
            Step::RevokeIntruder => self.revoke(self.keys[INTRUDER]).map_err(|error| error.to_string()),
            Step::Run { signer, command, kill_after, fresh_clone } => {
                if *fresh_clone {
                    ["receipts", ".docket"]
                        .iter()
                        .for_each(|name| _ = fs::remove_dir_all(self.workspace(*signer).join(name)));
                }
                self.bring_up_to_date(*signer);
                let is_dead = self.kill_after(kill_after.unwrap_or(usize::MAX));
                let done = self.run(*signer, command);
                self.servers.local.intercept(|_| Fault::None);
                self.look_at_the_hub();
                self.collect_receipts(*signer);
                if is_dead.load(SeqCst) {
                    return Ending::Killed;
                }
                done.map_err(|error| error.to_string())
            }
        };
        done.map_or_else(Ending::Refused, |()| Ending::Done)
    }

    /// Nothing is cleaned up after a failed request, so a Hub that stops answering leaves what a kill would.
    fn kill_after(&self, writes: usize) -> Arc<AtomicBool> {
        let is_dead = Arc::new(AtomicBool::new(false));
        let flag = is_dead.clone();
        let made = AtomicUsize::new(0);
        self.servers.local.intercept(move |request| {
            if made.fetch_add(usize::from(request.method != "GET"), SeqCst) < writes {
                return Fault::None;
            }
            flag.store(true, SeqCst);
            Fault::Answer { status: 400, headers: Vec::new() }
        });
        is_dead
    }

    fn revoke(&self, seed: u8) -> Result<()> {
        let tips = Ledger::read(&self.all_receipts())?.tips();
        TrustFile::revoke(&self.trust_file(), key(seed).public(), tips.into_iter().collect()).map(drop)
    }

    /// The intruder gets hold of each key that is revoked.
    fn rotate(&mut self, signer: usize, revoke_old: bool) -> Result<()> {
        self.bring_up_to_date(signer);
        let old = self.keys[signer];
        let new = self.keys.iter().max().unwrap() + 1;
        let workspace = self.workspace(signer);
        let recorder = Recorder::new(&workspace, key(old), &Ledger::read(&self.all_receipts())?)?;
        recorder.record(Draft::new(Rotation { new_key: key(new).public() }, Inventory::new()))?;
        self.collect_receipts(signer);
        self.keys[signer] = new;
        if revoke_old {
            self.revoke(old)?;
            self.keys[INTRUDER] = old;
        }
        Ok(())
    }

    fn run(&mut self, signer: usize, command: &Command) -> Result<()> {
        if let Command::Release { edit: Some((path, text)), .. } = command {
            self.edit_folder(signer, path, text.as_deref());
        }
        let repo = &self.repo.clone();
        let hub = self.servers.hub.clone();
        let (mut session, lock) =
            Session::open_for_writing(&self.workspace(signer), hub, BTreeMap::new(), key(self.keys[signer]))?;
        match command {
            Command::Release { .. } => self.release(signer, command, &mut session, &lock),
            Command::Relicense { tag, to } => {
                let settings = Settings {
                    to: Some((*to).to_owned()),
                    tag: tag.as_ref().map(|tag| tag.parse().unwrap()),
                    holder: Some("Acme".to_owned()),
                    ..Settings::default()
                };
                Relicensing::prepare(&mut session, repo, &settings)?.publish(&mut session, &lock).map(drop)
            }
            Command::Adopt { pull, publish, accept_tags } => {
                adopt(
                    &mut session,
                    &lock,
                    repo,
                    AdoptOptions { deep: false, accept_tags: *accept_tags, publish: *publish },
                )?;
                if *pull { pull::pull(&session, repo, &self.folder(signer)).map(drop) } else { Ok(()) }
            }
            Command::Abandon => abandon(&mut session, &lock, repo, true).map(drop),
            Command::Delete => match delete::inspect(&mut session, repo)? {
                Some(plan) => plan.delete(&mut session, &lock, "old", None).map(drop),
                None => delete::record_absence(&mut session, &lock, repo, "old").map(drop),
            },
        }
    }

    fn release(&mut self, signer: usize, command: &Command, session: &mut Session, lock: &WriteLock) -> Result<()> {
        let Command::Release { tag, public, gated, overwrite, expose_history, one_file_a_commit, .. } = command else {
            unreachable!("only a release is passed")
        };
        let card = fs::read_to_string(self.folder(signer).join(CARD)).ok();
        let mut lines = vec![format!("license = '{}'", card.as_deref().map_or("mit", license_of))];
        lines.extend(tag.iter().map(|tag| format!("tag = '{tag}'")));
        lines.extend(one_file_a_commit.then(|| "files_per_commit = 1".to_owned()));
        lines.push(format!("[[repos]]\nid = '{}'\nfolder = 'model'\npolicy = 'any'", self.repo));
        lines
            .extend(public.map(|is_public| format!("visibility = '{}'", if is_public { "public" } else { "private" })));
        lines.extend(gated.map(|is_gated| format!("gated = {}", if is_gated { "'manual'" } else { "false" })));
        let manifest = self.workspace(signer).join("manifest.toml");
        write(manifest.clone(), &lines.join("\n"));

        let options = ReleaseOptions { overwrite: *overwrite, expose_history: *expose_history };
        let release = Release::prepare(session, &Manifest::read(&manifest)?, options)?;
        if let Some(fault) = release.repos[0].faults.first() {
            return Err(Error::refused(format!("{}: {}", fault.path, fault.problem), ""));
        }
        self.passed_the_gate = true;
        release.publish(session, lock, None).map(drop)
    }

    pub fn audit(&self, deep: bool) -> Audit {
        let request = Request {
            repos: std::slice::from_ref(&self.repo),
            hub: Some(&self.servers.hub),
            deep,
            keys: Some(Keys::read(&self.trust_file(), KeyChoice::Pinned).unwrap()),
            accept_unproved_deletions: false,
            heads: &[],
        };
        Audit::run(Ledger::read(&self.all_receipts()).unwrap(), &request).unwrap()
    }
}

impl Drop for World<'_> {
    fn drop(&mut self) {
        let _ = self.edit(&Edit::DeleteRepo, None);
    }
}
