//! Every commit that a ref leads to, against what has passed a gate.

use std::collections::{BTreeSet, HashMap, HashSet};

use docket_base::Result;
use docket_base::progress::{self, ProgressBar};
use docket_hub::{CommitInfo, Hub, Tree};
use docket_receipt::facts::Exposed;
use docket_receipt::folder::ATTRIBUTES;
use docket_receipt::{Facts, FileRecord, GitId, Receipt, RepoId, RepoPath};

use super::{Exposure, LEAVE_OUT};
use crate::attributes;
use crate::branch::{self, RECEIPT_PATH};
use crate::intent::{Intent, learn_blob_ids};
use crate::observe::Observation;
use crate::seed;
use docket_gate::secrets;

/// Larger files are downloaded only when nothing else stands between them and strangers.
const ALWAYS_SEARCHED_BYTES: u64 = 1 << 20;
/// How many commits' lists of files are held at once.
const TREES_AT_ONCE: usize = 16;

/// What the commits hold that is judged apart from files.
#[derive(Default)]
pub(super) struct Past {
    pub receipts: Vec<Receipt>,
    /// The paths that `.gitattributes` has named.
    pub names: BTreeSet<String>,
}

/// The versions of each file that passed a gate.
#[derive(Default)]
struct Gated<'a>(HashMap<&'a str, BTreeSet<&'a FileRecord>>);

impl<'a> Gated<'a> {
    /// `chain` is oldest first. A relicensing's edit of a file counts if the file did.
    ///
    /// A file that was let past the search for secrets counts only while it is `still_excepted`: the exception may
    /// have been made because the repo was private.
    fn of(chain: &[&'a Receipt], still_excepted: &[RepoPath]) -> Self {
        let mut gated = Self::default();
        for receipt in chain {
            match &receipt.facts {
                Facts::Release(release) => {
                    let excepted = &release.policy.rules.except.secret;
                    for (path, record) in &receipt.files {
                        if !excepted.contains(path) || still_excepted.contains(path) {
                            gated.add(path, record);
                        }
                    }
                }
                Facts::Relicense(relicense) => {
                    for file in &relicense.changed {
                        if let Some(after) = receipt.files.get(&file.path)
                            && file.before.as_ref().is_none_or(|before| gated.holds(&file.path, before))
                        {
                            gated.add(&file.path, after);
                        }
                    }
                }
                _ => {}
            }
        }
        gated
    }

    fn add(&mut self, path: &'a str, record: &'a FileRecord) {
        self.0.entry(path).or_default().insert(record);
    }

    fn holds(&self, path: &str, record: &FileRecord) -> bool {
        self.0.get(path).is_some_and(|versions| versions.iter().any(|version| version.is_same(record)))
    }
}

/// One version of a file that passed no gate, in the oldest commit that holds it.
struct Version {
    path: String,
    record: FileRecord,
    commit: GitId,
    is_seed: bool,
}

/// The commits that a receipt tells its readers of.
fn named_commits(receipt: &Receipt) -> Vec<&GitId> {
    let Some(repo) = receipt.facts.repo() else { return Vec::new() };
    [&repo.commit].into_iter().chain(repo.tags.values().map(|tag| &tag.commit)).collect()
}

/// Each commit that can be read, and whether it has no parent. A commit comes after those that it follows.
fn all_commits(hub: &Hub, seen: &Observation, chain: &[&Receipt]) -> Result<Vec<(CommitInfo, bool)>> {
    let repo = &seen.info.id;
    let refs = &seen.refs;
    let others = [&refs.branches, &refs.pull_requests, &refs.conversions, &refs.irregular_tags];
    let mut tips = vec![&seen.info.commit];
    tips.extend(seen.tags.values().chain(others.into_iter().flat_map(|refs| refs.values())));
    let ref_count = tips.len();
    // A Hub may go on serving, by its id, a commit that no ref leads to.
    tips.extend(chain.iter().rev().flat_map(|receipt| named_commits(receipt)));

    let mut known = HashSet::new();
    let mut commits = Vec::new();
    for (number, tip) in tips.into_iter().enumerate() {
        if known.contains(tip) || (number >= ref_count && hub.info(repo, Some(tip))?.is_none()) {
            continue;
        }
        for (place, commit) in hub.commits(repo, tip, |_| false)?.into_iter().rev().enumerate() {
            if known.insert(commit.id.clone()) {
                commits.push((commit, place == 0));
            }
        }
    }
    Ok(commits)
}

fn files_of(tree: &Tree) -> impl Iterator<Item = (&str, &FileRecord)> {
    let regular = tree.files.iter().map(|(path, record)| (&**path, record));
    let irregular = tree.irregular.iter().map(|(path, record)| (path.as_str(), record));
    regular.chain(irregular).chain(tree.attributes.iter().map(|record| (ATTRIBUTES, record)))
}

fn ungated_versions(
    hub: &Hub,
    intent: &mut Intent,
    gated: &Gated,
    commits: &[(CommitInfo, bool)],
) -> Result<Vec<Version>> {
    let repo = intent.repo.clone();
    let bar = progress::steps("reading the history", commits.len() as u64);
    let mut met = BTreeSet::new();
    let mut versions = Vec::new();
    for group in commits.chunks(TREES_AT_ONCE) {
        let trees = hub.each(group, |(commit, _)| hub.tree(&repo, &commit.id))?;
        for ((commit, is_root), tree) in group.iter().zip(&trees) {
            learn_blob_ids(intent, &tree.files)?;
            let is_seed = *is_root && seed::is_seed(&repo, commit, tree);
            for (path, record) in files_of(tree) {
                let is_wanted = intent.files.get(path).is_some_and(|wanted| wanted.is_same(record));
                if !is_wanted && !gated.holds(path, record) && met.insert((path.to_owned(), record.clone())) {
                    versions.push(Version {
                        path: path.to_owned(),
                        record: record.clone(),
                        commit: commit.id.clone(),
                        is_seed,
                    });
                }
            }
            bar.inc(1);
        }
    }
    Ok(versions)
}

impl Version {
    fn read(&self, hub: &Hub, repo: &RepoId) -> Result<Vec<u8>> {
        hub.read(repo, &self.commit, &self.path, &self.record)
    }

