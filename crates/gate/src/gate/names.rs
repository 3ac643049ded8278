//! Checks that need only the names of the files.

use std::collections::{BTreeMap, BTreeSet};

use docket_receipt::facts::NamedPolicy;
use docket_receipt::folder::Listing;
use docket_receipt::{CheckName, RepoPath, Spellings};

use crate::fault::Fault;
use crate::policy::Admission;

const MAX_FOLDER_ENTRIES: usize = 10_000;
/// What the Hub advises, and what keeps a receipt within the size that docket reads.
const MAX_FILES: usize = 100_000;
const MAX_FILE_BYTES: u64 = 500_000_000_000;

/// A fault for each path that the policy does not list, and for each that it requires and is not there.
pub fn allow_list<'a>(
    policy: &NamedPolicy,
    admission: &Admission,
    paths: impl Iterator<Item = &'a RepoPath>,
) -> Vec<Fault> {
    let name = &policy.name;
    let paths = BTreeSet::from_iter(paths);
    let unlisted = paths.iter().filter(|path| !admission.admits(path)).map(|path| {
        let fix = format!("take it out of the folder, or add it to `allow` in policies/{name}.toml");
        Fault::new(CheckName::AllowList, path, format!("policy {name} does not list it"), fix)
    });
    let missing = policy.rules.require.iter().filter(|path| !paths.contains(path)).map(|path| {
        Fault::new(
            CheckName::AllowList,
            path,
            format!("it is missing, and policy {name} requires it"),
            "put it in the folder",
        )
    });
    unlisted.chain(missing).collect()
}

/// Entries that the Hub, or a download on another system, could not hold.
pub(super) fn awkward(listing: &Listing) -> Vec<Fault> {
    let fix = "put a regular file with a plain name there; `hf download --local-dir` makes no links";
    let mut faults: Vec<Fault> =
        listing.irregular.iter().map(|(name, why)| Fault::new(CheckName::Names, name, why, fix)).collect();

    if listing.files.len() > MAX_FILES {
        let problem = format!("it has {} files, and the limit is {MAX_FILES}", listing.files.len());
        faults.push(Fault::new(
            CheckName::Names,
            ".",
            problem,
            "pack them into fewer files, such as Parquet or tar shards",
        ));
    }
    let mut entries = BTreeSet::new();
    for (path, size) in &listing.files {
        entries.extend(path.match_indices('/').map(|(end, _)| &path[..end]).chain([&**path]));
        if path.split('/').any(|part| part == ".cache") {
            faults.push(Fault::new(
                CheckName::Names,
                path,
                "the Hub takes nothing under .cache",
                "take it out of the folder",
            ));
        }
        if *size > MAX_FILE_BYTES {
            faults.push(Fault::new(CheckName::Names, path, "it is over the Hub's limit of 500 GB", "split it"));
        }
    }
    let mut spellings = Spellings::default();
    let mut crowds = BTreeMap::<&str, usize>::new();
    for entry in entries {
        *crowds.entry(entry.rsplit_once('/').map_or(".", |(folder, _)| folder)).or_default() += 1;
        if let Some(twin) = spellings.twin_of(entry) {
            let problem = format!("it differs from {twin} only by letter case");
            faults.push(Fault::new(
                CheckName::Names,
                entry,
                problem,
                "rename one: on macOS and Windows they are one name",
            ));
        }
    }
    for (folder, count) in crowds.into_iter().filter(|(_, count)| *count > MAX_FOLDER_ENTRIES) {
        let problem = format!("it has {count} entries, and the Hub allows {MAX_FOLDER_ENTRIES} in a folder");
        faults.push(Fault::new(CheckName::Names, folder, problem, "spread them over subfolders"));
    }
    faults
}
