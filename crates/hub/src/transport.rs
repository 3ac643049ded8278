//! Requests: who gets the token, what is tried again, and how a failure reads.

use std::time::Duration;

use docket_base::document::MAX_BYTES;
use docket_base::{Error, Result, progress};
use reqwest::header::{HeaderMap, LINK, LOCATION, RETRY_AFTER};
use reqwest::{Method, RequestBuilder, Response};
use serde::de::DeserializeOwned;
use serde_json::Value;
use url::Url;

use crate::Hub;

pub(crate) const CONNECT_TIMEOUT: Duration = Duration::from_secs(20);
/// The Hub gives up on a commit after 60 seconds, so a longer silence means a dead connection.
pub(crate) const SILENCE: Duration = Duration::from_secs(120);
/// An upload slower than this, in bytes a second, counts as stalled.
const SLOWEST_UPLOAD: u64 = 10_000;
const TRIES: u32 = 5;
const FIRST_PAUSE: Duration = Duration::from_millis(100);
/// The Hub's rate windows last five minutes.
const LONGEST_WAIT: Duration = Duration::from_secs(310);
const MAX_REDIRECTS: usize = 10;
const MAX_PAGES: usize = 10_000;

/// A request that did not succeed.
#[derive(Debug)]
pub(crate) enum Failure {
    Status {
        status: u16,
        code: Option<String>,
        message: String,
        wait: Option<Duration>,
    },
    Network(String),
    /// Our own side stopped it, and trying again would not help.
    Local(Error),
}

pub(crate) type Attempt<T> = Result<T, Failure>;

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Local(error)
    }
}

impl From<reqwest::Error> for Failure {
    fn from(error: reqwest::Error) -> Self {
        // Upload addresses are signed, so they stay out of messages.
        let error = error.without_url();
        let causes =
            || std::iter::successors(Some(&error as &(dyn std::error::Error + 'static)), |cause| cause.source());
        match causes().find_map(|cause| cause.downcast_ref::<Error>()) {
            Some(local) => Self::Local(local.clone()),
            None => Self::Network(causes().last().map(ToString::to_string).unwrap_or_default()),
        }
    }
}

impl Failure {
    pub(crate) fn status(&self) -> Option<u16> {
        if let Self::Status { status, .. } = self { Some(*status) } else { None }
    }

    /// For a download of a file that the Hub lists.
    pub(crate) fn is_lost_content(&self) -> bool {
        matches!(self.status(), Some(404 | 410))
    }

    /// How long to pause before another try, if one could succeed.
    fn pause(&self, tries_made: u32) -> Option<Duration> {
        let backoff = FIRST_PAUSE * 3u32.pow(tries_made - 1);
        match self {
            Self::Status { status: 429, wait, .. } => {
                Some(wait.unwrap_or(backoff)).filter(|wait| *wait <= LONGEST_WAIT)
            }
            Self::Status { status: 409, message, .. } if message.contains("conflicting operation") => Some(backoff),
            Self::Status { status: 408 | 500 | 502..=504, .. } | Self::Network(_) => Some(backoff),
            _ => None,
        }
    }

    pub(crate) fn while_doing(self, what: &str) -> Error {
        let (status, code, message) = match self {
            Self::Local(error) => return error,
            Self::Network(cause) => {
                let help = "check the connection and the Hub's address, then run the same command again";
                return Error::unfinished(format!("cannot {what}: {cause}"), help);
            }
            Self::Status { status, code, message, .. } => (status, code, message),
        };
        let help = match (status, code.as_deref()) {
            (_, Some("GatedRepo")) => "the repo is gated: use the token of an account that has been granted access",
            (401 | 403, _) => "set HF_TOKEN, or run `hf auth login`, with a token that has this right",
            (429, _) => "the Hub's rate limit is spent: wait for it to reset, then run the same command again",
            (500.., _) => "the Hub is failing: run the same command again later, and it carries on from here",
            _ => "mend what the Hub objects to, then run the same command again",
        };
        Error::unfinished(format!("cannot {what}: the Hub answered {status} {message}").trim_end(), help)
    }
}

/// Repeats `attempt` while its failures may pass.
pub(crate) fn retrying<T>(mut attempt: impl FnMut() -> Attempt<T>) -> Attempt<T> {
    let mut tries_made = 0;
    loop {
        tries_made += 1;
        let failure = match attempt() {
            Ok(value) => return Ok(value),
            Err(failure) => failure,
        };
        let pause = match failure.pause(tries_made) {
            Some(pause) if tries_made < TRIES => pause,
            _ => return Err(failure),
        };
        if failure.status() == Some(429) {
            progress::note(&format!("the Hub's rate limit is spent; waiting {} s", pause.as_secs()));
        }
        std::thread::sleep(pause);
    }
}

pub(crate) fn header<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name)?.to_str().ok()
}

/// From `RateLimit: "api";r=0;t=55`, or else `Retry-After`.
fn reset_time(headers: &HeaderMap) -> Option<Duration> {
    let reset =
        header(headers, "ratelimit").and_then(|limit| limit.split(';').find_map(|it| it.trim().strip_prefix("t=")));
    reset.or(header(headers, RETRY_AFTER.as_str()))?.trim().parse().ok().map(Duration::from_secs)
}

fn next_page(response: &Response) -> Option<Url> {
    let links = header(response.headers(), LINK.as_str())?;
    let (address, _) =
        links.split('<').filter_map(|link| link.split_once('>')).find(|(_, rel)| rel.contains("next"))?;
    response.url().join(address).ok()
}

pub(crate) fn malformed(cause: impl std::fmt::Display) -> Error {
    Error::unfinished(format!("the Hub's answer makes no sense: {cause}"), "check that --hub names a Hugging Face Hub")
}

impl Hub {
    pub(crate) fn wait_for<T: Send>(&self, limit: Duration, work: impl Future<Output = T> + Send) -> Attempt<T> {
        let timed = self.shared.runtime.block_on(async { tokio::time::timeout(limit, work).await });
        timed.map_err(|_| Failure::Network(format!("no answer in {} s", limit.as_secs())))
    }

