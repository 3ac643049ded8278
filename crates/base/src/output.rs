//! Outputs appear whole or not at all, and are never overwritten by accident.

use std::fs;
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use tempfile::{Builder, NamedTempFile, TempDir};

use crate::{Error, IoContext, Result};

/// Work in progress sits beside its destination under this prefix, so that a rename can finish it.
pub const PARTIAL_PREFIX: &str = ".partial-";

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

fn parent_of(path: &Path) -> Result<&Path> {
    let parent = path.parent().filter(|parent| *parent != Path::new("")).unwrap_or(Path::new("."));
    fs::create_dir_all(parent).writing(parent)?;
    Ok(parent)
}

#[cfg_attr(not(unix), expect(unused_variables))]
fn partial(mode: u32) -> Builder<'static, 'static> {
    let mut builder = Builder::new();
    builder.prefix(PARTIAL_PREFIX);
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(mode));
    builder
}

/// A file that is written in pieces and appears only when finished.
pub struct StagedFile {
    file: NamedTempFile,
    destination: PathBuf,
}

impl StagedFile {
    pub fn new(destination: &Path) -> Result<Self> {
        Self::with_mode(destination, 0o666)
    }

    /// Readable by its owner alone.
    pub fn private(destination: &Path) -> Result<Self> {
        Self::with_mode(destination, 0o600)
    }

    fn with_mode(destination: &Path, mode: u32) -> Result<Self> {
        let file = partial(mode).tempfile_in(parent_of(destination)?).writing(destination)?;
        Ok(Self { file, destination: destination.to_owned() })
    }

    pub fn file(&mut self) -> &mut fs::File {
        self.file.as_file_mut()
    }

    pub fn holding(mut self, bytes: impl AsRef<[u8]>) -> Result<Self> {
        self.file.as_file_mut().write_all(bytes.as_ref()).writing(&self.destination)?;
        Ok(self)
    }

    /// Puts the file in place, unless something is there.
    pub fn finish(self) -> Result<()> {
        self.file.as_file().sync_all().writing(&self.destination)?;
        match self.file.persist_noclobber(&self.destination) {
            Err(failure) if failure.error.kind() == ErrorKind::AlreadyExists => Err(exists(&self.destination)),
            placed => placed.map(drop).map_err(|failure| failure.error).writing(&self.destination),
        }
    }

    /// Puts the file in place of the one that is there.
    pub fn replace(self) -> Result<()> {
        self.file.as_file().sync_all().writing(&self.destination)?;
        self.file.persist(&self.destination).map(drop).map_err(|failure| failure.error).writing(&self.destination)
    }
}

/// Writes a new file, making its folder if need be.
pub fn create(path: &Path, bytes: impl AsRef<[u8]>) -> Result<()> {
    StagedFile::new(path)?.holding(bytes)?.finish()
}

/// Swaps a file's content in one step. For the few files that a command exists to edit.
pub fn replace(path: &Path, bytes: impl AsRef<[u8]>) -> Result<()> {
    StagedFile::new(path)?.holding(bytes)?.replace()
}

/// A folder that is filled out of sight and appears only when finished. Dropped unfinished, it vanishes.
pub struct StagedFolder {
    folder: TempDir,
    destination: PathBuf,
}

impl StagedFolder {
    pub fn new(destination: &Path) -> Result<Self> {
        ensure_absent(destination)?;
        let folder = partial(0o777).tempdir_in(parent_of(destination)?).writing(destination)?;
        Ok(Self { folder, destination: destination.to_owned() })
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    pub fn finish(mut self) -> Result<()> {
        ensure_absent(&self.destination)?;
        fs::rename(self.folder.path(), &self.destination).writing(&self.destination)?;
        self.folder.disable_cleanup(true);
        Ok(())
    }
}
