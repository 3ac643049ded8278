//! How a repo or a tag stands after an audit.

use schemars::JsonSchema;
use serde::{Serialize, Serializer};

/// How a repo compares with its receipts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
pub enum Standing {
    /// Every check was made, and held.
    #[strum(to_string = "matches its receipts")]
    Matches,
    /// There is a finding about it.
    #[strum(to_string = "differs from its receipts")]
    Differs,
    /// It should be there, and is not.
    #[strum(to_string = "missing from the Hub")]
    Missing,
    /// A receipt says that it was deleted, and the token proves it.
    #[strum(to_string = "deleted: absent even for its owner's token")]
    Deleted,
    #[strum(to_string = "consistent with deletion; without the owner's token a private repo looks the same, \
                     so this is not proof")]
    /// A receipt says that it was deleted, and the token cannot tell.
    DeletionUnproved,
    /// Its name is in use again.
    #[strum(to_string = "recorded as deleted, but on the Hub")]
    Returned,
    /// There is no finding, but some files could not be compared.
    #[strum(to_string = "only partly checked")]
    PartlyChecked,
    /// The Hub would not show it.
    #[strum(to_string = "not checked")]
    NotChecked,
    /// The audit was offline.
    #[strum(to_string = "not checked on its Hub")]
    HubNotAsked,
    /// Its receipts are about another Hub than the one that was asked.
    #[strum(to_string = "on another Hub, so not checked there")]
    OnAnotherHub,
}

impl Serialize for Standing {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// How a tag compares with its receipt.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema, strum::Display)]
#[serde(rename_all = "snake_case")]
pub enum TagStanding {
    /// It names the commit and the files that were signed.
    #[strum(to_string = "holds")]
    Holds,
    /// It names another commit.
    #[strum(to_string = "moved")]
    Moved,
    /// It is gone.
    #[strum(to_string = "deleted")]
    Deleted,
    /// It names its commit, but does not serve what was signed.
    #[strum(to_string = "does not serve what was signed")]
    Differs,
    /// It holds now, but once named another commit.
    #[strum(to_string = "was moved, and the publisher signed for that")]
    MovedAndAdopted,
    /// It is gone, and an adoption says so.
    #[strum(to_string = "was deleted, and the publisher signed for that")]
    DeletedAndAdopted,
    /// Its files were not compared with the Hub.
    #[strum(to_string = "not checked")]
    NotChecked,
}

impl TagStanding {
    /// Whether the recorded commit and licence are known not to be what the name now gives.
    pub fn is_broken(self) -> bool {
        matches!(self, Self::Moved | Self::Deleted | Self::Differs | Self::DeletedAndAdopted)
    }
}
