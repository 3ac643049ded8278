//! Work done on the Hub since the last release, which a stale folder must not undo.

use std::collections::HashSet;

use docket_base::{Result, document};
use docket_hub::{Content, Hub};
use docket_receipt::{FileChange, History, Kind, Receipt, changes};

use crate::fault::Fault;
use crate::plan::{HUB, Intent};

const MAX_MERGED_BYTES: u64 = 1 << 20;

/// The last receipt that the release folder can be taken to know of.
pub(crate) fn baseline<'a>(history: &History<'a>) -> Option<&'a Receipt> {
    let from_folder = |receipt: &&Receipt| matches!(receipt.kind(), Kind::Release | Kind::Abandonment);
    history.this_life().find(from_folder).or_else(|| history.this_life().last())
}

/// A fault for each adopted or relicensed file whose change the folder lacks.
pub(crate) fn undone(hub: &Hub, intent: &Intent, history: &History) -> Result<Vec<Fault>> {
    let Some(baseline) = baseline(history) else { return Ok(Vec::new()) };
    let repo = &intent.repo;
    let mut faults = Vec::new();
    for edit in changes(&baseline.files, &history.last.files) {
        let is_kept = match (&edit.after, intent.files.get(&edit.path)) {
            _ if edit.change == docket_receipt::Change::Unverified => true,
            (Some(on_hub), Some(wanted)) => {
                on_hub.is_same(wanted) || is_merged(hub, intent, (baseline, history), &edit)?
            }
            (on_hub, wanted) => on_hub.is_none() && wanted.is_none(),
        };
        if !is_kept {
            let fix =
                format!("bring it in with `docket adopt {repo} --pull FOLDER`, or undo it on purpose with --overwrite");
            faults.push(Fault::new(
                HUB,
                &edit.path,
                "this release would undo a change made on the Hub since the last one",
                fix,
            ));
        }
    }
    Ok(faults)
}

/// Whether the folder's text has every line that the Hub's edit added, and none that it removed.
fn is_merged(hub: &Hub, intent: &Intent, (baseline, history): (&Receipt, &History), edit: &FileChange) -> Result<bool> {
    let source =
        intent.sources.get(&edit.path).filter(|source| source.is_text && source.upload.bytes <= MAX_MERGED_BYTES);
    let is_small = [&edit.before, &edit.after].into_iter().flatten().all(|record| record.bytes <= MAX_MERGED_BYTES);
    let (Some(Content::File(location)), true) = (source.map(|source| &source.upload.content), is_small) else {
        return Ok(false);
    };
    let text_at = |receipt: &Receipt| {
        let place = receipt.facts.repo().zip(receipt.files.get(&edit.path));
        place.map_or(Ok(Vec::new()), |(state, record)| hub.read(&intent.repo, &state.commit, &edit.path, record))
    };
    // A squashed history may no longer hold the earlier text, and then nothing shows that the edit was kept.
    let (Ok(before), after, wanted) = (text_at(baseline), text_at(history.last)?, document::read_bytes(location)?)
    else {
        return Ok(false);
    };
    let lines = |text: &[u8]| -> HashSet<Vec<u8>> {
        text.split(|&byte| byte == b'\n').map(|line| line.trim_ascii().to_vec()).collect()
    };
    let (before, after, wanted) = (lines(&before), lines(&after), lines(&wanted));
    Ok(before != after
        && after.difference(&before).all(|line| wanted.contains(line))
        && before.difference(&after).all(|line| !wanted.contains(line)))
}
