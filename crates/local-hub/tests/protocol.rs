//! The wire protocol, spoken over a bare socket so that a request can also be wrong.

use std::collections::HashMap;
use std::fs;
use std::io::{Read, Write};
use std::net::{Shutdown, TcpStream};
use std::sync::{Arc, Mutex};

use docket_local_hub::{Account, Fault, LocalHub, Options};
use docket_receipt::Sha256;
use serde_json::{Value, json};
use tempfile::TempDir;

const API: &str = "/api/models/acme/model";

struct Answer {
    status: u16,
    headers: HashMap<String, String>,
    body: String,
}

impl Answer {
    fn json(&self) -> Value {
        serde_json::from_str(&self.body).unwrap()
    }
}

fn connect(url: &str) -> TcpStream {
    TcpStream::connect(url.split('/').nth(2).unwrap()).unwrap()
}

/// `None` if the connection was cut.
fn exchange(method: &str, url: &str, headers: &str, body: &str) -> Option<Answer> {
    let [_, _, host, path] = url.splitn(4, '/').collect::<Vec<_>>()[..] else { panic!("{url}") };
    let host = if headers.contains("Host:") { String::new() } else { format!("Host: {host}\r\n") };
    let head = format!("{method} /{path} HTTP/1.1\r\n{host}{headers}Content-Length: {}\r\n", body.len());
    let mut stream = connect(url);
    let mut text = String::new();
    stream.write_all(format!("{head}Connection: close\r\n\r\n{body}").as_bytes()).unwrap();
    stream.read_to_string(&mut text).ok()?;
    let (head, body) = text.split_once("\r\n\r\n")?;
    let headers =
        head.lines().filter_map(|line| line.split_once(": ")).map(|(name, value)| (name.into(), value.into()));
    Some(Answer { status: head[9..12].parse().unwrap(), headers: headers.collect(), body: body.to_owned() })
}

fn anonymous(method: &str, url: &str, body: &str) -> Answer {
    exchange(method, url, "", body).unwrap()
}

fn as_owner(hub: &LocalHub, method: &str, path: &str, body: impl ToString) -> Answer {
    let token = format!("Authorization: Bearer {}\r\n", hub.owner_token());
    exchange(method, &format!("{}{path}", hub.url()), &token, &body.to_string()).unwrap()
}

/// A Hub with the private repo acme/model.
fn start() -> (TempDir, LocalHub) {
    let folder = TempDir::new().unwrap();
    let accounts = vec![Account { name: "bob".into(), token: "bob-token".into(), orgs: Vec::new(), limit: None }];
    let hub = LocalHub::start(folder.path(), Options { port: 0, accounts }).unwrap();
    let repo = json!({ "name": "model", "organization": "acme", "private": true });
    assert_eq!(as_owner(&hub, "POST", "/api/repos/create", repo).status, 200);
    (folder, hub)
}

fn head(hub: &LocalHub) -> String {
    as_owner(hub, "GET", API, "").json()["sha"].as_str().unwrap().to_owned()
}

fn file(path: &str, content: &str) -> Value {
    json!({ "key": "file", "value": { "path": path, "content": content } })
}

fn commit_body(parent: Option<&str>, lines: &[Value]) -> String {
    let header = json!({ "key": "header", "value": { "summary": "Change", "parentCommit": parent } });
    [&header].into_iter().chain(lines).map(|line| format!("{line}\n")).collect()
}

fn commit(hub: &LocalHub, parent: Option<&str>, lines: &[Value]) -> Answer {
    as_owner(hub, "POST", &format!("{API}/commit/main"), commit_body(parent, lines))
}

#[test]
fn only_a_hub_or_an_empty_folder_is_served() {
    let (folder, hub) = start();
    let id = |hub: &LocalHub| anonymous("GET", &format!("{}/api/docket/hub", hub.url()), "").json()["id"].clone();
    let first_id = id(&hub);
    let first_head = head(&hub);
    let address = hub.url()["http://".len()..].to_owned();
    let mut open = TcpStream::connect(address).unwrap();
    drop(hub);
    assert!(!matches!(open.read(&mut [0]), Ok(1)), "a stop ends open connections");
    let again = LocalHub::start(folder.path(), Options::default()).unwrap();
    assert_eq!((id(&again), head(&again)), (first_id, first_head));

    let other = TempDir::new().unwrap();
    fs::write(other.path().join("notes.txt"), "mine").unwrap();
    assert!(LocalHub::start(other.path(), Options::default()).is_err() && !LocalHub::exists(other.path()));
    assert_eq!(fs::read_dir(other.path()).unwrap().count(), 1);
}

