//! Facts about published data: whose text it holds, whether its links open, and what a Space reads.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{ReceiptId, RepoId, RepoPath, Sha256, TagName};

/// A dataset folder was compared with the corpus that the receipt rests on.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Index {
    pub records: u64,
    pub slots: u64,
    pub sources: Vec<TextSource>,
    /// The links that it offers to readers, if any.
    pub links: Option<LinkList>,
    pub generated: bool,
}

/// The records that one publisher gave under one licence.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct TextSource {
    pub name: String,
    /// As the source states it.
    pub license: Option<String>,
    pub records: u64,
}

/// A static Space was built for the dataset that the receipt rests on.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Space {
    pub dataset: DatasetPin,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct DatasetPin {
    /// Null, with `tag`, in a Space that was built only to be previewed.
    pub repo: Option<RepoId>,
    pub tag: Option<TagName>,
    /// The dataset's file that records all its others.
    pub manifest: RepoPath,
    pub manifest_sha256: Sha256,
}

/// The signer states that they may publish these sources of the corpus that the receipt rests on.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Authorisation {
    #[schemars(length(min = 1))]
    pub sources: Vec<String>,
    /// The one licence that they may be published under.
    pub license: String,
    /// Why, in the signer's words.
    pub statement: String,
}

/// A set of links and titles, whatever their order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct LinkList {
    pub sha256: Sha256,
    /// Distinct addresses.
    pub count: u64,
}

/// A sample of a list was opened. The receipt rests on every earlier draw that asked one of the same sites.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct LinkDraw {
    /// Its digest is the sample's seed.
    pub list: LinkList,
    /// In the order drawn.
    #[schemars(length(min = 1))]
    pub links: Vec<ProbedLink>,
    pub successes: u64,
    pub wilson_95: [f64; 2],
    pub loopback_allowed: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ProbedLink {
    pub url: String,
    pub verdict: LinkVerdict,
    /// Of the last answer, if there was one.
    pub status: Option<u16>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub redirected_to: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum LinkVerdict {
    /// The page shows the title. Every other verdict is a failure.
    Opened,
    NoTitle,
    #[serde(rename = "soft_404")]
    Soft404,
    HomeRedirect,
    BotWall,
    Parked,
    HttpError,
    RateLimited,
    RedirectLoop,
    Timeout,
    Unreachable,
    /// Not a public http(s) address, so it was not asked.
    RefusedAddress,
}

impl std::fmt::Display for LinkVerdict {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.pad(&serde_json::json!(self).as_str().unwrap_or_default().replace('_', " "))
    }
}

/// A reviewer overruled one verdict of a draw.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct LinkReview {
    pub draw: ReceiptId,
    pub url: String,
    pub opened: bool,
    pub reason: String,
}
