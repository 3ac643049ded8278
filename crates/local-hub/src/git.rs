//! A bare git repo, seen as refs and as flat lists of files.

use std::collections::BTreeMap;
use std::fs;
use std::io::Write;
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use git2::{
    Commit, ErrorCode, FileMode, ObjectFormat, ObjectType, Oid, Reference, Repository, RepositoryInitOptions,
    Signature, Sort, Tree,
};

use crate::http::{Failure, Outcome};
use crate::lfs::Pointer;
use crate::pack;
use crate::store::{Lock, optional};

pub const MAIN: &str = "refs/heads/main";
const MAX_FOLDER_ENTRIES: usize = 10_000;
/// From this many blobs on, one pack is quicker to write and read than a file for each.
const PACK_FROM: usize = 100;

/// Each file's path and blob.
pub type Files = BTreeMap<String, Oid>;

pub struct Entry {
    pub path: String,
    pub id: Oid,
    pub is_folder: bool,
}

/// The files of the tree that was last asked for. Clients fetch a tree file by file, and libgit2 would parse its
/// folders again for each. A tree's id fixes its content, so this is never stale.
#[derive(Default)]
pub struct RecentTree(Mutex<Option<(Oid, Arc<Files>)>>);

impl RecentTree {
    pub fn files(&self, git: &Git, commit: &Commit) -> Outcome<Arc<Files>> {
        let mut recent = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let files = match recent.take() {
            Some((tree, files)) if tree == commit.tree_id() => files,
            _ => Arc::new(git.files(commit)?),
        };
        *recent = Some((commit.tree_id(), Arc::clone(&files)));
        Ok(files)
    }
}

pub struct Git(Repository);

impl std::ops::Deref for Git {
    type Target = Repository;

    fn deref(&self) -> &Repository {
        &self.0
    }
}

/// Git takes a backslash as part of a name, although docket's own paths have none.
pub fn check_path(path: &str) -> Result<(), String> {
    path.replace('\\', "_").parse::<docket_receipt::RepoPath>().map(drop)
}

pub fn signature(user: &str) -> Outcome<Signature<'static>> {
    Ok(Signature::now(user, &format!("{user}@localhost"))?)
}

impl Git {
    pub fn init(folder: &Path, format: ObjectFormat) -> Outcome<Self> {
        let mut options = RepositoryInitOptions::new();
        options.bare(true).external_template(false).initial_head(MAIN)?.object_format(format);
        Ok(Self(Repository::init_opts(folder, &options)?))
    }

    pub fn open(folder: &Path) -> Outcome<Self> {
        Ok(Self(Repository::open_bare(folder)?))
    }

