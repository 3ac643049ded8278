//! Changing a repo's licence and nothing else. Weights, data and application files are never read.

mod edits;
mod old_terms;
mod settings;

use std::collections::BTreeMap;

use docket_base::{Error, Result, document};
use docket_hub::Upload;
use docket_receipt::facts::{JsonRule, NamedPolicy, Visibility};
use docket_receipt::{
    Check, CheckName, Draft, Facts, History, Inventory, Kind, Receipt, ReceiptId, RepoId, RepoPath, SecretKey,
};
use similar::TextDiff;

pub use settings::{RelicenseFile, Replacement, Settings};

use self::edits::{Edits, Texts};
use self::old_terms::Choice;
use crate::adopt::{AdoptOptions, adoption};
use crate::apply::Applier;
use crate::checkout::{self, Pin};
use crate::errors::{renamed, vanished};
use crate::exposure;
use crate::intent::{FileSource, Intent, Purpose, learn_blob_ids};
use crate::observe::Observation;
use crate::plan::{MAX_COMMIT_FILES, Plan};
use crate::purged::{purged, purged_fault};
use crate::session::{Session, WriteLock};
use docket_gate::Clearance;
use docket_gate::Data;
use docket_gate::policy::{self, Admission};
use docket_gate::secrets;
use docket_gate::{Fault, check, refusal};
use docket_license::License;
use docket_license::is_license_file;
use docket_license::{CARD, Mention};

/// A file of terms that is larger than this is not read, and so never taken to have the new wording.
const MAX_TERMS_BYTES: u64 = 1 << 20;

/// One repo's licence change, planned.
pub struct Relicensing {
    /// How the repo should end up.
    pub intent: Intent,
    /// The steps to get there.
    pub plan: Plan,
    /// What must be signed for first, if the repo has no receipt.
    pub adoption: Option<Draft>,
    /// What its card names now.
    pub previous: Vec<License>,
    /// A unified diff for each changed file.
    pub diffs: BTreeMap<RepoPath, String>,
    /// Lines of the new card that still name another licence.
    pub mentions: Vec<Mention>,
    /// What stops the relicensing. The rest is still there to be shown.
    pub faults: Vec<Fault>,
    /// The workspace's git commit.
    pub source: Pin,
}

/// The policy named, or else today's text of the one that the repo was last changed under.
fn governing_policy(session: &Session, history: &History, named: Option<&str>) -> Result<Option<NamedPolicy>> {
    if let Some(name) = named {
        return policy::load(&session.workspace, &session.policies, name).map(Some);
    }
    let recorded = history.since_last_deletion().find_map(|receipt| match &receipt.facts {
        Facts::Release(facts) => Some(facts.policy.clone()),
        Facts::Relicense(facts) => facts.policy.clone(),
        _ => None,
    });
    recorded
        .map(|recorded| Ok(policy::find(&session.workspace, &session.policies, &recorded.name)?.unwrap_or(recorded)))
        .transpose()
}

fn obey<'a>(
    policy: &NamedPolicy,
    license: &License,
    mut new_files: impl Iterator<Item = &'a RepoPath>,
    removed: &[RepoPath],
) -> Result<Check> {
    let admission = Admission::new(&policy.rules)?;
    let name = &policy.name;
    if !admission.permits(license) {
        let message = format!("policy {name} permits {}, not {license}", policy.rules.licenses.join(", "));
        let help = format!(
            "add it to `licenses` in policies/{name}.toml; with no such file, start from `docket policy {name}`, \
             or name another with --policy"
        );
        return Err(Error::refused(message, help));
    }
    if let Some(path) = removed.iter().find(|path| policy.rules.require.contains(path)) {
        let help = format!("take it out of `require` in policies/{name}.toml, or use --replace-file");
        return Err(Error::refused(format!("policy {name} requires {path}"), help));
    }
    match new_files.find(|path| !admission.admits(path)) {
        Some(path) => Err(Error::refused(
            format!("policy {name} does not list {path}"),
            format!("add it to `allow` in policies/{name}.toml"),
        )),
        None => {
            Ok(Check::new(CheckName::Policy, true, format!("{license} and the changed files against policy {name}")))
        }
    }
}

/// If the repo was released with other people's text: that text's receipt, and its clearance for `license`.
fn rights(session: &Session, history: &History, license: &License) -> Result<Option<(ReceiptId, Clearance)>> {
    let release = history.since_last_deletion().find(|receipt| receipt.kind() == Kind::Release);
    let data = release.and_then(|release| Data::behind(&release.evidence, &session.ledger, &session.trust()));
    match data.map(|data| (data.id(), data.rights(license))) {
        Some((_, rights)) if !rights.faults.is_empty() => Err(refusal(&rights.faults)),
        cleared => Ok(cleared),
    }
}

