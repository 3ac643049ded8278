//! The prober, the survey and the pins, against sites that the tests start on loopback.

use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;
use std::time::{Duration, Instant};

use axum::Router;
use axum::extract::{Path, RawQuery};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Redirect};
use axum::routing::get;
use docket_base::{Exit, output};
use docket_receipt::Workspace;
use docket_receipt::facts::LinkVerdict::{self, *};
use tokio::runtime::Runtime;

use crate::*;

/// Serves until it is dropped.
struct Site {
    url: String,
    _runtime: Runtime,
}

impl Site {
    fn start(router: Router) -> Self {
        let runtime = Runtime::new().unwrap();
        let socket = runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
        let url = format!("http://{}", socket.local_addr().unwrap());
        runtime.spawn(axum::serve(socket, router).into_future());
        Self { url, _runtime: runtime }
    }

    fn links(&self, paths: &str) -> Vec<Link> {
        paths.split(' ').map(|path| Link { url: format!("{}{path}", self.url), title: "Pie".into() }).collect()
    }
}

fn prober(allow_loopback: bool) -> Prober {
    Prober::new(ProbeOptions { allow_loopback, timeout: Duration::from_secs(3) }).unwrap()
}

fn verdicts(allow_loopback: bool, links: &[Link]) -> Vec<LinkVerdict> {
    prober(allow_loopback).probe(&Vec::from_iter(links)).unwrap().iter().map(|link| link.verdict).collect()
}

#[test]
fn each_kind_of_failure_has_its_own_verdict() {
    let endless = || async {
        axum::body::Body::from_stream(futures_util::stream::repeat(Ok::<_, std::convert::Infallible>(
            "x ".repeat(9999),
        )))
    };
    let agent = |headers: HeaderMap| async move { headers["user-agent"].to_str().unwrap().replace("docket/", "Pie ") };
    let site = Site::start(
        Router::new()
            .route("/", get("Today: Pie"))
            .route("/pie", get(agent))
            .route("/moved", get(Redirect::permanent("/pie")))
            .route("/gone", get(Redirect::permanent("/")))
            .route("/circle", get(Redirect::temporary("/circle")))
            .route("/scheme", get(Redirect::temporary("about:blank")))
            .route("/endless", get(endless))
            .route("/silent", get(std::future::pending::<()>)),
    );
    assert_eq!(
        verdicts(true, &site.links("/pie /moved /gone /circle /scheme /endless /silent /missing")),
        [Opened, Opened, HomeRedirect, RedirectLoop, RefusedAddress, NoTitle, Timeout, HttpError]
    );
}

#[test]
fn loopback_is_not_asked_by_address_or_by_name_unless_allowed() {
    let asked = Arc::new(AtomicUsize::new(0));
    let counter = Arc::clone(&asked);
    let site = Site::start(Router::new().fallback(async move || format!("Pie {}", counter.fetch_add(1, SeqCst))));
    let mut links = site.links("/a /b");
    links[1].url = links[1].url.replace("127.0.0.1", "localhost");
    assert_eq!((verdicts(false, &links), asked.load(SeqCst)), (vec![RefusedAddress; 2], 0));
    assert_eq!(verdicts(true, &links), [Opened; 2]);
}

#[test]
fn a_host_gets_two_requests_at_a_time() {
    let counts = Arc::new([0, 0].map(AtomicUsize::new));
    let shared = Arc::clone(&counts);
    let site = Site::start(Router::new().fallback(async move || {
        let [now, most] = &*shared;
        most.fetch_max(now.fetch_add(1, SeqCst) + 1, SeqCst);
        tokio::time::sleep(Duration::from_millis(50)).await;
        now.fetch_sub(1, SeqCst);
        "Pie"
    }));
    assert_eq!(verdicts(true, &site.links("/1 /2 /3 /4 /5 /6 /7 /8")), [Opened; 8]);
    assert!(counts[1].load(SeqCst) <= 2);
}

