//! Local files against a receipt, with no Hub.

use std::collections::BTreeMap;
use std::path::Path;

use docket_base::{Result, output};
use docket_receipt::facts::{Difference, Scope};
use docket_receipt::folder::{self, Symlinks};
use docket_receipt::{Change, FileRecord, Inventory, Ledger, Receipt, RepoPath, Sha256, Trust, TrustFile, changes};

use crate::observe::{ABSENT, file_differences};

pub struct Comparison {
    pub differences: Vec<Difference>,
    /// Files for which the receipt has only a digest that cannot be computed here.
    pub unverified: Vec<RepoPath>,
}

/// Fails unless `keys` accept the receipt. Rotations and revocations are read from the receipts beside it.
pub fn ensure_trusted(receipt: &Receipt, file: &Path, keys: &TrustFile) -> Result<()> {
    if Trust::new(keys, &Ledger::default()).accepts(receipt) {
        return Ok(());
    }
    Trust::new(keys, &Ledger::read(output::parent_of(file))?).require(receipt)
}

/// Takes a folder as `hf download` leaves it, following links to files. Signed files are never `ignored`.
pub fn against_inventory(root: &Path, expected: &Inventory, ignored: &[String]) -> Result<Comparison> {
    let hides_nothing_signed = |name: &&str| !expected.keys().any(|path| Path::new(&**path).starts_with(name));
    let skipped: Vec<&str> = ignored.iter().map(String::as_str).filter(hides_nothing_signed).collect();
    let listing = folder::list(root, Symlinks::Follow, &skipped)?;
    let is_extra =
        |name: &str| !expected.contains_key(name) && !ignored.iter().any(|it| Path::new(name).starts_with(it));

    let (signed, others): (Vec<_>, Vec<_>) =
        listing.files.into_iter().partition(|(path, _)| expected.contains_key(path));
    let blob_format = |path: &RepoPath| expected.get(path).filter(|record| record.sha256.is_none())?.blob_format();
    let mut found = folder::hash_files(root, &signed, blob_format)?;
    let extra = others.into_iter().filter(|(path, _)| is_extra(path));
    found.extend(extra.map(|(path, bytes)| (path, FileRecord { bytes, ..FileRecord::default() })));

    let mut differences = file_differences(Scope::Folder, None, expected, &found);
    let irregular = listing.irregular.into_iter().filter(|(name, _)| is_extra(name));
    differences.extend(irregular.map(|(name, why)| Difference::new(Scope::Folder, "file added", name, ABSENT, why)));
    let unverified = changes(expected, &found).into_iter().filter(|file| file.change == Change::Unverified);
    Ok(Comparison { differences, unverified: unverified.map(|file| file.path).collect() })
}

/// For a Model Signing bundle, which states no sizes: each file is taken to have the size that it has.
pub fn against_digests(root: &Path, digests: &BTreeMap<RepoPath, Sha256>, ignored: &[String]) -> Result<Comparison> {
    let record = |(path, digest): (&RepoPath, &Sha256)| {
        let bytes = path.under(root).metadata().map_or(0, |metadata| metadata.len());
        (path.clone(), FileRecord { bytes, sha256: Some(*digest), ..FileRecord::default() })
    };
    against_inventory(root, &digests.iter().map(record).collect(), ignored)
}
