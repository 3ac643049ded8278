//! Checks, and how each went.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::names::string_serde;

/// Every check that docket makes, spelled as receipts store it.
#[derive(Clone, Debug, PartialEq, Eq, strum::Display, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
#[expect(missing_docs, reason = "each is its own name in the manual and in reports")]
pub enum CheckName {
    // The gate.
    #[strum(serialize = "allow-list")]
    AllowList,
    Names,
    Formats,
    Pickles,
    Secrets,
    #[strum(serialize = "licence")]
    License,
    #[strum(serialize = "licence text")]
    LicenseText,
    #[strum(serialize = "file records")]
    FileRecords,
    Privacy,
    #[strum(serialize = "earlier files")]
    EarlierFiles,
    Evidence,
    Rights,
    Links,
    #[strum(serialize = "dataset pin")]
    DatasetPin,
    Gating,
    Source,

    // A change to a Hub.
    Hub,
    History,
    Content,
    Inventory,
    Untouched,
    Attributes,
    Reload,
    Head,
    Tags,
    Settings,
    Access,
    #[strum(serialize = "anonymous download")]
    AnonymousDownload,
    #[strum(serialize = "dataset viewer")]
    DatasetViewer,
    Policy,
    Card,
    #[strum(serialize = "old terms")]
    OldTerms,

    // Adoptions, imports and deletions.
    Gate,
    Completion,
    Claims,
    Copy,
    Absence,
    #[strum(serialize = "last state")]
    LastState,

    // The steps that come before a release.
    Accounting,
    Catalog,
    Coverage,
    Records,
    Chemistry,
    Topics,
    Finder,
    Learning,
    #[strum(serialize = "held-out queries")]
    HeldOutQueries,
    #[strum(serialize = "supervised policy")]
    SupervisedPolicy,
    #[strum(serialize = "reinforce policy")]
    ReinforcePolicy,
    Tensors,
    #[strum(serialize = "reload parity")]
    ReloadParity,
    Prediction,
    #[strum(serialize = "one corpus")]
    OneCorpus,
    #[strum(serialize = "live evaluation")]
    LiveEvaluation,
    Files,
    Rows,
    Shards,
    Search,

    /// Read from a receipt of a later docket. Its outcome counts like any other.
    #[strum(default)]
    Unknown(String),
}
string_serde!(CheckName);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[expect(missing_docs, reason = "a comment here would change a released schema")]
pub enum Outcome {
    Passed,
    Failed,
    NotChecked,
}

/// One check, as it really went.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[expect(missing_docs, reason = "a comment here would change a released schema")]
pub struct Check {
    #[schemars(with = "String")]
    pub name: CheckName,
    pub outcome: Outcome,
    /// What was compared with what, or why nothing was.
    pub how: String,
}

impl Check {
    /// A check that was made.
    pub fn new(name: CheckName, passed: bool, how: impl Into<String>) -> Self {
        Self { name, outcome: if passed { Outcome::Passed } else { Outcome::Failed }, how: how.into() }
    }

    /// A check that was not made, with the reason.
    pub fn not_checked(name: CheckName, why: impl Into<String>) -> Self {
        Self { name, outcome: Outcome::NotChecked, how: why.into() }
    }
}

impl std::fmt::Display for Check {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        let outcome = match self.outcome {
            Outcome::Passed => "passed",
            Outcome::Failed => "FAILED",
            Outcome::NotChecked => "not checked",
        };
        write!(formatter, "{outcome:<11}  {}: {}", self.name, self.how)
    }
}
