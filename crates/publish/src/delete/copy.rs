//! The copy that `--keep` makes before a repo is deleted.

use std::collections::BTreeMap;
use std::path::Path;

use docket_base::output::StagedFolder;
use docket_base::progress::counted;
use docket_base::{Error, IoContext, Result};
use docket_hub::MAIN;
use docket_receipt::facts::Scope;
use docket_receipt::folder::{self, Symlinks};
use docket_receipt::{Check, CheckName, GitId, Inventory, Likeness, RepoPath};

use super::DeletionPlan;
use crate::observe::file_differences;
use crate::session::Session;

impl DeletionPlan {
    /// `main/`, then each branch, tag and pull request that differs from it, under `branches/`, `tags/` and `pulls/`.
    pub(super) fn keep_copy(&self, session: &Session, folder: &Path) -> Result<Check> {
        let branches = self.before.branches.iter().map(|(name, commit)| (format!("branches/{name}"), commit));
        let tags = self.repo.tags.iter().map(|(name, tag)| (format!("tags/{name}"), &tag.commit));
        let pulls = self.pull_requests.iter().map(|(number, commit)| (format!("pulls/{number}"), commit));
        let mut revisions: BTreeMap<String, &GitId> =
            branches.chain(tags).chain(pulls).filter(|(_, commit)| **commit != self.repo.commit).collect();
        revisions.insert(MAIN.to_owned(), &self.repo.commit);

        // A copy left by an interrupted run is checked, not made again.
        let staged = (!folder.exists()).then(|| StagedFolder::new(folder)).transpose()?;
        let mut count = 0;
        for (name, commit) in &revisions {
            let name: RepoPath = name.parse().writing(folder)?;
            let files = self.checkable_files(session, &name, commit)?;
            count += files.len();
            match &staged {
                Some(staged) => {
                    drop(session.hub.fetch(&self.repo.id, commit, &files, Some(&name.under(staged.path())))?)
                }
                None => ensure_copy(&name.under(folder), &files)?,
            }
        }
        staged.map_or(Ok(()), StagedFolder::finish)?;
        let kept = format!("{} of {}", counted(count, "file"), counted(revisions.len(), "revision"));
        Ok(Check::new(
            CheckName::Copy,
            true,
            format!("{kept} kept, and hashed against the Hub's or a receipt's digests"),
        ))
    }

    /// The files at `commit`, each with a digest that a download can be held against.
    fn checkable_files(&self, session: &Session, revision: &str, commit: &GitId) -> Result<Inventory> {
        let repo = &self.repo.id;
        let cannot_keep = |path: &str, why: &str| {
            let help = "nothing was deleted: make a copy with `hf download`, then delete without --keep";
            Error::unfinished(format!("cannot keep a checked copy of {path} in {revision} of {repo}: {why}"), help)
        };
        let tree = session.hub.tree(repo, commit)?;
        if let Some(path) = tree.irregular.keys().next() {
            return Err(cannot_keep(path, "no folder can safely hold that name"));
        }
        let history = session.history(repo)?;
        let recorded: Vec<&Inventory> = history.iter().flat_map(|history| history.files_at(commit)).collect();
        let mut files = tree.files;
        for (path, file) in files.iter_mut().filter(|(_, file)| file.sha256.is_none() && file.git_blob.is_none()) {
            // A Xet-only repo states no SHA-256, but a commit fixes its content, so a receipt's will do.
            let known = recorded.iter().filter_map(|files| files.get(path));
            let mut agreeing = known.filter(|known| known.compare(file) != Likeness::Different);
            file.sha256 = agreeing.find_map(|known| known.sha256);
            if file.sha256.is_none() {
                return Err(cannot_keep(path, "neither the Hub nor a receipt states its SHA-256"));
            }
        }
        Ok(files)
    }
}

fn ensure_copy(root: &Path, files: &Inventory) -> Result<()> {
    let listed = if root.exists() { folder::list(root, Symlinks::Refuse, &[])?.files } else { Vec::new() };
    let held = folder::hash_files(root, &listed, |path| files.get(path)?.blob_format())?;
    if docket_receipt::changes(files, &held).is_empty() {
        return Ok(());
    }
    let why =
        file_differences(Scope::Folder, None, files, &held).first().map(|it| format!(": {it}")).unwrap_or_default();
    Err(Error::input(
        format!("{} is not a copy of the repo{why}", root.display()),
        "give --keep a folder that does not exist yet",
    ))
}
