//! Outputs appear whole or not at all, and are never overwritten by accident.

use std::fs;
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use tempfile::TempPath;

use crate::scratch::{PRIVATE, SHARED, Scratch};
use crate::{Error, IoContext, Result};

fn exists(path: &Path) -> Error {
    Error::input(
        format!("{} already exists", path.display()),
        "docket never overwrites: choose another path or remove it",
    )
}

/// Fails early, before long work, if `path` is taken.
pub fn ensure_absent(path: &Path) -> Result<()> {
    if path.symlink_metadata().is_ok() { Err(exists(path)) } else { Ok(()) }
}

/// The folder that holds `path`, which is `.` for a bare name.
pub fn parent_of(path: &Path) -> &Path {
    path.parent().filter(|parent| *parent != Path::new("")).unwrap_or(Path::new("."))
}

/// A file that is written in pieces and appears only when finished.
pub struct StagedFile {
    // Closed before it is removed, as Windows wants.
    file: fs::File,
    scratch: Scratch,
    destination: PathBuf,
}

impl StagedFile {
    /// Starts a file that others may read.
    pub fn new(destination: &Path) -> Result<Self> {
        Self::with_mode(destination, SHARED)
    }

    /// Readable by its owner alone.
    pub fn private(destination: &Path) -> Result<Self> {
        Self::with_mode(destination, PRIVATE)
    }

    fn with_mode(destination: &Path, mode: u32) -> Result<Self> {
        let (scratch, file) = Scratch::file_in(parent_of(destination), mode).writing(destination)?;
        Ok(Self { file, scratch, destination: destination.to_owned() })
    }

    /// The file, to write to.
    pub fn file(&mut self) -> &mut fs::File {
        &mut self.file
    }

    /// Writes `bytes` to it.
    pub fn holding(mut self, bytes: impl AsRef<[u8]>) -> Result<Self> {
        self.file.write_all(bytes.as_ref()).writing(&self.destination)?;
        Ok(self)
    }

    /// Puts the file in place, unless something is there.
    pub fn finish(self) -> Result<()> {
        self.file.sync_all().writing(&self.destination)?;
        match self.scratch.finish(|path| {
            Ok::<_, std::io::Error>(TempPath::try_from_path(path)?.persist_noclobber(&self.destination)?)
        }) {
            Err(cause) if cause.kind() == ErrorKind::AlreadyExists => Err(exists(&self.destination)),
            placed => placed.writing(&self.destination),
        }
    }

    /// Puts the file in place of the one that is there, with that one's permissions.
    pub fn replace(self) -> Result<()> {
        if let Ok(old) = self.destination.metadata() {
            self.file.set_permissions(old.permissions()).writing(&self.destination)?;
        }
        self.file.sync_all().writing(&self.destination)?;
        self.scratch.finish(|path| fs::rename(path, &self.destination)).writing(&self.destination)
    }
}

/// Writes a new file, making its folder if need be.
pub fn create(path: &Path, bytes: impl AsRef<[u8]>) -> Result<()> {
    StagedFile::new(path)?.holding(bytes)?.finish()
}

/// Swaps a file's content in one step. For the few files that a command exists to edit. A link stays a link.
pub fn replace(path: &Path, bytes: impl AsRef<[u8]>) -> Result<()> {
    let target = if path.is_symlink() { &path.canonicalize().writing(path)? } else { path };
    StagedFile::new(target)?.holding(bytes)?.replace()
}

/// A folder that is filled out of sight and appears only when finished. Dropped unfinished, it vanishes.
pub struct StagedFolder {
    folder: Scratch,
    destination: PathBuf,
}

impl StagedFolder {
    /// Fails if `destination` is taken.
    pub fn new(destination: &Path) -> Result<Self> {
        ensure_absent(destination)?;
        let folder = Scratch::folder_in(parent_of(destination), SHARED)?;
        Ok(Self { folder, destination: destination.to_owned() })
    }

    /// Where to put files until it is finished.
    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    /// Puts the folder in place, unless something is there.
    pub fn finish(self) -> Result<()> {
        ensure_absent(&self.destination)?;
        self.folder.finish(|path| fs::rename(path, &self.destination)).writing(&self.destination)
    }
}

#[cfg(unix)]
#[test]
fn a_replaced_file_keeps_its_permissions_and_its_links() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let folder = tempfile::tempdir().unwrap();
    let [file, link] = ["file", "link"].map(|name| folder.path().join(name));
    StagedFile::private(&file).unwrap().finish().unwrap();
    symlink(&file, &link).unwrap();
    replace(&link, "new").unwrap();
    assert_eq!(
        (fs::read(&file).unwrap(), file.metadata().unwrap().permissions().mode() & 0o777),
        ("new".into(), 0o600)
    );
    assert_eq!((link.is_symlink(), folder.path().read_dir().unwrap().count()), (true, 2));
}
