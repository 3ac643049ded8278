//! What the Hub says about repos and accounts.

use std::collections::BTreeMap;

use docket_base::{Error, Result};
use docket_receipt::facts::{Access, Gating, Visibility};
use docket_receipt::folder::ATTRIBUTES;
use docket_receipt::{FileRecord, GitId, Inventory, RepoId, RepoKind, TagName};
use reqwest::Method;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use url::Url;

use crate::Hub;
use crate::transport::{Failure, malformed, retrying};

/// A repo at one revision.
#[derive(Clone, Debug)]
pub struct Info {
    /// The Hub's own spelling. After a rename it is not the name that was asked for.
    pub id: RepoId,
    /// The commit that the revision names.
    pub commit: GitId,
    /// Who can see the repo.
    pub visibility: Visibility,
    /// Who can download its files.
    pub gated: Gating,
    /// What its card names at this revision.
    pub licenses: Vec<String>,
    /// It takes no LFS uploads, and states no SHA-256 for large files.
    pub xet_only: bool,
}

impl Info {
    /// Both settings together.
    pub fn access(&self) -> Access {
        Access { visibility: self.visibility, gating: self.gated }
    }
}

/// Every name in a repo that leads to a commit.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Refs {
    /// Each branch and its head.
    pub branches: BTreeMap<String, GitId>,
    /// For an annotated tag this is the tag object, not the commit.
    pub tags: BTreeMap<TagName, GitId>,
    /// Tags whose names no receipt can hold.
    pub irregular_tags: BTreeMap<String, GitId>,
    /// By number.
    pub pull_requests: BTreeMap<String, GitId>,
    /// What the Hub derived from the repo, such as a dataset's Parquet form.
    pub conversions: BTreeMap<String, GitId>,
}

/// The files at one commit.
#[derive(Clone, Debug, Default)]
pub struct Tree {
    /// With the Hub's own digests: SHA-256 for an LFS file, the blob id for any other.
    pub files: Inventory,
    /// `.gitattributes`, which belongs to the Hub.
    pub attributes: Option<FileRecord>,
    /// Files whose names no receipt or folder can hold, such as one with a backslash.
    pub irregular: BTreeMap<String, FileRecord>,
}

/// One commit of a history.
#[derive(Clone, Debug, Deserialize)]
pub struct CommitInfo {
    /// Its id.
    pub id: GitId,
    /// Its message's first line.
    pub title: String,
    /// The rest of its message.
    #[serde(default)]
    pub message: String,
    /// As the Hub writes it.
    #[serde(default)]
    pub date: String,
}

fn strings(value: &Value) -> Vec<String> {
    let items = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
    items.iter().filter_map(Value::as_str).map(str::to_owned).collect()
}

