//! An audit: the ledger against signatures and schemas, then the Hub against the ledger. It writes nothing.

mod chain;
mod data;
mod live;
mod page;
mod standing;
mod timeline;

use std::collections::BTreeSet;

use docket_base::progress::counted;
use docket_base::{Exit, Result};
use docket_hub::Hub;
use docket_receipt::facts::{Difference, DifferenceKind, Scope};
use docket_receipt::{
    History, HubId, KeyChoice, Ledger, Outcome, PublicKey, Receipt, ReceiptId, RepoId, Trust, TrustFile, Verdict,
};
use schemars::JsonSchema;
use serde::Serialize;

pub use page::is_report;
pub use standing::{Standing, TagStanding};
pub use timeline::{Event, RepoAudit, TagSummary};

use crate::keys::Keys;
use docket_publish::branch::{self, BRANCH};
use docket_publish::observe::fetch_refs;

/// What to audit, and how.
#[derive(Default)]
pub struct Request<'a> {
    /// None means every repo in the ledger.
    pub repos: &'a [RepoId],
    /// `None` audits the ledger alone.
    pub hub: Option<&'a Hub>,
    /// Download and hash every distinct file.
    pub deep: bool,
    /// `None` takes the signers at their word.
    pub keys: Option<Keys>,
    /// A deletion that the token cannot prove is a warning, and does not leave the audit incomplete.
    pub accept_unproved_deletions: bool,
    /// Ids, or their first digits, that the auditor kept from before.
    pub heads: &'a [String],
}

/// One thing that is not as the receipts say.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Finding {
    /// `None` for a fault in the ledger as a whole.
    pub repo: Option<RepoId>,
    /// What was expected, and what was observed.
    #[serde(flatten)]
    pub difference: Difference,
}

/// A trusted key, and how much rests on it.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct KeyUse {
    /// The public key.
    pub key: PublicKey,
    /// The rotation receipt through which it is trusted, if it is not trusted directly.
    pub through: Option<ReceiptId>,
    /// Where the key came from, in words.
    pub origin: String,
    /// It counts only up to a place in the chain.
    pub revoked: bool,
    /// How many of the audited receipts count because of it.
    pub receipts: usize,
}

/// All that an audit found. Text, JSON and the HTML page are views of this.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Audit {
    /// What the findings and the unmade checks add up to.
    pub verdict: Verdict,
    /// The verdict as a sentence.
    pub summary: &'static str,
    /// The verdict's, or bad input if a receipt cannot be read at all.
    #[serde(skip)]
    pub exit: Exit,
    /// The auditor chose the keys.
    pub pinned: bool,
    /// The keys that it relied on.
    pub keys: Vec<KeyUse>,
    /// How files were compared, in words.
    pub method: &'static str,
    /// How many receipts were checked.
    pub receipts: usize,
    /// Ordered by scope.
    pub findings: Vec<Finding>,
    /// Checks that were asked for and could not be made.
    pub not_checked: Vec<String>,
    /// What receipts do not cover, or what the auditor chose to accept.
    pub warnings: Vec<String>,
    /// Facts that bear on no verdict.
    pub notes: Vec<String>,
    /// Each repo that the receipts are about.
    pub repos: Vec<RepoAudit>,
}

impl Audit {
    fn new(request: &Request) -> Self {
        Self {
            verdict: Verdict::Incomplete,
            summary: "",
            exit: Exit::Unfinished,
            pinned: Keys::choice(request.keys.as_ref()) == KeyChoice::Pinned,
            keys: Vec::new(),
            method: match (request.hub, request.deep) {
                (None, _) => "the ledger alone; no Hub was asked",
                (_, false) => "files compared by the Hub's own digests; --deep downloads and hashes them",
                (_, true) => "every distinct file downloaded and hashed",
            },
            receipts: 0,
            findings: Vec::new(),
            not_checked: Vec::new(),
            warnings: Vec::new(),
            notes: Vec::new(),
            repos: Vec::new(),
        }
    }

