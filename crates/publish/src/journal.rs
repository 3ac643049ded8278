//! The journal of unfinished Hub changes, `.docket/journal.sqlite`.
//!
//! The Hub itself shows how far a release got, so a fresh clone can finish one. The journal adds what the Hub cannot:
//! it lets one docket at a time change a workspace, names what is half done, and keeps what was seen of a repo
//! between its deletion and the receipt.

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};

use docket_base::{Error, IoContext, Result};
use docket_receipt::{HubId, RepoId, Workspace};
use rusqlite::{Connection, ErrorCode, OptionalExtension, params};

const SETUP: &str = "PRAGMA locking_mode = EXCLUSIVE; PRAGMA journal_mode = WAL;
    CREATE TABLE IF NOT EXISTS jobs (
        hub TEXT NOT NULL, repo TEXT NOT NULL COLLATE NOCASE, action TEXT NOT NULL, step TEXT NOT NULL, memo TEXT,
        PRIMARY KEY (hub, repo));";

pub struct Job {
    pub action: String,
    /// The last step that was begun.
    pub step: String,
    pub memo: Option<String>,
}

/// Holds the workspace's lock until dropped, or until the process dies.
pub struct Journal {
    connection: Connection,
    path: PathBuf,
    hub: String,
    // Last, so that the database is closed before another docket may open it.
    _lock: File,
}

/// Not SQLite's own lock, which is taken in stages: two that start together could each block the other.
fn lock(path: &Path) -> Result<File> {
    let file = File::options().write(true).create(true).truncate(false).open(path).writing(path)?;
    match file.try_lock() {
        Err(TryLockError::WouldBlock) => Err(Error::unfinished(
            "another docket is changing this workspace",
            "wait for it to end, then run the same command again",
        )),
        locked => locked.writing(path).map(|()| file),
    }
}

impl Journal {
    pub fn open(workspace: &Workspace, hub: &HubId) -> Result<Self> {
        let folder = workspace.join(".docket");
        fs::create_dir_all(&folder).writing(&folder)?;
        let _lock = lock(&folder.join("lock"))?;
        fs::write(folder.join(".gitignore"), "*\n").writing(&folder)?;
        let path = folder.join("journal.sqlite");
        let connection = Connection::open(&path).writing(&path)?;
        let set_up = connection.execute_batch(SETUP);
        match set_up.as_ref().err().and_then(rusqlite::Error::sqlite_error_code) {
            Some(ErrorCode::NotADatabase | ErrorCode::DatabaseCorrupt) => Err(Error::input(
                format!("{} is damaged", path.display()),
                "remove it and run the same command again: the Hub shows how far the work got",
            )),
            _ => set_up.writing(&path).map(|()| Self { connection, path, hub: hub.to_string(), _lock }),
        }
    }

    /// Notes a step before it is taken.
    pub fn begin(&self, repo: &RepoId, action: &str, step: &str, memo: Option<&str>) -> Result<()> {
        let row = params![self.hub, repo.to_string(), action, step, memo];
        self.connection.execute("REPLACE INTO jobs VALUES (?, ?, ?, ?, ?)", row).map(drop).writing(&self.path)
    }

    pub fn job(&self, repo: &RepoId) -> Result<Option<Job>> {
        let query = "SELECT action, step, memo FROM jobs WHERE hub = ? AND repo = ?";
        let job = |row: &rusqlite::Row| Ok(Job { action: row.get(0)?, step: row.get(1)?, memo: row.get(2)? });
        self.connection.query_row(query, params![self.hub, repo.to_string()], job).optional().reading(&self.path)
    }

    pub fn finish(&self, repo: &RepoId) -> Result<()> {
        let row = params![self.hub, repo.to_string()];
        self.connection.execute("DELETE FROM jobs WHERE hub = ? AND repo = ?", row).map(drop).writing(&self.path)
    }
}

#[test]
fn of_those_that_start_together_exactly_one_gets_the_lock() {
    let hub = "https://hub.example".parse().unwrap();
    for _ in 0..200 {
        let folder = tempfile::tempdir().unwrap();
        let start = std::sync::Barrier::new(4);
        let open = || {
            start.wait();
            Journal::open(&Workspace::new(folder.path()), &hub)
        };
        let opened = std::thread::scope(|scope| [(); 4].map(|()| scope.spawn(open)).map(|it| it.join().unwrap()));
        let refusals = Vec::from_iter(opened.iter().filter_map(|it| Some(it.as_ref().err()?.to_string())));
        assert_eq!(refusals, ["another docket is changing this workspace"; 3]);
    }
}
