//! Bringing recorded Hub changes into a release folder, without losing the folder's own.

use std::fs;
use std::path::Path;

use docket_base::scratch::{PRIVATE, Scratch};
use docket_base::{Error, IoContext, Result};
use docket_receipt::{FileChange, FileRecord, Inventory, Kind, RepoId, changes, folder};

use crate::desk::{Desk, vanished};
use crate::hub_edits::baseline;

/// Returns what it did to the folder. One conflict, and it does nothing.
pub fn pull(desk: &Desk, repo: &RepoId, root: &Path) -> Result<Vec<FileChange>> {
    let history = desk.history(repo)?.ok_or_else(|| vanished(repo))?;
    let (baseline, on_hub) = (baseline(&history).ok_or_else(|| vanished(repo))?, &history.last.files);
    fs::create_dir_all(root).writing(root)?;
    let blob_format = |path: &_| [on_hub, &baseline.files].iter().find_map(|files| files.get(path)?.blob_format());
    let local = folder::hash_files(root, &folder::regular_files(root)?, blob_format)?;

    let alike = |one: Option<&FileRecord>, other: Option<&FileRecord>| {
        one.zip(other).map_or(one == other, |(one, other)| one.is_same(other))
    };
    let is_first_copy = local.is_empty() || baseline.kind() != Kind::Release;
    let mut steps = changes(&local, on_hub);
    steps.retain(|step| {
        (is_first_copy && step.before.is_none()) || !alike(baseline.files.get(&step.path), step.after.as_ref())
    });
    let conflicts = steps
        .iter()
        .filter(|step| step.before.is_some() && !alike(baseline.files.get(&step.path), step.before.as_ref()));
    let conflicts: Vec<&str> = conflicts.map(|step| &*step.path).collect();
    if !conflicts.is_empty() {
        return Err(Error::refused(
            format!("changed both in {} and on the Hub: {}", root.display(), conflicts.join(", ")),
            "the folder is untouched: move your version aside, pull again, then put your edits back",
        ));
    }

    let wanted: Inventory = steps.iter().filter_map(|step| Some((step.path.clone(), step.after.clone()?))).collect();
    let downloads = Scratch::folder_in(&root.join(".."), PRIVATE)?;
    desk.hub.fetch(repo, &history.state.commit, &wanted, Some(downloads.path()))?;
    downloads.finish(|downloads| {
        for step in steps.iter().filter(|step| step.after.is_none()) {
            fs::remove_file(step.path.under(root)).writing(&step.path.under(root))?;
        }
        for path in wanted.keys() {
            let target = path.under(root);
            target.parent().map_or(Ok(()), fs::create_dir_all).writing(&target)?;
            fs::rename(path.under(downloads), &target).writing(&target)?;
        }
        Ok(steps)
    })
}
