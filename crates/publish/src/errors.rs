//! What to say when a repo is not where, or not as, a command needs it.

use docket_base::Error;
use docket_receipt::RepoId;

pub(crate) fn vanished(repo: &RepoId) -> Error {
    Error::unfinished(
        format!("{repo} is not on the Hub, or is hidden from you"),
        format!("check the name, --hub and HF_TOKEN; if it was deleted on the website, run `docket adopt {repo}`"),
    )
}

pub(crate) fn renamed(old: &RepoId, new: &RepoId) -> Error {
    Error::refused(format!("{old} was renamed to {new}"), format!("run `docket adopt {new}`, and use that name"))
}

pub(crate) fn overtaken(repo: &RepoId) -> Error {
    Error::refused(
        format!("someone else changed {repo} while docket was working on it"),
        "their work is untouched: run the same command again to see what it was and what to do",
    )
}
