//! How a repo or a tag stands after an audit.

use serde::{Serialize, Serializer};

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
pub enum Standing {
    #[strum(to_string = "matches its receipts")]
    Matches,
    #[strum(to_string = "differs from its receipts")]
    Differs,
    #[strum(to_string = "missing from the Hub")]
    Missing,
    #[strum(to_string = "deleted: absent even for its owner's token")]
    Deleted,
    #[strum(
        to_string = "consistent with deletion; without the owner's token a private repo looks the same, so this is not proof"
    )]
    DeletionUnproved,
    #[strum(to_string = "recorded as deleted, but on the Hub")]
    Returned,
    #[strum(to_string = "only partly checked")]
    PartlyChecked,
    #[strum(to_string = "not checked")]
    NotChecked,
    #[strum(to_string = "not checked on its Hub")]
    HubNotAsked,
    #[strum(to_string = "on another Hub, so not checked there")]
    OnAnotherHub,
}

impl Serialize for Standing {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, strum::Display)]
#[serde(rename_all = "snake_case")]
pub enum TagStanding {
    #[strum(to_string = "holds")]
    Holds,
    #[strum(to_string = "moved")]
    Moved,
    #[strum(to_string = "deleted")]
    Deleted,
    /// It names its commit, but does not serve what was signed.
    #[strum(to_string = "does not serve what was signed")]
    Differs,
    #[strum(to_string = "was moved, and the publisher signed for that")]
    MovedAndAdopted,
    #[strum(to_string = "was deleted, and the publisher signed for that")]
    DeletedAndAdopted,
    #[strum(to_string = "not checked")]
    NotChecked,
}

impl TagStanding {
    /// Whether the recorded commit and licence are known not to be what the name now gives.
    pub fn is_broken(self) -> bool {
        matches!(self, Self::Moved | Self::Deleted | Self::Differs | Self::DeletedAndAdopted)
    }
}
