//! Comparing a workspace with its lock, and putting back what is missing.

use std::collections::BTreeSet;
use std::fs;
use std::io::{self, Write};
use std::path::Path;

use docket_base::scratch::{PRIVATE, Scratch};
use docket_base::{Error, IoContext, Result, progress};
use docket_receipt::{RepoPath, Workspace, folder};
use schemars::JsonSchema;
use serde::Serialize;
use tempfile::NamedTempFile;

use super::{FOLDER, LOCK_FILE, Lock, archive, names};

/// How a workspace's files stand against the lock.
#[derive(Debug, Default, Serialize, JsonSchema)]
pub struct Survey {
    /// How many files are as the lock says.
    pub matched: usize,
    /// Files that are not there.
    pub missing: BTreeSet<RepoPath>,
    /// Other bytes are there, or something that is not a regular file is in the way.
    pub mismatched: BTreeSet<RepoPath>,
}

/// What a restore did.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Restored {
    /// The files that were put back.
    pub restored: BTreeSet<RepoPath>,
    /// How many needed nothing.
    pub already_there: usize,
}

fn survey(workspace: &Workspace, lock: &Lock) -> Result<Survey> {
    let mut survey = Survey::default();
    let mut present = Vec::new();
    for member in &lock.files {
        let path = member.path.clone();
        let place = workspace.join(&*member.path);
        match place.metadata() {
            _ if names::symlink_in(workspace, &path).is_some() => drop(survey.mismatched.insert(path)),
            Ok(found) if found.is_file() && found.len() == member.size => present.push((path, member.size)),
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => drop(survey.missing.insert(path)),
            Err(cause) if cause.kind() != io::ErrorKind::NotADirectory => return Err(cause).reading(&place),
            _ => drop(survey.mismatched.insert(path)),
        }
    }
    let records = folder::hash_files(&workspace.root, &present, |_| None)?;
    for member in &lock.files {
        match records.get(&member.path) {
            Some(record) if member.matches(record) => survey.matched += 1,
            Some(_) => drop(survey.mismatched.insert(member.path.clone())),
            None => {}
        }
    }
    Ok(survey)
}

/// Checks the workspace's files against its lock. It needs no archive.
pub fn verify(workspace: &Workspace) -> Result<Survey> {
    survey(workspace, &Lock::read(workspace)?)
}

fn require_locked_archive(path: &Path, lock: &Lock) -> Result<()> {
    if !path.is_file() {
        let help = format!("name the archive: `docket bundle restore PATH/TO/{}`", lock.archive.filename);
        return Err(Error::input(format!("there is no archive at {}", path.display()), help));
    }
    let expected = &lock.archive;
    if path.metadata().reading(path)?.len() != expected.size
        || folder::hash_file(path, None, &progress::bytes("checking", expected.size))?.sha256 != Some(expected.sha256)
    {
        return Err(Error::refused(
            format!("{} is not the archive that {LOCK_FILE} pins", path.display()),
            format!("find {}, of {} bytes, with SHA-256 {}", expected.filename, expected.size, expected.sha256),
        ));
    }
    Ok(())
}

/// Puts back each missing file. Nothing is placed until the whole archive has passed, and nothing is overwritten.
pub fn restore(workspace: &Workspace, archive: Option<&Path>) -> Result<Restored> {
    let lock = Lock::read(workspace)?;
    let path = archive.map_or_else(|| workspace.join(FOLDER).join(&*lock.archive.filename), Path::to_owned);
    require_locked_archive(&path, &lock)?;
    let Survey { matched, missing, mismatched } = survey(workspace, &lock)?;
    if !mismatched.is_empty() {
        let listed: Vec<&str> = mismatched.iter().map(|path| &**path).collect();
        return Err(Error::refused(
            format!("nothing was restored, because something else is in the place of:\n  {}", listed.join("\n  ")),
            "move it away, or restore into a fresh clone",
        ));
    }
    let stage = Scratch::folder_in(&workspace.root, PRIVATE)?;
    let mut staged = Vec::new();
    archive::read(&path, &lock.files, |member| -> Result<Box<dyn Write>> {
        if !missing.contains(&member.path) {
            return Ok(Box::new(io::sink()));
        }
        let (file, temporary) = NamedTempFile::new_in(stage.path()).writing(stage.path())?.into_parts();
        staged.push((temporary, workspace.join(&*member.path)));
        Ok(Box::new(file))
    })?;
    stage.finish(|_| {
        for (temporary, place) in staged {
            fs::create_dir_all(place.parent().unwrap_or(&workspace.root)).writing(&place)?;
            temporary.persist_noclobber(&place).writing(&place)?;
        }
        Ok(Restored { restored: missing, already_there: matched })
    })
}
