//! Bringing recorded Hub changes into a release folder, without losing the folder's own.

use std::collections::HashSet;
use std::fs;
use std::path::Path;

use docket_base::scratch::{PRIVATE, Scratch};
use docket_base::{Error, IoContext, Result};
use docket_receipt::{FileChange, Inventory, RepoId, RepoPath, changes, folder};

use crate::baseline;
use crate::errors::vanished;
use crate::session::Session;
use crate::stale;

/// Brings in exactly what releasing the folder would undo, and returns that. One conflict, and it does nothing.
pub fn pull(session: &Session, repo: &RepoId, root: &Path) -> Result<Vec<FileChange>> {
    let history = session.history(repo)?.filter(|history| !history.is_deleted()).ok_or_else(|| vanished(repo))?;
    let on_hub = &history.last.files;
    fs::create_dir_all(root).writing(root)?;
    let local = folder::hash_files(root, &folder::regular_files(root)?, |path| on_hub.get(path)?.blob_format())?;

    let mut steps = changes(&local, on_hub);
    if !local.is_empty() {
        let undone = stale::undone(session, &history, root, &local)?;
        let conflicts: Vec<&str> = undone.iter().filter(|file| file.is_conflict).map(|file| &*file.path).collect();
        if !conflicts.is_empty() {
            return Err(Error::refused(
                format!("changed both in {} and on the Hub: {}", root.display(), conflicts.join(", ")),
                "the folder is untouched: move your version aside, pull again, then put your edits back; \
                 or, to replace the Hub's version, release with --overwrite",
            ));
        }
        let lacking: HashSet<&RepoPath> = undone.iter().map(|file| &file.path).collect();
        steps.retain(|step| lacking.contains(&step.path));
    }

    let wanted: Inventory = steps.iter().filter_map(|step| Some((step.path.clone(), step.after.clone()?))).collect();
    let downloads = Scratch::folder_in(&root.join(".."), PRIVATE)?;
    session.hub.fetch(repo, &history.state.commit, &wanted, Some(downloads.path()))?;
    downloads.finish(|downloads| {
        for step in steps.iter().filter(|step| step.after.is_none()) {
            remove_with_empty_folders(root, &step.path)?;
        }
        for path in wanted.keys() {
            let target = path.under(root);
            target.parent().map_or(Ok(()), fs::create_dir_all).writing(&target)?;
            fs::rename(path.under(downloads), &target).writing(&target)?;
        }
        Ok(())
    })?;
    baseline::write(&session.workspace, &history, root)?;
    Ok(steps)
}

/// A file may be about to take the name of the folder that this empties.
fn remove_with_empty_folders(root: &Path, path: &RepoPath) -> Result<()> {
    let file = path.under(root);
    fs::remove_file(&file).writing(&file)?;
    for folder in file.ancestors().skip(1).take_while(|folder| *folder != root) {
        if fs::remove_dir(folder).is_err() {
            break;
        }
    }
    Ok(())
}
