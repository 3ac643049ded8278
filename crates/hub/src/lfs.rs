//! Sending large files ahead of a commit, by the Git LFS protocol.

use std::collections::{BTreeMap, HashMap, HashSet};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use docket_base::progress::ProgressBar;
use docket_base::{Error, Result};
use docket_receipt::{RepoId, RepoPath, Sha256};
use reqwest::header::{ACCEPT, CONTENT_LENGTH, CONTENT_TYPE};
use reqwest::{Body, Method, RequestBuilder};
use serde::Deserialize;
use serde_json::{Value, json};
use url::Url;

use crate::transport::{Attempt, header, malformed, retrying};
use crate::{HUGGING_FACE, Hub, Upload};

const LFS_JSON: &str = "application/vnd.git-lfs+json";
const FILES_A_CALL: usize = 256;
const PIECE_BYTES: u64 = 256 << 10;
/// Stands in for the repo's own `.gitignore`, which the Hub would otherwise apply.
const IGNORE_NOTHING: &str = "# The policy decides what is released.\n";

#[derive(Deserialize)]
struct Object {
    oid: Sha256,
    /// Absent if the Hub has the content already.
    actions: Option<Actions>,
    error: Option<Value>,
}

#[derive(Deserialize)]
struct Actions {
    upload: Option<Action>,
    verify: Option<Action>,
}

#[derive(Deserialize)]
struct Action {
    href: String,
    #[serde(default)]
    header: BTreeMap<String, String>,
}

fn as_lfs(request: RequestBuilder, body: &Value) -> RequestBuilder {
    request.header(ACCEPT, LFS_JSON).header(CONTENT_TYPE, LFS_JSON).body(body.to_string())
}

impl Hub {
    /// A proxy of huggingface.co passes on its addresses unchanged, and those are meant for the proxy.
    fn action_address(&self, href: &str) -> Result<Url> {
        let own = href
            .strip_prefix(HUGGING_FACE)
            .filter(|path| path.starts_with('/'))
            .map(|path| self.url().to_owned() + path);
        Url::parse(own.as_deref().unwrap_or(href)).map_err(malformed)
    }

    /// Uploads those files that the Hub wants in LFS and does not have yet. Returns all that it wants there.
    pub fn store_large(
        &self,
        repo: &RepoId,
        branch: &str,
        uploads: &[Upload],
        bar: &ProgressBar,
    ) -> Result<HashSet<RepoPath>> {
        let mut large = HashSet::new();
        // Upload addresses expire, so each group's are asked for just before they are used.
        for group in uploads.chunks(FILES_A_CALL) {
            large.extend(self.wanted_in_lfs(repo, branch, group)?);
            let in_lfs = group.iter().filter(|upload| large.contains(&upload.path));
            let distinct: HashMap<Sha256, &Upload> = in_lfs.map(|upload| (upload.sha256, upload)).collect();
            self.each(&self.batch(repo, branch, &distinct)?, |object| {
                let upload =
                    distinct.get(&object.oid).ok_or_else(|| malformed("it lists a file that was not offered"))?;
                self.store(object, upload, bar)
                    .map_err(|failure| failure.while_doing(&format!("upload {}", upload.path)))
            })?;
        }
        Ok(large)
    }

