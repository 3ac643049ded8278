//! Changes made on the Hub without docket.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::snapshot::Snapshot;
use crate::steps::{CARD, Edit, Place};
use crate::world::{World, with_prose};

pub fn sha256(text: &str) -> String {
    Sha256::digest(text).iter().map(|byte| format!("{byte:02x}")).collect()
}

impl World<'_> {
    /// The Hub's answer, if it agreed.
    fn send(&self, method: &str, url: &str, body: String) -> Result<Value, String> {
        let servers = self.servers;
        let request = servers.http.request(method.parse().unwrap(), url).bearer_auth(servers.local.owner_token());
        servers.runtime.block_on(async {
            let response = request.header("content-type", "application/json").body(body).send().await.unwrap();
            let is_success = response.status().is_success();
            let text = response.text().await.unwrap();
            if is_success { Ok(serde_json::from_str(&text).unwrap_or_default()) } else { Err(text) }
        })
    }

    fn call(&self, method: &str, path: &str, body: Value) -> Result<(), String> {
        let url = format!("{}/api/models/{}/{path}", self.servers.local.url(), self.repo);
        self.send(method, &url, body.to_string()).map(drop)
    }

    fn call_repos(&self, method: &str, action: &str) -> Result<(), String> {
        let body = json!({ "organization": self.repo.owner, "name": self.repo.name, "private": true });
        self.send(method, &format!("{}/api/repos/{action}", self.servers.local.url()), body.to_string()).map(drop)
    }

    fn commit(&self, place: Place, line: Value) -> Result<(), String> {
        let target = match place {
            Place::Main => "main",
            Place::PullRequest => "main?create_pr=1",
            Place::Branch => {
                // It may be there already.
                let _ = self.call("POST", "branch/work", json!({}));
                "work"
            }
        };
        let header = json!({ "key": "header", "value": { "summary": "Edit on the web" } });
        let url = format!("{}/api/models/{}/commit/{target}", self.servers.local.url(), self.repo);
        self.send("POST", &url, format!("{header}\n{line}\n")).map(drop)
    }

    /// The line of a commit that writes this file, after sending it ahead if it belongs in LFS.
    fn upload(&self, path: &str, text: &str) -> Result<Value, String> {
        if !path.ends_with(".bin") {
            let content = BASE64_STANDARD.encode(text);
            return Ok(json!({ "key": "file", "value": { "path": path, "encoding": "base64", "content": content } }));
        }
        let oid = sha256(text);
        let batch = json!({ "operation": "upload", "objects": [{ "oid": oid, "size": text.len() }] });
        let url = format!("{}/{}.git/info/lfs/objects/batch", self.servers.local.url(), self.repo);
        let answer = self.send("POST", &url, batch.to_string())?;
        self.send("PUT", answer["objects"][0]["actions"]["upload"]["href"].as_str().unwrap(), text.to_owned())?;
        Ok(json!({ "key": "lfsFile", "value": { "path": path, "oid": oid, "size": text.len() } }))
    }

    pub fn edit(&self, edit: &Edit, hub: Option<&Snapshot>) -> Result<(), String> {
        match edit {
            Edit::Write { place, path, text } => {
                if hub.is_none() {
                    self.call_repos("POST", "create")?;
                }
                let card = hub.and_then(|hub| hub.files.get(CARD)?.text.as_deref());
                let text = if path == CARD { with_prose(card, text) } else { text.clone() };
                self.commit(*place, self.upload(path, &text)?)
            }
            Edit::Remove(path) => self.commit(Place::Main, json!({ "key": "deletedFile", "value": { "path": path } })),
            Edit::MergePullRequest => self.call("POST", "discussions/1/merge", json!({})),
            Edit::Tag(name) => {
                let _ = self.call("DELETE", &format!("tag/{name}"), json!({}));
                self.call("POST", "tag/main", json!({ "tag": name, "message": "annotated" }))
            }
            Edit::DeleteTag(name) => self.call("DELETE", &format!("tag/{name}"), json!({})),
            Edit::Branch(name) => self.call("POST", &format!("branch/{name}"), json!({})),
            Edit::DeleteBranch(name) => self.call("DELETE", &format!("branch/{name}"), json!({})),
            Edit::Public(is_public) => self.call("PUT", "settings", json!({ "private": !is_public })),
            Edit::Gated(is_gated) => {
                self.call("PUT", "settings", json!({ "gated": if *is_gated { json!("manual") } else { json!(false) } }))
            }
            Edit::Squash => self.call("POST", "super-squash/main", json!({})),
            Edit::Purge => {
                let large = Vec::from_iter(hub.iter().flat_map(|hub| hub.files.values()).flat_map(|file| &file.sha256));
                self.call("POST", "lfs-files/batch", json!({ "deletions": { "sha": large } }))
            }
            Edit::DeleteRepo => self.call_repos("DELETE", "delete"),
        }
    }
}
