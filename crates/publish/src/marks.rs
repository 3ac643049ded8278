//! The lines in docket's commit messages by which any clone can tell how far a change has got.

use docket_hub::CommitInfo;
use docket_receipt::Sha256;

const CONTENT_MARK: &str = "Docket-Content: ";

/// For commit `number` of the `total` that lead to `content`.
pub(crate) fn description(content: Sha256, number: usize, total: usize) -> String {
    format!("{CONTENT_MARK}{content}\nDocket-Batch: {number}/{total}")
}

/// The content digest that one of docket's commits carries.
pub(crate) fn marked_content(commit: &CommitInfo) -> Option<Sha256> {
    commit.message.split_once(CONTENT_MARK)?.1.get(..64)?.parse().ok()
}
