//! Making an archive and its lock.

use std::collections::{BTreeMap, HashSet};
use std::io::{self, Seek};
use std::path::{Path, PathBuf};

use docket_base::output::{self, StagedFile};
use docket_base::progress::ProgressBar;
use docket_base::{Error, IoContext, Result, document};
use docket_receipt::folder::{self, Symlinks};
use docket_receipt::{Hasher, Kind, ReceiptId, RepoPath, Sha256, Workspace};
use schemars::JsonSchema;
use serde::Serialize;

use super::files::{self, Archive, ArchiveFormat, Member, Pinned};
use super::names::{self, Names};
use super::{ALLOWLIST_FILE, Allowlist, FOLDER, LOCK_FILE, Lock, archive};

/// A bundle that was just made.
#[derive(Debug)]
pub struct Packed {
    /// Where its archive is.
    pub archive: PathBuf,
    /// What it holds.
    pub lock: Lock,
    /// What a release rests on and it lacks.
    pub omitted: Vec<Omission>,
}

/// A corpus or training run that a release rests on, and that the bundle does not hold in full.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Omission {
    /// Whether it is a corpus or a run.
    pub kind: Kind,
    /// The receipt that lists its files.
    pub receipt: ReceiptId,
    /// Those that the bundle lacks.
    pub files: Vec<RepoPath>,
}

/// Every file that the allowlist names, with its size and group. A file named twice keeps its first group.
fn gather<'a>(workspace: &Workspace, allowlist: &'a Allowlist) -> Result<BTreeMap<RepoPath, (u64, &'a str)>> {
    let mut found = BTreeMap::new();
    let mut faults = Vec::new();
    for (entry, group) in allowlist.entries() {
        let place = workspace.join(&**entry);
        if let Some(link) = names::symlink_in(workspace, entry) {
            faults.push(format!("{link}: it is a symbolic link"));
        } else if place.is_file() {
            found.entry(entry.clone()).or_insert((place.metadata().reading(&place)?.len(), group));
        } else if place.is_dir() {
            let listing = folder::list(&place, Symlinks::Refuse, &[])?;
            faults.extend(listing.irregular.iter().map(|(name, reason)| format!("{entry}/{name}: {reason}")));
            if listing.files.is_empty() {
                faults.push(format!("{entry}: the folder holds no files"));
            }
            for (name, size) in listing.files {
                found.entry(format!("{entry}/{name}").parse().reading(&place)?).or_insert((size, group));
            }
        } else {
            faults.push(format!("{entry}: there is no such file or folder"));
        }
    }
    let mut names = Names::default();
    faults.extend(found.keys().filter_map(|path| Some(format!("{path}: {}", names.admit(path).err()?))));
    let origin = workspace.join(ALLOWLIST_FILE);
    if !faults.is_empty() {
        return Err(Error::refused(
            format!("{} takes in what a bundle cannot hold:\n  {}", origin.display(), faults.join("\n  ")),
            "rename or remove each, or list the files beside it one by one",
        ));
    }
    if found.is_empty() {
        let help = "list files or folders under data_files, extra_files or run_groups";
        return Err(Error::input(format!("{} lists nothing", origin.display()), help));
    }
    Ok(found)
}

fn omissions(workspace: &Workspace, members: &[Member]) -> Result<Vec<Omission>> {
    let held: HashSet<Sha256> = members.iter().map(|member| member.sha256).collect();
    let ledger = workspace.ledger()?;
    let releases = ledger.all().into_iter().filter(|receipt| receipt.kind() == Kind::Release);
    let mut omitted = Vec::new();
    for receipt in ledger.lineage(releases.map(|receipt| receipt.id)) {
        let absent = receipt.files.iter().filter(|(_, file)| !file.sha256.is_some_and(|digest| held.contains(&digest)));
        let files: Vec<RepoPath> = absent.map(|(path, _)| path.clone()).collect();
        if matches!(receipt.kind(), Kind::Corpus | Kind::Training) && !files.is_empty() {
            omitted.push(Omission { kind: receipt.kind(), receipt: receipt.id, files });
        }
    }
    Ok(omitted)
}

/// Packs what `workspace.json` lists. Without `out`, the archive is named after its content.
pub fn pack(workspace: &Workspace, out: Option<&Path>) -> Result<Packed> {
    let (allowlist, text) = Allowlist::read(workspace)?;
    let found = gather(workspace, &allowlist)?;
    let sizes: Vec<_> = found.iter().map(|(path, (size, _))| (path.clone(), *size)).collect();
    let mut members = Vec::new();
    for (path, record) in folder::hash_files(&workspace.root, &sizes, |_| None)? {
        let sha256 = record.sha256.expect("hashing gives a SHA-256");
        let group = found[&path].1.to_owned();
        members.push(Member { path, size: record.bytes, sha256, group });
    }
    let omitted = omissions(workspace, &members)?;
    let by_content = format!("workspace-{}.tar.gz", Sha256::of_json(&members).short());
    let path = out.map_or_else(|| workspace.join(FOLDER).join(by_content), Path::to_owned);
    let filename = path.file_name().unwrap_or_default().to_string_lossy().parse::<RepoPath>();
    let filename = filename.map_err(|fault| Error::input(fault, "give the archive a name such as backup.tar.gz"))?;
    require_outside(workspace, &allowlist, &path)?;

    let is_packed = path.is_file() && archive::read(&path, &members, |_| Ok(io::sink())).is_ok();
    let (staged, record) = if is_packed {
        (None, folder::hash_file(&path, None, &ProgressBar::hidden())?)
    } else {
        output::ensure_absent(&path)?;
        let mut staged = StagedFile::private(&path)?;
        let mut hasher = Hasher::default();
        archive::write(workspace, &members, staged.file(), &path)?;
        staged.file().rewind().and_then(|()| io::copy(staged.file(), &mut hasher)).writing(&path)?;
        (Some(staged), hasher.finish())
    };
    let sha256 = record.sha256.expect("hashing gives a SHA-256");
    let archive = Archive { filename, format: ArchiveFormat::TarGz, size: record.bytes, sha256 };
    let run_groups = allowlist.run_groups;
    let lock = Lock { version: Default::default(), workspace: Pinned::of(&text), archive, run_groups, files: members };
    let lock_path = workspace.join(LOCK_FILE);
    let lock_text = document::to_json(&lock)?;
    files::require_small(lock_text.as_bytes(), &lock_path)?;
    staged.map_or(Ok(()), StagedFile::finish)?;
    output::replace(&lock_path, lock_text)?;
    Ok(Packed { archive: path, lock, omitted })
}

/// An archive in a listed folder would go into the next archive, and one in the lock's place would be lost.
fn require_outside(workspace: &Workspace, allowlist: &Allowlist, archive: &Path) -> Result<()> {
    let whole = std::path::absolute(archive).writing(archive)?;
    let root = std::path::absolute(&workspace.root).reading(&workspace.root)?;
    let mut taken = allowlist.entries().map(|(entry, _)| &**entry).chain([LOCK_FILE]);
    match taken.find(|entry| whole.starts_with(root.join(entry))) {
        Some(entry) => Err(Error::input(
            format!("the archive {} would be at or inside {entry}, which the bundle needs", archive.display()),
            "name a place outside what is packed",
        )),
        None => Ok(()),
    }
}