/// The files at the last receipt's commit, with the digests of both the Hub and the receipt.
fn base_files(session: &Session, history: &History, seen: &Observation) -> Result<Inventory> {
    let commit = &history.state.commit;
    let mut files = if *commit == seen.info.commit {
        seen.tree.files.clone()
    } else {
        session.hub.tree(&seen.info.id, commit)?.files
    };
    crate::observe::enrich(&mut files, &history.last.files);
    Ok(files)
}

/// The text of the files that a relicensing may edit.
fn read_texts(session: &Session, history: &History, files: &Inventory, rules: &[JsonRule]) -> Result<Texts> {
    let is_editable =
        |path: &RepoPath| &**path == CARD || is_license_file(path) || rules.iter().any(|rule| rule.file == *path);
    let editable: Vec<_> = files.iter().filter(|(path, _)| is_editable(path)).collect();
    let texts = session.hub.each(&editable, |&(path, record)| {
        let bytes = session.hub.read(&history.state.id, &history.state.commit, path, record)?;
        Ok((path.clone(), document::decode(&bytes, path)?.to_owned()))
    })?;
    Ok(texts.into_iter().collect())
}

/// The other files of terms, less those that already have the new licence's wording and were left alone.
fn other_terms(
    session: &Session,
    history: &History,
    (files, card): (&Inventory, &str),
    (license, code): (&License, &str),
    settings: &Settings,
) -> Result<Vec<(RepoPath, Option<Choice>)>> {
    let state = history.state;
    let found = old_terms::files(&state.id, files, &edits::parse_card(card)?, settings)?;
    let outdated = session.hub.each(&found, |(path, choice)| {
        if *choice == Some(Choice::Remove) || files[path].bytes > MAX_TERMS_BYTES {
            return Ok(Some((path.clone(), *choice)));
        }
        let bytes = session.hub.read(&state.id, &state.commit, path, &files[path])?;
        let text = String::from_utf8_lossy(&bytes);
        let is_current = text == code || (license.spdx().is_some() && license.departure(&text).is_none());
        Ok((!is_current).then(|| (path.clone(), *choice)))
    })?;
    Ok(outdated.into_iter().flatten().collect())
}

fn diff(path: &str, before: &str, after: &str) -> String {
    TextDiff::from_lines(before, after).unified_diff().context_radius(1).header(path, path).to_string()
}

/// The gate's search, of the one kind of file that docket writes itself.
fn check_secrets(texts: &Texts, policy: Option<&NamedPolicy>, faults: &mut Vec<Fault>) -> Check {
    for (path, text) in texts.iter().filter(|(path, _)| !policy.is_some_and(|it| it.rules.except.secret.contains(path)))
    {
        if let Some(secret) = secrets::find(text) {
            faults.push(Fault::new(
                CheckName::Secrets,
                path,
                format!("it holds {secret}"),
                "revoke it, and take it out with --replace",
            ));
        }
    }
    check(CheckName::Secrets, faults, "the changed files searched for tokens and keys")
}

impl Relicensing {
    /// Reads the Hub, and changes nothing.
    pub fn prepare(session: &mut Session, repo: &RepoId, settings: &Settings) -> Result<Self> {
        let mut seen = session.observe(repo)?.ok_or_else(|| vanished(repo))?;
        if seen.info.id.folded() != repo.folded() {
            return Err(renamed(repo, &seen.info.id));
        }
        if let Some(history) = session.history(&seen.info.id)? {
            // Changes since a receipt are for `adopt` to show and sign, and never ride along.
            if history.is_deleted() {
                let message = format!("{repo} was deleted, and a repo of that name is back");
                return Err(Error::refused(
                    message,
                    format!("look at it, then run `docket adopt {repo}` to sign for it"),
                ));
            }
            return Self::plan(session, &history, &seen, settings);
        }
        let adoption = adoption(session, None, &seen, AdoptOptions::default())?.ok_or_else(|| vanished(repo))?;
        // A dry run has no key, so it plans as if the adoption were signed.
        let stand_in = adoption.clone().sign(&SecretKey::generate()?)?;
        seen.since.clear();
        seen.base = Some(seen.info.commit.clone());
        let history = History::starting_with(&stand_in).ok_or_else(|| vanished(repo))?;
        Ok(Self { adoption: Some(adoption), ..Self::plan(session, &history, &seen, settings)? })
    }

