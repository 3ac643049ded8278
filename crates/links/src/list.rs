//! A list's digest, and the sample that the digest decides.

use docket_receipt::Sha256;
use docket_receipt::facts::LinkList;
use rayon::prelude::*;

/// A link to check.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Link {
    /// Its address.
    pub url: String,
    /// What the page must show.
    pub title: String,
}

/// The first 16 bytes of the SHA-256 of a URL, and then of its title.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Fingerprint([u128; 2]);

fn half(bytes: impl AsRef<[u8]>) -> u128 {
    u128::from_be_bytes(Sha256::of(bytes).0.as_chunks().0[0])
}

impl Fingerprint {
    /// The fingerprint of one link.
    pub fn of(url: &str, title: &str) -> Self {
        Self([half(url), half(title)])
    }
}

/// Neither order nor repeats change a list's digest. `None` for no links.
pub fn summarise(mut prints: Vec<Fingerprint>) -> Option<LinkList> {
    prints.par_sort_unstable();
    prints.dedup();
    let mut hasher = docket_receipt::Hasher::default();
    prints.iter().flat_map(|print| print.0).for_each(|half| hasher.update(&half.to_be_bytes()));
    let count = prints.chunk_by(|a, b| a.0[0] == b.0[0]).count() as u64;
    (count > 0).then(|| LinkList { sha256: hasher.sha256(), count })
}

/// The links that a list's own digest chooses.
pub struct Sample<'a> {
    /// The whole list's digest and size.
    pub list: LinkList,
    /// In the order drawn.
    pub links: Vec<&'a Link>,
}

impl<'a> Sample<'a> {
    /// The held-out draw. Nobody chooses its seed, and a larger sample starts with the smaller one.
    pub fn draw(links: &'a [Link], size: usize) -> Option<Self> {
        let list = summarise(links.par_iter().map(|link| Fingerprint::of(&link.url, &link.title)).collect())?;
        Some(Self { list, links: lowest(links.par_iter(), &list.sha256.0, size) })
    }
}

/// The `size` distinct URLs for which SHA-256(seed, URL) is lowest.
pub(crate) fn lowest<'a>(links: impl ParallelIterator<Item = &'a Link>, seed: &[u8], size: usize) -> Vec<&'a Link> {
    let mut ranked: Vec<_> = links.map(|link| (half([seed, link.url.as_bytes()].concat()), link)).collect();
    ranked.par_sort_unstable();
    ranked.dedup_by_key(|(rank, _)| *rank);
    ranked.into_iter().take(size).map(|(_, link)| link).collect()
}

#[test]
fn a_sample_follows_from_the_set_of_links_and_titles() {
    let link = |number| Link { url: format!("https://example.com/{number}"), title: format!("Page {number}") };
    let links: Vec<_> = (0..1000).map(link).collect();
    let shuffled: Vec<_> = links.iter().rev().chain(&links[..10]).cloned().collect();
    let sample = Sample::draw(&links, 300).unwrap();
    let again = Sample::draw(&shuffled, 400).unwrap();
    assert_eq!((sample.list, sample.list.count, &sample.links[..]), (again.list, 1000, &again.links[..300]));
    let mut retitled = links.clone();
    retitled[0].title.push('!');
    let other = Sample::draw(&retitled, 300).unwrap();
    assert!(other.list != sample.list && other.links[..20] != sample.links[..20]);
    assert!(Sample::draw(&[], 300).is_none());
}