#[test]
fn a_private_repo_answers_like_a_missing_one() {
    let (_folder, hub) = start();
    for (headers, status) in [("", 401), ("Authorization: Bearer bob-token\r\n", 404)] {
        for path in [API, "/api/models/acme/absent", "/api/models/ACME/Model", "/acme/model"] {
            let answer = exchange("GET", &format!("{}{path}", hub.url()), headers, "").unwrap();
            assert_eq!((answer.status, answer.headers["x-error-code"].as_str()), (status, "RepoNotFound"), "{path}");
        }
    }
    let whoami = format!("{}/api/whoami-v2", hub.url());
    assert_eq!(exchange("GET", &whoami, "Authorization: Bearer guess\r\n", "").unwrap().status, 401);
    assert_eq!(exchange("GET", &whoami, "Host: hub.example\r\n", "").unwrap().status, 403);
    assert_eq!(
        as_owner(&hub, "GET", "/api/models/ACME/Model/refs?a=b", "").headers["location"],
        format!("{API}/refs?a=b")
    );
    let repo = json!({ "name": "model", "organization": "acme" });
    assert_eq!(as_owner(&hub, "DELETE", "/api/repos/delete", repo).status, 200);
    assert_eq!(as_owner(&hub, "GET", "/api/whoami-v2", "").json()["orgs"][0]["name"], "acme");
}

#[test]
fn a_large_file_is_checked_on_its_way_in_and_signed_for_on_its_way_out() {
    let (_folder, hub) = start();
    let content = "0123456789";
    let oid = Sha256::of("0123456789");
    let object = json!({ "oid": oid, "size": 10 });
    let batch = || {
        let asked = json!({ "operation": "upload", "objects": [object] });
        as_owner(&hub, "POST", "/acme/model.git/info/lfs/objects/batch", asked).json()["objects"][0].clone()
    };
    let verify = || as_owner(&hub, "POST", "/acme/model.git/info/lfs/objects/verify", &object).status;
    let line = [json!({ "key": "lfsFile", "value": { "path": "w.dat", "oid": oid, "size": 10 } })];
    let upload = batch()["actions"]["upload"]["href"].as_str().unwrap().to_owned();
    for wrong in ["9876543210", "012345678", "0123456789+"] {
        assert_eq!(anonymous("PUT", &upload, wrong).status, 400);
    }
    assert_eq!((verify(), commit(&hub, None, &line).status), (404, 400));
    assert_eq!(anonymous("PUT", &upload, content).status, 200);
    assert_eq!((verify(), commit(&hub, None, &line).status, batch()), (200, 200, object.clone()));

    let resolved = as_owner(&hub, "HEAD", "/acme/model/resolve/main/w.dat", "");
    let download = &resolved.headers["location"];
    assert_eq!((resolved.status, &resolved.headers["x-linked-etag"]), (302, &format!("\"{oid}\"")));
    assert!(!download.starts_with(&format!("{}/", hub.url())));
    for (range, status, body) in [("2-4", 206, "234"), ("7-", 206, "789"), ("-2", 206, "89"), ("10-", 416, "")] {
        let answer = exchange("GET", download, &format!("Range: bytes={range}\r\n"), "").unwrap();
        assert_eq!((answer.status, answer.body.as_str()), (status, body));
    }
    assert_eq!(anonymous("GET", download.split('?').next().unwrap(), "").status, 403);
    assert_eq!(anonymous("GET", &upload.replace("/upload?", "/download?"), "").status, 403);

    let small = as_owner(&hub, "GET", "/acme/model/resolve/main/.gitattributes", "");
    assert!(small.status == 307 && small.headers["location"].starts_with("/api/resolve-cache/"));
    let attributes = as_owner(&hub, "GET", &small.headers["location"], "").body;
    assert!(attributes.ends_with("\nw.dat filter=lfs diff=lfs merge=lfs -text\n"));
}

