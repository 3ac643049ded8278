//! A polite GET of an address that nobody vouches for.

use std::collections::HashMap;
use std::error::Error as _;
use std::net::SocketAddr;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use docket_base::{Error, Result};
use docket_receipt::facts::LinkVerdict;
use reqwest::dns::{Addrs, Name, Resolve, Resolving};
use reqwest::header::{ACCEPT, CONTENT_TYPE, HeaderName, LOCATION, RETRY_AFTER};
use reqwest::{Response, redirect};
use tokio::sync::Semaphore;
use tokio::time::{Instant, sleep_until};
use url::Url;

use crate::address::{is_allowed, may_ask};
use crate::page::Page;

const USER_AGENT: &str = concat!("docket/", env!("CARGO_PKG_VERSION"), " (link checker)");
const REQUESTS_A_HOST: usize = 2;
const REQUESTS_IN_ALL: usize = 64;
const MAX_REDIRECTS: usize = 10;
const MAX_BODY_BYTES: usize = 2 << 20;
const TRIES: usize = 3;
/// A host that asks for a longer pause is not asked again.
const LONGEST_PAUSE: Duration = Duration::from_secs(60);

/// How links are requested.
#[derive(Clone, Copy)]
pub struct ProbeOptions {
    /// Links to this machine are requested too, as for a test site.
    pub allow_loopback: bool,
    /// For one request, body included.
    pub timeout: Duration,
}

#[derive(Debug)]
struct NotPublic;

impl std::fmt::Display for NotPublic {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.pad("the name leads to an address that is not public")
    }
}

impl std::error::Error for NotPublic {}

/// The connection is made to the very addresses that were judged, so a second look-up cannot swap them.
impl Resolve for ProbeOptions {
    fn resolve(&self, name: Name) -> Resolving {
        let allow_loopback = self.allow_loopback;
        Box::pin(async move {
            let found: Vec<SocketAddr> = tokio::net::lookup_host((name.as_str(), 0)).await?.collect();
            if !found.iter().all(|address| is_allowed(address.ip(), allow_loopback)) {
                return Err(NotPublic.into());
            }
            Ok(Box::new(found.into_iter()) as Addrs)
        })
    }
}

struct Host {
    turns: Semaphore,
    paused_until: tokio::sync::Mutex<Instant>,
}

pub(crate) struct Client {
    http: reqwest::Client,
    allow_loopback: bool,
    hosts: Mutex<HashMap<String, Arc<Host>>>,
    turns: Semaphore,
}

enum Hop {
    Arrived(Page),
    Redirect(Url),
}

fn header(response: &Response, name: HeaderName) -> Option<String> {
    Some(String::from_utf8_lossy(response.headers().get(name)?.as_bytes()).into_owned())
}

/// `Retry-After` in seconds or as a date.
fn pause(response: &Response) -> Option<Duration> {
    if !matches!(response.status().as_u16(), 429 | 503) {
        return None;
    }
    let value = header(response, RETRY_AFTER)?;
    value.parse().map(|seconds: u32| Duration::from_secs(seconds.into())).ok().or_else(|| {
        let until = jiff::fmt::rfc2822::parse(&value).ok()?.timestamp();
        Some(jiff::Timestamp::now().duration_until(until).try_into().unwrap_or_default())
    })
}

fn failure(error: reqwest::Error) -> LinkVerdict {
    if std::iter::successors(error.source(), |&cause| cause.source()).any(|cause| cause.is::<NotPublic>()) {
        LinkVerdict::RefusedAddress
    } else if error.is_timeout() {
        LinkVerdict::Timeout
    } else {
        LinkVerdict::Unreachable
    }
}

impl Client {
    pub fn new(options: ProbeOptions) -> Result<Self> {
        // A proxy would resolve names itself, out of the address rule's sight.
        let builder = reqwest::Client::builder().no_proxy().dns_resolver(options).redirect(redirect::Policy::none());
        let http = builder.user_agent(USER_AGENT).timeout(options.timeout).build().map_err(|cause| {
            Error::unfinished(format!("cannot start the web client: {cause}"), "check the system's certificates")
        })?;
        let hosts = Mutex::default();
        let turns = Semaphore::new(REQUESTS_IN_ALL);
        Ok(Self { http, allow_loopback: options.allow_loopback, hosts, turns })
    }

    pub async fn get(&self, mut url: Url) -> Result<Page, LinkVerdict> {
        for _ in 0..=MAX_REDIRECTS {
            if !may_ask(&url, self.allow_loopback) {
                return Err(LinkVerdict::RefusedAddress);
            }
            match self.hop(url).await? {
                Hop::Arrived(page) => return Ok(page),
                Hop::Redirect(next) => url = next,
            }
        }
        Err(LinkVerdict::RedirectLoop)
    }

    fn host(&self, url: &Url) -> Arc<Host> {
        let fresh = || Host { turns: Semaphore::new(REQUESTS_A_HOST), paused_until: Instant::now().into() }.into();
        let mut hosts = self.hosts.lock().unwrap_or_else(PoisonError::into_inner);
        Arc::clone(hosts.entry(url.authority().to_owned()).or_insert_with(fresh))
    }

    async fn hop(&self, url: Url) -> Result<Hop, LinkVerdict> {
        let host = self.host(&url);
        let _turn_at_host = host.turns.acquire().await;
        for _ in 0..TRIES {
            let until = *host.paused_until.lock().await;
            if until > Instant::now() + LONGEST_PAUSE {
                break;
            }
            sleep_until(until).await;
            let _turn = self.turns.acquire().await;
            let request = self.http.get(url.clone()).header(ACCEPT, "text/html,*/*;q=0.8");
            let response = request.send().await.map_err(failure)?;
            let Some(pause) = pause(&response) else { return read(url, response).await.map_err(failure) };
            let mut until = host.paused_until.lock().await;
            *until = (Instant::now() + pause).max(*until);
        }
        Err(LinkVerdict::RateLimited)
    }
}

async fn read(url: Url, mut response: Response) -> reqwest::Result<Hop> {
    if response.status().is_redirection()
        && let Some(next) = header(&response, LOCATION).and_then(|location| url.join(&location).ok())
    {
        return Ok(Hop::Redirect(next));
    }
    let mut body = Vec::new();
    while body.len() < MAX_BODY_BYTES
        && let Some(piece) = response.chunk().await?
    {
        body.extend_from_slice(&piece[..piece.len().min(MAX_BODY_BYTES - body.len())]);
    }
    let content_type = header(&response, CONTENT_TYPE).unwrap_or_default();
    Ok(Hop::Arrived(Page { url, status: response.status().as_u16(), content_type, body }))
}
