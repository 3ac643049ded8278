//! Who is asking.

use axum::http::StatusCode;
use docket_base::{Error, Result};
use docket_receipt::RepoKind;

use crate::http::{Failure, Outcome};
use crate::store::repo_id;

/// A user of the local Hub.
#[derive(Clone, Debug)]
pub struct Account {
    /// The user's name, which is also their namespace.
    pub name: String,
    /// What their requests carry.
    pub token: String,
    /// The organisations whose repos this account reads and writes.
    pub orgs: Vec<String>,
    /// What keeps the token from seeing private repos, if anything does.
    pub limit: Option<Limit>,
}

/// A reason why an account's token cannot see private repos that it seems to own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Limit {
    /// It is an OAuth token that was granted no repos.
    OAuth,
    /// Its user is a member of each organisation with the role `no_access`.
    NoAccess,
}

pub struct Accounts {
    accounts: Vec<Account>,
    pub owner_token: String,
}

#[derive(Clone, Copy)]
pub enum Caller<'a> {
    Anonymous,
    User(&'a Account),
    /// Whoever holds the Hub's folder.
    Owner,
}

impl Accounts {
    pub fn new(accounts: Vec<Account>) -> Result<Self> {
        for (index, account) in accounts.iter().enumerate() {
            let mut names = std::iter::once(&account.name).chain(&account.orgs);
            if let Some(name) = names.find(|name| repo_id(RepoKind::Model, name, "repo").is_none()) {
                let message = format!("{name:?} cannot name a user or an organisation");
                return Err(Error::input(message, "use letters, digits, '-', '_' and '.'"));
            }
            if account.token.is_empty() || !account.token.bytes().all(|byte| byte.is_ascii_graphic()) {
                let message = format!("the token of {} cannot go in a header", account.name);
                return Err(Error::input(message, "use one or more ASCII characters, without spaces"));
            }
            if let Some(other) = accounts[..index].iter().find(|other| other.token == account.token) {
                let message = format!("{} and {} have the same token", other.name, account.name);
                return Err(Error::input(message, "give each user a token of their own"));
            }
        }
        Ok(Self { accounts, owner_token: format!("local_{}", crate::random_hex()) })
    }

    pub fn identify(&self, authorization: Option<&str>) -> Outcome<Caller<'_>> {
        let Some(authorization) = authorization else { return Ok(Caller::Anonymous) };
        let caller = match authorization.strip_prefix("Bearer ") {
            Some(token) if self.accounts.is_empty() || token == self.owner_token => Some(Caller::Owner),
            Some(token) => self.accounts.iter().find(|account| account.token == token).map(Caller::User),
            None => None,
        };
        caller.ok_or_else(|| Failure::new(StatusCode::UNAUTHORIZED, "Invalid credentials in Authorization header"))
    }
}

impl<'a> Caller<'a> {
    /// Fails for a caller without a token.
    pub fn name(self) -> Outcome<&'a str> {
        match self {
            Self::Anonymous => Err(Failure::new(StatusCode::UNAUTHORIZED, "This needs a token")),
            Self::User(account) => Ok(&account.name),
            Self::Owner => Ok("local"),
        }
    }

    pub fn belongs_to(self, namespace: &str) -> bool {
        match self {
            Self::Anonymous => false,
            Self::User(account) => {
                let is_own = account.name.eq_ignore_ascii_case(namespace);
                match account.limit {
                    None => is_own || account.orgs.iter().any(|org| org.eq_ignore_ascii_case(namespace)),
                    Some(Limit::NoAccess) => is_own,
                    Some(Limit::OAuth) => false,
                }
            }
            Self::Owner => true,
        }
    }

    /// Without a token every refusal is 401, so that it tells nothing.
    pub fn refused(self, status: StatusCode, message: impl Into<String>) -> Failure {
        Failure::new(if matches!(self, Self::Anonymous) { StatusCode::UNAUTHORIZED } else { status }, message)
    }

    pub fn may_write(self, namespace: &str) -> Outcome<()> {
        if self.belongs_to(namespace) {
            Ok(())
        } else {
            Err(self.refused(StatusCode::FORBIDDEN, format!("You may not write to the namespace {namespace}")))
        }
    }
}
