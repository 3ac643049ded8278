//! Signing for what was done on the Hub some other way, or left there by a release that was given up.

use std::collections::BTreeMap;

use docket_base::progress::counted;
use docket_base::{Error, Result};
use docket_receipt::facts::{Abandonment, Adoption, Difference, DifferenceKind, Scope, TagState};
use docket_receipt::{Check, CheckName, Draft, Facts, History, Receipt, RepoId, TagName};

use crate::delete;
use crate::errors::vanished;
use crate::observe::{Observation, enrich, for_receipt, irregular_files};
use crate::plan::unsignable;
use crate::session::{Session, WriteLock};
use docket_gate::refusal;

/// What an adoption may do besides signing.
#[derive(Clone, Copy, Default)]
pub struct AdoptOptions {
    /// Download and hash the files on `main`.
    pub deep: bool,
    /// Sign for tags that were moved or deleted, too.
    pub accept_tags: bool,
    /// Put the chain on the repo's receipts branch.
    pub publish: bool,
}

/// What an adoption did.
pub struct Adopted {
    /// The repo's name on the Hub now.
    pub repo: RepoId,
    /// `None` if the last receipt already says all.
    pub receipt: Option<Receipt>,
}

/// Signs for the repo as it is on the Hub, or for its absence.
pub fn adopt(session: &mut Session, lock: &WriteLock, repo: &RepoId, options: AdoptOptions) -> Result<Adopted> {
    let Some(seen) = session.observe(repo)? else {
        let receipt = delete::record_absence(session, lock, repo, "deleted outside docket")?;
        return Ok(Adopted { repo: repo.clone(), receipt });
    };
    let name = seen.info.id.clone();
    let recorded_name = recorded_name(session, repo, &seen)?;
    // The commits to list are those since the old name's last receipt.
    let seen =
        if recorded_name == *repo { seen } else { session.observe(&recorded_name)?.ok_or_else(|| vanished(repo))? };
    let draft = adoption(session, session.history(&recorded_name)?.as_ref(), &seen, options)?;
    let receipt = draft.map(|draft| session.record(lock, &name, draft)).transpose()?;
    lock.journal.finish(&name)?;
    session.keep(&name)?;
    if options.publish {
        session.record_on_hub(lock, &name, true, |_, _| Ok(None))?;
    }
    Ok(Adopted { repo: name, receipt })
}

/// The name under which the ledger knows this repo, which is an old one after a rename.
fn recorded_name(session: &Session, asked: &RepoId, seen: &Observation) -> Result<RepoId> {
    let current = &seen.info.id;
    if let Some(known) =
        [current, asked].into_iter().find(|name| session.ledger.history(&session.hub_id, name).is_some())
    {
        return Ok(if known.folded() == asked.folded() { asked } else { known }.clone());
    }
    for history in session.ledger.histories() {
        let old = &history.state.id;
        let could_be = history.state.hub == session.hub_id && old.kind == current.kind && !history.is_deleted();
        if could_be && session.hub.info(old, None)?.is_some_and(|info| info.id == *current) {
            return Ok(old.clone());
        }
    }
    Ok(asked.clone())
}

fn ensure_signable(found: Vec<Difference>) -> Result<()> {
    if found.is_empty() { Ok(()) } else { Err(refusal(&Vec::from_iter(found.into_iter().map(unsignable)))) }
}

/// Each tag on the Hub that `history` does not record as it is, with its licence and files.
fn unrecorded_tags(
    session: &Session,
    history: Option<&History>,
    seen: &Observation,
) -> Result<BTreeMap<TagName, TagState>> {
    let is_recorded =
        |name| history.and_then(|it| it.tags.get(name)).is_some_and(|tag| seen.tag_is_as_recorded(name, tag.state));
    let unrecorded: Vec<_> = seen.tags.iter().filter(|(name, _)| !is_recorded(*name)).collect();
    let states = session.hub.each(&unrecorded, |&(name, commit)| {
        let repo = &seen.info.id;
        let (licenses, files) = match *commit == seen.info.commit {
            true => (seen.info.licenses.clone(), None),
            false => {
                let tree = session.hub.tree(repo, commit)?;
                ensure_signable(irregular_files(Scope::Tag, Some(name), &tree))?;
                (session.hub.existing(repo, Some(commit))?.licenses, Some(tree.files))
            }
        };
        Ok((
            name.clone(),
            TagState { commit: commit.clone(), target: seen.refs.tags.get(name).cloned(), licenses, files },
        ))
    })?;
    Ok(states.into_iter().collect())
}