    /// Audits `ledger`, together with the receipts on each repo's branch.
    pub fn run(mut ledger: Ledger, request: &Request) -> Result<Self> {
        let mut audit = Self::new(request);
        // Before the Hub can fill them: a hole in the receipts at hand is worth knowing of.
        let mut gaps = chain::gaps(&ledger, &in_scope(&ledger, request.repos));
        let hub = request.hub.map(|hub| Ok((hub, hub.id()?))).transpose();
        let hub = audit.unless_unfinished(hub)?.flatten();

        let mut repos = Vec::new();
        if let Some((hub, hub_id)) = &hub {
            let mut names = request.repos.to_vec();
            if names.is_empty() {
                names.extend(
                    ledger.histories().iter().filter(|it| it.state.hub == *hub_id).map(|it| it.state.id.clone()),
                );
            }
            for name in names {
                let looked = audit.look(hub, &name, &mut ledger);
                repos.extend(audit.unless_unfinished(looked)?.map(|found| (name, found)));
            }
        }
        // Only now, as a rotation may have come from the Hub.
        let trust = request.keys.as_ref().map(|keys| Trust::new(&keys.file, &ledger));
        if let Some(trust) = &trust {
            ledger.apply_trust(|receipt| trust.accepts(receipt));
        }
        let mut names = request.repos.to_vec();
        if !names.is_empty() {
            // A repo may answer to an old name.
            names.extend(repos.iter().filter_map(|(_, found)| Some(found.as_ref()?.0.id.clone())));
        }
        let receipts = in_scope(&ledger, &names);
        gaps.extend(chain::gaps(&ledger, &receipts));
        audit.findings.extend(gaps.into_values());
        let signers = || TrustFile::of(BTreeSet::from_iter(receipts.iter().map(|receipt| receipt.signer)));
        let trust = trust.unwrap_or_else(|| Trust::new(&signers(), &ledger));
        audit.check_receipts(&ledger, &receipts, &trust, request);
        histories(&ledger, &names).iter().for_each(|history| audit.check_chain(history));

        let checked = match &hub {
            Some((hub, hub_id)) => audit.check_hub((hub, hub_id), &ledger, repos, request)?,
            None => BTreeSet::new(),
        };
        audit.list_unchecked(&ledger, &names, &checked, request, hub.as_ref().map(|(_, id)| id));
        audit.conclude(&ledger, request);
        Ok(audit)
    }

    /// Returns the last receipt of each chain that it compared.
    fn check_hub(
        &mut self,
        (hub, hub_id): (&Hub, &HubId),
        ledger: &Ledger,
        repos: Vec<(RepoId, Option<live::Found>)>,
        request: &Request,
    ) -> Result<BTreeSet<ReceiptId>> {
        let mut checked = BTreeSet::new();
        let mut live = live::Live::new(hub, request);
        for (name, found) in repos {
            let current = found.as_ref().and_then(|(info, _)| ledger.history(hub_id, &info.id));
            match ledger.history(hub_id, &name).or(current) {
                Some(history) if checked.insert(history.last.id) => {
                    let compared = live.compare(&history, found, self);
                    let compared = self.unless_unfinished(compared)?.unwrap_or(Standing::NotChecked.into());
                    let rechecked = self.check_data(hub, ledger, &history, request.deep);
                    self.unless_unfinished(rechecked)?;
                    self.repos.push(RepoAudit::new(ledger, &history, compared));
                }
                Some(_) => {}
                None if found.is_none() && histories(ledger, std::slice::from_ref(&name)).is_empty() => {
                    self.not_checked
                        .push(format!("{name} has no receipts here, and is absent from the Hub or hidden from you"));
                }
                None => self.lacks_receipts(&name, Some(hub_id)),
            }
        }
        Ok(checked)
    }

    /// A Hub that cannot be read leaves a check unmade; it does not hide what the ledger showed.
    fn unless_unfinished<T>(&mut self, result: Result<T>) -> Result<Option<T>> {
        match result {
            Err(error) if error.exit() == Exit::Unfinished => {
                self.not_checked.push(format!("{error}; {}", error.help()));
                Ok(None)
            }
            result => result.map(Some),
        }
    }

    fn look(&mut self, hub: &Hub, name: &RepoId, ledger: &mut Ledger) -> Result<Option<live::Found>> {
        let found = fetch_refs(hub, name)?;
        if let Some((info, head)) = found.as_ref().and_then(|(info, refs)| Some((info, refs.branches.get(BRANCH)?))) {
            let fetched = branch::fetch(hub, &info.id, head, ledger)?.new;
            if fetched > 0 {
                self.notes.push(format!("{} read from the {BRANCH} branch of {name}", counted(fetched, "receipt")));
            }
        }
        Ok(found)
    }

    fn find(&mut self, repo: Option<&RepoId>, differences: impl IntoIterator<Item = Difference>) {
        self.findings.extend(differences.into_iter().map(|difference| Finding { repo: repo.cloned(), difference }));
    }

    fn lacks_receipts(&mut self, name: &RepoId, hub: Option<&HubId>) {
        let expected = hub.map_or_else(|| "a trusted chain".to_owned(), |hub| format!("a trusted chain for {hub}"));
        self.find(Some(name), [Difference::new(Scope::Ledger, DifferenceKind::NoReceipt, name, expected, "none")]);
    }

    fn check_receipts(&mut self, ledger: &Ledger, receipts: &[&Receipt], trust: &Trust, request: &Request) {
        self.receipts = receipts.len();
        for (&key, &through) in &trust.keys {
            let origin = through.map(|rotation| format!("by rotation {}", rotation.short()));
            self.keys.push(KeyUse {
                key,
                through,
                origin: origin.unwrap_or_else(|| Keys::origin(request.keys.as_ref())),
                revoked: trust.is_revoked(&key),
                receipts: receipts.iter().filter(|receipt| receipt.signer == key && trust.accepts(receipt)).count(),
            });
        }
        self.find(None, chain::damage(ledger));
        self.find(None, chain::dropped(receipts, request.heads));
        for receipt in receipts {
            let repo = receipt.facts.repo().map(|repo| &repo.id);
            self.find(repo, chain::faults(ledger, trust, receipt));
            self.find(repo, data::faults(ledger, receipt));
            // A repo's own receipts can be made good by later ones, so its chain speaks for those.
            if repo.is_none() {
                self.find_unmet_checks(receipt);
            }
        }
    }