#[test]
fn a_broken_commit_commits_nothing() {
    let (_folder, hub) = start();
    let before = head(&hub);
    let sent = commit_body(None, &[file("a", "whole line")]);
    let chunk = format!("Transfer-Encoding: chunked\r\n\r\n{:x}\r\n{sent}\r\n", sent.len());
    for unfinished in [format!("Content-Length: {}\r\n\r\n{sent}", sent.len() + 50), chunk] {
        let mut stream = connect(hub.url());
        let head = format!("POST {API}/commit/main HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer");
        write!(stream, "{head} {}\r\n{unfinished}", hub.owner_token()).unwrap();
        stream.shutdown(Shutdown::Write).unwrap();
        let mut answer = String::new();
        stream.read_to_string(&mut answer).unwrap();
        assert!(!answer.contains("commitOid"));
    }
    assert_eq!(as_owner(&hub, "POST", &format!("{API}/commit/main"), &sent[..sent.len() - 5]).status, 400);
    let crowd: Vec<Value> = (0..10_001).map(|index| file(&format!("full/{index}"), "")).collect();
    for (lines, status) in [
        (vec![file("../out", "")], 400),
        (vec![file(".git/config", "")], 400),
        (vec![file("a", ""), file("a.txt", ""), file("a/b", "")], 400),
        (vec![file("a", ""), json!({ "key": "deletedFile", "value": { "path": "absent" } })], 404),
        (vec![file("big", &"x".repeat((10 << 20) + 1))], 413),
        (crowd, 400),
    ] {
        assert_eq!(commit(&hub, None, &lines).status, status);
    }
    assert_eq!(head(&hub), before);
}

#[test]
fn of_rival_commits_through_two_servers_one_lands() {
    let (folder, hub) = start();
    let second = LocalHub::start(folder.path(), Options::default()).unwrap();
    let parent = head(&hub);
    let mut statuses: Vec<u16> = std::thread::scope(|scope| {
        let rival = |index: usize| {
            let server = [&hub, &second][index % 2];
            let parent = parent.as_str();
            scope.spawn(move || commit(server, Some(parent), &[file("a", &index.to_string())]).status)
        };
        let rivals: Vec<_> = (0..8).map(rival).collect();
        rivals.into_iter().map(|rival| rival.join().unwrap()).collect()
    });
    statuses.sort();
    assert_eq!(statuses, [200, 412, 412, 412, 412, 412, 412, 412]);
}

#[test]
fn what_a_killed_server_left_is_no_obstacle() {
    let (folder, hub) = start();
    let repo = fs::read_dir(folder.path().join("repos")).unwrap().next().unwrap().unwrap().path();
    fs::write(repo.join("refs/heads/main.lock"), "").unwrap();
    let left = folder.path().join("scratch/dead");
    fs::create_dir(&left).unwrap();
    let second = LocalHub::start(folder.path(), Options::default()).unwrap();
    assert!(!left.exists());
    assert_eq!(as_owner(&second, "GET", &format!("{API}/refs"), "").json()["branches"].as_array().unwrap().len(), 1);
    assert_eq!(commit(&second, None, &[file("a", "")]).status, 200);
    assert_eq!(as_owner(&hub, "PUT", &format!("{API}/settings"), json!({ "private": false })).status, 200);
}

#[test]
fn faults_happen_before_or_after_the_work() {
    let (_folder, hub) = start();
    let before = head(&hub);
    let seen = Arc::new(Mutex::new(Vec::new()));
    let on_posts = |fault: Fault| {
        let seen = Arc::clone(&seen);
        hub.intercept(move |request| {
            seen.lock().unwrap().push((request.path.clone(), request.has_token));
            if request.method == "POST" { fault.clone() } else { Fault::None }
        });
    };
    on_posts(Fault::Drop);
    assert!(exchange("POST", &format!("{}/api/repos/create?x=1", hub.url()), "", "").is_none());
    assert_eq!(seen.lock().unwrap()[0], ("/api/repos/create?x=1".to_owned(), false));
    on_posts(Fault::Answer { status: 429, headers: vec![("RateLimit".into(), "\"api\";r=0;t=1".into())] });
    let limited = commit(&hub, None, &[file("a", "")]);
    assert_eq!((limited.status, limited.headers["ratelimit"].as_str()), (429, "\"api\";r=0;t=1"));
    assert_eq!(head(&hub), before);
    on_posts(Fault::LandThen(500));
    assert_eq!(commit(&hub, None, &[file("a", "")]).status, 500);
    assert_ne!(head(&hub), before);
}
