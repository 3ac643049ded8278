//! Changing a repo's licence and nothing else. Weights, data and application files are never read.

mod edits;
mod settings;

use std::collections::BTreeMap;

use docket_base::{Error, Result, document};
use docket_hub::Upload;
use docket_receipt::facts::NamedPolicy;
use docket_receipt::{Check, Draft, Facts, History, Inventory, Kind, Receipt, ReceiptId, RepoId, RepoPath, SecretKey};
use similar::TextDiff;

pub use settings::{RelicenseFile, Replacement, Settings};

use crate::adopt::{AdoptOptions, adoption};
use crate::apply::{Applier, learn_blob_ids};
use crate::card::{CARD, Mention};
use crate::desk::{Desk, Pen, renamed, vanished};
use crate::fault::refusal;
use crate::license::is_license_file;
use crate::observe::Observation;
use crate::plan::{Intent, MAX_COMMIT_FILES, Plan, Purpose, Source};
use crate::policy::{self, Admission};
use crate::source::{self, Pin};
use crate::{Clearance, Data, License};

pub struct Relicensing {
    pub intent: Intent,
    pub plan: Plan,
    /// What must be signed for first, if the repo has no receipt or has changed since its last.
    pub adoption: Option<Draft>,
    pub previous: Vec<License>,
    /// A unified diff for each changed file.
    pub diffs: BTreeMap<RepoPath, String>,
    /// Lines of the new card that still name another licence.
    pub mentions: Vec<Mention>,
    pub source: Pin,
}

/// The policy named, or else today's text of the one that the repo was last changed under.
fn governing_policy(desk: &Desk, history: &History, named: Option<&str>) -> Result<Option<NamedPolicy>> {
    if let Some(name) = named {
        return policy::load(&desk.workspace, &desk.policies, name).map(Some);
    }
    let recorded = history.this_life().find_map(|receipt| match &receipt.facts {
        Facts::Release(facts) => Some(facts.policy.clone()),
        Facts::Relicense(facts) => facts.policy.clone(),
        _ => None,
    });
    recorded
        .map(|recorded| Ok(policy::find(&desk.workspace, &desk.policies, &recorded.name)?.unwrap_or(recorded)))
        .transpose()
}

fn obey<'a>(
    policy: &NamedPolicy,
    license: &License,
    mut new_files: impl Iterator<Item = &'a RepoPath>,
) -> Result<Check> {
    let (admission, name) = (Admission::new(&policy.rules)?, &policy.name);
    if !admission.permits(license) {
        let message = format!("policy {name} permits {}, not {license}", policy.rules.licenses.join(", "));
        let help = format!(
            "add it to `licenses` in policies/{name}.toml; with no such file, start from `docket policy {name}`, or name another with --policy"
        );
        return Err(Error::refused(message, help));
    }
    match new_files.find(|path| !admission.admits(path)) {
        Some(path) => Err(Error::refused(
            format!("policy {name} does not list {path}"),
            format!("add it to `allow` in policies/{name}.toml"),
        )),
        None => Ok(Check::new("policy", true, format!("{license} and the changed files against policy {name}"))),
    }
}

/// If the repo was released with other people's text: that text's receipt, and its clearance for `license`.
fn rights(desk: &Desk, history: &History, license: &License) -> Result<Option<(ReceiptId, Clearance)>> {
    let release = history.this_life().find(|receipt| receipt.kind() == Kind::Release);
    let data = release.and_then(|release| Data::behind(&release.evidence, &desk.ledger, &desk.trust()));
    match data.map(|data| (data.id(), data.rights(license))) {
        Some((_, rights)) if !rights.faults.is_empty() => Err(refusal(&rights.faults)),
        cleared => Ok(cleared),
    }
}

/// The files at the last receipt's commit, with the digests of both the Hub and the receipt.
fn base_files(desk: &Desk, history: &History, seen: &Observation) -> Result<Inventory> {
    let commit = &history.state.commit;
    let mut files =
        if *commit == seen.info.commit { seen.tree.files.clone() } else { desk.hub.tree(&seen.info.id, commit)?.files };
    crate::observe::enrich(&mut files, &history.last.files);
    Ok(files)
}

