//! What one repo's chain adds up to.

use std::collections::{BTreeMap, HashSet};

use crate::facts::{RepoState, TagState};
use crate::{Facts, GitId, Inventory, Kind, Receipt, ReceiptId, TagName};

/// A tag, and the receipt that recorded it.
#[derive(Clone, Copy)]
pub struct RecordedTag<'a> {
    /// Its commit and licences.
    pub state: &'a TagState,
    /// The receipt that recorded it.
    pub receipt: &'a Receipt,
}

impl<'a> RecordedTag<'a> {
    /// The files at the tag, if they were ever seen.
    pub fn files(&self) -> Option<&'a Inventory> {
        let at_head = self.receipt.facts.repo().is_some_and(|repo| repo.commit == self.state.commit);
        self.state.files.as_ref().or(at_head.then_some(&self.receipt.files))
    }
}

/// One repo's receipts, and the state that they leave it in.
#[derive(Clone)]
pub struct History<'a> {
    /// More than one is a fork.
    pub heads: Vec<&'a Receipt>,
    /// Each after those that it follows.
    pub receipts: Vec<&'a Receipt>,
    /// The newest head.
    pub last: &'a Receipt,
    /// The repo as `last` left it.
    pub state: &'a RepoState,
    /// The tags that should exist now.
    pub tags: BTreeMap<&'a TagName, RecordedTag<'a>>,
    /// Tags that an adoption saw deleted, as they last were.
    pub removed_tags: BTreeMap<&'a TagName, RecordedTag<'a>>,
    /// Tags that a receipt other than an adoption moved: the name, then the old and the new record.
    pub retagged: Vec<(&'a TagName, RecordedTag<'a>, RecordedTag<'a>)>,
}

impl<'a> History<'a> {
    /// The `distrusted` receipts keep their place in the chain, but record no tag and remove none.
    pub(crate) fn new(
        heads: Vec<&'a Receipt>,
        receipts: Vec<&'a Receipt>,
        distrusted: &HashSet<ReceiptId>,
    ) -> Option<Self> {
        let last = *heads.last()?;
        let mut history = Self {
            heads,
            receipts: Vec::with_capacity(receipts.len()),
            last,
            state: last.facts.repo()?,
            tags: BTreeMap::new(),
            removed_tags: BTreeMap::new(),
            retagged: Vec::new(),
        };
        for receipt in receipts {
            history.receipts.push(receipt);
            if !distrusted.contains(&receipt.id) {
                history.record_tags(receipt);
            }
        }
        Some(history)
    }

    fn record_tags(&mut self, receipt: &'a Receipt) {
        if ends_repo(receipt) {
            self.tags.clear();
            self.removed_tags.clear();
            return;
        }
        if let Facts::Adoption(adoption) = &receipt.facts {
            self.removed_tags.extend(adoption.removed_tags.iter().filter_map(|name| self.tags.remove_entry(name)));
        }
        for (name, state) in receipt.facts.repo().into_iter().flat_map(|repo| &repo.tags) {
            let new = RecordedTag { state, receipt };
            self.removed_tags.remove(name);
            if let Some(old) = self.tags.insert(name, new)
                && old.state.commit != state.commit
                && receipt.kind() != Kind::Adoption
            {
                self.retagged.push((name, old, new));
            }
        }
    }

    /// A chain of this one receipt.
    pub fn starting_with(first: &'a Receipt) -> Option<Self> {
        Self::new(vec![first], vec![first], &HashSet::new())
    }

    /// What the next receipt must follow.
    pub fn head_ids(&self) -> Vec<ReceiptId> {
        self.heads.iter().map(|head| head.id).collect()
    }

    /// Whether a receipt since the last deletion has recorded a tag of this name.
    pub fn has_had_tag(&self, name: &str) -> bool {
        name.parse::<TagName>().is_ok_and(|name| self.tags.contains_key(&name) || self.removed_tags.contains_key(&name))
    }

    /// Whether the last receipt says that the repo is gone.
    pub fn is_deleted(&self) -> bool {
        ends_repo(self.last)
    }

    /// The receipts since the repo was last deleted, newest first.
    pub fn since_last_deletion(&self) -> impl Iterator<Item = &'a Receipt> {
        self.receipts.iter().rev().copied().take_while(|receipt| !ends_repo(receipt))
    }

    /// The receipts whose checks still speak for the repo: its newest release, and its newest relicensing if later.
    pub fn standing_changes(&self) -> Vec<&'a Receipt> {
        let mut changes =
            self.since_last_deletion().filter(|receipt| matches!(receipt.kind(), Kind::Release | Kind::Relicense));
        let Some(newest) = changes.next() else { return Vec::new() };
        if newest.kind() == Kind::Release {
            return vec![newest];
        }
        changes.find(|receipt| receipt.kind() == Kind::Release).into_iter().chain([newest]).collect()
    }

    /// Every list of files that a receipt gives for `commit`.
    pub fn files_at(&self, commit: &GitId) -> impl Iterator<Item = &'a Inventory> {
        let on_main =
            self.since_last_deletion().filter(move |it| it.facts.repo().is_some_and(|repo| repo.commit == *commit));
        let tags = self.tags.values().filter(move |tag| tag.state.commit == *commit);
        on_main.map(|receipt| &receipt.files).chain(tags.filter_map(RecordedTag::files))
    }
}

fn ends_repo(receipt: &Receipt) -> bool {
    match &receipt.facts {
        Facts::Deletion(_) => true,
        Facts::Import(import) => import.deleted,
        _ => false,
    }
}
