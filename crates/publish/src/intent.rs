//! How a repo should end up, and where the bytes for that come from.

use std::collections::BTreeMap;
use std::time::SystemTime;

use docket_base::Result;
use docket_base::progress::ProgressBar;
use docket_hub::{Content, Upload};
use docket_receipt::facts::{Exposed, Gating, NamedPolicy, Visibility};
use docket_receipt::{Check, FileRecord, Inventory, ReceiptId, RepoId, RepoPath, TagName, folder};

/// Where a file's bytes come from.
#[derive(Clone, Debug)]
pub struct FileSource {
    pub upload: Upload,
    /// The Hub stores binary files in LFS, so only text counts against a commit's size.
    pub is_text: bool,
    /// When the gate read it.
    pub modified: Option<SystemTime>,
}

/// Why a repo is changed.
#[derive(Clone, Debug)]
pub enum Purpose {
    /// To hold a folder that passed this policy.
    Release(NamedPolicy),
    /// To carry another licence.
    Relicense {
        /// `None` for a repo that has never had one.
        policy: Option<NamedPolicy>,
        /// What its card named before.
        previous_licenses: Vec<String>,
    },
}

impl Purpose {
    /// As the journal and the plan's digest spell it.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Release(_) => "release",
            Self::Relicense { .. } => "relicense",
        }
    }

    /// The policy that the change obeys, if it has one.
    pub fn policy(&self) -> Option<&NamedPolicy> {
        match self {
            Self::Release(policy) => Some(policy),
            Self::Relicense { policy, .. } => policy.as_ref(),
        }
    }
}

/// How one repo should end up.
#[derive(Clone, Debug)]
pub struct Intent {
    /// In the Hub's own spelling.
    pub repo: RepoId,
    /// A release or a relicensing.
    pub purpose: Purpose,
    /// All that `main` is to hold.
    pub files: Inventory,
    /// For every file that may have to be sent.
    pub sources: BTreeMap<RepoPath, FileSource>,
    /// The Hub ids that the card names.
    pub licenses: Vec<String>,
    /// The tag to make, if any.
    pub tag: Option<TagName>,
    /// `None` leaves it as it is.
    pub visibility: Option<Visibility>,
    /// `None` leaves it as it is.
    pub gating: Option<Gating>,
    /// What may become readable although it passed no gate.
    pub exposed: Vec<Exposed>,
    /// Files that the Hub lists but has purged, and that are to be sent again.
    pub resend: Vec<RepoPath>,
    /// Needed to create a Space.
    pub space_sdk: Option<String>,
    /// Whether receipts go on the repo's branch.
    pub receipts_travel: bool,
    /// The most that one commit may change.
    pub files_per_commit: usize,
    /// The receipts that the new one will rest on.
    pub evidence: Vec<ReceiptId>,
    /// Those made so far.
    pub checks: Vec<Check>,
}

impl Intent {
    /// Whether the model must be loaded from the Hub before it is tagged.
    pub fn demands_reload(&self) -> bool {
        matches!(&self.purpose, Purpose::Release(policy) if policy.rules.reload)
    }
}

/// Gives the wanted files the git blob ids that they need to be compared with `others`.
pub(crate) fn learn_blob_ids(intent: &mut Intent, others: &Inventory) -> Result<()> {
    for (path, record) in intent.files.iter_mut().filter(|(_, record)| record.git_blob.is_none()) {
        let format = others.get(path).filter(|other| other.bytes == record.bytes).and_then(FileRecord::blob_format);
        let (Some(_), Some(FileSource { upload, .. })) = (format, intent.sources.get(path)) else { continue };
        let read = match &upload.content {
            Content::File(location) => folder::hash_file(location, format, &ProgressBar::hidden())?,
            Content::Text(text) => FileRecord::of(text.as_bytes(), format),
        };
        if !read.is_same(record) {
            return Err(upload.edited());
        }
        record.learn(&read);
    }
    Ok(())
}

/// Fails if a file has been written to since the gate read it.
pub(crate) fn ensure_unedited(intent: &Intent) -> Result<()> {
    let is_edited = |source: &&FileSource| match &source.upload.content {
        Content::File(path) => {
            !path.metadata().is_ok_and(|now| (now.len(), now.modified().ok()) == (source.upload.bytes, source.modified))
        }
        Content::Text(_) => false,
    };
    intent.sources.values().find(is_edited).map_or(Ok(()), |source| Err(source.upload.edited()))
}
