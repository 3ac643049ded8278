//! A workspace and a Hub, side by side: what every command that records a Hub repo starts from.

use docket_base::{Error, Result};
use docket_hub::Hub;
use docket_receipt::facts::Visibility;
use docket_receipt::{
    Draft, History, HubId, Kind, Ledger, PublicKey, Receipt, ReceiptId, Recorder, RepoId, Signer, Trust, TrustFile,
    Workspace,
};

use crate::branch::{self, BRANCH};
use crate::errors::vanished;
use crate::exposure;
use crate::journal::Journal;
use crate::observe::{Observation, fetch_refs};
use docket_gate::policy::BuiltIn;

/// How often to try a receipts branch that others keep moving.
const PUSH_TRIES: usize = 5;

/// A workspace, its receipts and a Hub.
pub struct Session {
    /// Where policies and receipts are kept.
    pub workspace: Workspace,
    /// The Hub that the user chose.
    pub hub: Hub,
    /// The name that receipts know it by.
    pub hub_id: HubId,
    /// The policies to fall back on.
    pub policies: BuiltIn,
    /// The workspace's receipts, and those read from the Hub since.
    pub ledger: Ledger,
    /// The user's key, if it is known. A dry run needs none.
    pub signer: Option<PublicKey>,
    keys: TrustFile,
}

/// The right to change things: the workspace's lock and the user's key.
pub struct WriteLock {
    pub(crate) journal: Journal,
    pub(crate) recorder: Recorder,
}

impl Session {
    /// For looking only.
    pub fn open(workspace: &Workspace, hub: Hub, policies: BuiltIn, signer: Option<PublicKey>) -> Result<Self> {
        let mut session = Self {
            workspace: workspace.clone(),
            hub_id: hub.id()?,
            hub,
            policies,
            ledger: workspace.ledger()?,
            signer,
            keys: workspace.own_keys()?,
        };
        session.apply_trust();
        Ok(session)
    }

    /// Takes the lock before it reads the ledger, so that what it reads stays true.
    pub fn open_for_writing(
        workspace: &Workspace,
        hub: Hub,
        policies: BuiltIn,
        key: impl Signer + 'static,
    ) -> Result<(Self, WriteLock)> {
        let journal = Journal::open(workspace, &hub.id()?)?;
        let session = Self::open(workspace, hub, policies, Some(key.public()))?;
        let recorder = Recorder::new(workspace, key, &session.ledger)?;
        Ok((session, WriteLock { journal, recorder }))
    }

    fn apply_trust(&mut self) {
        let trust = self.trust();
        self.ledger.apply_trust(|receipt| trust.accepts(receipt));
    }

    pub(crate) fn trust(&self) -> Trust {
        Trust::new(&self.keys, &self.ledger)
    }

    /// Looks at a repo, and reads any new receipts on its branch. `None` if it is absent or hidden.
    pub(crate) fn observe(&mut self, repo: &RepoId) -> Result<Option<Observation>> {
        let Some((info, refs)) = fetch_refs(&self.hub, repo)? else { return Ok(None) };
        let fetched = refs.branches.get(BRANCH).map(|head| branch::fetch(&self.hub, &info.id, head, &mut self.ledger));
        let fetched = fetched.transpose()?.unwrap_or_default();
        if let Some(damage) = std::mem::take(&mut self.ledger.damage).pop() {
            return Err(damage.error);
        }
        if fetched.new > 0 {
            self.apply_trust();
        }
        let history = self.ledger.history(&self.hub_id, &info.id).or_else(|| self.ledger.history(&self.hub_id, repo));
        let seen = Observation::new(&self.hub, (info, refs), history.as_ref())?;
        Ok(Some(Observation { on_branch: fetched.on_branch, ..seen }))
    }

    /// A repo's chain, which must be whole and signed by trusted keys before anything is added to it.
    pub(crate) fn history(&self, repo: &RepoId) -> Result<Option<History<'_>>> {
        let trust = self.trust();
        self.ledger.about(&self.hub_id, repo).try_for_each(|receipt| trust.require(receipt))?;
        let Some(history) = self.ledger.history(&self.hub_id, repo) else { return Ok(None) };
        for receipt in &history.receipts {
            trust.require(receipt)?;
            if let Some(missing) = receipt.previous.iter().find(|id| self.ledger.get(id).is_none()) {
                let message = format!("the chain of {repo} has a gap: receipt {missing} is missing");
                return Err(Error::refused(message, "restore it to receipts/ from version control"));
            }
        }
        Ok(Some(history))
    }

    /// Whether this repo's receipts go on its branch: yes, unless it was released without one.
    pub(crate) fn receipts_travel(&self, seen: &Observation) -> bool {
        let history = self.ledger.history(&self.hub_id, &seen.info.id);
        let was_released =
            history.is_some_and(|it| it.since_last_deletion().any(|receipt| receipt.kind() == Kind::Release));
        seen.receipts_head().is_some() || !was_released
    }

    /// What belongs on a repo's branch: its chain, `evidence`, and all that those rest on.
    pub(crate) fn for_branch(&self, repo: &RepoId, evidence: &[ReceiptId]) -> Result<Vec<&Receipt>> {
        let heads = self.history(repo)?.map(|history| history.head_ids()).unwrap_or_default();
        Ok(self.ledger.closure(heads.into_iter().chain(evidence.iter().copied())))
    }

    /// Stores a repo's chain, and all that it rests on, in the workspace.
    pub(crate) fn keep(&self, repo: &RepoId) -> Result<()> {
        self.for_branch(repo, &[])?.into_iter().try_for_each(|receipt| self.workspace.keep(receipt).map(drop))
    }

    /// Signs a receipt into the workspace, and leaves the Hub alone.
    pub(crate) fn record(&mut self, lock: &WriteLock, repo: &RepoId, draft: Draft) -> Result<Receipt> {
        let receipt = lock.recorder.sign(draft)?;
        self.ledger.insert(receipt.clone());
        self.keep(repo)?;
        Ok(receipt)
    }

    /// Brings the repo's branch and the workspace up to date with each other, with a new receipt if `next` drafts one.
    ///
    /// The branch is written first, on an expected parent. So of two publishers only one signs for a change, and
    /// a machine that dies here leaves no receipt that the Hub does not have. Returns the chain's last receipt.
    pub(crate) fn record_on_hub(
        &mut self,
        lock: &WriteLock,
        repo: &RepoId,
        travels: bool,
        next: impl Fn(&Self, &Observation) -> Result<Option<Draft>>,
    ) -> Result<Option<Receipt>> {
        for _ in 0..PUSH_TRIES {
            let seen = self.observe(repo)?.ok_or_else(|| vanished(repo))?;
            let new = next(self, &seen)?.map(|draft| lock.recorder.sign(draft)).transpose()?;
            let parents: Vec<ReceiptId> = new.iter().flat_map(Receipt::parents).copied().collect();
            let mut receipts = self.for_branch(repo, &parents)?;
            receipts.extend(&new);
            if travels && seen.info.visibility == Visibility::Public {
                exposure::ensure_publishable(&receipts, &seen)?;
            }
            if !travels || branch::push(&self.hub, &seen.info.id, seen.receipts_head(), &receipts)? {
                new.into_iter().for_each(|receipt| self.ledger.insert(receipt));
                self.keep(repo)?;
                return Ok(self.history(repo)?.map(|history| history.last.clone()));
            }
        }
        Err(Error::unfinished(
            format!("others keep changing the {BRANCH} branch of {repo}"),
            "run the same command again",
        ))
    }
}
