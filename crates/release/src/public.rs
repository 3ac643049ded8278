//! What a stranger gets from a repo once it is public.

use std::time::Duration;

use docket_base::progress::counted;
use docket_base::{Exit, Result};
use docket_hub::{Hub, Viewed};
use docket_receipt::{Check, GitId, Inventory, RepoId};

const DOWNLOAD: &str = "anonymous download";
const VIEWER: &str = "dataset viewer";
const VIEWER_PAUSE: Duration = Duration::from_secs(15);

/// How often a release asks a viewer that is still reading the commit. An audit asks again later.
pub(crate) const VIEWER_TRIES: u32 = 8;

pub(crate) fn download(hub: &Hub, repo: &RepoId, commit: &GitId, files: &Inventory, is_open: bool) -> Result<Check> {
    if !is_open {
        return Ok(Check::not_checked(DOWNLOAD, "the repo is private or gated"));
    }
    match hub.anonymous().fetch(repo, commit, files, None) {
        Ok(served) => Ok(Check::new(DOWNLOAD, true, format!("{} hashed", counted(served.len(), "file")))),
        Err(error) if error.exit == Exit::Refused => Ok(Check::new(DOWNLOAD, false, error.message)),
        Err(error) => Err(error),
    }
}

pub(crate) fn viewer(hub: &Hub, repo: &RepoId, commit: &GitId, records: u64, tries: u32) -> Check {
    match hub.viewed(repo, commit) {
        Viewed::Rows(rows) => Check::new(VIEWER, rows == records, format!("it shows {rows} rows of {records}")),
        Viewed::NotYet if tries > 1 => {
            std::thread::sleep(VIEWER_PAUSE);
            viewer(hub, repo, commit, records, tries - 1)
        }
        Viewed::NotYet => {
            Check::not_checked(VIEWER, "it has not finished reading this commit; `docket audit` asks again")
        }
        Viewed::Unavailable(why) => Check::not_checked(VIEWER, why),
    }
}
