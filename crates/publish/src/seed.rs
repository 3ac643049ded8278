//! The files that the Hub itself puts in a new Space. They are nobody's work.

use docket_hub::{CommitInfo, Tree};
use docket_receipt::{RepoId, RepoKind};

const TITLE: &str = "initial commit";
const NAMES: [&str; 4] = ["README.md", "index.html", "style.css", "app.py"];
const MAX_BYTES: u64 = 1024;

pub(crate) fn may_be_seed(repo: &RepoId, commit: &CommitInfo) -> bool {
    repo.kind == RepoKind::Space && commit.title == TITLE
}

/// Whether `root`, a repo's first commit, holds only the Hub's placeholders.
pub(crate) fn is_seed(repo: &RepoId, root: &CommitInfo, tree: &Tree) -> bool {
    let are_placeholders = tree.files.iter().all(|(path, file)| NAMES.contains(&&**path) && file.bytes <= MAX_BYTES);
    may_be_seed(repo, root) && are_placeholders && tree.irregular.is_empty()
}
