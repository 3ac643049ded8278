//! A Space reads its dataset at a tag, so that tag must be public and hold the very manifest that the Space pins.

use docket_base::Result;
use docket_receipt::facts::{DatasetPin, Gating, Visibility};
use docket_receipt::{CheckName, Facts, Inventory};

use super::RepoRelease;
use crate::session::Session;
use docket_gate::{Fault, check};

/// The dataset may be in this same release, or in an earlier one.
pub(crate) fn check_all(session: &Session, repos: &mut [RepoRelease]) -> Result<()> {
    for at in 0..repos.len() {
        let mut evidence = repos[at].intent.evidence.iter().filter_map(|id| session.ledger.get(id));
        let Some(pin) =
            evidence.find_map(|it| if let Facts::Space(space) = &it.facts { Some(&space.dataset) } else { None })
        else {
            continue;
        };
        let is_public = visibility(&repos[at]) == Some(Visibility::Public);
        let faults = Vec::from_iter(fault(session, pin, repos, is_public)?);
        let repo = &mut repos[at];
        repo.intent.checks.push(check(
            CheckName::DatasetPin,
            &faults,
            format!("{} of its dataset, at the pinned tag", pin.manifest),
        ));
        if !faults.is_empty() {
            repo.plan = None;
        }
        repo.faults.extend(faults);
    }
    Ok(())
}

fn visibility(repo: &RepoRelease) -> Option<Visibility> {
    repo.plan.as_ref().map(|plan| plan.access.visibility).or(repo.intent.visibility)
}

fn fault(session: &Session, pin: &DatasetPin, repos: &[RepoRelease], must_be_public: bool) -> Result<Option<Fault>> {
    let rebuild = "run `docket index build` again, naming the dataset's repo and tag with --dataset-repo and --tag";
    let (Some(repo), Some(tag)) = (&pin.repo, &pin.tag) else {
        return Ok(Some(Fault::new(CheckName::DatasetPin, "the Space", "it was built for no dataset repo", rebuild)));
    };
    let history = session.history(repo)?.filter(|history| !history.is_deleted());
    let place = format!("{repo} {tag}");
    let alongside = repos.iter().find(|other| other.intent.repo.folded() == repo.folded());
    let tagged_now = alongside.map(|other| &other.intent).filter(|intent| intent.tag.as_ref() == Some(tag));
    let files: Option<&Inventory> =
        tagged_now.map(|intent| &intent.files).or_else(|| history.as_ref()?.tags.get(tag)?.files());
    let visibility = alongside.and_then(visibility).or(history.as_ref().map(|history| history.state.visibility));
    let gating = alongside.and_then(|dataset| Some(dataset.plan.as_ref()?.access.gating));
    let gating = gating.or(history.as_ref().map(|history| history.state.gated)).unwrap_or_default();
    Ok(match files.map(|files| files.get(&pin.manifest).and_then(|record| record.sha256)) {
        None => Some(Fault::new(CheckName::DatasetPin, place, "the Space reads it, but no release makes it", rebuild)),
        Some(digest) if digest != Some(pin.manifest_sha256) => Some(Fault::new(
            CheckName::DatasetPin,
            place,
            format!("its {} is not the one that the Space pins", pin.manifest),
            rebuild,
        )),
        Some(_) if must_be_public && visibility != Some(Visibility::Public) => {
            let problem = "it is private, and the Space's visitors read it without a token";
            Some(Fault::new(CheckName::DatasetPin, place, problem, "give the dataset visibility = \"public\""))
        }
        Some(_) if must_be_public && gating != Gating::Off => {
            let problem = "it is gated, and the Space's visitors read it without a token";
            Some(Fault::new(CheckName::DatasetPin, place, problem, "give the dataset gated = false"))
        }
        Some(_) => None,
    })
}
