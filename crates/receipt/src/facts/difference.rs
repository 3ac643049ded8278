//! Ways in which a Hub, a ledger or a folder is not as a receipt says.

use docket_base::visible;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::names::string_serde;

/// Something that is not as a receipt says.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Difference {
    pub scope: Scope,
    /// What happened, in a word or two, such as `tag moved` or `file changed`.
    #[schemars(with = "String")]
    pub kind: DifferenceKind,
    /// The tag, file or receipt that it happened to.
    pub subject: String,
    pub expected: String,
    pub observed: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Scope {
    Ledger,
    Repo,
    Tag,
    Main,
    Folder,
}

/// Spelled as receipts and reports have it.
#[derive(Clone, Debug, PartialEq, Eq, strum::Display, strum::EnumString)]
pub enum DifferenceKind {
    #[strum(serialize = "unreadable receipt")]
    UnreadableReceipt,
    #[strum(serialize = "edited receipt")]
    EditedReceipt,
    #[strum(serialize = "gap in the chain")]
    Gap,
    #[strum(serialize = "receipt dropped")]
    ReceiptDropped,
    #[strum(serialize = "no receipt")]
    NoReceipt,
    #[strum(serialize = "untrusted signer")]
    UntrustedSigner,
    #[strum(serialize = "signed after revocation")]
    SignedAfterRevocation,
    #[strum(serialize = "crossed chains")]
    CrossedChains,
    #[strum(serialize = "fork")]
    Fork,
    #[strum(serialize = "policy not met")]
    PolicyNotMet,
    #[strum(serialize = "failed check")]
    FailedCheck,
    #[strum(serialize = "wrong interval")]
    WrongInterval,
    #[strum(serialize = "wrong sample")]
    WrongSample,
    #[strum(serialize = "viewer")]
    Viewer,
    #[strum(serialize = "repo missing")]
    RepoMissing,
    #[strum(serialize = "deleted name is back")]
    DeletedNameIsBack,
    #[strum(serialize = "renamed")]
    Renamed,
    #[strum(serialize = "visibility changed")]
    VisibilityChanged,
    #[strum(serialize = "gating changed")]
    GatingChanged,
    #[strum(serialize = "tag added")]
    TagAdded,
    #[strum(serialize = "tag moved")]
    TagMoved,
    #[strum(serialize = "tag deleted")]
    TagDeleted,
    #[strum(serialize = "tag recorded twice")]
    TagRecordedTwice,
    #[strum(serialize = "branch named like a tag")]
    BranchNamedLikeTag,
    #[strum(serialize = "main moved")]
    MainMoved,
    #[strum(serialize = "history rewritten")]
    HistoryRewritten,
    #[strum(serialize = "file added")]
    FileAdded,
    #[strum(serialize = "file changed")]
    FileChanged,
    #[strum(serialize = "file missing")]
    FileMissing,
    #[strum(serialize = "content differs")]
    ContentDiffers,
    #[strum(serialize = "content lost")]
    ContentLost,
    /// Read from a receipt of a later docket.
    #[strum(default)]
    Unknown(String),
}
string_serde!(DifferenceKind);

impl Difference {
    pub fn new(
        scope: Scope,
        kind: DifferenceKind,
        subject: impl ToString,
        expected: impl ToString,
        observed: impl ToString,
    ) -> Self {
        Self {
            scope,
            kind,
            subject: subject.to_string(),
            expected: expected.to_string(),
            observed: observed.to_string(),
        }
    }
}

impl std::fmt::Display for Difference {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        let Self { kind, subject, expected, observed, .. } = self;
        formatter.write_str(&visible::line(&format!("{kind}: {subject} (expected {expected}; observed {observed})")))
    }
}
