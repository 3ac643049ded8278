//! What one repo's chain adds up to.

use std::collections::BTreeMap;

use crate::facts::{RepoState, TagState};
use crate::{Facts, Inventory, Receipt, ReceiptId, TagName};

/// A tag, and the receipt that recorded it.
#[derive(Clone, Copy)]
pub struct RecordedTag<'a> {
    pub state: &'a TagState,
    pub receipt: &'a Receipt,
}

impl<'a> RecordedTag<'a> {
    /// The files at the tag, if they were ever seen.
    pub fn files(&self) -> Option<&'a Inventory> {
        let at_head = self.receipt.facts.repo().is_some_and(|repo| repo.commit == self.state.commit);
        self.state.files.as_ref().or(at_head.then_some(&self.receipt.files))
    }
}

#[derive(Clone)]
pub struct History<'a> {
    /// More than one is a fork.
    pub heads: Vec<&'a Receipt>,
    /// Each after those that it follows.
    pub receipts: Vec<&'a Receipt>,
    pub last: &'a Receipt,
    /// The repo as `last` left it.
    pub state: &'a RepoState,
    /// The tags that should exist now.
    pub tags: BTreeMap<&'a TagName, RecordedTag<'a>>,
    /// Tags that a receipt other than an adoption moved: the name, then the old and the new record.
    pub retagged: Vec<(&'a TagName, RecordedTag<'a>, RecordedTag<'a>)>,
}

impl<'a> History<'a> {
    pub(crate) fn new(heads: Vec<&'a Receipt>, receipts: Vec<&'a Receipt>) -> Option<Self> {
        let last = *heads.last()?;
        let (mut tags, mut retagged) = (BTreeMap::<&TagName, RecordedTag>::new(), Vec::new());
        for &receipt in &receipts {
            if ends_repo(receipt) {
                tags.clear();
                continue;
            }
            if let Facts::Adoption(adoption) = &receipt.facts {
                for name in &adoption.removed_tags {
                    tags.remove(name);
                }
            }
            for (name, state) in receipt.facts.repo().into_iter().flat_map(|repo| &repo.tags) {
                let new = RecordedTag { state, receipt };
                let moved = tags.insert(name, new).filter(|old| old.state.commit != state.commit);
                if let Some(old) = moved.filter(|_| !matches!(receipt.facts, Facts::Adoption(_))) {
                    retagged.push((name, old, new));
                }
            }
        }
        Some(Self { heads, receipts, last, state: last.facts.repo()?, tags, retagged })
    }

    /// `earlier` as it would be with `next` at its end.
    pub fn followed_by(earlier: Option<Self>, next: Option<&'a Receipt>) -> Option<Self> {
        let Some(next) = next else { return earlier };
        Self::new(vec![next], earlier.into_iter().flat_map(|history| history.receipts).chain([next]).collect())
    }

    pub fn head_ids(&self) -> Vec<ReceiptId> {
        self.heads.iter().map(|head| head.id).collect()
    }

    pub fn is_deleted(&self) -> bool {
        ends_repo(self.last)
    }

    /// The receipts since the repo was last deleted, newest first.
    pub fn this_life(&self) -> impl Iterator<Item = &'a Receipt> {
        self.receipts.iter().rev().copied().take_while(|receipt| !ends_repo(receipt))
    }
}

fn ends_repo(receipt: &Receipt) -> bool {
    match &receipt.facts {
        Facts::Deletion(_) => true,
        Facts::Import(import) => import.deleted,
        _ => false,
    }
}
