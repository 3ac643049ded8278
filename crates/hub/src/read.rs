//! What the Hub says about repos and accounts.

use std::collections::BTreeMap;

use docket_base::{Error, Result};
use docket_receipt::facts::{Commit, Visibility};
use docket_receipt::folder::ATTRIBUTES;
use docket_receipt::{FileRecord, GitId, Inventory, RepoId, RepoKind, RepoPath, TagName};
use reqwest::Method;
use serde::Deserialize;
use serde_json::Value;
use url::Url;

use crate::Hub;
use crate::transport::{Failure, malformed, retrying};

/// A repo at one revision.
#[derive(Clone, Debug)]
pub struct Info {
    /// The Hub's own spelling. After a rename it is not the name that was asked for.
    pub id: RepoId,
    pub commit: GitId,
    pub visibility: Visibility,
    pub gated: Option<String>,
    pub licenses: Vec<String>,
    /// It takes no LFS uploads, and states no SHA-256 for large files.
    pub xet_only: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Refs {
    pub branches: BTreeMap<String, GitId>,
    /// For an annotated tag this is the tag object, not the commit.
    pub tags: BTreeMap<TagName, GitId>,
}

#[derive(Clone, Debug, Default)]
pub struct Tree {
    /// With the Hub's own digests: SHA-256 for an LFS file, the blob id for any other.
    pub files: Inventory,
    pub attributes: Option<FileRecord>,
}

#[derive(Clone, Debug, Deserialize)]
pub struct CommitInfo {
    pub id: GitId,
    pub title: String,
    #[serde(default)]
    pub message: String,
    #[serde(default)]
    pub date: String,
}

impl From<&CommitInfo> for Commit {
    fn from(info: &CommitInfo) -> Self {
        Self { id: info.id.clone(), title: info.title.clone(), date: info.date.clone() }
    }
}

/// Whose token is in use.
#[derive(Clone, Debug)]
pub struct Account {
    pub name: String,
    orgs: Vec<String>,
    fine_grained: bool,
}

impl Account {
    pub fn belongs_to(&self, owner: &str) -> bool {
        self.orgs.iter().chain([&self.name]).any(|name| name.eq_ignore_ascii_case(owner))
    }

    /// Whether a private repo of `owner` would show. A fine-grained token may be blind to its own account's.
    pub fn sees_all_of(&self, owner: &str) -> bool {
        self.belongs_to(owner) && !self.fine_grained
    }
}

fn strings(value: &Value) -> Vec<String> {
    let items = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
    items.iter().filter_map(Value::as_str).map(str::to_owned).collect()
}

impl Hub {
    /// `None` without a token. A token that the Hub rejects is an error.
    pub fn account(&self) -> Result<Option<Account>> {
        if !self.has_token() {
            return Ok(None);
        }
        let reply: Value = self.get(self.address(["api", "whoami-v2"]))?;
        Ok(Some(Account {
            name: reply["name"].as_str().ok_or_else(|| malformed("it names no account"))?.to_owned(),
            orgs: reply["orgs"].as_array().into_iter().flatten().flat_map(|org| strings(&org["name"])).collect(),
            fine_grained: reply["auth"]["accessToken"]["role"] == "fineGrained",
        }))
    }

    /// Whether the token may write to a repo that exists.
    pub fn may_write(&self, repo: &RepoId) -> Result<bool> {
        match retrying(|| self.follow(self.api(repo, &["auth-check", "write"]))) {
            Err(failure) if matches!(failure.status(), Some(401 | 403 | 404)) => Ok(false),
            answer => answer.map(|_| true).map_err(|failure| failure.while_doing(&format!("check access to {repo}"))),
        }
    }

    /// `None` if the repo or revision is missing, or hidden from this caller.
    pub fn info(&self, repo: &RepoId, revision: Option<&str>) -> Result<Option<Info>> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Reply {
            id: String,
            sha: GitId,
            private: bool,
            #[serde(default)]
            gated: Value,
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
            gated: reply.gated.as_str().map(str::to_owned),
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

    pub fn refs(&self, repo: &RepoId) -> Result<Refs> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Ref<Name> {
            name: Name,
            target_commit: GitId,
        }
        #[derive(Deserialize)]
        struct Reply {
            branches: Vec<Ref<String>>,
            tags: Vec<Ref<TagName>>,
        }
        let reply: Reply = self.get(self.api(repo, &["refs"]))?;
        Ok(Refs {
            branches: reply.branches.into_iter().map(|branch| (branch.name, branch.target_commit)).collect(),
            tags: reply.tags.into_iter().map(|tag| (tag.name, tag.target_commit)).collect(),
        })
    }

    pub fn tree(&self, repo: &RepoId, commit: &GitId) -> Result<Tree> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Entry {
            r#type: String,
            path: RepoPath,
            #[serde(default)]
            size: u64,
            oid: String,
            lfs: Option<Value>,
            xet_hash: Option<String>,
        }
        let mut url = self.api(repo, &["tree", commit]);
        url.set_query(Some("recursive=true"));
        let files = self.get_pages(url, |_: &Entry| false)?.into_iter().filter(|entry| entry.r#type == "file");
        // A gated repo masks digests with asterisks, which then parse as no digest.
        let record = |entry: Entry| {
            let in_git = entry.lfs.is_none() && entry.xet_hash.is_none();
            let sha256 = entry.lfs.and_then(|lfs| lfs["oid"].as_str()?.parse().ok());
            let xet = entry.xet_hash.and_then(|hash| hash.parse().ok()).filter(|_| sha256.is_none());
            (
                entry.path,
                FileRecord { bytes: entry.size, sha256, git_blob: entry.oid.parse().ok().filter(|_| in_git), xet },
            )
        };
        let mut files: Inventory = files.map(record).collect();
        Ok(Tree { attributes: files.remove(ATTRIBUTES), files })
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