    fn exposed(&self) -> Exposed {
        Exposed::File { path: self.path.clone(), commit: self.commit.clone() }
    }

    /// Content that the Hub has lost can be read by nobody, and so holds no secret.
    fn secret(&self, hub: &Hub, repo: &RepoId, bar: &ProgressBar) -> Result<Option<secrets::Secret>> {
        let file = (repo, &self.commit, self.path.as_str());
        let searched = hub.stream(file, &self.record, bar, || Ok(secrets::Search::default()))?;
        Ok(secrets::find(&self.path).or(searched.and_then(|(search, _)| search.found)))
    }
}

/// Adds to `exposure` what the repo's refs lead to. `chain` says what has passed a gate.
pub(super) fn survey(
    hub: &Hub,
    intent: &mut Intent,
    chain: &[&Receipt],
    seen: &Observation,
    is_accepted: bool,
    exposure: &mut Exposure,
) -> Result<Past> {
    let repo = &seen.info.id;
    let commits = all_commits(hub, seen, chain)?;
    exposure.commits = Some(commits.len());
    exposure
        .ungated
        .extend(seen.refs.pull_requests.keys().map(|number| Exposed::PullRequest { number: number.clone() }));
    for (commit, _) in &commits {
        if let Some(secret) = secrets::find(&format!("{}\n{}", commit.title, commit.message)) {
            exposure.add_secret(format!("the message of commit {}", commit.id.short()), secret, LEAVE_OUT);
        }
    }
    for name in seen.refs.branches.keys().map(String::as_str).chain(seen.tags.keys().map(|name| &**name)) {
        if let Some(secret) = secrets::find(name) {
            exposure.add_secret("the name of a branch or tag".to_owned(), secret, LEAVE_OUT);
        }
    }

    let excepted = intent.purpose.policy().map(|policy| policy.rules.except.secret.clone()).unwrap_or_default();
    let gated = Gated::of(chain, &excepted);
    let known: HashMap<String, &Receipt> = chain.iter().map(|receipt| (receipt.file_name(), *receipt)).collect();
    let mut past = Past::default();
    let mut to_search = Vec::new();
    for version in ungated_versions(hub, intent, &gated, &commits)? {
        if RECEIPT_PATH.is_match(&version.path)
            && let Some(receipt) = receipt_in(hub, repo, &known, &version)?
        {
            past.receipts.push(receipt);
            continue;
        }
        let is_harmless = match version.path.as_str() {
            ATTRIBUTES => attributes::named_paths(&String::from_utf8_lossy(&version.read(hub, repo)?), &mut past.names),
            _ => version.is_seed,
        };
        if !is_harmless {
            exposure.ungated.insert(version.exposed());
        }
        if is_accepted || version.record.bytes <= ALWAYS_SEARCHED_BYTES {
            to_search.push(version);
        }
    }
    let bar = progress::bytes("searching the history", to_search.iter().map(|version| version.record.bytes).sum());
    let found = hub.each(&to_search, |version| version.secret(hub, repo, &bar))?;
    for (version, secret) in to_search.iter().zip(found) {
        if let Some(secret) = secret {
            exposure.add_secret(super::describe(&version.exposed()), secret, LEAVE_OUT);
        }
    }
    Ok(past)
}

/// The receipt that a file is, if it is one and nothing more.
fn receipt_in(
    hub: &Hub,
    repo: &RepoId,
    known: &HashMap<String, &Receipt>,
    version: &Version,
) -> Result<Option<Receipt>> {
    match known.get(version.path.trim_start_matches("receipts/")) {
        Some(&receipt) if branch::holds(&version.record, receipt) => Ok(Some(receipt.clone())),
        _ => {
            let bytes = version.read(hub, repo)?;
            let has_secret_outside = secrets::find(&String::from_utf8_lossy(&bytes)).is_some();
            Ok(if has_secret_outside { None } else { Receipt::parse(&bytes, &version.path).ok() })
        }
    }
}
