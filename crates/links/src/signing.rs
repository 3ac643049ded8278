//! Making a draw or a review, and signing for it.

use docket_base::{Error, Result};
use docket_receipt::facts::LinkReview;
use docket_receipt::{Draft, Inventory, Receipt, Recorder};

use crate::{Draw, Link, ProbeOptions, Prober, RULES, Sample, draft_draw};

/// Opens a seeded sample of `size` of the links, and signs for each verdict.
pub fn check(recorder: &Recorder, links: &[Link], size: usize, options: ProbeOptions) -> Result<Receipt> {
    let Some(sample) = Sample::draw(links, size) else {
        let help = "change it, or run `docket links pin` for archive links";
        return Err(Error::input(format!("{RULES} leaves no link to check"), help));
    };
    let allows_loopback = options.allow_loopback;
    let probed = Prober::new(options)?.probe(&sample.links)?;
    let earlier = recorder.workspace().trusted_receipts()?;
    recorder.record(draft_draw(sample.list, probed, allows_loopback, &Vec::from_iter(&earlier)))
}

/// Signs that a reviewer looked at one link of a draw, and whether it `opened` on the right page.
pub fn overrule(recorder: &Recorder, draw: &Draw, url: String, opened: bool, reason: String) -> Result<Receipt> {
    if !draw.facts.links.iter().any(|link| link.url == url) {
        let id = draw.id.short();
        return Err(Error::input(format!("draw {id} did not ask {url}"), format!("see `docket receipt show {id}`")));
    }
    let facts = LinkReview { draw: draw.id, url, opened, reason };
    recorder.record(Draft { evidence: vec![draw.id], ..Draft::new(facts, Inventory::new()) })
}
