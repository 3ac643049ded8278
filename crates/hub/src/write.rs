//! Writes other than commits. Each is safe to repeat, and looks at the Hub before it believes a failure.

use docket_base::{Error, Result};
use docket_receipt::facts::{Gating, Visibility};
use docket_receipt::{GitId, RepoId, RepoKind, TagName};
use hf_hub::repository::GatedApprovalMode;
use hf_hub::{HFClient, HFError, HFRepository, RepoTypeAny};

use crate::Hub;
use crate::transport::{Attempt, Failure, SILENCE, retrying};

/// A write that times out or answers 500 may have happened, so `outcome` is asked before it is tried again.
pub(crate) fn settle<T>(
    what: &str,
    write: impl Fn() -> Attempt<T>,
    outcome: impl Fn() -> Result<Option<T>>,
) -> Result<T> {
    let attempt = || match write() {
        Err(failure) if !matches!(failure, Failure::Local(_)) => outcome()?.ok_or(failure),
        written => written,
    };
    retrying(attempt).map_err(|failure| failure.while_doing(what))
}

impl From<HFError> for Failure {
    fn from(error: HFError) -> Self {
        let (context, wait) = match error {
            HFError::Request { source, .. } => return source.into(),
            HFError::RateLimited { retry_after, context } => (context, retry_after),
            HFError::Http { context }
            | HFError::AuthRequired { context }
            | HFError::Forbidden { context }
            | HFError::Conflict { context }
            | HFError::RepoNotFound { context: Some(context), .. }
            | HFError::RevisionNotFound { context: Some(context), .. } => (context, None),
            other => return Self::Network(other.to_string()),
        };
        let message = context.server_message.unwrap_or_default();
        Self::Status { status: context.status.as_u16(), code: context.error_code, message, wait }
    }
}

fn repo_type(repo: &RepoId) -> RepoTypeAny {
    match repo.kind {
        RepoKind::Model => RepoTypeAny::Model,
        RepoKind::Dataset => RepoTypeAny::Dataset,
        RepoKind::Space => RepoTypeAny::Space,
    }
}

impl Hub {
    fn writer(&self) -> Result<&HFClient> {
        // Given no token, hf-hub would look for one by itself.
        let token = self.token.as_ref().ok_or_else(|| Error::input("writing needs a token", "set HF_TOKEN"))?;
        let build = || {
            let builder = HFClient::builder().endpoint(self.url()).token(token).client(self.shared.http.clone());
            builder
                .retry_max_attempts(0)
                .build()
                .map_err(|error| Failure::from(error).while_doing("start the Hub client"))
        };
        self.shared.writer.get_or_init(build).as_ref().map_err(Clone::clone)
    }

    fn repository(&self, repo: &RepoId) -> Result<HFRepository<RepoTypeAny>> {
        Ok(self.writer()?.repository(repo_type(repo), &repo.owner, &repo.name))
    }

    fn write<T: Send, Call: Future<Output = Result<T, HFError>> + Send>(
        &self,
        what: String,
        call: impl Fn() -> Call,
        is_done: impl Fn() -> Result<bool>,
    ) -> Result<()> {
        settle(&what, || Ok(self.wait_for(SILENCE, call())?.map(drop)?), || Ok(is_done()?.then_some(())))
    }

    /// Creates a private repo. A Space needs its `sdk`.
    pub fn create(&self, repo: &RepoId, sdk: Option<&str>) -> Result<()> {
        let writer = self.writer()?;
        let slug = repo.slug();
        let request = || writer.create_repository().repo_id(&slug).repo_type(repo_type(repo)).private(true);
        let is_done = || Ok(self.info(repo, None)?.is_some());
        self.write(format!("create {repo}"), || request().maybe_space_sdk(sdk).send(), is_done)
    }

    /// Deletes a repo for good.
    pub fn delete(&self, repo: &RepoId) -> Result<()> {
        let writer = self.writer()?;
        let slug = repo.slug();
        let call = || writer.delete_repository().repo_id(&slug).repo_type(repo_type(repo)).send();
        self.write(format!("delete {repo}"), call, || Ok(self.info(repo, None)?.is_none()))
    }

    /// Leaves gating and every other setting alone.
    pub fn set_visibility(&self, repo: &RepoId, visibility: Visibility) -> Result<()> {
        let repository = self.repository(repo)?;
        let call = || repository.update_settings().private(visibility == Visibility::Private).send();
        let is_done = || Ok(self.existing(repo, None)?.visibility == visibility);
        self.configure(format!("make {repo} {visibility}"), call, is_done)
    }

    /// Leaves visibility and every other setting alone.
    pub fn set_gating(&self, repo: &RepoId, gating: Gating) -> Result<()> {
        let repository = self.repository(repo)?;
        let mode = match gating {
            Gating::Manual => GatedApprovalMode::Manual,
            Gating::Auto => GatedApprovalMode::Auto,
            Gating::Off => GatedApprovalMode::Disabled,
        };
        let call = || repository.update_settings().gated(mode.clone()).send();
        let is_done = || Ok(self.existing(repo, None)?.gated == gating);
        self.configure(format!("set the gating of {repo} to {gating}"), call, is_done)
    }

    /// Clients name the settings differently, so a success is no proof: each is read back.
    fn configure<Call: Future<Output = Result<(), HFError>> + Send>(
        &self,
        what: String,
        call: impl Fn() -> Call,
        is_done: impl Fn() -> Result<bool>,
    ) -> Result<()> {
        self.write(what.clone(), call, &is_done)?;
        if is_done()? {
            return Ok(());
        }
        let message = format!("the Hub agreed to {what}, and did not");
        Err(Error::unfinished(message, "set it on the website, then run this again"))
    }

    /// Never moves a tag: a name that is taken by another commit is an error.
    pub fn tag(&self, repo: &RepoId, tag: &TagName, commit: &GitId) -> Result<()> {
        let repository = self.repository(repo)?;
        let is_done =
            || Ok(self.refs(repo)?.tags.contains_key(tag) && self.existing(repo, Some(tag))?.commit == *commit);
        self.write(format!("tag {repo} as {tag}"), || repository.create_tag().tag(tag).revision(commit).send(), is_done)
    }

    /// Makes a branch at `start`, unless it is there.
    pub fn branch(&self, repo: &RepoId, branch: &str, start: &GitId) -> Result<()> {
        let repository = self.repository(repo)?;
        let call = || repository.create_branch().branch(branch).revision(start.to_string()).send();
        self.write(format!("make the branch {branch} of {repo}"), call, || {
            Ok(self.refs(repo)?.branches.contains_key(branch))
        })
    }
}