impl Relicensing {
    /// Reads the Hub, and changes nothing.
    pub fn prepare(desk: &mut Desk, repo: &RepoId, settings: &Settings) -> Result<Self> {
        let (license, code) = settings.terms()?;
        let mut seen = desk.observe(repo)?.ok_or_else(|| vanished(repo))?;
        if seen.info.id.folded() != repo.folded() {
            return Err(renamed(repo, &seen.info.id));
        }
        let repo = &seen.info.id.clone();
        let recorded = desk.history(repo)?;
        let is_resumed = recorded.as_ref().is_some_and(|history| !history.is_deleted()) && seen.is_half_done();
        let adoption =
            if is_resumed { None } else { adoption(desk, recorded.as_ref(), &seen, AdoptOptions::default())? };
        // A dry run has no key, so it plans as if the adoption were signed.
        let stand_in = adoption.clone().map(|draft| draft.sign(&SecretKey::generate()?)).transpose()?;
        if stand_in.is_some() {
            (seen.since, seen.base) = (Vec::new(), Some(seen.info.commit.clone()));
        }
        let history = History::followed_by(recorded, stand_in.as_ref()).ok_or_else(|| vanished(repo))?;

        let policy = governing_policy(desk, &history, settings.policy.as_deref())?;
        let rights = rights(desk, &history, &license)?;
        let rules = policy.as_ref().map_or(&[][..], |policy| &policy.rules.json);
        let mut files = base_files(desk, &history, &seen)?;
        let editable = files.iter().filter(|(path, _)| {
            &***path == CARD || is_license_file(path) || rules.iter().any(|rule| rule.file == **path)
        });
        let old = desk.hub.each(&Vec::from_iter(editable), |&(path, record)| {
            let bytes = desk.hub.read(repo, &history.state.commit, path, record)?;
            Ok((path.clone(), document::decode(&bytes, path)?.to_owned()))
        })?;
        let old = edits::Texts::from_iter(old);
        let edits::Edits { mut texts, previous, mentions } =
            edits::edit(&old, (&license, &code), &settings.replace, rules)?;
        texts.retain(|path, text| old.get(path) != Some(text));

        let source = source::pin(&desk.workspace, policy.as_ref().is_some_and(|policy| policy.rules.pushed))?;
        let obeyed =
            policy.as_ref().map(|policy| obey(policy, &license, texts.keys().filter(|path| !old.contains_key(*path))));
        let obeyed = obeyed.transpose()?.unwrap_or_else(|| Check::not_checked("policy", "the repo has never had one"));
        let card = Check::new("card", true, format!("parsed again after the edit: it names {license}"));
        let (mut sources, mut diffs) = (BTreeMap::new(), BTreeMap::new());
        for (path, text) in texts {
            let before = old.get(&path).map_or("", String::as_str);
            let diff = TextDiff::from_lines(before, text.as_str())
                .unified_diff()
                .context_radius(1)
                .header(&path, &path)
                .to_string();
            let upload = Upload::of_text(path.clone(), &text);
            diffs.insert(path.clone(), diff);
            files.insert(path.clone(), upload.record());
            sources.insert(path, Source { upload, is_text: true, modified: None });
        }
        let mut intent = Intent {
            repo: repo.clone(),
            purpose: Purpose::Relicense {
                policy,
                previous_licenses: previous.iter().map(|it| it.hub_id.clone()).collect(),
            },
            files,
            sources,
            licenses: vec![license.hub_id],
            tag: settings.tag.clone(),
            visibility: None,
            space_sdk: None,
            receipts_travel: desk.receipts_travel(&seen),
            files_per_commit: MAX_COMMIT_FILES,
            evidence: Vec::new(),
            checks: vec![obeyed, card, source.check.clone()],
        };
        if let Some((data, rights)) = rights {
            intent.evidence = [data].into_iter().chain(rights.evidence).collect();
            intent.checks.push(rights.check);
        }
        learn_blob_ids(&mut intent, &seen.tree.files)?;
        learn_blob_ids(&mut intent, &history.last.files)?;
        let plan = Plan::new(&desk.hub_id, &intent, Some(&history), Some(&seen)).map_err(|faults| refusal(&faults))?;
        Ok(Self { intent, plan, adoption, previous, diffs, mentions, source })
    }

    pub fn publish(&self, desk: &mut Desk, pen: &Pen) -> Result<Receipt> {
        let (repo, mut plan) = (&self.intent.repo, self.plan.clone());
        if plan.finished.is_none() && !self.source.faults.is_empty() {
            return Err(refusal(&self.source.faults));
        }
        if let Some(draft) = &self.adoption {
            // On the Hub before the commit, so that a fresh clone can finish the job.
            let next = |desk: &Desk, _: &Observation| {
                let heads = desk.history(repo)?.map(|history| history.head_ids()).unwrap_or_default();
                Ok((heads == draft.previous).then(|| draft.clone()))
            };
            let adopted = desk.record_on_hub(pen, repo, self.intent.receipts_travel, next)?;
            plan.finished = plan.finished.and(adopted.map(|receipt| receipt.id));
        }
        let reload = &|_: &RepoId, _: &_| Ok(Check::not_checked("reload", "the weights are untouched"));
        let mut applier = Applier { desk, pen, source: self.source.commit.clone(), reload };
        applier.apply(&[(&self.intent, &plan)])?.pop().ok_or_else(|| vanished(repo))
    }
}