    fn check_chain(&mut self, history: &History) {
        self.find(Some(&history.state.id), chain::forks_and_retags(history));
        history.standing_changes().into_iter().for_each(|receipt| self.find_unmet_checks(receipt));
    }

    fn find_unmet_checks(&mut self, receipt: &Receipt) {
        let (failed, unmade) = unmet_checks(receipt);
        self.find(receipt.facts.repo().map(|repo| &repo.id), failed);
        self.not_checked.extend(unmade);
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
            if hub == Some(&history.state.hub) && self.not_checked.is_empty() {
                self.not_checked.push(format!("{} was not compared with the Hub: name it", history.state.id));
            }
            let standing = if is_elsewhere { Standing::OnAnotherHub } else { Standing::HubNotAsked };
            self.repos.push(RepoAudit::new(ledger, &history, standing.into()));
        }
        if request.hub.is_none() {
            for name in request.repos.iter().filter(|name| histories(ledger, std::slice::from_ref(name)).is_empty()) {
                self.lacks_receipts(name, None);
            }
        }
        if let Some((repo, hub)) = self.repos.first().zip(hub)
            && checked.is_empty()
            && self.not_checked.is_empty()
        {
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
        let failed = self.findings.iter().map(|_| Outcome::Failed);
        let unmade = self.not_checked.iter().map(|_| Outcome::NotChecked);
        self.verdict = Verdict::of(failed.chain(unmade), Keys::choice(request.keys.as_ref()));
        let has_unproved = self.repos.iter().any(|repo| repo.standing == Standing::DeletionUnproved);
        self.summary = match self.verdict {
            Verdict::Failed => "something is not as the receipts say",
            Verdict::Incomplete => "no difference was found, but some checks could not be made",
            Verdict::Verified if request.hub.is_none() => {
                "the receipts hold, under the keys that you pinned; no Hub was compared with them"
            }
            Verdict::SelfConsistent if request.hub.is_none() => {
                "the receipts hold, under the ledger's own keys; no Hub was compared with them; pin a key with --trust"
            }
            Verdict::Verified if has_unproved => {
                "all agrees, under the keys that you pinned, with deletions taken on the publisher's word"
            }
            Verdict::Verified => "all agrees, under the keys that you pinned",
            Verdict::SelfConsistent => {
                "all agrees, under the ledger's own keys; pin one with --trust to know whose they are"
            }
        };
        // A file in receipts/ that cannot be read at all is bad input as well as a finding.
        self.exit = ledger.damage.iter().map(|damage| damage.error.exit()).fold(self.verdict.exit(), Exit::max);
    }
}

/// A receipt's failed checks, and in words those that its policy demanded and that were not made.
pub(crate) fn unmet_checks(receipt: &Receipt) -> (Vec<Difference>, Vec<String>) {
    let file = receipt.file_name();
    let mut failed = Vec::new();
    let mut unmade = Vec::new();
    for check in receipt.unmet_checks() {
        if check.outcome == Outcome::Failed {
            let expected = format!("its {} check to pass", check.name);
            failed.push(chain::wrong(DifferenceKind::FailedCheck, &file, expected, &check.how));
        } else {
            unmade.push(format!("the policy of {file} demands the {} check, but {}", check.name, check.how));
        }
    }
    (failed, unmade)
}

fn histories<'a>(ledger: &'a Ledger, names: &[RepoId]) -> Vec<History<'a>> {
    let names: BTreeSet<RepoId> = names.iter().map(RepoId::folded).collect();
    let mut histories = ledger.histories();
    histories.retain(|history| names.is_empty() || names.contains(&history.state.id.folded()));
    histories
}

/// The receipts that an audit of `names` answers for, trusted or not.
fn in_scope<'a>(ledger: &'a Ledger, names: &[RepoId]) -> Vec<&'a Receipt> {
    if names.is_empty() {
        return ledger.all();
    }
    let repos = ledger.repos().filter(|(_, repo)| names.iter().any(|name| name.folded() == *repo));
    ledger.closure(repos.flat_map(|(hub, repo)| ledger.about(hub, repo)).map(|receipt| receipt.id))
}

impl KeyUse {
    /// Its origin and use, in brackets.
    pub fn standing(&self) -> String {
        let revoked = if self.revoked { ", revoked" } else { "" };
        format!("({}{revoked}; {})", self.origin, counted(self.receipts, "receipt"))
    }
}