/// A receipt for the repo as it is seen, or `None` if that would add nothing to `history`.
pub(crate) fn adoption(
    session: &Session,
    history: Option<&History>,
    seen: &Observation,
    options: AdoptOptions,
) -> Result<Option<Draft>> {
    let repo = &seen.info.id;
    let living = history.filter(|history| !history.is_deleted());
    ensure_signable(seen.unsignable(living))?;
    let differences = history.map(|history| seen.differences(history)).unwrap_or_default();
    let broken = differences
        .iter()
        .find(|difference| difference.scope == Scope::Tag && difference.kind != DifferenceKind::TagAdded);
    if let Some(broken) = broken
        && !options.accept_tags
    {
        return Err(Error::refused(
            format!("{repo}: {broken}"),
            format!(
                "put the tag back, or sign for it with `docket adopt {repo} --accept-tags`; audits will always show it"
            ),
        ));
    }
    let mut files = seen.tree.files.clone();
    if let Some(history) = history {
        enrich(&mut files, &history.last.files);
        let could_learn = options.deep && files.values().any(|record| record.sha256.is_none());
        if differences.is_empty() && history.heads.len() == 1 && !could_learn {
            return Ok(None);
        }
    }
    let how = if options.deep {
        files = session.hub.fetch(repo, &seen.info.commit, &files, None)?;
        "downloaded and hashed"
    } else {
        "listed with the Hub's own digests, and not downloaded"
    };
    if let Some((path, _)) = files.iter().find(|(_, record)| !record.has_digest()) {
        let message = format!("the Hub shows you no digest for {path} in {repo}");
        return Err(Error::unfinished(message, "if the repo is gated, set HF_TOKEN to a token with access"));
    }
    let checks = vec![
        Check::new(CheckName::Inventory, true, format!("{} {how}", counted(files.len(), "file"))),
        Check::not_checked(
            CheckName::Gate,
            "an adoption attests only what was seen on the Hub, not who put it there or why",
        ),
    ];
    let removed_tags =
        living.iter().flat_map(|history| history.tags.keys()).filter(|name| !seen.tags.contains_key(**name));
    let facts = Adoption {
        repo: seen.state(&session.hub_id, unrecorded_tags(session, living, seen)?),
        renamed_from: living.map(|history| history.state.id.clone()).filter(|old| old.folded() != repo.folded()),
        differences,
        commits: for_receipt(&seen.since),
        history_rewritten: living.is_some() && seen.base.is_none(),
        removed_tags: removed_tags.map(|name| (*name).clone()).collect(),
    };
    Ok(Some(Draft { previous: history.map(History::head_ids).unwrap_or_default(), checks, ..Draft::new(facts, files) }))
}

/// Ends a half-done change with a receipt of what it left. `None` if it left nothing.
pub fn abandon(session: &mut Session, lock: &WriteLock, repo: &RepoId, publish: bool) -> Result<Option<Receipt>> {
    let job = lock.journal.job(repo)?;
    let mut receipt = None;
    if let Some(seen) = session.observe(repo)?.filter(|seen| job.is_some() || !seen.since.is_empty()) {
        if !seen.since.is_empty() && !seen.is_half_done() {
            let message = format!("{repo} has commits since its last receipt that docket did not make");
            return Err(Error::refused(message, format!("sign for all of it with `docket adopt {repo}`")));
        }
        if let Some(mut draft) = adoption(session, session.history(repo)?.as_ref(), &seen, AdoptOptions::default())? {
            if let Facts::Adoption(facts) = draft.facts {
                draft.facts =
                    Abandonment { repo: facts.repo, differences: facts.differences, commits: facts.commits }.into();
            }
            let stop = job.map(|job| format!("the {} had got as far as: {}", job.action, job.step));
            draft.checks.push(Check::not_checked(
                CheckName::Completion,
                stop.unwrap_or_else(|| "it was begun elsewhere".to_owned()),
            ));
            receipt = Some(session.record(lock, repo, draft)?);
        }
    }
    if publish && session.history(repo)?.is_some_and(|history| !history.is_deleted()) {
        session.record_on_hub(lock, repo, true, |_, _| Ok(None))?;
    }
    lock.journal.finish(repo)?;
    Ok(receipt)
}
