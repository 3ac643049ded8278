//! Local files against a receipt or a Model Signing bundle, with no Hub.

use std::collections::BTreeMap;
use std::path::Path;

use docket_base::{Error, Result, output};
use docket_receipt::facts::{Difference, DifferenceKind, Scope};
use docket_receipt::folder::{self, Symlinks};
use docket_receipt::{
    Change, FileRecord, GitId, Inventory, KeyChoice, Ledger, Outcome, Receipt, RepoPath, Sha256, TagName, Trust,
    Verdict, changes,
};

use crate::audit::unmet_checks;
use crate::keys::Keys;
use docket_publish::observe::{ABSENT, described_differences};

/// How a folder compares with what was signed.
#[derive(Default)]
pub struct Comparison {
    /// How many files were signed.
    pub files: usize,
    /// Changed, missing and extra files, and the receipt's own failed checks.
    pub differences: Vec<Difference>,
    /// Files that have only a digest that cannot be computed here, and anything else that could not be checked.
    pub not_checked: Vec<String>,
}

impl Comparison {
    /// `keys` says who chose the key that the signature was checked with.
    pub fn verdict(&self, keys: KeyChoice) -> Verdict {
        let failed = self.differences.iter().map(|_| Outcome::Failed);
        Verdict::of(failed.chain(self.not_checked.iter().map(|_| Outcome::NotChecked)), keys)
    }
}

/// One state of a repo that a receipt records. An adoption has one for `main`, and one for each older tag.
pub struct Revision<'a> {
    /// `None` for a receipt that is about no repo.
    pub commit: Option<&'a GitId>,
    /// The tags that the receipt records at that commit.
    pub tags: Vec<&'a TagName>,
    files: Option<&'a Inventory>,
}

/// `main` first.
fn revisions(receipt: &Receipt) -> Vec<Revision<'_>> {
    let repo = receipt.facts.repo();
    let mut revisions =
        vec![Revision { commit: repo.map(|repo| &repo.commit), tags: Vec::new(), files: Some(&receipt.files) }];
    for (name, tag) in repo.into_iter().flat_map(|repo| &repo.tags) {
        match revisions.iter_mut().find(|revision| revision.commit == Some(&tag.commit)) {
            Some(revision) => revision.tags.push(name),
            None => revisions.push(Revision { commit: Some(&tag.commit), tags: vec![name], files: tag.files.as_ref() }),
        }
    }
    revisions
}

/// Fails unless `keys` accept the receipt, and says where its key came from.
///
/// Rotations and revocations are read from the receipts beside `file`.
pub fn ensure_trusted(receipt: &Receipt, file: &Path, keys: Option<&Keys>) -> Result<String> {
    let origin = Keys::origin(keys);
    let Some(keys) = keys.filter(|keys| !Trust::new(&keys.file, &Ledger::default()).accepts(receipt)) else {
        return Ok(origin);
    };
    let trust = Trust::new(&keys.file, &Ledger::read(output::parent_of(file))?);
    trust.require(receipt)?;
    Ok(match trust.keys.get(&receipt.signer).copied().flatten() {
        Some(rotation) => format!("by rotation {}, from a key {origin}", rotation.short()),
        None => origin,
    })
}

/// Compares the folder with `tag`, or else with whichever of the receipt's revisions it is nearest to.
pub fn against_receipt<'a>(
    root: &Path,
    receipt: &'a Receipt,
    tag: Option<&TagName>,
    ignored: &[String],
) -> Result<(Revision<'a>, Comparison)> {
    let mut revisions = revisions(receipt);
    revisions.retain(|revision| tag.map_or(revision.files.is_some(), |tag| revision.tags.contains(&tag)));
    let folder = Folder::read(root, &Vec::from_iter(revisions.iter().filter_map(|revision| revision.files)), ignored)?;
    let compared = revisions.into_iter().map(|revision| {
        let comparison = match revision.files {
            Some(files) => folder.compare(files, FileRecord::to_string),
            None => Comparison {
                not_checked: vec!["the receipt gives this tag's commit, but not its files".to_owned()],
                ..Comparison::default()
            },
        };
        (revision, comparison)
    });
    let nearest = compared.min_by_key(|(_, it)| (it.differences.len(), it.not_checked.len()));
    let (revision, mut comparison) = nearest.ok_or_else(|| {
        let message = format!("receipt {} records no tag {}", receipt.id.short(), tag.map_or("", |tag| tag));
        Error::input(message, "`docket receipt list` shows which receipt has each tag")
    })?;
    let (failed, unmade) = unmet_checks(receipt);
    comparison.differences.extend(failed);
    comparison.not_checked.extend(unmade);
    Ok((revision, comparison))
}