#[test]
fn retry_after_is_obeyed() {
    let busy_for = |pause: &'static str| {
        let asked = Arc::new(AtomicUsize::new(0));
        Site::start(Router::new().fallback(async move || match asked.fetch_add(1, SeqCst) {
            0 => (StatusCode::TOO_MANY_REQUESTS, [("retry-after", pause)]).into_response(),
            _ => "Pie".into_response(),
        }))
    };
    let started = Instant::now();
    assert_eq!(verdicts(true, &busy_for("1").links("/a")), [Opened]);
    assert!(started.elapsed() >= Duration::from_secs(1));
    assert_eq!(verdicts(true, &busy_for("Fri, 31 Dec 2900 00:00:00 GMT").links("/a")), [RateLimited]);
}

#[test]
fn silence_counts_against_a_link_only_while_another_site_answers() {
    let silent = Site::start(Router::new().fallback(std::future::pending::<()>));
    let alive = Site::start(Router::new().fallback("Pie"));
    assert_eq!(prober(true).probe(&[&silent.links("/a")[0]]).unwrap_err().exit(), Exit::Unfinished);
    assert_eq!(verdicts(true, &[silent.links("/a"), alive.links("/a")].concat()), [Timeout, Opened]);
}

#[test]
fn a_survey_proposes_rules_and_archive_links_are_pinned_to_captures() {
    let index = |RawQuery(query): RawQuery| async move {
        if query.unwrap().contains("kept") { "20200102030405\n" } else { "" }
    };
    let replay = |Path((capture, _)): Path<(String, String)>| async move { capture.replace("20200102030405", "Pie") };
    let archive =
        Site::start(Router::new().route("/cdx/search/cdx", get(index)).route("/web/{capture}/{*url}", get(replay)));
    let [alive, kept, lost] = [Router::new().fallback("Pie"), Router::new(), Router::new()].map(Site::start);
    let links = [alive.links("/1 /2"), kept.links("/kept1 /kept2"), lost.links("/1 /2")].concat();

    let folder = tempfile::tempdir().unwrap();
    let workspace = Workspace::new(folder.path());
    let rules = folder.path().join(RULES);
    output::create(&rules, format!("archive = '{}/'", archive.url)).unwrap();
    let mut linker = Linker::load(&workspace).unwrap();
    let surveys = survey(&prober(true), &linker.rules, &links, 12).unwrap();
    let proposed = |site: &Site| surveys.iter().find(|it| site.url.ends_with(&it.rule.host)).unwrap().rule.link;
    assert_eq!([&alive, &kept, &lost].map(proposed), [Choice::Live, Choice::Archive, Choice::None]);

    linker.rules.sites = surveys.into_iter().map(|survey| survey.rule).collect();
    output::replace(&rules, docket_base::document::to_toml(&linker.rules).unwrap()).unwrap();
    let offered = || {
        let linker = Linker::load(&workspace).unwrap();
        links.iter().filter_map(|link| Some(linker.apply(link.clone())?.url)).collect::<Vec<_>>()
    };
    assert_eq!(offered().len(), 2);
    assert_eq!([(); 2].map(|()| pin(&prober(true), &mut linker, &links).unwrap()), [[2, 2], [0, 0]]);
    assert_eq!(offered()[2], format!("{}/web/20200102030405/{}/kept1", archive.url, kept.url));
}

#[test]
fn rules_go_by_host_and_then_by_the_first_prefix() {
    let folder = tempfile::tempdir().unwrap();
    let load = |text: &str| {
        output::replace(&folder.path().join(RULES), text).unwrap();
        Linker::load(&Workspace::new(folder.path()))
    };
    let linker = load(
        "default = 'none'\nsites = [{ host = 'WWW.A.example', path_prefix = '/member/', link = 'none' },
         { host = 'www.a.example', link = 'live', moved_to = 'https://a.example' }]",
    );
    let link = |url| linker.as_ref().unwrap().link(&publishable(url).unwrap()).map(|(link, _)| link);
    assert_eq!(link("http://www.a.example/food/1?x=2#y").unwrap(), "https://a.example/food/1?x=2#y");
    assert_eq!([link("http://www.a.example/member/1"), link("http://b.example/")], [None, None]);
    assert!(load("sites = [{ host = 'https://a.example/', link = 'none' }]").is_err());
}
