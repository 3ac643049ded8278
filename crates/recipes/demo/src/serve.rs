//! A Space and its dataset on loopback, at the addresses that they would have on a Hub.

use std::net::{Ipv4Addr, TcpListener};
use std::path::{Path, PathBuf};

use axum::Router;
use axum::extract::Path as Captured;
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use docket_base::{Error, Result, document};
use docket_receipt::RepoPath;

use crate::space::{CATALOG, Catalog};

pub struct Preview {
    pub url: String,
    /// Its page was built before exclusions read titles and lines.
    pub is_outdated: bool,
    socket: TcpListener,
    root: PathBuf,
}

async fn file(folder: PathBuf, name: String, headers: HeaderMap) -> Result<Response, StatusCode> {
    // Another site's name, pointed at this machine, must not read an unpublished dataset.
    let host = headers.get(header::HOST).and_then(|host| host.to_str().ok()?.split(':').next());
    host.filter(|host| ["127.0.0.1", "localhost"].contains(host)).ok_or(StatusCode::FORBIDDEN)?;
    let path = name.parse::<RepoPath>().or(Err(StatusCode::NOT_FOUND))?.under(&folder);
    let bytes = tokio::fs::read(&path).await.or(Err(StatusCode::NOT_FOUND))?;
    let media_type = mime_guess::from_path(path).first_or_octet_stream();
    Ok(([(header::CONTENT_TYPE, media_type.as_ref()), (header::CACHE_CONTROL, "no-cache")], bytes).into_response())
}

impl Preview {
    /// `root` holds `dataset/` and `space/`.
    pub fn bind(root: &Path, port: u16) -> Result<Self> {
        let catalog = root.join("space").join(CATALOG);
        if !catalog.exists() {
            let message = format!("{} holds no demo: it has no space/{CATALOG}", root.display());
            return Err(Error::input(message, "name a folder that `docket index build` wrote"));
        }
        let is_outdated = document::read_json::<Catalog>(&catalog)?.lines.is_none();
        let bound = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).and_then(|socket| {
            socket.set_nonblocking(true)?;
            Ok(Self { url: format!("http://{}/", socket.local_addr()?), is_outdated, socket, root: root.to_owned() })
        });
        bound.map_err(|cause| Error::unfinished(format!("cannot listen on port {port}: {cause}"), "leave out --port"))
    }

    /// Returns only if it fails.
    pub fn serve(self) -> Result<()> {
        let home = self.root.join("space");
        let space = self.root.join("space");
        let dataset = self.root.join("dataset");
        let in_dataset = move |Captured((_, _, _, name)): Captured<(String, String, String, String)>, headers| {
            file(dataset.clone(), name, headers)
        };
        let router = Router::new()
            .route("/", get(move |headers| file(home.clone(), "index.html".to_owned(), headers)))
            .route("/{name}", get(move |Captured(name), headers| file(space.clone(), name, headers)))
            .route("/datasets/{owner}/{repo}/resolve/{tag}/{*name}", get(in_dataset));
        let serving = async { axum::serve(tokio::net::TcpListener::from_std(self.socket)?, router).await };
        let served = tokio::runtime::Runtime::new().and_then(|runtime| runtime.block_on(serving));
        served.map_err(|cause| Error::unfinished(format!("the preview stopped: {cause}"), "run the command again"))
    }
}
