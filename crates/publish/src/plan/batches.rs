//! Splitting a change into commits that the Hub will take.

use docket_receipt::{FileChange, RepoPath};

use super::Batch;
use crate::intent::{FileSource, Intent};
use docket_license::CARD;
use docket_license::is_license_file;

/// The Hub takes 1 GB inline in a commit, counted here before base64 adds a third.
const MAX_COMMIT_INLINE_BYTES: u64 = 700_000_000;
const MAX_INLINE_FILE_BYTES: u64 = 10 << 20;

/// One commit where the limits allow. Otherwise new files go first, and card, manifests and deletions last,
/// so that `main` never describes what it does not hold.
pub(super) fn batches(intent: &Intent, mut remaining: Vec<FileChange>, commits_made: usize) -> Vec<Batch> {
    let describes_others = |path: &RepoPath| {
        let is_declared = intent.purpose.policy().is_some_and(|it| it.rules.json.iter().any(|rule| rule.file == *path));
        &**path == CARD || is_license_file(path) || is_declared || path.file_name().contains("manifest")
    };
    // Git cannot hold a file and a folder of one name, so a deletion that makes room goes before all else.
    let makes_room = |path: &RepoPath| {
        let folder = format!("{path}/");
        let after = intent.files.range(path.clone()..).map(|(wanted, _)| wanted);
        after.take_while(|wanted| wanted.starts_with(&**path)).any(|wanted| wanted.starts_with(&folder))
            || path.match_indices('/').any(|(end, _)| intent.files.contains_key(&path[..end]))
    };
    remaining.sort_by_cached_key(|file| match (&file.before, &file.after) {
        (_, None) if makes_room(&file.path) => 0,
        (_, None) => 4,
        _ if &*file.path == CARD => 5,
        _ if describes_others(&file.path) => 3,
        (None, _) => 1,
        _ => 2,
    });
    let mut batches = Vec::<Batch>::new();
    let mut inline_bytes = 0;
    for FileChange { path, .. } in remaining {
        let may_go_inline = |source: &&FileSource| source.is_text && source.upload.bytes <= MAX_INLINE_FILE_BYTES;
        let bytes = intent.sources.get(&path).filter(may_go_inline).map_or(0, |source| source.upload.bytes);
        inline_bytes += bytes;
        let has_room =
            |batch: &&mut Batch| batch.paths.len() < intent.files_per_commit && inline_bytes <= MAX_COMMIT_INLINE_BYTES;
        match batches.last_mut().filter(has_room) {
            Some(batch) => batch.paths.push(path),
            None => {
                batches.push(Batch { number: commits_made + batches.len() + 1, paths: vec![path] });
                inline_bytes = bytes;
            }
        }
    }
    batches
}
