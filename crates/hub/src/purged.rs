//! Finding large files that a repo still lists, although their content has been purged.

use std::collections::HashSet;

use docket_base::Result;
use docket_receipt::{FileRecord, GitId, Inventory, RepoId, RepoPath, Sha256};
use serde::Deserialize;

use crate::Hub;
use crate::transport::retrying;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct StoredFile {
    file_oid: Sha256,
}

impl Hub {
    /// Those of `files` that the Hub cannot serve at `commit`. No file is downloaded.
    pub fn purged(&self, repo: &RepoId, commit: &GitId, files: &Inventory) -> Result<Vec<RepoPath>> {
        let mut large: Vec<(&RepoPath, &FileRecord)> =
            files.iter().filter(|(_, file)| file.git_blob.is_none()).collect();
        if large.is_empty() {
            return Ok(Vec::new());
        }
        // The list only saves requests, and needs write access. Each file that it lacks is asked for by itself.
        let listed = self.get_pages(self.api(repo, &["lfs-files"]), |_: &StoredFile| false).unwrap_or_default();
        let stored: HashSet<Sha256> = listed.into_iter().map(|file| file.file_oid).collect();
        large.retain(|(_, file)| !file.sha256.is_some_and(|digest| stored.contains(&digest)));
        let lost =
            self.each(&large, |&(path, _)| match retrying(|| self.follow(self.resolve(repo, commit, path))) {
                Ok(_unread) => Ok(None),
                Err(failure) if failure.is_lost_content() => Ok(Some(path.clone())),
                Err(failure) => Err(failure.while_doing(&format!("look for {path} in {repo}"))),
            })?;
        Ok(lost.into_iter().flatten().collect())
    }
}
