//! The `docket-receipts` branch, on which a repo's receipts travel with it.

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use docket_base::progress::ProgressBar;
use docket_base::{Error, Exit, Result};
use docket_hub::{Hub, Landing, MAIN, NewCommit, Upload};
use docket_receipt::{Damage, FileRecord, GitId, Ledger, Receipt, ReceiptId, RepoId, RepoPath, Sha256};
use regex::Regex;

use docket_base::pattern;

/// The branch's name.
pub const BRANCH: &str = "docket-receipts";

/// As docket names them. The branch starts from `main`, which may have a `receipts` folder of its own.
pub(crate) static RECEIPT_PATH: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^receipts/[0-9T.]+Z-[a-z-]+-[0-9a-f]{12}\.json$"));

pub(crate) fn holds(record: &FileRecord, receipt: &Receipt) -> bool {
    FileRecord::of(receipt.text.as_bytes(), record.blob_format()).is_same(record)
}

/// What a branch was found to hold.
#[derive(Default)]
pub struct Fetched {
    /// Every sound receipt there.
    pub on_branch: HashSet<ReceiptId>,
    /// How many of those the ledger lacked.
    pub new: usize,
}

/// Adds to `ledger` the receipts at `head` that it lacks, and notes damaged ones in it.
pub fn fetch(hub: &Hub, repo: &RepoId, head: &GitId, ledger: &mut Ledger) -> Result<Fetched> {
    let known: HashMap<String, &Receipt> = ledger.all().into_iter().map(|it| (it.file_name(), it)).collect();
    let mut files = hub.tree(repo, head)?.files;
    let mut fetched = Fetched::default();
    files.retain(|path, _| RECEIPT_PATH.is_match(path));
    files.retain(|path, record| {
        let same = known.get(path.file_name()).filter(|receipt| holds(record, receipt));
        fetched.on_branch.extend(same.map(|receipt| receipt.id));
        same.is_none()
    });
    let read = |&(path, record): &(&RepoPath, &FileRecord)| {
        let file = format!("{path} on the {BRANCH} branch of {repo}");
        match hub.read(repo, head, path, record).and_then(|bytes| Receipt::parse(&bytes, &file)) {
            Err(error) if error.exit() == Exit::Unfinished => Err(error),
            // The Hub is not our input, so even an unreadable file there is a difference.
            read => Ok(read.map_err(|error| {
                let help = "restore the file on that branch from the workspace's copy, or remove it there";
                Damage { file, error: Error::refused(error.to_string(), help) }
            })),
        }
    };
    for read in hub.each(&Vec::from_iter(&files), read)? {
        match read {
            Ok(receipt) => {
                fetched.on_branch.insert(receipt.id);
                fetched.new += 1;
                ledger.insert(receipt);
            }
            Err(damage) => ledger.damage.push(damage),
        }
    }
    Ok(fetched)
}

/// Puts on the branch those of `receipts` that it lacks. `head` is where the caller last saw it, if it existed.
/// Returns false if someone else has moved it since.
pub(crate) fn push(hub: &Hub, repo: &RepoId, head: Option<&GitId>, receipts: &[&Receipt]) -> Result<bool> {
    let parent = match head {
        Some(head) => head.clone(),
        None => {
            // From the first commit, so that the branch keeps no later content alive.
            let first = hub.commits(repo, MAIN, |_| false)?.pop();
            let first = first.ok_or_else(|| Error::unfinished(format!("{repo} has no commits"), "try again"))?.id;
            hub.branch(repo, BRANCH, &first)?;
            first
        }
    };
    let files = hub.tree(repo, &parent)?.files;
    let upload = |receipt: &&Receipt| {
        let path: RepoPath = format!("receipts/{}", receipt.file_name()).parse().ok()?;
        (!files.get(&path).is_some_and(|record| holds(record, receipt))).then(|| Upload::of_text(path, &receipt.text))
    };
    let uploads: Vec<Upload> = receipts.iter().filter_map(upload).collect();
    if uploads.is_empty() {
        return Ok(true);
    }
    let is_new = !files.keys().any(|path| RECEIPT_PATH.is_match(path));
    let deletions: Vec<RepoPath> = if is_new { files.into_keys().collect() } else { Vec::new() };
    let digests: Vec<Sha256> = uploads.iter().map(|upload| upload.sha256).collect();
    let description = format!("Docket-Receipts: {}", Sha256::of_json(&digests));
    let commit = NewCommit {
        branch: BRANCH,
        parent: &parent,
        title: "Add receipts",
        description: &description,
        uploads: &uploads,
        deletions: &deletions,
    };
    Ok(hub.commit(repo, &commit, &ProgressBar::hidden(), || Ok(()))? != Landing::Overtaken)
}
