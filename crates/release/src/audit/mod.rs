//! An audit: the ledger against signatures and schemas, then the Hub against the ledger. It writes nothing.

mod chain;
mod data;
mod live;
mod page;
mod timeline;

use std::collections::BTreeSet;

use docket_base::progress::counted;
use docket_base::{Exit, Result};
use docket_hub::Hub;
use docket_receipt::facts::{Difference, Scope};
use docket_receipt::{History, HubId, Ledger, PublicKey, Receipt, ReceiptId, RepoId, Trust, TrustFile};
use serde::Serialize;

pub use timeline::{Event, RepoAudit, TagSummary};

use crate::branch::{self, BRANCH};
use crate::observe::glance;

pub struct Request<'a> {
    /// None means every repo in the ledger.
    pub repos: &'a [RepoId],
    /// `None` audits the ledger alone.
    pub hub: Option<&'a Hub>,
    pub deep: bool,
    /// `None` takes the signers at their word.
    pub keys: Option<TrustFile>,
    /// The auditor chose `keys`; they are not the workspace's own.
    pub pinned: bool,
    /// Ids, or their first digits, that the auditor kept from before.
    pub heads: &'a [String],
}

#[derive(Clone, Debug, Serialize)]
pub struct Finding {
    pub repo: Option<RepoId>,
    #[serde(flatten)]
    pub difference: Difference,
}

#[derive(Clone, Debug, Serialize)]
pub struct KeyUse {
    pub key: PublicKey,
    /// The rotation receipt through which it is trusted, if it is not trusted directly.
    pub through: Option<ReceiptId>,
    pub revoked: bool,
    pub receipts: usize,
}

#[derive(Debug, Default, Serialize)]
pub struct Audit {
    pub verdict: &'static str,
    pub summary: &'static str,
    #[serde(skip)]
    pub exit: Exit,
    pub pinned: bool,
    pub keys: Vec<KeyUse>,
    pub method: &'static str,
    pub receipts: usize,
    pub findings: Vec<Finding>,
    /// Checks that were asked for and could not be made.
    pub not_checked: Vec<String>,
    pub notes: Vec<String>,
    pub repos: Vec<RepoAudit>,
}

impl Audit {
    pub fn run(mut ledger: Ledger, request: &Request) -> Result<Self> {
        let mut audit = Self { pinned: request.pinned, ..Self::default() };
        // Before the Hub can fill them: a hole in the receipts at hand is worth knowing of.
        let mut gaps = chain::gaps(&ledger, &in_scope(&ledger, request.repos));
        let hub = request.hub.map(|hub| Ok((hub, hub.id()?))).transpose();
        let hub = audit.unless_unfinished(hub)?.flatten();

        let mut glances = Vec::new();
        if let Some((hub, hub_id)) = &hub {
            let recorded =
                ledger.histories().into_iter().filter(|it| it.state.hub == *hub_id).map(|it| it.state.id.clone());
            let names: Vec<RepoId> = if request.repos.is_empty() { recorded.collect() } else { request.repos.to_vec() };
            for name in names {
                let looked = audit.look(hub, &name, &mut ledger);
                glances.extend(audit.unless_unfinished(looked)?.map(|glance| (name, glance)));
            }
        }
        let mut names = request.repos.to_vec();
        names.extend(
            glances
                .iter()
                .filter_map(|(_, glance)| Some(glance.as_ref()?.0.id.clone()))
                .filter(|_| !request.repos.is_empty()),
        );
        let receipts = in_scope(&ledger, &names);
        gaps.extend(chain::gaps(&ledger, &receipts));
        audit.findings.extend(gaps.into_values());
        audit.check_ledger(&ledger, &receipts, request);

        let mut checked = BTreeSet::new();
        if let Some((hub, hub_id)) = &hub {
            let mut live = live::Live::new(hub, request.deep);
            for (name, glance) in glances {
                let current = glance.as_ref().and_then(|(info, _)| ledger.history(hub_id, &info.id));
                match ledger.history(hub_id, &name).or(current) {
                    Some(history) if checked.insert(history.last.id) => {
                        let compared = live.compare(&history, glance, &mut audit);
                        let standing = audit.unless_unfinished(compared)?.unwrap_or("not checked");
                        let rechecked = audit.check_data(hub, &ledger, &history, request.deep);
                        audit.unless_unfinished(rechecked)?;
                        audit.repos.push(RepoAudit::new(&ledger, &history, standing));
                    }
                    Some(_) => {}
                    None if glance.is_none() && histories(&ledger, std::slice::from_ref(&name)).is_empty() => {
                        audit.not_checked.push(format!(
                            "{name} has no receipts here, and is absent from the Hub or hidden from you"
                        ));
                    }
                    None => audit.lacks_receipts(&name, Some(hub_id)),
                }
            }
        }
        audit.list_unchecked(&ledger, &names, &checked, request, hub.as_ref().map(|(_, id)| id));
        audit.conclude(&ledger, request);
        Ok(audit)
    }

    /// A Hub that cannot be read leaves a check unmade; it does not hide what the ledger showed.
    fn unless_unfinished<T>(&mut self, result: Result<T>) -> Result<Option<T>> {
        match result {
            Err(error) if error.exit == Exit::Unfinished => {
                self.not_checked.push(format!("{}; {}", error.message, error.help));
                Ok(None)
            }
            result => result.map(Some),
        }
    }

    fn look(&mut self, hub: &Hub, name: &RepoId, ledger: &mut Ledger) -> Result<Option<live::Glance>> {
        let glance = glance(hub, name)?;
        if let Some((info, head)) = glance.as_ref().and_then(|(info, refs)| Some((info, refs.branches.get(BRANCH)?))) {
            let fetched = branch::fetch(hub, &info.id, head, ledger)?.len();
            if fetched > 0 {
                self.notes.push(format!("{} read from the {BRANCH} branch of {name}", counted(fetched, "receipt")));
            }
        }
        Ok(glance)
    }