    fn plan(session: &Session, history: &History, seen: &Observation, settings: &Settings) -> Result<Self> {
        let (license, code) = settings.terms()?;
        let repo = &seen.info.id;
        let policy = governing_policy(session, history, settings.policy.as_deref())?;
        let rights = rights(session, history, &license)?;
        let rules = policy.as_ref().map_or(&[][..], |policy| &policy.rules.json);
        let mut files = base_files(session, history, seen)?;
        let old = read_texts(session, history, &files, rules)?;
        let old_text = |path: &str| old.get(path).map_or("", String::as_str);

        let others = other_terms(session, history, (&files, old_text(CARD)), (&license, &code), settings)?;
        let chosen =
            |choice| Vec::from_iter(others.iter().filter(|it| it.1 == Some(choice)).map(|(path, _)| path.clone()));
        let removed = chosen(Choice::Remove);
        let Edits { mut texts, previous, mentions } =
            edits::edit(&old, &chosen(Choice::Replace), (&license, &code), &settings.replace, rules)?;
        let (old_terms, mut faults) = old_terms::judge(&others, &mentions, &texts[CARD], settings);
        texts.retain(|path, text| old.get(path) != Some(text));

        let source = checkout::pin(&session.workspace, policy.as_ref().is_some_and(|policy| policy.rules.pushed))?;
        let added = texts.keys().filter(|path| !files.contains_key(*path));
        let obeyed = policy.as_ref().map(|policy| obey(policy, &license, added, &removed)).transpose()?;
        let checks = vec![
            obeyed.unwrap_or_else(|| Check::not_checked(CheckName::Policy, "the repo has never had one")),
            Check::new(CheckName::Card, true, format!("parsed again after the edit: it names {license}")),
            old_terms,
            check_secrets(&texts, policy.as_ref(), &mut faults),
            source.check.clone(),
        ];
        let mut sources = BTreeMap::new();
        let mut diffs = BTreeMap::new();
        files.retain(|path, _| !removed.contains(path));
        for (path, text) in texts {
            let upload = Upload::of_text(path.clone(), &text);
            // A diff would print the secret.
            if secrets::find(&text).or(secrets::find(old_text(&path))).is_none() {
                diffs.insert(path.clone(), diff(&path, old_text(&path), &text));
            }
            files.insert(path.clone(), upload.record());
            sources.insert(path, FileSource { upload, is_text: true, modified: None });
        }
        let previous_licenses = previous.iter().map(|it| it.hub_id.clone()).collect();
        let mut intent = Intent {
            repo: repo.clone(),
            purpose: Purpose::Relicense { policy, previous_licenses },
            files,
            sources,
            licenses: vec![license.hub_id],
            tag: settings.tag.clone(),
            visibility: None,
            gating: None,
            exposed: Vec::new(),
            resend: Vec::new(),
            space_sdk: None,
            receipts_travel: session.receipts_travel(seen),
            files_per_commit: MAX_COMMIT_FILES,
            evidence: Vec::new(),
            checks,
        };
        if let Some((data, rights)) = rights {
            intent.evidence = [data].into_iter().chain(rights.evidence).collect();
            intent.checks.push(rights.check);
        }
        learn_blob_ids(&mut intent, &seen.tree.files)?;
        learn_blob_ids(&mut intent, &history.last.files)?;
        let plan = Plan::new(&session.hub_id, &intent, Some(history), Some(seen)).map_err(|faults| refusal(&faults))?;
        if intent.receipts_travel && seen.info.visibility == Visibility::Public {
            exposure::ensure_publishable(&session.for_branch(repo, &intent.evidence)?, seen)?;
        }
        let fix = "upload it again, or remove it on the Hub and run `docket adopt`";
        faults.extend(purged(&session.hub, &intent, seen)?.iter().map(|path| purged_fault(path, fix)));
        Ok(Self { intent, plan, adoption: None, previous, diffs, mentions, faults, source })
    }

    /// Carries the plan out, unless there are faults.
    pub fn publish(&self, session: &mut Session, lock: &WriteLock) -> Result<Receipt> {
        let repo = &self.intent.repo;
        let mut plan = self.plan.clone();
        if !self.faults.is_empty() {
            return Err(refusal(&self.faults));
        }
        if plan.finished.is_none() && !self.source.faults.is_empty() {
            return Err(refusal(&self.source.faults));
        }
        if let Some(draft) = &self.adoption {
            // On the Hub before the commit, so that a fresh clone can finish the job.
            let next = |session: &Session, _: &Observation| {
                let heads = session.history(repo)?.map(|history| history.head_ids()).unwrap_or_default();
                Ok((heads == draft.previous).then(|| draft.clone()))
            };
            let adopted = session.record_on_hub(lock, repo, self.intent.receipts_travel, next)?;
            plan.finished = plan.finished.and(adopted.map(|receipt| receipt.id));
        }
        let mut applier = Applier { session, lock, source: self.source.commit.clone(), reload: None };
        applier.apply(&[(&self.intent, &plan)])?.pop().ok_or_else(|| vanished(repo))
    }
}
