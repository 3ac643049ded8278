//! The only code in docket that speaks to a Hub. Calls block; many run at once through [`Hub::each`].
//!
//! hf-hub makes the plain writes. Reads, uploads and commits use reqwest, because hf-hub cannot be anonymous,
//! loses LFS digests in trees, sends the token along paging links and uploads large files only through Xet.
//!
//! ```
//! use docket_hub::Hub;
//! use docket_local_hub::{LocalHub, Options};
//!
//! let folder = tempfile::tempdir()?;
//! let server = LocalHub::start(folder.path(), Options::default())?;
//! let hub = Hub::new(server.url(), Some(server.owner_token().to_owned()))?;
//!
//! let repo = "acme/model".parse()?;
//! hub.create(&repo, None)?;
//! assert!(hub.info(&repo, None)?.is_some());
//! // A new repo is private.
//! assert!(hub.anonymous().info(&repo, None)?.is_none());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#![deny(missing_docs)]

mod account;
mod commit;
mod content;
mod copy;
mod download;
mod lfs;
mod purged;
mod read;
mod token;
mod transport;
mod viewer;
mod write;

use std::net::IpAddr;
use std::sync::{Arc, OnceLock};

use docket_base::runtime::Runtime;
use docket_base::{Error, Result};
use docket_receipt::{HubId, RepoId, RepoKind};
use rayon::prelude::*;
use serde::Deserialize;
use url::Url;

pub use account::Account;
pub use commit::{Landing, NewCommit};
pub use content::{Content, Upload};
pub use copy::LocalCopy;
pub use read::{CommitInfo, Info, Refs, Tree};
pub use token::stored_token;
pub use viewer::Viewed;

/// The Hub that is used unless another is named.
pub const HUGGING_FACE: &str = "https://huggingface.co";
/// The branch that releases go to.
pub const MAIN: &str = "main";

/// Requests in flight at once.
const CONNECTIONS: usize = 8;

/// A client for one Hub. Clones share its connections.
#[derive(Clone)]
pub struct Hub {
    endpoint: Url,
    token: Option<String>,
    shared: Arc<Shared>,
}

struct Shared {
    runtime: Runtime,
    workers: rayon::ThreadPool,
    http: reqwest::Client,
    writer: OnceLock<Result<hf_hub::HFClient>>,
    id: OnceLock<HubId>,
}

fn is_loopback(url: &Url) -> bool {
    let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
    host == "localhost" || host.parse::<IpAddr>().is_ok_and(|address| address.is_loopback())
}

impl Hub {
    /// Makes no request. `token` goes to `url`'s origin and nowhere else.
    pub fn new(url: &str, token: Option<String>) -> Result<Self> {
        let plain = |url: &Url| matches!(url.scheme(), "http" | "https") && !url.authority().contains('@');
        let endpoint = Url::parse(url).ok().filter(|url| plain(url) && url.query().is_none()).ok_or_else(|| {
            Error::input("the Hub's address is not a plain http(s) URL", "write it like https://huggingface.co")
        })?;
        let failed = |cause: &dyn std::fmt::Display| {
            Error::unfinished(
                format!("cannot start the Hub client: {cause}"),
                "check the system's limits and certificates",
            )
        };
        let mut http = reqwest::Client::builder()
            .user_agent(concat!("docket/", env!("CARGO_PKG_VERSION")))
            .connect_timeout(transport::CONNECT_TIMEOUT)
            .redirect(reqwest::redirect::Policy::none());
        if is_loopback(&endpoint) {
            http = http.no_proxy();
        }
        let shared = Shared {
            runtime: Runtime::new()?,
            workers: rayon::ThreadPoolBuilder::new()
                .num_threads(CONNECTIONS)
                .build()
                .map_err(|cause| failed(&cause))?,
            http: http.build().map_err(|cause| failed(&cause))?,
            writer: OnceLock::new(),
            id: OnceLock::new(),
        };
        Ok(Self { endpoint, token, shared: Arc::new(shared) })
    }

    /// The same Hub, as a stranger sees it.
    pub fn anonymous(&self) -> Self {
        Self { token: None, ..self.clone() }
    }

    /// Whether requests carry a token.
    pub fn has_token(&self) -> bool {
        self.token.is_some()
    }

    /// The Hub's address, with no slash at its end.
    pub fn url(&self) -> &str {
        self.endpoint.as_str().trim_end_matches('/')
    }

    /// The name that receipts know this Hub by. A local Hub keeps its id whichever port it is served on.
    pub fn id(&self) -> Result<HubId> {
        #[derive(Deserialize)]
        struct Identity {
            id: String,
        }
        if let Some(id) = self.shared.id.get() {
            return Ok(id.clone());
        }
        let local = match is_loopback(&self.endpoint) {
            true => self.anonymous().get_if_visible::<Identity>(self.address(["api", "docket", "hub"]))?,
            false => None,
        };
        let id = local.map_or_else(|| self.url().to_owned(), |identity| format!("local:{}", identity.id));
        Ok(self.shared.id.get_or_init(|| id.parse().expect("both forms are Hub ids")).clone())
    }

    /// Runs `job` on every item, several at a time, and stops at the first error.
    pub fn each<T: Sync, U: Send>(&self, items: &[T], job: impl Fn(&T) -> Result<U> + Sync + Send) -> Result<Vec<U>> {
        self.shared.workers.install(|| items.par_iter().with_max_len(1).map(job).collect())
    }

    /// Each segment is percent-encoded, so a name stays a name.
    fn address<'a>(&self, segments: impl IntoIterator<Item = &'a str>) -> Url {
        let mut url = self.endpoint.clone();
        url.path_segments_mut().expect("an http(s) URL has a path").pop_if_empty().extend(segments);
        url
    }

    fn api(&self, repo: &RepoId, rest: &[&str]) -> Url {
        self.address(["api", repo.kind.plural(), &repo.owner, &repo.name].into_iter().chain(rest.iter().copied()))
    }

    /// An address under the repo's page. `name` is the repo's, with `.git` for LFS.
    fn page<'a>(&self, repo: &'a RepoId, name: &'a str, rest: impl IntoIterator<Item = &'a str>) -> Url {
        let prefix = (repo.kind != RepoKind::Model).then(|| repo.kind.plural());
        self.address(prefix.into_iter().chain([repo.owner.as_str(), name]).chain(rest))
    }
}
