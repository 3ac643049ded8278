//! A Hugging Face Hub in a folder, for rehearsals and tests.
//!
//! ```
//! use docket_local_hub::{Fault, LocalHub, Options};
//!
//! let folder = tempfile::tempdir()?;
//! let hub = LocalHub::start(folder.path(), Options::default())?;
//! // Each commit will land and yet answer 500, as one on the real Hub may.
//! hub.intercept(|request| if request.path.contains("/commit/") { Fault::LandThen(500) } else { Fault::None });
//! assert!(hub.url().starts_with("http://127.0.0.1:"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#![deny(missing_docs)]

mod accounts;
mod attributes;
mod card;
mod git;
mod http;
mod lfs;
mod pack;
mod routes;
mod server;
mod store;

use std::path::Path;
use std::sync::{Arc, PoisonError, RwLock};

use docket_base::{Error, Result};

use crate::accounts::Accounts;
pub use crate::accounts::{Account, Limit};
use crate::git::RecentTree;
use crate::server::{Listener, Server};
use crate::store::Store;

/// How to serve a folder.
#[derive(Default)]
pub struct Options {
    /// 0 picks a free port.
    pub port: u16,
    /// With none, any token is that of the folder's owner.
    pub accounts: Vec<Account>,
}

/// What [`LocalHub::intercept`] sees of a request.
#[derive(Clone, Debug)]
pub struct Request {
    /// Such as `GET`.
    pub method: String,
    /// With the query, and percent-encoded as it was sent.
    pub path: String,
    /// Whether it has an `Authorization` header.
    pub has_token: bool,
}

/// How to fail on purpose.
#[derive(Clone, Debug)]
pub enum Fault {
    /// Answer as usual.
    None,
    /// Answer this without doing the work.
    Answer {
        /// The HTTP status.
        status: u16,
        /// Names and values to add.
        headers: Vec<(String, String)>,
    },
    /// Do the work, then answer this status.
    LandThen(u16),
    /// Cut the connection without doing the work.
    Drop,
}

type Hook = Arc<dyn Fn(&Request) -> Fault + Send + Sync>;

/// What every request shares.
struct Hub {
    store: Store,
    accounts: Accounts,
    recent_tree: RecentTree,
    /// The second origin, which holds large files and takes no token.
    storage_url: String,
    /// Signs the addresses on that origin.
    storage_secret: String,
    hook: RwLock<Hook>,
}

/// A running Hub. It has its own threads, and stops when dropped.
pub struct LocalHub {
    _server: Server,
    hub: Arc<Hub>,
    url: String,
}

impl LocalHub {
    /// Serves `folder`, making a Hub of it if it is missing or empty.
    pub fn start(folder: &Path, options: Options) -> Result<Self> {
        let accounts = Accounts::new(options.accounts)?;
        let api = Listener::bind(options.port)?;
        let storage = Listener::bind(0)?;
        let url = api.url.clone();
        let hub = Arc::new(Hub {
            store: Store::open(folder)?,
            accounts,
            recent_tree: RecentTree::default(),
            storage_url: storage.url.clone(),
            storage_secret: random_hex(),
            hook: RwLock::new(Arc::new(|_| Fault::None)),
        });
        let server = Server::start(&hub, [(api, routes::hub), (storage, routes::storage)]).map_err(|cause| {
            Error::unfinished(format!("cannot start the local Hub: {cause}"), "run the same command again")
        })?;
        Ok(Self { _server: server, hub, url })
    }

    /// Whether `folder` is a local Hub already.
    pub fn exists(folder: &Path) -> bool {
        Store::exists(folder)
    }

    /// `http://127.0.0.1:PORT`.
    pub fn url(&self) -> &str {
        &self.url
    }

    /// Reads and writes every namespace. It is new at each start.
    pub fn owner_token(&self) -> &str {
        &self.hub.accounts.owner_token
    }

    /// Shows every request, on both ports, to `hook`, which may block. It replaces the last hook.
    pub fn intercept(&self, hook: impl Fn(&Request) -> Fault + Send + Sync + 'static) {
        *self.hub.hook.write().unwrap_or_else(PoisonError::into_inner) = Arc::new(hook);
    }
}

fn random_hex() -> String {
    let mut bytes = [0; 16];
    getrandom::fill(&mut bytes).expect("the operating system supplies random bytes");
    hex::encode(bytes)
}
