//! A set of receipts, and the chains that they form.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::fs;
use std::path::Path;

use docket_base::{Error, IoContext, Result};
use rayon::prelude::*;

use crate::{History, HubId, Receipt, ReceiptId, RepoId};

/// A file among the receipts that is not a sound receipt.
#[derive(Clone, Debug)]
pub struct Damage {
    /// Where it is.
    pub file: String,
    /// What is wrong with it.
    pub error: Error,
}

/// Receipts by id, whoever signed them.
#[derive(Clone, Default)]
pub struct Ledger {
    receipts: HashMap<ReceiptId, Receipt>,
    /// Receipts that another names as `previous`.
    followed: HashSet<ReceiptId>,
    /// Receipts that [`Self::apply_trust`] found not to count.
    distrusted: HashSet<ReceiptId>,
    by_repo: BTreeMap<(HubId, RepoId), Vec<ReceiptId>>,
    /// The files that were passed over.
    pub damage: Vec<Damage>,
}

impl Ledger {
    /// Reads every `*.json` in `folder`. A folder that is not there is an empty ledger.
    pub fn read(folder: &Path) -> Result<Self> {
        let mut paths = Vec::new();
        if folder.exists() {
            for entry in fs::read_dir(folder).reading(folder)? {
                paths.push(entry.reading(folder)?.path());
            }
        }
        // Dot files are other programs' notes, such as the `._` files of macOS.
        let hidden = |path: &Path| path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
        paths.retain(|path| path.extension().is_some_and(|extension| extension == "json") && !hidden(path));
        paths.sort();
        let read: Vec<_> = paths.par_iter().map(|path| Receipt::read(path)).collect();
        let mut ledger = Self::default();
        for (path, receipt) in paths.iter().zip(read) {
            match receipt {
                Ok(receipt) => ledger.insert(receipt),
                Err(error) => ledger.damage.push(Damage { file: path.display().to_string(), error }),
            }
        }
        Ok(ledger)
    }

    /// Fails on the first damaged file. Only an audit goes on without it.
    pub fn undamaged(self) -> Result<Self> {
        match self.damage.first() {
            Some(damage) => Err(damage.error.clone()),
            None => Ok(self),
        }
    }

    /// Adds a receipt, unless it is there.
    pub fn insert(&mut self, receipt: Receipt) {
        if self.receipts.contains_key(&receipt.id) {
            return;
        }
        self.followed.extend(&receipt.previous);
        if let Some(repo) = receipt.facts.repo() {
            self.by_repo.entry((repo.hub.clone(), repo.id.folded())).or_default().push(receipt.id);
        }
        self.receipts.insert(receipt.id, receipt);
    }

    /// From here on, a receipt that does not count heads no chain and records no tag. Its links matter only if a
    /// receipt that counts follows it.
    pub fn apply_trust(&mut self, counts: impl Fn(&Receipt) -> bool) {
        let (trusted, distrusted): (Vec<_>, Vec<_>) = self.receipts.values().partition(|receipt| counts(receipt));
        let chains = self.ancestry(trusted.iter().map(|receipt| receipt.id), |receipt| receipt.previous.iter());
        let followed = chains.iter().flat_map(|receipt| &receipt.previous).copied().collect();
        self.distrusted = distrusted.iter().map(|receipt| receipt.id).collect();
        self.followed = followed;
    }

    /// The receipt with exactly this id.
    pub fn get(&self, id: &ReceiptId) -> Option<&Receipt> {
        self.receipts.get(id)
    }

    /// Oldest first.
    pub fn all(&self) -> Vec<&Receipt> {
        let mut receipts: Vec<&Receipt> = self.receipts.values().collect();
        receipts.sort_by_key(|receipt| (receipt.time, receipt.id));
        receipts
    }

    /// The receipt whose id starts with `prefix`.
    pub fn find(&self, prefix: &str) -> Result<&Receipt> {
        let prefix = prefix.trim().to_lowercase();
        let mut matches = self.receipts.values().filter(|receipt| receipt.id.to_string().starts_with(&prefix));
        match (matches.next(), matches.next()) {
            (Some(receipt), None) => Ok(receipt),
            (None, _) => Err(Error::input(format!("no receipt has the id {prefix}"), "see `docket receipt list`")),
            _ => Err(Error::input(format!("several receipts start with {prefix}"), "give more digits of the id")),
        }
    }

    /// Every repo that a receipt is about, with its Hub.
    pub fn repos(&self) -> impl Iterator<Item = &(HubId, RepoId)> {
        self.by_repo.keys()
    }