    /// The ref with this full name, if it is valid and exists.
    pub fn named(&self, name: &str) -> Option<Reference<'_>> {
        Reference::is_valid_name(name).then(|| self.find_reference(name).ok())?
    }

    /// The ref that a revision means.
    pub fn lookup(&self, revision: &str) -> Option<Reference<'_>> {
        let prefixes: &[&str] = if revision.starts_with("refs/") { &[""] } else { &["refs/heads/", "refs/tags/"] };
        prefixes.iter().find_map(|prefix| self.named(&format!("{prefix}{revision}")))
    }

    /// The commit that a branch, tag or id means. One that no ref leads to is gone, as after git's own clean-up.
    pub fn resolve(&self, revision: &str) -> Outcome<Commit<'_>> {
        if let Some(reference) = self.lookup(revision) {
            return Ok(reference.peel_to_commit()?);
        }
        let object = self.find_object_by_prefix(revision, None).and_then(|object| object.peel_to_commit());
        match object {
            Ok(commit) if self.refname_to_id(MAIN)? == commit.id() || self.history(None)?.contains(&commit.id()) => {
                Ok(commit)
            }
            _ => Err(Failure::no_revision(revision)),
        }
    }

    /// The commits that lead to `tip`, or to any ref, children first.
    pub fn history(&self, tip: Option<Oid>) -> Outcome<Vec<Oid>> {
        let mut walk = self.revwalk()?;
        walk.set_sorting(Sort::TOPOLOGICAL | Sort::TIME)?;
        match tip {
            Some(tip) => walk.push(tip)?,
            None => walk.push_glob("refs/*")?,
        }
        Ok(walk.collect::<Result<_, _>>()?)
    }

    /// Each ref under `prefix`, by full name, with what it points at directly.
    pub fn refs(&self, prefix: &str) -> Outcome<BTreeMap<String, Oid>> {
        let mut refs = BTreeMap::new();
        for reference in self.references_glob(&format!("{prefix}*"))? {
            let reference = reference?;
            let name = reference.name()?;
            refs.extend(reference.target().map(|target| (name.to_owned(), target)));
        }
        Ok(refs)
    }

    /// Points a ref at `target`, or deletes it.
    pub fn set_ref(&self, _: &Lock, name: &str, target: Option<Oid>) -> Outcome<()> {
        // Under the Hub's lock, a lock file of libgit2's can only be that of a killed process.
        for locked in [name, "packed-refs"] {
            optional(fs::remove_file(self.path().join(format!("{locked}.lock"))))?;
        }
        match target {
            Some(target) => drop(self.reference(name, target, true, "")?),
            None => self.find_reference(name)?.delete()?,
        }
        Ok(())
    }

    pub fn entry(&self, tree: &Tree, path: &str) -> Outcome<Option<Entry>> {
        if check_path(path).is_err() {
            return Ok(None);
        }
        match tree.get_path(Path::new(path)) {
            Ok(entry) => {
                let is_folder = entry.kind() == Some(ObjectType::Tree);
                Ok(Some(Entry { path: path.to_owned(), id: entry.id(), is_folder }))
            }
            Err(cause) if cause.code() == ErrorCode::NotFound => Ok(None),
            Err(cause) => Err(cause.into()),
        }
    }

    /// What is in a tree, each path starting with `prefix`.
    pub fn entries(&self, tree: Oid, prefix: &str, recursive: bool) -> Outcome<Vec<Entry>> {
        let mut entries = Vec::new();
        for entry in &self.find_tree(tree)? {
            let path = format!("{prefix}{}", entry.name()?);
            let is_folder = entry.kind() == Some(ObjectType::Tree);
            let inside = (is_folder && recursive).then(|| self.entries(entry.id(), &format!("{path}/"), true));
            entries.push(Entry { path, id: entry.id(), is_folder });
            entries.extend(inside.transpose()?.into_iter().flatten());
        }
        Ok(entries)
    }

    pub fn files(&self, commit: &Commit) -> Outcome<Files> {
        let entries = self.entries(commit.tree_id(), "", true)?.into_iter();
        Ok(entries.filter(|entry| !entry.is_folder).map(|entry| (entry.path, entry.id)).collect())
    }

    /// A file's text; empty if there is no such file.
    pub fn text(&self, commit: &Commit, path: &str) -> Outcome<String> {
        let Some(file) = self.entry(&commit.tree()?, path)?.filter(|entry| !entry.is_folder) else {
            return Ok(String::new());
        };
        Ok(String::from_utf8_lossy(self.find_blob(file.id)?.content()).into_owned())
    }

    /// A blob's own size, and the large file that it stands for, if any.
    pub fn describe(&self, blob: Oid) -> Outcome<(usize, Option<Pointer>)> {
        let (size, _) = self.odb()?.read_header(blob)?;
        let may_point = Pointer::SIZES.contains(&size);
        Ok((size, if may_point { Pointer::parse(self.find_blob(blob)?.content()) } else { None }))
    }

    pub fn write_blobs(&self, blobs: &[&[u8]]) -> Outcome<Vec<Oid>> {
        if blobs.len() < PACK_FROM {
            return blobs.iter().map(|blob| Ok(self.blob(blob)?)).collect();
        }
        let format = self.object_format();
        let objects = self.odb()?;
        let mut writer = objects.packwriter()?;
        writer.write_all(&pack::of_blobs(blobs, format)?)?;
        writer.commit()?;
        objects.refresh()?;
        blobs.iter().map(|blob| Ok(Oid::hash_object_ext(ObjectType::Blob, blob, format)?)).collect()
    }

    pub fn write_tree(&self, files: &Files) -> Outcome<Tree<'_>> {
        let files: Vec<_> = files.iter().map(|(path, id)| (path.as_str(), *id)).collect();
        Ok(self.find_tree(self.write_folder(&files)?)?)
    }

    /// `files` are sorted, so those of one subfolder lie together.
    fn write_folder(&self, files: &[(&str, Oid)]) -> Outcome<Oid> {
        fn top(path: &str) -> &str {
            path.split_inclusive('/').next().unwrap_or_default()
        }
        let mut builder = self.treebuilder(None)?;
        for group in files.chunk_by(|one, other| top(one.0) == top(other.0)) {
            let (first, blob) = group[0];
            let (name, id, mode) = match top(first).strip_suffix('/') {
                Some(folder) => {
                    let inside: Vec<_> = group.iter().map(|(path, id)| (&path[folder.len() + 1..], *id)).collect();
                    (folder, self.write_folder(&inside)?, FileMode::Tree)
                }
                None => (first, blob, FileMode::Blob),
            };
            if builder.get(name)?.is_some() {
                return Err(Failure::bad(format!("{name} cannot be both a file and a folder")));
            }
            builder.insert(name, id, mode.into()).map_err(|cause| Failure::bad(cause.message()))?;
            if builder.len() > MAX_FOLDER_ENTRIES {
                return Err(Failure::bad(format!("The folder of {name} has more than {MAX_FOLDER_ENTRIES} entries")));
            }
        }
        Ok(builder.write()?)
    }

    /// Writes a commit, and moves no ref.
    pub fn write_commit(&self, user: &str, message: &str, tree: &Tree, parents: &[&Commit]) -> Outcome<Oid> {
        if message.contains('\0') {
            return Err(Failure::bad("A commit message cannot hold a NUL character"));
        }
        let author = signature(user)?;
        Ok(self.commit(None, &author, &author, message, tree, parents)?)
    }
}

/// A commit's time, as the Hub writes times.
pub fn date(commit: &Commit) -> Outcome<String> {
    Ok(format!("{:.3}", jiff::Timestamp::from_second(commit.time().seconds())?))
}
