//! A workspace, a key and a Hub, with ways to act on the Hub as its website would.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::sync::{Arc, Mutex};

use docket_base::progress::ProgressBar;
use docket_hub::{Hub, NewCommit, Upload};
use docket_local_hub::{Account, Fault, Limit, LocalHub, Options, Request};
use docket_receipt::facts::Access;
use docket_receipt::{Ledger, RepoId, SecretKey, Sha256};
use serde_json::{Value, json};
use tempfile::TempDir;

pub const REPO: &str = "acme/model";
pub const API: &str = "/api/models/acme/model";
pub const CARD: &str = "---\nlicense: apache-2.0\n---\n# A model\n\nIt is small.\n";
pub const PUBLISH: &str = "release releases/v1.toml --publish";

pub struct Rig {
    pub home: TempDir,
    pub server: LocalHub,
    /// As alice, who belongs to acme.
    pub hub: Hub,
}

/// A valid safetensors file whose content depends on `seed`.
pub fn weights(seed: u8, bytes: usize) -> Vec<u8> {
    let header = json!({ "w": { "dtype": "U8", "shape": [bytes], "data_offsets": [0, bytes] } }).to_string();
    [&(header.len() as u64).to_le_bytes(), header.as_bytes(), &vec![seed; bytes]].concat()
}

/// What the gate takes for a Hub token.
pub fn token() -> String {
    format!("hf_{}", "aB3".repeat(12))
}

pub fn id(repo: &str) -> RepoId {
    repo.parse().unwrap()
}

pub fn is_write(request: &Request) -> bool {
    request.method != "GET"
}

/// Standard output, then standard error.
#[track_caller]
pub fn expect(code: i32, output: Output) -> String {
    let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    assert_eq!(output.status.code(), Some(code), "{text}");
    text
}

#[track_caller]
pub fn assert_says(text: &str, phrases: &[&str]) {
    for phrase in phrases {
        assert!(text.contains(phrase), "{phrase:?} is not in:\n{text}");
    }
}

impl Rig {
    /// Ready to release `model/` as acme/model v1, in public.
    pub fn new() -> Self {
        let home = TempDir::new().unwrap();
        let account = |name: &str, orgs: &[&str]| Account {
            name: name.to_owned(),
            token: format!("token-{name}"),
            orgs: orgs.iter().map(ToString::to_string).collect(),
            limit: None,
        };
        let accounts = vec![
            account("alice", &["acme"]),
            account("bob", &[]),
            Account { limit: Some(Limit::OAuth), ..account("oauth", &["acme"]) },
            Account { limit: Some(Limit::NoAccess), ..account("no-access", &["acme"]) },
        ];
        let server = LocalHub::start(&home.path().join("hub"), Options { port: 0, accounts }).unwrap();
        let hub = Hub::new(server.url(), Some("token-alice".to_owned())).unwrap();
        let rig = Self { home, server, hub };
        let key = SecretKey::from_seed([1; 32]);
        key.save(&rig.home.path().join("key.pem")).unwrap();
        fs::write(rig.home.path().join("key.pub"), key.public_pem()).unwrap();
        rig.write("policies/trust.toml", format!("[[keys]]\nkey = '{}'\n", key.public()));
        rig.write(
            "policies/any.toml",
            "licenses = ['apache-2.0', 'mit', 'other']\nrequire = ['README.md']\nallow = ['**']\n",
        );
        rig.write("model/README.md", CARD);
        rig.write("model/config.json", "{}");
        rig.write("model/model.safetensors", weights(1, 1000));
        rig.manifest("v1", "");
        rig
    }

    /// With v1 released.
    pub fn released() -> Self {
        let rig = Self::new();
        rig.run(0, PUBLISH);
        rig
    }

    /// Writes `releases/TAG.toml`, with `more` after its one repo.
    pub fn manifest(&self, tag: &str, more: &str) {
        let repo = format!("[[repos]]\nid = '{REPO}'\nfolder = 'model'\npolicy = 'any'\nvisibility = 'public'\n");
        self.write(&format!("releases/{tag}.toml"), format!("tag = '{tag}'\nlicense = 'apache-2.0'\n{repo}{more}"));
    }

