//! Whose token is in use, and what it can see and do.

use docket_base::Result;
use docket_receipt::{RepoId, Sha256};
use serde::Deserialize;

use crate::Hub;
use crate::transport::retrying;

/// The account that a token belongs to.
#[derive(Clone, Debug, Deserialize)]
pub struct Account {
    /// The user's name.
    pub name: String,
    #[serde(default)]
    orgs: Vec<Membership>,
    #[serde(default)]
    auth: Auth,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Membership {
    name: String,
    role_in_org: Option<Role>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Auth {
    /// Absent for an OAuth or OIDC token.
    access_token: Option<AccessToken>,
}

#[derive(Clone, Debug, Deserialize)]
struct AccessToken {
    role: Option<Role>,
}

/// Of a token, or of a member in an organisation.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Role {
    Read,
    Write,
    Admin,
    #[serde(other)]
    Other,
}

impl Account {
    fn membership(&self, owner: &str) -> Option<&Membership> {
        self.orgs.iter().find(|org| org.name.eq_ignore_ascii_case(owner))
    }

    /// Whether `owner` is the user, or an organisation that they are in.
    pub fn belongs_to(&self, owner: &str) -> bool {
        self.name.eq_ignore_ascii_case(owner) || self.membership(owner).is_some()
    }

    /// Whether every private repo of `owner` is sure to show.
    ///
    /// A fine-grained or OAuth token may be blind to its own account's repos. In an organisation, a resource group
    /// can hide a repo from any member but an admin.
    pub fn sees_all_of(&self, owner: &str) -> bool {
        let token_role = self.auth.access_token.as_ref().and_then(|token| token.role);
        let is_admin = self.membership(owner).is_some_and(|org| org.role_in_org == Some(Role::Admin));
        matches!(token_role, Some(Role::Read | Role::Write)) && (self.name.eq_ignore_ascii_case(owner) || is_admin)
    }
}

impl Hub {
    /// `None` without a token. A token that the Hub rejects is an error.
    pub fn account(&self) -> Result<Option<Account>> {
        self.has_token().then(|| self.get(self.address(["api", "whoami-v2"]))).transpose()
    }

    /// Whether a repo of `owner` that this caller cannot see is known not to exist.
    pub fn shows_all_of(&self, owner: &str) -> Result<bool> {
        Ok(self.account()?.is_some_and(|account| account.sees_all_of(owner)))
    }

    /// Tells one token from another without holding either.
    pub fn token_fingerprint(&self) -> Option<Sha256> {
        self.token.as_ref().map(|token| Sha256::of(format!("docket: token fingerprint\0{token}")))
    }

    /// Whether the token may write to a repo that exists.
    pub fn may_write(&self, repo: &RepoId) -> Result<bool> {
        match retrying(|| self.follow(self.api(repo, &["auth-check", "write"]))) {
            Err(failure) if matches!(failure.status(), Some(401 | 403 | 404)) => Ok(false),
            answer => answer.map(|_| true).map_err(|failure| failure.while_doing(&format!("check access to {repo}"))),
        }
    }
}

#[test]
fn only_a_plain_token_of_the_owner_or_an_admin_sees_every_repo() {
    use serde_json::json;
    let plain = json!({ "accessToken": { "role": "read" } });
    for (auth, role, owner, sees_all) in [
        (&plain, "admin", "ACME", true),
        (&plain, "no_access", "alice", true),
        (&plain, "write", "acme", false),
        (&plain, "no_access", "acme", false),
        (&plain, "admin", "other", false),
        (&json!({ "accessToken": { "role": "fineGrained" } }), "admin", "alice", false),
        (&json!({ "type": "app_token" }), "admin", "alice", false),
    ] {
        let reply = json!({ "name": "alice", "auth": auth, "orgs": [{ "name": "acme", "roleInOrg": role }] });
        assert_eq!(Account::deserialize(&reply).unwrap().sees_all_of(owner), sees_all, "{reply} for {owner}");
    }
}
