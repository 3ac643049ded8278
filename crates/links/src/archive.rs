//! Finding the capture that an archive link is pinned to, through the Wayback Machine's CDX index.

use std::collections::BTreeSet;

use docket_base::progress::counted;
use docket_base::{Error, Result, document, output};
use url::Url;

use crate::{Link, Linker, Prober, Rules, publishable};

/// Look-ups between saves, so that a long job can be stopped and run again.
const BATCH: usize = 500;

/// The newest capture that was a page and not an error.
pub(crate) async fn capture(prober: &Prober, rules: &Rules, url: &Url) -> Result<Option<u64>> {
    let failed = |cause: String| {
        let message = format!("{} did not say whether it holds {url}: {cause}", rules.archive());
        Error::unfinished(message, "check the connection, and run the command again")
    };
    let mut query = Url::parse(&format!("{}/cdx/search/cdx", rules.archive())).map_err(|it| failed(it.to_string()))?;
    let until = rules.site(url).and_then(|site| site.until).map(|year| ("to", year.to_string()));
    let newest = [("url", url.as_str()), ("fl", "timestamp"), ("filter", "statuscode:200"), ("limit", "-1")];
    query.query_pairs_mut().extend_pairs(newest).extend_pairs(until);
    let page = prober.client.get(query).await.map_err(|verdict| failed(verdict.to_string()))?;
    match (page.status, String::from_utf8_lossy(&page.body).trim()) {
        // 403 is its answer for a site whose owner had it taken out.
        (200, "") | (403, _) => Ok(None),
        (200, line) => match line.parse() {
            Ok(timestamp) if line.len() == 14 => Ok(Some(timestamp)),
            _ => Err(failed("no timestamp".into())),
        },
        (status, _) => Err(failed(format!("HTTP {status}"))),
    }
}

/// Looks up and saves a capture for each page that needs one. Returns how many were looked up, and how many found.
pub fn pin(prober: &Prober, linker: &mut Linker, recorded: &[Link]) -> Result<[usize; 2]> {
    let unpinned = recorded.iter().filter(|link| linker.is_unpinned(&link.url));
    let urls = Vec::from_iter(unpinned.filter_map(|link| publishable(&link.url)).collect::<BTreeSet<_>>());
    let mut found = 0;
    for (number, batch) in urls.chunks(BATCH).enumerate() {
        let label = format!("{} to go", counted(urls.len() - number * BATCH, "page"));
        let answers = prober.all(&label, batch.iter().map(|url| capture(prober, &linker.rules, url)));
        for (url, &capture) in batch.iter().zip(&answers).filter_map(|(url, answer)| Some((url, answer.as_ref().ok()?)))
        {
            found += usize::from(capture.is_some());
            linker.captures.captures.insert(url.to_string(), capture);
        }
        output::replace(&linker.captures_path, document::to_json(&linker.captures)?)?;
        answers.into_iter().try_for_each(|answer| answer.map(drop))?;
    }
    Ok([urls.len(), found])
}