    #[track_caller]
    pub fn release(&self, code: i32, tag: &str, flags: &str) -> String {
        self.manifest(tag, "");
        self.run(code, &format!("release releases/{tag}.toml --publish {flags}"))
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.home.path().join("work").join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    #[track_caller]
    pub fn edit(&self, name: &str, old: &str, new: &str) {
        assert_says(&self.read(name), &[old]);
        self.write(name, self.read(name).replace(old, new));
    }

    pub fn ledger(&self) -> Ledger {
        Ledger::read(&self.path("receipts")).unwrap()
    }

    /// Oldest first.
    pub fn receipt_files(&self) -> Vec<String> {
        self.ledger().all().iter().map(|receipt| format!("receipts/{}", receipt.file_name())).collect()
    }

    /// Loses all that a CI machine would.
    pub fn forget(&self) {
        for folder in ["receipts", ".docket"].map(|name| self.path(name)).iter().filter(|folder| folder.exists()) {
            fs::remove_dir_all(folder).unwrap();
        }
    }

    /// A second checkout of the workspace, as it is now.
    pub fn clone_to(&self, name: &str) {
        let files = docket_receipt::folder::inventory(&self.path("")).unwrap();
        for path in files.keys().filter(|path| !path.starts_with(".docket")) {
            self.write(&format!("../{name}/{path}"), fs::read(self.path(path)).unwrap());
        }
    }

    pub fn in_environment(&self, program: impl AsRef<Path>) -> Command {
        let mut command = Command::new(program.as_ref());
        command.current_dir(self.path("")).env("HF_HOME", self.home.path()).env("HF_ENDPOINT", self.server.url());
        command.env("DOCKET_KEY", self.home.path().join("key.pem")).env("HF_TOKEN", "token-alice");
        let others =
            "DOCKET_KEY_PEM DOCKET_CACHE HUGGING_FACE_HUB_TOKEN HF_TOKEN_PATH HF_PROFILE HF_HUB_DISABLE_IMPLICIT_TOKEN";
        for name in others.split(' ') {
            command.env_remove(name);
        }
        command
    }

    pub fn command(&self, line: &str) -> Command {
        let mut command = self.in_environment(env!("CARGO_BIN_EXE_docket"));
        command.args(shlex::split(line).unwrap());
        command
    }

    #[track_caller]
    pub fn run(&self, code: i32, line: &str) -> String {
        expect(code, self.command(line).output().unwrap())
    }

    #[track_caller]
    pub fn run_with(&self, code: i32, (name, value): (&str, &str), line: &str) -> String {
        expect(code, self.command(line).env(name, value).output().unwrap())
    }

    /// With no workspace, token or secret key.
    #[track_caller]
    pub fn run_as_stranger(&self, code: i32, line: &str) -> String {
        let empty = TempDir::new_in(self.home.path()).unwrap();
        let mut command = self.command(line);
        expect(code, command.current_dir(&empty).env_remove("HF_TOKEN").env("DOCKET_KEY", "none").output().unwrap())
    }

    #[track_caller]
    pub fn json(&self, code: i32, line: &str) -> Value {
        let output = self.command(&format!("--json {line}")).output().unwrap();
        let stdout = output.stdout.clone();
        expect(code, output);
        crate::answers::parse(line, &stdout)
    }

    /// Every request that `work` causes.
    pub fn requests(&self, work: impl FnOnce()) -> Vec<Request> {
        let log = Arc::new(Mutex::new(Vec::new()));
        let writer = log.clone();
        self.server.intercept(move |request| {
            writer.lock().unwrap().push(request.clone());
            Fault::None
        });
        work();
        self.mend_hub();
        log.lock().unwrap().clone()
    }

    pub fn mend_hub(&self) {
        self.server.intercept(|_| Fault::None);
    }

    /// One call to the Hub's API, as alice.
    #[track_caller]
    pub fn call(&self, method: &str, path: &str, body: Value) {
        self.send(method, path, body.to_string());
    }

    #[track_caller]
    fn send(&self, method: &str, path: &str, body: String) {
        let client = reqwest::Client::builder().no_proxy().tls_certs_only([]).build().unwrap();
        let request = client.request(method.parse().unwrap(), format!("{}{path}", self.server.url()));
        let sent = async {
            request.bearer_auth("token-alice").header("content-type", "application/json").body(body).send().await
        };
        tokio::runtime::Runtime::new().unwrap().block_on(sent).unwrap().error_for_status().unwrap();
    }

    pub fn create(&self, repo: &str, mut settings: Value) {
        settings["organization"] = json!(id(repo).owner);
        settings["name"] = json!(id(repo).name);
        self.call("POST", "/api/repos/create", settings);
    }

    /// A repo that docket has never seen.
    pub fn foreign_repo(&self, repo: &str, files: &[(&str, &str)]) {
        self.create(repo, json!({ "visibility": "public" }));
        web_edit(&self.hub, repo, "main", files, &[]);
    }

    /// The same, in private.
    pub fn private_repo(&self, files: &[(&str, &str)]) {
        self.create(REPO, json!({ "visibility": "private" }));
        self.web_edit(files, &[]);
    }

    pub fn access(&self) -> Access {
        self.hub.existing(&id(REPO), None).unwrap().access()
    }

    /// Commits one small file as a pull request, or under a name that docket's own client cannot send.
    pub fn raw_commit(&self, target: &str, path: &str, text: &str) {
        let header = json!({ "key": "header", "value": { "summary": "From another client" } });
        let file = json!({ "key": "file", "value": { "path": path, "content": text } });
        self.send("POST", &format!("{API}/commit/{target}"), format!("{header}\n{file}\n"));
    }

    /// Removes a large file's content from the Hub, and leaves it listed.
    pub fn purge(&self, content: &[u8]) {
        self.call("POST", &format!("{API}/lfs-files/batch"), json!({ "deletions": { "sha": [Sha256::of(content)] } }));
    }

    /// Runs `line` in a clone of the workspace, with a second key that both trust.
    #[track_caller]
    pub fn run_as_colleague(&self, code: i32, line: &str) -> String {
        self.run_with(code, ("DOCKET_KEY", "../colleague.pem"), &format!("-C ../colleague {line}"))
    }

    pub fn add_colleague(&self) {
        let key = SecretKey::from_seed([2; 32]);
        key.save(&self.path("../colleague.pem")).unwrap();
        self.run(0, &format!("key trust {}", key.public()));
        self.clone_to("colleague");
    }

    pub fn web_edit(&self, files: &[(&str, &str)], deleted: &[&str]) {
        web_edit(&self.hub, REPO, "main", files, deleted);
    }

    pub fn hub_files(&self, repo: &str, revision: &str) -> Vec<String> {
        let commit = self.hub.existing(&id(repo), Some(revision)).unwrap().commit;
        self.hub.tree(&id(repo), &commit).unwrap().files.keys().map(ToString::to_string).collect()
    }

    pub fn hub_text(&self, repo: &str, revision: &str, path: &str) -> String {
        let commit = self.hub.existing(&id(repo), Some(revision)).unwrap().commit;
        let record = &self.hub.tree(&id(repo), &commit).unwrap().files[path];
        String::from_utf8(self.hub.read(&id(repo), &commit, path, record).unwrap()).unwrap()
    }

    pub fn commit_count(&self, repo: &str) -> usize {
        self.hub.commits(&id(repo), "main", |_| false).unwrap().len()
    }
}

pub fn web_edit(hub: &Hub, repo: &str, branch: &str, files: &[(&str, &str)], deleted: &[&str]) {
    let uploads: Vec<_> = files.iter().map(|(path, text)| Upload::of_text(path.parse().unwrap(), text)).collect();
    let deletions: Vec<_> = deleted.iter().map(|path| path.parse().unwrap()).collect();
    let parent = &hub.existing(&id(repo), Some(branch)).unwrap().commit;
    let commit = NewCommit {
        branch,
        parent,
        title: "Edit on the web",
        description: "web",
        uploads: &uploads,
        deletions: &deletions,
    };
    hub.commit(&id(repo), &commit, &ProgressBar::hidden(), || Ok(())).unwrap();
}
