//! What a stranger gets from a repo once it is public.

use std::time::Duration;

use docket_base::progress::counted;
use docket_base::{Exit, Result};
use docket_hub::{Hub, Viewed};
use docket_receipt::facts::{Access, Gating, Visibility};
use docket_receipt::{Check, CheckName, GitId, Inventory, RepoId};

const VIEWER_PAUSE: Duration = Duration::from_secs(15);

/// How often a release asks a viewer that is still reading the commit. An audit asks again later.
pub const VIEWER_TRIES: u32 = 8;

/// A gated repo serves no stranger, so its files are downloaded with the token.
pub fn download(hub: &Hub, repo: &RepoId, commit: &GitId, files: &Inventory, access: Access) -> Result<Check> {
    if access.visibility == Visibility::Private {
        return Ok(Check::not_checked(CheckName::AnonymousDownload, "the repo is private"));
    }
    let (reader, manner) = match access.gating {
        Gating::Off => (hub.anonymous(), ""),
        _ => (hub.clone(), ", with the token, as the repo is gated"),
    };
    match reader.fetch(repo, commit, files, None) {
        Ok(served) => Ok(Check::new(
            CheckName::AnonymousDownload,
            true,
            format!("{} hashed{manner}", counted(served.len(), "file")),
        )),
        Err(error) if error.exit() == Exit::Refused => {
            Ok(Check::new(CheckName::AnonymousDownload, false, error.to_string()))
        }
        Err(error) => Err(error),
    }
}

/// Holds the viewer's count of rows against `records`, asking up to `tries` times.
pub fn viewer(hub: &Hub, repo: &RepoId, commit: &GitId, records: u64, tries: u32) -> Check {
    match hub.viewed(repo, commit) {
        Viewed::Rows(rows) => {
            Check::new(CheckName::DatasetViewer, rows == records, format!("it shows {rows} rows of {records}"))
        }
        Viewed::NotYet if tries > 1 => {
            std::thread::sleep(VIEWER_PAUSE);
            viewer(hub, repo, commit, records, tries - 1)
        }
        Viewed::NotYet => Check::not_checked(
            CheckName::DatasetViewer,
            "it has not finished reading this commit; `docket audit` asks again",
        ),
        Viewed::Unavailable(why) => Check::not_checked(CheckName::DatasetViewer, why),
    }
}
