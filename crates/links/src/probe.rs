//! Opening many links at once, and telling dead links from a dead network.

use std::collections::BTreeMap;

use docket_base::runtime::Runtime;
use docket_base::{Error, Result, progress};
use docket_receipt::facts::{LinkVerdict, ProbedLink};
use futures_util::future::join_all;
use url::Url;

use crate::client::Client;
use crate::{Link, ProbeOptions};

/// How many hosts that answered before are asked again, to see whether the network is still there.
const CONTROLS: usize = 3;

/// Opens links, several at a time.
pub struct Prober {
    pub(crate) client: Client,
    runtime: Runtime,
}

fn is_silent(link: &ProbedLink) -> bool {
    matches!(link.verdict, LinkVerdict::Unreachable | LinkVerdict::Timeout)
}

fn offline(what: &str) -> Error {
    Error::unfinished(
        format!("{what}, so the fault may be this machine's network"),
        "no link was judged; check the connection (docket uses no proxy for links) and run the command again",
    )
}

impl Prober {
    /// Makes no request.
    pub fn new(options: ProbeOptions) -> Result<Self> {
        Ok(Self { client: Client::new(options)?, runtime: Runtime::new()? })
    }

    /// Runs `jobs` together, within the client's limits, and keeps their order.
    pub(crate) fn all<T: Send>(
        &self,
        label: &str,
        jobs: impl ExactSizeIterator<Item = impl Future<Output = T> + Send>,
    ) -> Vec<T> {
        let bar = &progress::steps(label, jobs.len() as u64);
        self.runtime.block_on(join_all(jobs.map(|job| async move {
            let outcome = job.await;
            bar.inc(1);
            outcome
        })))
    }

    pub(crate) async fn open(&self, link: &Link) -> ProbedLink {
        let failed = |verdict| ProbedLink { url: link.url.clone(), verdict, status: None, redirected_to: None };
        let Ok(asked) = Url::parse(&link.url) else { return failed(LinkVerdict::RefusedAddress) };
        match self.client.get(asked.clone()).await {
            Err(verdict) => failed(verdict),
            Ok(page) => ProbedLink {
                status: Some(page.status),
                redirected_to: (page.url != asked).then(|| page.url.to_string()),
                ..failed(page.verdict(&asked, &link.title))
            },
        }
    }

    /// Each link's verdict, unless the silence of some may be our own network's.
    pub fn probe(&self, links: &[&Link]) -> Result<Vec<ProbedLink>> {
        let probed = self.all("opening", links.iter().map(|link| self.open(link)));
        if !probed.iter().any(is_silent) {
            return Ok(probed);
        }
        let answered = links.iter().zip(&probed).filter(|(_, probed)| probed.status.is_some());
        let by_host: BTreeMap<_, _> = answered.map(|(link, _)| (link.url.split('/').nth(2), link)).collect();
        let controls = self.all("checking the network", by_host.values().take(CONTROLS).map(|link| self.open(link)));
        match controls.iter().all(is_silent) {
            true if controls.is_empty() => Err(offline("no site gave a page")),
            true => Err(offline("sites that answered at first no longer do")),
            false => Ok(probed),
        }
    }
}
