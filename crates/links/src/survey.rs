//! Proposing each site's rule from a few of its links.

use std::collections::BTreeMap;

use docket_base::Result;
use docket_receipt::facts::{LinkVerdict, ProbedLink};
use rayon::prelude::*;
use schemars::JsonSchema;
use serde::Serialize;

use crate::archive::capture;
use crate::list::lowest;
use crate::rules::Site;
use crate::{Choice, Link, Prober, Rules, publishable};

/// Not a list's digest, so that the held-out draw is independent of the survey.
const SEED: &[u8] = b"survey";

/// How a sample of one site's links went.
#[derive(Serialize, JsonSchema)]
pub struct SiteSurvey {
    /// The rule that the sample speaks for.
    #[serde(flatten)]
    pub rule: Site,
    /// How many links the site has, and how many of them were tried.
    pub links: usize,
    /// The sample's size.
    pub n: usize,
    /// How many had to open.
    pub needed: usize,
    /// How many opened on the site itself.
    pub live: usize,
    /// Null if the live pages were enough.
    pub archived: Option<usize>,
}

impl Rules {
    /// Takes the rule proposed for each surveyed site, and keeps those of other sites.
    pub fn accept(&mut self, surveys: &[SiteSurvey]) {
        self.sites.retain(|old| !surveys.iter().any(|survey| survey.covers(old)));
        self.sites.splice(..0, surveys.iter().map(|survey| survey.rule.clone()));
    }
}

impl SiteSurvey {
    /// Whether its proposal takes the place of `old`.
    fn covers(&self, old: &Site) -> bool {
        (&self.rule.host, &self.rule.path_prefix) == (&old.host, &old.path_prefix)
    }
}

fn opened(probed: &[ProbedLink]) -> usize {
    probed.iter().filter(|link| link.verdict == LinkVerdict::Opened).count()
}

/// Five in six of a site's sample must open live, or else as many in the archive.
/// Sites are split as `rules` split them.
pub fn survey(prober: &Prober, rules: &Rules, recorded: &[Link], size: usize) -> Result<Vec<SiteSurvey>> {
    let mut sites: BTreeMap<_, (Site, Vec<&Link>)> = BTreeMap::new();
    for (link, url) in recorded.iter().filter_map(|link| Some((link, publishable(&link.url)?))) {
        let rule = rules.site(&url).cloned().unwrap_or(Site { host: url.authority().to_owned(), ..Site::default() });
        // A longer prefix must come before one that it starts with.
        let place = (rule.host.clone(), std::cmp::Reverse(rule.path_prefix.clone()));
        sites.entry(place).or_insert((rule, Vec::new())).1.push(link);
    }
    let sample = |links: &[&Link]| -> Vec<_> {
        let drawn = lowest(links.par_iter().copied(), SEED, size).into_iter();
        drawn.filter_map(|link| Some((publishable(&link.url)?, link.title.clone()))).collect()
    };
    let samples: Vec<_> = sites.values().map(|(_, links)| sample(links)).collect();
    let live: Vec<_> =
        samples.iter().flatten().map(|(url, title)| Link { url: rules.live(url), title: title.clone() }).collect();
    // A silent site is asked of the archive next, and that fails if the silence is our own network's.
    let mut probed = prober.all("opening", live.iter().map(|link| prober.open(link)));

    let mut surveys = Vec::new();
    for ((rule, links), sample) in sites.into_values().zip(&samples) {
        let n = sample.len();
        let needed = (5 * sample.len()).div_ceil(6);
        let tried: Vec<_> = probed.drain(..n).collect();
        let live = opened(&tried);
        // An inner address is nobody else's business, the archive's included.
        let is_inner = tried.iter().all(|link| link.verdict == LinkVerdict::RefusedAddress);
        let archived = (live < needed && !is_inner).then(|| in_archive(prober, rules, sample)).transpose()?;
        let link = match archived {
            _ if live >= needed => Choice::Live,
            Some(copies) if copies >= needed => Choice::Archive,
            _ => Choice::None,
        };
        surveys.push(SiteSurvey { rule: Site { link, ..rule }, links: links.len(), n, needed, live, archived });
    }
    Ok(surveys)
}

/// How many of the pages have a capture that shows their title.
fn in_archive(prober: &Prober, rules: &Rules, sample: &[(url::Url, String)]) -> Result<usize> {
    let captures = prober.all("asking the archive", sample.iter().map(|(url, _)| capture(prober, rules, url)));
    let mut copies = Vec::new();
    for ((url, title), capture) in sample.iter().zip(captures) {
        copies.extend(capture?.map(|capture| Link { url: rules.archived(url, capture), title: title.clone() }));
    }
    Ok(opened(&prober.probe(&Vec::from_iter(&copies))?))
}
