//! Unfinished files and folders. Each is removed when it is dropped, or when the process is interrupted.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use tempfile::Builder;

use crate::{IoContext, Result};

/// Work in progress sits beside its destination under this prefix, so that a rename can finish it.
pub const PREFIX: &str = ".partial-";
/// Permissions, where the system has them: before the umask, and less the right to execute for a file.
pub const SHARED: u32 = 0o777;
/// The same, for the owner alone.
pub const PRIVATE: u32 = 0o700;
/// Other threads may still be adding files to a folder that is being removed.
const REMOVAL_TRIES: usize = 100;

static UNFINISHED: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());

fn unfinished() -> MutexGuard<'static, BTreeSet<PathBuf>> {
    UNFINISHED.lock().unwrap_or_else(PoisonError::into_inner)
}

#[cfg_attr(not(unix), expect(unused_variables))]
fn builder(mode: u32) -> Builder<'static, 'static> {
    let mut builder = Builder::new();
    builder.prefix(PREFIX).disable_cleanup(true);
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(mode));
    builder
}

fn remove(path: &Path) {
    let is_gone = |_| fs::remove_file(path).or_else(|_| fs::remove_dir_all(path)).is_ok() || !path.exists();
    // What cannot be removed stays under its hidden name, as it does after a power cut.
    let _ = (0..REMOVAL_TRIES).any(is_gone);
}

/// An unfinished file or folder.
pub struct Scratch(PathBuf);

impl Scratch {
    fn make<T>(parent: &Path, make: impl FnOnce() -> io::Result<(PathBuf, T)>) -> io::Result<(Self, T)> {
        let mut unfinished = unfinished();
        fs::create_dir_all(parent)?;
        let (path, made) = make()?;
        unfinished.insert(path.clone());
        Ok((Self(path), made))
    }

    pub(crate) fn file_in(parent: &Path, mode: u32) -> io::Result<(Self, File)> {
        Self::make(parent, || {
            let (file, path) = builder(mode & 0o666).tempfile_in(parent)?.keep()?;
            Ok((path, file))
        })
    }

    /// Makes an empty folder, and `parent` too if need be.
    pub fn folder_in(parent: &Path, mode: u32) -> Result<Self> {
        let made = Self::make(parent, || Ok((builder(mode).tempdir_in(parent)?.keep(), ())));
        made.map(|(scratch, ())| scratch).writing(parent)
    }

    /// Where it is for now.
    pub fn path(&self) -> &Path {
        &self.0
    }

    /// Lets `place` move it, or all that it holds, with no interrupt in between. `place` must make no other scratch.
    pub fn finish<T>(self, place: impl FnOnce(&Path) -> T) -> T {
        let _uninterrupted = unfinished();
        place(&self.0)
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        remove(&self.0);
        unfinished().remove(&self.0);
    }
}

/// Removes all unfinished work. The process must then end: any thread that would begin or finish more waits for ever.
pub fn abandon_all() {
    let unfinished = unfinished();
    unfinished.iter().for_each(|path| remove(path));
    std::mem::forget(unfinished);
}