    fn wanted_in_lfs(&self, repo: &RepoId, branch: &str, uploads: &[Upload]) -> Result<Vec<RepoPath>> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct File {
            path: RepoPath,
            upload_mode: String,
            #[serde(default)]
            should_ignore: bool,
        }
        #[derive(Deserialize)]
        struct Reply {
            files: Vec<File>,
        }
        let describe = |upload: &Upload| {
            Ok(json!({ "path": upload.path, "size": upload.bytes, "sample": BASE64_STANDARD.encode(upload.sample()?) }))
        };
        // Empty files always go inline.
        let files: Vec<Value> =
            uploads.iter().filter(|upload| upload.bytes > 0).map(describe).collect::<Result<_>>()?;
        if files.is_empty() {
            return Ok(Vec::new());
        }
        let url = self.api(repo, &["preupload", branch]);
        let body = json!({ "files": files, "gitIgnore": IGNORE_NOTHING });
        let reply: Reply = retrying(|| self.json(self.send(self.request(Method::POST, url.clone()).json(&body), 0)?))
            .map_err(|failure| failure.while_doing(&format!("prepare the upload to {repo}")))?;
        if let Some(File { path, .. }) = reply.files.iter().find(|file| file.should_ignore) {
            let help = "take it out of the folder, or out of the repo's .gitignore";
            return Err(Error::refused(format!("the Hub would leave {path} out of {repo}"), help));
        }
        Ok(reply.files.into_iter().filter(|file| file.upload_mode != "regular").map(|file| file.path).collect())
    }

    fn batch(&self, repo: &RepoId, branch: &str, uploads: &HashMap<Sha256, &Upload>) -> Result<Vec<Object>> {
        #[derive(Deserialize)]
        struct Reply {
            objects: Vec<Object>,
        }
        if uploads.is_empty() {
            return Ok(Vec::new());
        }
        let object = |upload: &&Upload| json!({ "oid": upload.sha256, "size": upload.bytes });
        let body = json!({
            "operation": "upload",
            "transfers": ["basic", "multipart"],
            "hash_algo": "sha256",
            "ref": { "name": branch },
            "objects": Vec::from_iter(uploads.values().map(object)),
        });
        let url = self.page(repo, &format!("{}.git", repo.name), ["info", "lfs", "objects", "batch"]);
        retrying(|| self.json(self.send(as_lfs(self.request(Method::POST, url.clone()), &body), 0)?))
            .map(|reply: Reply| reply.objects)
            .map_err(|failure| failure.while_doing(&format!("start the upload to {repo}")))
    }

    fn store(&self, object: &Object, upload: &Upload, bar: &ProgressBar) -> Attempt<()> {
        if let Some(error) = &object.error {
            let message = format!("the Hub will not take {}: {}", upload.path, error["message"]);
            return Err(Error::unfinished(message, "mend what it objects to, then run the same command again").into());
        }
        let Some(Actions { upload: Some(action), verify }) = &object.actions else {
            bar.inc(upload.bytes);
            return Ok(());
        };
        // Storage addresses are signed, and never get the token.
        let storage = self.anonymous();
        match action.header.get("chunk_size") {
            Some(size) => storage.put_parts(action, size.parse().map_err(malformed)?, upload, bar)?,
            None => retrying(|| storage.put_whole(action, upload, bar))?,
        }
        if let Some(verify) = verify {
            let url = self.action_address(&verify.href)?;
            let body = json!({ "oid": upload.sha256, "size": upload.bytes });
            retrying(|| self.body(self.send(self.request(Method::POST, url.clone()).json(&body), 0)?))?;
        }
        Ok(())
    }

    fn put_whole(&self, action: &Action, upload: &Upload, bar: &ProgressBar) -> Attempt<()> {
        let bar = bar.clone();
        let pieces = upload.open()?.of_size(PIECE_BYTES);
        let counted = pieces.inspect(move |piece| bar.inc(piece.as_ref().map_or(0, |piece| piece.len() as u64)));
        let request =
            self.request(Method::PUT, self.action_address(&action.href)?).header(CONTENT_LENGTH, upload.bytes);
        let response = self.send(request.body(Body::wrap_stream(futures_util::stream::iter(counted))), upload.bytes)?;
        self.body(response).map(drop)
    }

    fn put_parts(&self, action: &Action, part_bytes: u64, upload: &Upload, bar: &ProgressBar) -> Attempt<()> {
        let numbered = action.header.iter().filter_map(|(number, href)| Some((number.parse().ok()?, href)));
        let addresses: BTreeMap<u32, &String> = numbered.collect();
        if part_bytes == 0 || addresses.len() as u64 != upload.bytes.div_ceil(part_bytes) {
            return Err(malformed("its parts do not add up to the file").into());
        }
        let mut parts = Vec::new();
        for (href, part) in addresses.into_values().zip(upload.open()?.of_size(part_bytes)) {
            let url = self.action_address(href)?;
            let part = part?;
            let response =
                retrying(|| self.send(self.request(Method::PUT, url.clone()).body(part.clone()), part_bytes))?;
            let etag = header(response.headers(), "etag").ok_or_else(|| malformed("a part got no ETag"))?;
            parts.push(json!({ "partNumber": parts.len() + 1, "etag": etag }));
            bar.inc(part.len() as u64);
        }
        let url = self.action_address(&action.href)?;
        let body = json!({ "oid": upload.sha256, "parts": parts });
        retrying(|| self.body(self.send(as_lfs(self.request(Method::POST, url.clone()), &body), upload.bytes)?))
            .map(drop)
    }
}

#[test]
fn a_proxy_gets_the_requests_that_its_answers_address_to_huggingface_co() {
    let hub = Hub::new("http://127.0.0.1:1/hf", None).unwrap();
    let address = |href| hub.action_address(href).unwrap().to_string();
    assert_eq!(address("https://huggingface.co/a/b.git/verify?c"), "http://127.0.0.1:1/hf/a/b.git/verify?c");
    assert_eq!(address("https://huggingface.co.example/a"), "https://huggingface.co.example/a");
}
