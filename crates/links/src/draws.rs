//! Draws and reviews as the ledger holds them.

use std::collections::{BTreeMap, BTreeSet};

use docket_receipt::facts::{LinkDraw, LinkList, LinkVerdict, ProbedLink};
use docket_receipt::{Draft, Facts, Inventory, Receipt, ReceiptId};
use url::Url;

use crate::Tally;

/// A draw, with the reviews that overrule its verdicts.
pub struct Draw<'a> {
    /// The id of the draw's receipt.
    pub id: ReceiptId,
    /// What the receipt states.
    pub facts: &'a LinkDraw,
    reviews: Vec<ReceiptId>,
    /// By URL: the newest review's word.
    overruled: BTreeMap<&'a str, bool>,
}

/// The draws among `receipts`, which are oldest first.
fn draws<'a>(receipts: &[&'a Receipt]) -> Vec<Draw<'a>> {
    let mut draws: Vec<_> = receipts.iter().filter_map(|receipt| Draw::unreviewed(receipt)).collect();
    for receipt in receipts {
        if let Facts::LinkReview(review) = &receipt.facts
            && let Some(draw) = draws.iter_mut().find(|draw| draw.id == review.draw)
        {
            draw.reviews.push(receipt.id);
            draw.overruled.insert(&review.url, review.opened);
        }
    }
    draws
}

/// The draws of exactly these links among `receipts`, oldest first as those are. The last one counts.
pub fn draws_of<'a>(list: &LinkList, receipts: &[&'a Receipt]) -> Vec<Draw<'a>> {
    draws(receipts).into_iter().filter(|draw| draw.facts.list == *list).collect()
}

impl<'a> Draw<'a> {
    /// A draw as it was signed. `None` for another kind of receipt.
    pub fn unreviewed(receipt: &'a Receipt) -> Option<Self> {
        let Facts::LinkDraw(facts) = &receipt.facts else { return None };
        Some(Self { id: receipt.id, facts, reviews: Vec::new(), overruled: BTreeMap::new() })
    }

    /// Counted from each link's verdict, not taken from the receipt's totals.
    pub fn tally(&self) -> Tally {
        tally(&self.facts.list, &self.facts.links, &self.overruled)
    }

    /// Its own receipt and its reviews'.
    pub fn receipts(&self) -> impl Iterator<Item = ReceiptId> {
        [self.id].into_iter().chain(self.reviews.iter().copied())
    }

    /// How many verdicts a reviewer overruled.
    pub fn overrules(&self) -> usize {
        self.overruled.len()
    }
}

fn tally(list: &LinkList, links: &[ProbedLink], overruled: &BTreeMap<&str, bool>) -> Tally {
    let opened = |link: &&ProbedLink| overruled.get(&*link.url).copied().unwrap_or(link.verdict == LinkVerdict::Opened);
    let n = links.len() as u64;
    Tally { n, successes: links.iter().filter(opened).count() as u64, exact: n == list.count }
}

fn hosts(links: &[ProbedLink]) -> BTreeSet<String> {
    links.iter().filter_map(|link| Some(Url::parse(&link.url).ok()?.authority().to_owned())).collect()
}

/// A new draw rests on those `earlier` ones that asked any of the same sites, so that a failure cannot be left
/// behind by changing the list.
pub fn draft_draw(list: LinkList, links: Vec<ProbedLink>, loopback_allowed: bool, earlier: &[&Receipt]) -> Draft {
    let tally = tally(&list, &links, &BTreeMap::new());
    let asked = hosts(&links);
    let mut related = draws(earlier);
    related.retain(|draw| draw.facts.list == list || !hosts(&draw.facts.links).is_disjoint(&asked));
    let facts = LinkDraw { list, links, successes: tally.successes, wilson_95: tally.wilson_95(), loopback_allowed };
    Draft { evidence: related.iter().flat_map(Draw::receipts).collect(), ..Draft::new(facts, Inventory::new()) }
}
