//! Why a Hub is in no state for a change.

use docket_hub::MAIN;
use docket_receipt::facts::{Difference, DifferenceKind, Scope};
use docket_receipt::{CheckName, History, Sha256};

use crate::errors::renamed;
use crate::intent::Intent;
use crate::marks::marked_content;
use crate::observe::Observation;
use docket_gate::Fault;

/// Something that must be taken off the Hub, because no receipt could record it.
pub(crate) fn unsignable(difference: Difference) -> Fault {
    let problem = format!("{} on the Hub: {}", difference.kind, difference.observed);
    Fault::new(CheckName::Hub, difference.subject, problem, "delete or rename it on the Hub, then run this again")
}

/// `is_committed` says that `main` already holds the wanted files.
pub(super) fn obstacles(
    intent: &Intent,
    content: Sha256,
    history: Option<&History>,
    seen: Option<&Observation>,
    is_committed: bool,
) -> Vec<Fault> {
    let repo = &intent.repo;
    let adopt = format!("look at it, then run `docket adopt {repo}` to sign for it");
    let one = |problem: &str, fix: &str| vec![Fault::new(CheckName::Hub, repo, problem, fix)];
    if history.is_some_and(|history| history.heads.len() > 1) {
        return one("its chain of receipts has forked", &adopt);
    }
    let living = history.filter(|history| !history.is_deleted());
    let Some(seen) = seen else {
        let fix = format!("check HF_TOKEN; if it was deleted on the website, run `docket adopt {repo}`");
        return living
            .map_or_else(Vec::new, |_| one("it has receipts, but is gone from the Hub or hidden from you", &fix));
    };
    if seen.info.id.folded() != repo.folded() {
        let error = renamed(repo, &seen.info.id);
        return one(&error.to_string(), &error.help());
    }
    if seen.info.xet_only {
        return one(
            "it takes only Xet uploads, which docket cannot make",
            "change it with `hf`, then run `docket adopt --deep`",
        );
    }
    let unsigned = seen.unsignable(living);
    if !unsigned.is_empty() {
        return unsigned.into_iter().map(unsignable).collect();
    }
    if let Some(tag) = &intent.tag {
        let taken = |problem| vec![Fault::new(CheckName::Hub, tag, problem, "choose another name for the tag")];
        if [MAIN, crate::branch::BRANCH].contains(&&**tag) || seen.refs.branches.contains_key(&**tag) {
            return taken("a branch has this name");
        }
        if living.is_some_and(|history| history.removed_tags.contains_key(tag)) {
            return taken("a tag of this name was deleted, and tags never move");
        }
    }
    let is_resumable = seen.base.is_some() && seen.since.iter().all(|commit| marked_content(commit) == Some(content));
    if seen.is_half_done() && !is_resumable {
        let fix =
            "run the command that began it again, or end it with `docket release MANIFEST --abandon` or `docket adopt`";
        return one("it holds docket commits of other content that no receipt records", fix);
    }

    // A file may be as it was or as it is wanted, and only our own commits may have made it so.
    let has_our_commits = is_resumable && !seen.since.is_empty();
    let is_wanted = |path: &str| match (seen.tree.files.get(path), intent.files.get(path)) {
        (Some(on_hub), Some(wanted)) => on_hub.is_same(wanted),
        (on_hub, wanted) => on_hub.is_none() && wanted.is_none(),
    };
    let is_our_tag = |name: &str| {
        is_committed && intent.tag.as_deref() == Some(name) && seen.tags.get(name) == Some(&seen.info.commit)
    };
    let Some(history) = living else {
        let mut files = seen.tree.files.iter();
        let is_ours = is_resumable
            && files.all(|(path, file)| seen.seed.get(path) == Some(file) || (has_our_commits && is_wanted(path)))
            && seen.tags.keys().all(|name| is_our_tag(name));
        return if is_ours { Vec::new() } else { one("it has content that no receipt records", &adopt) };
    };
    let is_ours = |difference: &Difference| match difference.kind {
        DifferenceKind::MainMoved => has_our_commits,
        DifferenceKind::TagAdded => is_our_tag(&difference.subject),
        DifferenceKind::VisibilityChanged => intent.visibility == Some(seen.info.visibility),
        DifferenceKind::GatingChanged => intent.gating == Some(seen.info.gated),
        _ => difference.scope == Scope::Main && has_our_commits && is_wanted(&difference.subject),
    };
    let foreign = seen.differences(history).into_iter().filter(|difference| !is_ours(difference));
    let fault = |Difference { kind, subject, expected, observed, .. }| {
        let problem = format!("{kind} on the Hub since the last receipt: was {expected}; is {observed}");
        Fault::new(CheckName::Hub, subject, problem, &adopt)
    };
    foreign.map(fault).collect()
}