impl Hub {
    /// `None` if the repo or revision is missing, or hidden from this caller.
    pub fn info(&self, repo: &RepoId, revision: Option<&str>) -> Result<Option<Info>> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Reply {
            id: String,
            sha: GitId,
            private: bool,
            #[serde(default)]
            gated: Gating,
            #[serde(default)]
            card_data: Value,
            storage_version: Option<u32>,
        }
        let mut url = revision.map_or_else(|| self.api(repo, &[]), |revision| self.api(repo, &["revision", revision]));
        // Naming the fields leaves out the list of files. A Space has no `gated` to ask for.
        let gated = (repo.kind != RepoKind::Space).then_some("gated");
        let fields = ["sha", "private", "cardData", "storageVersion"].into_iter().chain(gated);
        url.query_pairs_mut().extend_pairs(fields.map(|field| ("expand", field)));
        let Some(reply) = self.get_if_visible::<Reply>(url)? else { return Ok(None) };
        Ok(Some(Info {
            id: format!("{}/{}", repo.kind.plural(), reply.id).parse().map_err(malformed)?,
            commit: reply.sha,
            visibility: if reply.private { Visibility::Private } else { Visibility::Public },
            gated: reply.gated,
            licenses: strings(&reply.card_data["license"]),
            xet_only: reply.storage_version.is_some_and(|version| version >= 2),
        }))
    }

    /// As [`Self::info`], for what has to be there.
    pub fn existing(&self, repo: &RepoId, revision: Option<&str>) -> Result<Info> {
        self.info(repo, revision)?.ok_or_else(|| {
            let place = revision.map(|revision| format!(" at {revision}")).unwrap_or_default();
            let help = "check the name and --hub; for a private repo, set HF_TOKEN";
            Error::unfinished(format!("{repo}{place} is not on the Hub, or is hidden from you"), help)
        })
    }

    /// Lists a repo's refs, pull requests included.
    pub fn refs(&self, repo: &RepoId) -> Result<Refs> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Ref {
            name: String,
            target_commit: GitId,
        }
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Reply {
            branches: Vec<Ref>,
            tags: Vec<Ref>,
            #[serde(default)]
            pull_requests: Vec<Ref>,
            #[serde(default)]
            converts: Vec<Ref>,
        }
        let mut url = self.api(repo, &["refs"]);
        url.set_query(Some("include_prs=1"));
        let reply: Reply = self.get(url)?;
        let by_name = |refs: Vec<Ref>| refs.into_iter().map(|it| (it.name, it.target_commit)).collect();
        let mut refs = Refs {
            branches: by_name(reply.branches),
            pull_requests: by_name(reply.pull_requests),
            conversions: by_name(reply.converts),
            ..Refs::default()
        };
        for tag in reply.tags {
            match tag.name.parse() {
                Ok(name) => refs.tags.insert(name, tag.target_commit),
                Err(_) => refs.irregular_tags.insert(tag.name, tag.target_commit),
            };
        }
        Ok(refs)
    }

    /// Lists every file at `commit`.
    pub fn tree(&self, repo: &RepoId, commit: &GitId) -> Result<Tree> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Entry {
            r#type: String,
            path: String,
            #[serde(default)]
            size: u64,
            oid: String,
            lfs: Option<Value>,
            xet_hash: Option<String>,
        }
        let mut url = self.api(repo, &["tree", commit]);
        url.set_query(Some("recursive=true"));
        let mut tree = Tree::default();
        for entry in self.get_pages(url, |_: &Entry| false)?.into_iter().filter(|entry| entry.r#type == "file") {
            // A gated repo masks digests with asterisks, which then parse as no digest.
            let mut record = FileRecord { bytes: entry.size, ..FileRecord::default() };
            if entry.lfs.is_none() && entry.xet_hash.is_none() {
                record.git_blob = entry.oid.parse().ok();
            }
            record.sha256 = entry.lfs.and_then(|lfs| lfs["oid"].as_str()?.parse().ok());
            if record.sha256.is_none() {
                record.xet = entry.xet_hash.and_then(|hash| hash.parse().ok());
            }
            match entry.path.parse() {
                Ok(path) => tree.files.insert(path, record),
                Err(_) => tree.irregular.insert(entry.path, record),
            };
        }
        tree.attributes = tree.files.remove(ATTRIBUTES);
        Ok(tree)
    }

    /// The history of `revision`, newest first, as far back as the first commit that `is_oldest`.
    pub fn commits(
        &self,
        repo: &RepoId,
        revision: &str,
        is_oldest: impl Fn(&CommitInfo) -> bool,
    ) -> Result<Vec<CommitInfo>> {
        let mut commits = self.get_pages(self.api(repo, &["commits", revision]), &is_oldest)?;
        commits.truncate(commits.iter().position(is_oldest).map_or(usize::MAX, |place| place + 1));
        Ok(commits)
    }

    /// Every repo of one owner and kind that this caller is shown, as `owner/name`.
    pub fn listing(&self, kind: RepoKind, owner: &str) -> Result<Vec<String>> {
        let mut url = self.address(["api", kind.plural()]);
        url.query_pairs_mut().append_pair("author", owner);
        Ok(self.get_pages(url, |_: &Value| false)?.iter().flat_map(|repo| strings(&repo["id"])).collect())
    }

    /// How the API answers for a repo, such as `404 RepoNotFound`. Redirects are not followed.
    pub fn api_answer(&self, repo: &RepoId) -> Result<String> {
        self.answer(self.api(repo, &[]))
    }

    /// The same for its web page.
    pub fn page_answer(&self, repo: &RepoId) -> Result<String> {
        self.answer(self.page(repo, &repo.name, []))
    }

    fn answer(&self, url: Url) -> Result<String> {
        match retrying(|| self.send(self.request(Method::GET, url.clone()), 0)) {
            Ok(response) => Ok(response.status().as_u16().to_string()),
            Err(Failure::Status { status: status @ ..=404, code, .. }) => {
                Ok(code.map_or_else(|| status.to_string(), |code| format!("{status} {code}")))
            }
            Err(failure) => Err(failure.while_doing(&format!("read {url}"))),
        }
    }
}
