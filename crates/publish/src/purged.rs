//! Files that a change would keep, although the Hub can no longer serve them.

use docket_base::Result;
use docket_gate::Fault;
use docket_hub::Hub;
use docket_receipt::{CheckName, Inventory, RepoPath};

use crate::intent::Intent;
use crate::observe::Observation;

/// The files that are to be kept as they are, but whose content the Hub no longer has.
pub(crate) fn purged(hub: &Hub, intent: &Intent, seen: &Observation) -> Result<Vec<RepoPath>> {
    let is_kept =
        |(path, on_hub): &(&RepoPath, &_)| intent.files.get(*path).is_some_and(|wanted| wanted.is_same(on_hub));
    let kept: Inventory =
        seen.tree.files.iter().filter(is_kept).map(|(path, file)| (path.clone(), file.clone())).collect();
    hub.purged(&seen.info.id, &seen.info.commit, &kept)
}

pub(crate) fn purged_fault(path: &RepoPath, fix: &str) -> Fault {
    Fault::new(CheckName::Content, path, "the Hub lists it, but its content has been purged", fix)
}