    /// Every receipt about a repo, whoever signed it.
    pub fn about(&self, hub: &HubId, repo: &RepoId) -> impl Iterator<Item = &Receipt> + use<'_> {
        self.by_repo.get(&(hub.clone(), repo.folded())).into_iter().flatten().map(|id| &self.receipts[id])
    }

    /// A repo's newest receipts, oldest first. More than one is a fork.
    pub fn heads(&self, hub: &HubId, repo: &RepoId) -> Vec<&Receipt> {
        let is_head =
            |receipt: &&Receipt| !self.followed.contains(&receipt.id) && !self.distrusted.contains(&receipt.id);
        let mut heads: Vec<_> = self.about(hub, repo).filter(is_head).collect();
        heads.sort_by_key(|receipt| (receipt.time, receipt.id));
        heads
    }

    /// `None` for a repo that has no chain under this name.
    pub fn history(&self, hub: &HubId, repo: &RepoId) -> Option<History<'_>> {
        let heads = self.heads(hub, repo);
        let receipts = self.ancestry(heads.iter().map(|head| head.id), |receipt| receipt.previous.iter());
        History::new(heads, receipts, &self.distrusted)
    }

    /// The history of every repo, under its latest name.
    pub fn histories(&self) -> Vec<History<'_>> {
        self.repos().filter_map(|(hub, repo)| self.history(hub, repo)).collect()
    }

    /// The given receipts and all that they follow or rest on, each after its parents.
    pub fn closure(&self, ids: impl IntoIterator<Item = ReceiptId>) -> Vec<&Receipt> {
        self.ancestry(ids, Receipt::parents)
    }

    /// The given receipts and all that they rest on, each after its evidence.
    pub fn lineage(&self, ids: impl IntoIterator<Item = ReceiptId>) -> Vec<&Receipt> {
        self.ancestry(ids, |receipt| receipt.evidence.iter())
    }

    /// Receipts that no other follows or rests on.
    pub fn tips(&self) -> BTreeSet<ReceiptId> {
        let named: HashSet<&ReceiptId> = self.receipts.values().flat_map(Receipt::parents).collect();
        self.receipts.keys().filter(|id| !named.contains(id)).copied().collect()
    }

    /// Depth first, without recursion: a chain may be very long. Ids are hashes, so there are no cycles.
    fn ancestry<'a, Parents: Iterator<Item = &'a ReceiptId>>(
        &'a self,
        ids: impl IntoIterator<Item = ReceiptId>,
        parents: impl Fn(&'a Receipt) -> Parents,
    ) -> Vec<&'a Receipt> {
        let mut ordered = Vec::new();
        let mut entered = HashSet::new();
        for start in ids {
            let mut stack = vec![(start, false)];
            while let Some((id, parents_done)) = stack.pop() {
                let Some(receipt) = self.get(&id) else { continue };
                if parents_done {
                    ordered.push(receipt);
                } else if entered.insert(id) {
                    stack.push((id, true));
                    let first_parent = stack.len();
                    stack.extend(parents(receipt).map(|parent| (*parent, false)));
                    stack[first_parent..].reverse();
                }
            }
        }
        ordered
    }
}

#[cfg(test)]
mod tests {
    use rand::prelude::*;

    use super::*;
    use crate::facts::{Abandonment, RepoState, Visibility};
    use crate::{Draft, Inventory, SecretKey, Trust, TrustFile};

    /// Receipts about one repo, each following up to two earlier ones, with clocks that run anywhere.
    fn random_receipts(rng: &mut StdRng) -> Vec<Receipt> {
        let repo = RepoState {
            hub: "local:test".parse().unwrap(),
            id: "acme/model".parse().unwrap(),
            commit: "0".repeat(40).parse().unwrap(),
            visibility: Visibility::Public,
            gated: Default::default(),
            licenses: Vec::new(),
            attributes: None,
            tags: BTreeMap::new(),
        };
        let mut receipts: Vec<Receipt> = Vec::new();
        for _ in 0..rng.random_range(1..12) {
            let facts = Abandonment { repo: repo.clone(), differences: Vec::new(), commits: Vec::new() };
            let parents = rng.random_range(1..=2);
            let previous = receipts.sample(rng, parents).map(|receipt| receipt.id).collect();
            let time = jiff::Timestamp::from_second(rng.random_range(0..1 << 31)).unwrap();
            let draft = Draft { previous, time, ..Draft::new(facts, Inventory::new()) };
            receipts.push(draft.sign(&SecretKey::from_seed([1; 32])).unwrap());
        }
        receipts
    }

    #[test]
    fn history_and_revocation_follow_links_not_clocks_or_arrival() {
        let mut rng = StdRng::seed_from_u64(3);
        for _ in 0..100 {
            let mut receipts = random_receipts(&mut rng);
            let mut ledger = Ledger::default();
            // By brute force: each receipt comes after its parents, so one pass backwards finds all ancestors.
            let place = receipts.choose(&mut rng).unwrap().id;
            let mut earlier = HashSet::from([place]);
            for receipt in receipts.iter().rev() {
                if earlier.contains(&receipt.id) {
                    earlier.extend(&receipt.previous);
                }
            }
            receipts.shuffle(&mut rng);
            receipts.iter().cloned().for_each(|receipt| ledger.insert(receipt));

            let [history] = &ledger.histories()[..] else { panic!("one repo has one history") };
            let mut seen = HashSet::new();
            for receipt in &history.receipts {
                assert!(receipt.previous.iter().all(|id| seen.contains(id)) && seen.insert(receipt.id));
            }
            assert_eq!(seen.len(), receipts.len());
            assert_eq!(BTreeSet::from_iter(history.head_ids()), ledger.tips());

            let mut file = TrustFile::of([receipts[0].signer]);
            file.keys[0].revoked_after = Some(vec![place]);
            let trust = Trust::new(&file, &ledger);
            assert!(receipts.iter().all(|receipt| trust.accepts(receipt) == earlier.contains(&receipt.id)));
        }
    }

    #[test]
    fn no_changed_byte_gives_another_sound_receipt() {
        let mut rng = StdRng::seed_from_u64(4);
        let receipt = random_receipts(&mut rng).pop().unwrap();
        for _ in 0..1000 {
            let mut bytes = receipt.text.clone().into_bytes();
            *bytes.choose_mut(&mut rng).unwrap() = rng.random();
            let read = Receipt::parse(&bytes, "changed");
            assert!(read.ok().is_none_or(|read| (read.id, read.signer) == (receipt.id, receipt.signer)));
        }
    }
}