    /// The one place where the token is attached.
    pub(crate) fn request(&self, method: Method, url: Url) -> RequestBuilder {
        let is_the_hub = url.origin() == self.endpoint.origin();
        let request = self.shared.http.request(method, url);
        match &self.token {
            Some(token) if is_the_hub => request.bearer_auth(token),
            _ => request,
        }
    }

    /// Sends once, whatever the answer.
    pub(crate) fn exchange(&self, request: RequestBuilder, body_bytes: u64) -> Attempt<Response> {
        let limit = SILENCE + Duration::from_secs(body_bytes / SLOWEST_UPLOAD);
        Ok(self.wait_for(limit, async { request.send().await })??)
    }

    /// Sends once, and wants success.
    pub(crate) fn send(&self, request: RequestBuilder, body_bytes: u64) -> Attempt<Response> {
        self.successful(self.exchange(request, body_bytes)?)
    }

    pub(crate) fn successful(&self, response: Response) -> Attempt<Response> {
        if response.status().is_success() {
            return Ok(response);
        }
        let status = response.status().as_u16();
        let headers = response.headers().clone();
        let stated = header(&headers, "x-error-message").map(str::to_owned);
        let message = stated.or_else(|| Some(self.json::<Value>(response).ok()?["error"].as_str()?.to_owned()));
        let code = header(&headers, "x-error-code").map(str::to_owned);
        Err(Failure::Status { status, code, message: message.unwrap_or_default(), wait: reset_time(&headers) })
    }

    /// A GET that follows redirects.
    pub(crate) fn follow(&self, mut url: Url) -> Attempt<Response> {
        for _ in 0..MAX_REDIRECTS {
            let response = self.exchange(self.request(Method::GET, url.clone()), 0)?;
            match header(response.headers(), LOCATION.as_str()) {
                Some(location) if response.status().is_redirection() => url = url.join(location).map_err(malformed)?,
                _ => return self.successful(response),
            }
        }
        Err(malformed("it redirects in a circle").into())
    }

    /// Hands the body to `take`, piece by piece, and gives up after `limit` bytes. Says whether it all fitted.
    pub(crate) fn drain(
        &self,
        mut response: Response,
        limit: u64,
        mut take: impl FnMut(&[u8]) -> Result<()>,
    ) -> Attempt<bool> {
        let mut seen = 0;
        while let Some(piece) = self.wait_for(SILENCE, response.chunk())?? {
            take(&piece)?;
            seen += piece.len() as u64;
            if seen > limit {
                return Ok(false);
            }
        }
        Ok(true)
    }

    pub(crate) fn body(&self, response: Response) -> Attempt<Vec<u8>> {
        let mut body = Vec::new();
        let whole = self.drain(response, MAX_BYTES, |piece| {
            body.extend_from_slice(piece);
            Ok(())
        })?;
        if whole { Ok(body) } else { Err(malformed(format!("it is over {} MiB", MAX_BYTES >> 20)).into()) }
    }

    pub(crate) fn json<T: DeserializeOwned>(&self, response: Response) -> Attempt<T> {
        Ok(serde_json::from_slice(&self.body(response)?).map_err(malformed)?)
    }

    /// `None` if the Hub will not say that it exists. With a token, 401 means that the token is bad.
    pub(crate) fn get_if_visible<T: DeserializeOwned>(&self, url: Url) -> Result<Option<T>> {
        match retrying(|| self.json(self.follow(url.clone())?)) {
            Err(failure) if failure.status() == Some(404) || (failure.status() == Some(401) && !self.has_token()) => {
                Ok(None)
            }
            answer => answer.map(Some).map_err(|failure| failure.while_doing(&format!("read {url}"))),
        }
    }

    pub(crate) fn get<T: DeserializeOwned>(&self, url: Url) -> Result<T> {
        retrying(|| self.json(self.follow(url.clone())?)).map_err(|failure| failure.while_doing(&format!("read {url}")))
    }

    /// Reads pages until the last, or until one holds an item that is `enough`.
    pub(crate) fn get_pages<T: DeserializeOwned>(&self, first: Url, enough: impl Fn(&T) -> bool) -> Result<Vec<T>> {
        let mut items = Vec::new();
        let mut url = first.clone();
        for _ in 0..MAX_PAGES {
            let read_page = || {
                let response = self.follow(url.clone())?;
                Ok((next_page(&response), self.json::<Vec<T>>(response)?))
            };
            let (next, page) = retrying(read_page).map_err(|failure| failure.while_doing(&format!("read {first}")))?;
            let has_enough = page.iter().any(&enough);
            items.extend(page);
            match next {
                Some(next) if !has_enough => url = next,
                _ => return Ok(items),
            }
        }
        Err(malformed("its pages never end"))
    }
}