    fn find(&mut self, repo: Option<&RepoId>, differences: impl IntoIterator<Item = Difference>) {
        self.findings.extend(differences.into_iter().map(|difference| Finding { repo: repo.cloned(), difference }));
    }

    fn lacks_receipts(&mut self, name: &RepoId, hub: Option<&HubId>) {
        let expected = hub.map_or_else(|| "a chain".to_owned(), |hub| format!("a chain for {hub}"));
        self.find(Some(name), [Difference::new(Scope::Ledger, "no receipt", name, expected, "none")]);
    }

    fn check_ledger(&mut self, ledger: &Ledger, receipts: &[&Receipt], request: &Request) {
        let signers = || TrustFile::of(BTreeSet::from_iter(receipts.iter().map(|receipt| receipt.signer)));
        let trust = Trust::new(&request.keys.clone().unwrap_or_else(signers), ledger);
        self.receipts = receipts.len();
        for (key, through) in &trust.keys {
            let signed = receipts.iter().filter(|receipt| receipt.signer == *key && trust.accepts(receipt)).count();
            self.keys.push(KeyUse { key: *key, through: *through, revoked: trust.is_revoked(key), receipts: signed });
        }
        self.find(None, chain::damage(ledger));
        self.find(None, chain::dropped(receipts, request.heads));
        for receipt in receipts {
            self.find(receipt.facts.repo().map(|repo| &repo.id), chain::faults(ledger, &trust, receipt));
            self.find(receipt.facts.repo().map(|repo| &repo.id), data::faults(ledger, receipt));
        }
        for history in histories(ledger, request.repos) {
            self.find(Some(&history.state.id), chain::forks_and_retags(&history));
        }
    }

    /// Lists the repos that were not compared with a Hub, and says why.
    fn list_unchecked(
        &mut self,
        ledger: &Ledger,
        names: &[RepoId],
        checked: &BTreeSet<ReceiptId>,
        request: &Request,
        hub: Option<&HubId>,
    ) {
        for history in histories(ledger, names).into_iter().filter(|history| !checked.contains(&history.last.id)) {
            let is_elsewhere = hub.is_some_and(|hub| *hub != history.state.hub);
            let standing = if is_elsewhere { "on another Hub, so not checked there" } else { "not checked on its Hub" };
            self.repos.push(RepoAudit::new(ledger, &history, standing));
        }
        if request.hub.is_none() {
            for name in request.repos.iter().filter(|name| histories(ledger, std::slice::from_ref(name)).is_empty()) {
                self.lacks_receipts(name, None);
            }
        }
        let elsewhere = self.repos.first().filter(|_| checked.is_empty() && self.not_checked.is_empty());
        if let Some((repo, hub)) = elsewhere.zip(hub) {
            self.not_checked.push(format!(
                "the receipts are about {}, not {hub}: name that Hub with --hub, or use --offline",
                repo.hub
            ));
        }
    }

    fn conclude(&mut self, ledger: &Ledger, request: &Request) {
        if self.receipts == 0 && self.findings.is_empty() && self.not_checked.is_empty() {
            self.not_checked.push("there are no receipts here: name a REPO, or a workspace with -C".to_owned());
        }
        if request.heads.is_empty() && !self.repos.is_empty() {
            self.notes.push(
                "the newest receipts could have been dropped unseen: keep each head, and pass it as --head next time"
                    .to_owned(),
            );
        }
        self.findings.sort_by_key(|finding| finding.difference.scope);
        self.method = match (request.hub, request.deep) {
            (None, _) => "the ledger alone; no Hub was asked",
            (_, false) => "files compared by the Hub's own digests; --deep downloads and hashes them",
            (_, true) => "every distinct file downloaded and hashed",
        };
        (self.exit, self.verdict, self.summary) = match () {
            () if !self.findings.is_empty() => (Exit::Refused, "failed", "something is not as the receipts say"),
            () if !self.not_checked.is_empty() => {
                (Exit::Unfinished, "incomplete", "no difference was found, but some checks could not be made")
            }
            () if self.pinned => (Exit::Done, "verified", "all agrees, under the keys that you pinned"),
            () => (
                Exit::Done,
                "self-consistent",
                "all agrees, under the ledger's own keys; pin one with --trust to know whose they are",
            ),
        };
        self.exit = ledger.damage.iter().map(|damage| damage.error.exit).fold(self.exit, Exit::max);
    }
}

fn histories<'a>(ledger: &'a Ledger, names: &[RepoId]) -> Vec<History<'a>> {
    let names: BTreeSet<RepoId> = names.iter().map(RepoId::folded).collect();
    let mut histories = ledger.histories();
    histories.retain(|history| names.is_empty() || names.contains(&history.state.id.folded()));
    histories
}

/// The receipts that an audit of `names` answers for.
fn in_scope<'a>(ledger: &'a Ledger, names: &[RepoId]) -> Vec<&'a Receipt> {
    if names.is_empty() {
        ledger.all()
    } else {
        ledger.closure(histories(ledger, names).iter().flat_map(History::head_ids))
    }
}

impl KeyUse {
    pub fn standing(&self, pinned: bool) -> String {
        let origin = match self.through {
            Some(rotation) => format!("by rotation {}", rotation.short()),
            None => if pinned { "pinned" } else { "not pinned" }.to_owned(),
        };
        format!("({origin}{}; {})", if self.revoked { ", revoked" } else { "" }, counted(self.receipts, "receipt"))
    }
}