/// For a Model Signing bundle, which states no sizes.
pub fn against_digests(root: &Path, digests: &BTreeMap<RepoPath, Sha256>, ignored: &[String]) -> Result<Comparison> {
    let record = |digest: &Sha256| FileRecord { sha256: Some(*digest), ..FileRecord::default() };
    let mut expected: Inventory = digests.iter().map(|(path, digest)| (path.clone(), record(digest))).collect();
    let folder = Folder::read(root, &[&expected], ignored)?;
    // Each is given the size that was found, so that only digests decide.
    for (path, record) in &mut expected {
        record.bytes = folder.files.get(path).map_or(0, |found| found.bytes);
    }
    let describe =
        |file: &FileRecord| file.sha256.map_or_else(|| file.to_string(), |it| format!("sha256 {}", it.short()));
    Ok(folder.compare(&expected, describe))
}

/// A folder as `hf download` leaves it, with links to files followed.
struct Folder<'a> {
    /// Only signed files are hashed.
    files: Inventory,
    irregular: Vec<(String, String)>,
    /// A signed file is never ignored.
    ignored: &'a [String],
}

impl<'a> Folder<'a> {
    fn read(root: &Path, signed: &[&Inventory], ignored: &'a [String]) -> Result<Self> {
        let signed_paths = || signed.iter().flat_map(|files| files.keys());
        let hides_nothing_signed = |name: &&str| !signed_paths().any(|path| Path::new(&**path).starts_with(name));
        let skipped: Vec<&str> = ignored.iter().map(String::as_str).filter(hides_nothing_signed).collect();
        let listing = folder::list(root, Symlinks::Follow, &skipped)?;
        let (to_hash, others): (Vec<_>, Vec<_>) =
            listing.files.into_iter().partition(|(path, _)| signed.iter().any(|files| files.contains_key(path)));
        let blob_format = |path: &RepoPath| {
            let records = signed.iter().filter_map(|files| files.get(path));
            records.filter(|record| record.sha256.is_none()).find_map(FileRecord::blob_format)
        };
        let mut files = folder::hash_files(root, &to_hash, blob_format)?;
        files.extend(others.into_iter().map(|(path, bytes)| (path, FileRecord { bytes, ..FileRecord::default() })));
        Ok(Self { files, irregular: listing.irregular, ignored })
    }

    fn compare(&self, expected: &Inventory, describe: fn(&FileRecord) -> String) -> Comparison {
        let is_ignored = |name: &str| self.ignored.iter().any(|ignored| Path::new(name).starts_with(ignored));
        let mut changed = changes(expected, &self.files);
        changed.retain(|file| file.change != Change::Added || !is_ignored(&file.path));
        let unverified = changed.iter().filter(|file| file.change == Change::Unverified);
        let not_checked = unverified.map(|file| file.path.to_string()).collect();
        let mut differences = described_differences(Scope::Folder, None, changed, describe);
        for (name, why) in &self.irregular {
            if !expected.contains_key(name.as_str()) && !is_ignored(name) {
                differences.push(Difference::new(Scope::Folder, DifferenceKind::FileAdded, name, ABSENT, why));
            }
        }
        Comparison { files: expected.len(), differences, not_checked }
    }
}
