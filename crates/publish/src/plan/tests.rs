//! Seeded properties of the planner, on a model of the Hub.

use docket_hub::{CommitInfo, Info, Tree};
use docket_receipt::facts::{NamedPolicy, Release, Visibility};
use docket_receipt::{Draft, Ledger, RepoId, SecretKey};
use rand::prelude::*;

use super::*;
use docket_license::CARD;

const PATHS: [&str; 7] = ["README.md", "LICENSE", "a", "b/c", "b/manifest.json", "d", "e"];

fn hub() -> HubId {
    "local:test".parse().unwrap()
}

fn commit_id(number: usize) -> GitId {
    format!("{number:040x}").parse().unwrap()
}

fn random_files(rng: &mut StdRng) -> Inventory {
    let file = |path: &str| {
        (rng.random_bool(0.7)).then(|| (path.parse().unwrap(), FileRecord::of(&[rng.random_range(0..2)], None)))
    };
    PATHS.into_iter().filter_map(file).collect()
}

fn policy() -> NamedPolicy {
    NamedPolicy {
        name: "any".to_owned(),
        rules: docket_receipt::facts::Policy { licenses: vec!["mit".to_owned()], ..Default::default() },
    }
}

/// A released repo, its ledger, and a wish for other files.
fn random_case(rng: &mut StdRng) -> (Observation, Ledger, Intent) {
    let repo: RepoId = "acme/model".parse().unwrap();
    let info = Info {
        id: repo.clone(),
        commit: commit_id(0),
        visibility: Visibility::Private,
        gated: Gating::Off,
        licenses: Vec::new(),
        xet_only: false,
    };
    let tree = Tree { files: random_files(rng), ..Tree::default() };
    let seen = Observation {
        info,
        refs: Refs::default(),
        tags: BTreeMap::new(),
        tree,
        since: Vec::new(),
        base: Some(commit_id(0)),
        seed: Inventory::new(),
        on_branch: Default::default(),
    };
    let facts = Release {
        repo: seen.state(&hub(), BTreeMap::new()),
        plan: Sha256::of(""),
        policy: policy(),
        source: None,
        exposed: Vec::new(),
    };
    let mut ledger = Ledger::default();
    ledger.insert(Draft::new(facts, seen.tree.files.clone()).sign(&SecretKey::from_seed([1; 32])).unwrap());
    let intent = Intent {
        repo,
        purpose: Purpose::Release(policy()),
        files: random_files(rng),
        sources: BTreeMap::new(),
        licenses: Vec::new(),
        tag: "v2".parse().ok(),
        visibility: Some(Visibility::Public),
        gating: None,
        exposed: Vec::new(),
        resend: Vec::new(),
        space_sdk: None,
        receipts_travel: true,
        files_per_commit: rng.random_range(1..5),
        evidence: Vec::new(),
        checks: Vec::new(),
    };
    (seen, ledger, intent)
}

fn plan(seen: &Observation, ledger: &Ledger, intent: &Intent) -> Result<Plan, Vec<Fault>> {
    Plan::new(&hub(), intent, ledger.history(&hub(), &intent.repo).as_ref(), Some(seen))
}

fn commit(seen: &mut Observation, message: String, paths: &[RepoPath], files: &Inventory) {
    for path in paths {
        seen.tree.files.remove(path);
        seen.tree.files.extend(files.get(path).map(|record| (path.clone(), record.clone())));
    }
    seen.info.commit = commit_id(seen.since.len() + 1);
    seen.since
        .insert(0, CommitInfo { id: seen.info.commit.clone(), title: String::new(), message, date: String::new() });
}

#[test]
fn planning_again_after_each_commit_gives_the_rest_of_the_same_plan() {
    let mut rng = StdRng::seed_from_u64(11);
    for _ in 0..300 {
        let (mut seen, ledger, intent) = random_case(&mut rng);
        let first = plan(&seen, &ledger, &intent).unwrap();
        let sent: Vec<&str> = first.commits.iter().flat_map(|batch| &batch.paths).map(|path| &**path).collect();
        assert_eq!(sent.len(), changes(&seen.tree.files, &intent.files).len());
        assert!(!(sent.contains(&CARD) && intent.files.contains_key(CARD)) || sent.last() == Some(&CARD));
        for batch in &first.commits {
            let now = plan(&seen, &ledger, &intent).unwrap();
            assert_eq!((now.digest, &now.commits[0].paths), (first.digest, &batch.paths));
            assert_eq!(now.description(&now.commits[0]), first.description(batch));
            assert!(batch.paths.len() <= intent.files_per_commit);
            commit(&mut seen, first.description(batch), &batch.paths, &intent.files);
        }
        assert_eq!(seen.tree.files, intent.files);
        assert!(plan(&seen, &ledger, &intent).unwrap().commits.is_empty());
    }
}

#[test]
fn a_foreign_edit_always_stops_the_plan_even_under_a_copied_message() {
    let mut rng = StdRng::seed_from_u64(12);
    for _ in 0..300 {
        let (mut seen, ledger, intent) = random_case(&mut rng);
        let first = plan(&seen, &ledger, &intent).unwrap();
        for batch in &first.commits[..rng.random_range(0..=first.commits.len())] {
            commit(&mut seen, first.description(batch), &batch.paths, &intent.files);
        }
        let path: RepoPath = PATHS.choose(&mut rng).unwrap().parse().unwrap();
        let message = if rng.random() { marks::description(first.content, 1, 1) } else { "Edit".to_owned() };
        commit(
            &mut seen,
            message,
            std::slice::from_ref(&path),
            &Inventory::from([(path.clone(), FileRecord::of(b"theirs", None))]),
        );
        assert!(plan(&seen, &ledger, &intent).is_err());
    }
}
