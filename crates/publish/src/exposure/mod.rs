//! What a change would let strangers read although it passed no gate.
//!
//! Opening a repo opens every commit of every ref. Adding receipts to a public repo shows what they say of its past.

mod commits;
mod receipts;

use std::collections::BTreeSet;

use docket_base::progress::counted;
use docket_base::{Error, Result, visible};
use docket_hub::Hub;
use docket_receipt::facts::{Access, Exposed, Visibility};
use docket_receipt::{Check, CheckName, History, Receipt, RepoId};

use crate::intent::Intent;
use crate::observe::Observation;
use crate::plan::Plan;
use docket_gate::Fault;
use docket_gate::secrets::Secret;

const LEAVE_OUT: &str = "release to a new repo, which has no past; or remove this from the Hub (delete the branch, tag \
    or pull request, squash the history) and run `docket adopt`";

#[derive(Default)]
pub(crate) struct Exposure {
    /// `--expose-history` accepts these.
    pub ungated: BTreeSet<Exposed>,
    /// Nothing accepts these.
    secrets: Vec<Fault>,
    /// What was read, if the repo opens.
    commits: Option<usize>,
}

/// One exposed thing, on one line.
pub fn describe(exposed: &Exposed) -> String {
    visible::line(&match exposed {
        Exposed::File { path, commit } => format!("{path} at commit {}", commit.short()),
        Exposed::Name { path } => format!("the name {path}"),
        Exposed::PullRequest { number } => format!("pull request {number}"),
    })
}

impl Exposure {
    /// `chain` is all that belongs on the receipts branch.
    ///
    /// `is_accepted` has large files searched for secrets too. Otherwise their names refuse the release anyway.
    pub(crate) fn survey(
        hub: &Hub,
        chain: &[&Receipt],
        intent: &mut Intent,
        plan: &Plan,
        (history, seen): (Option<&History>, Option<&Observation>),
        is_accepted: bool,
    ) -> Result<Self> {
        let mut exposure = Self::default();
        if plan.access.visibility == Visibility::Private {
            return Ok(exposure);
        }
        // The last receipt counts too, so that a release killed after opening the repo still records what it opened.
        let recorded = history.filter(|it| !it.is_deleted()).map_or(Access::NEW, |it| it.state.access());
        let opens = plan.access.is_wider_than(plan.access_now) || plan.access.is_wider_than(recorded);

        let mut on_branch = Vec::new();
        let mut mentioned = BTreeSet::new();
        if opens && let Some(seen) = seen {
            let past = commits::survey(hub, intent, chain, seen, is_accepted, &mut exposure)?;
            on_branch = past.receipts;
            mentioned = past.names;
        }
        let is_new =
            |receipt: &&Receipt| intent.receipts_travel && !seen.is_some_and(|it| it.on_branch.contains(&receipt.id));
        let shown: Vec<&Receipt> = chain.iter().copied().filter(is_new).chain(&on_branch).collect();
        exposure.read_receipts(&shown, &mut mentioned)?;

        let mut public: Vec<&str> = intent.files.keys().map(|path| &**path).collect();
        if !opens && let Some(seen) = seen {
            public.extend(seen.tree.files.keys().map(|path| &**path));
        }
        exposure.add_names(mentioned, chain, public);
        Ok(exposure)
    }

    fn add_secret(&mut self, place: String, secret: Secret, fix: &str) {
        let problem = format!("it holds {secret}, and would become readable");
        self.secrets.push(Fault::new(
            CheckName::History,
            visible::line(&place),
            problem,
            format!("revoke it; then {fix}"),
        ));
    }

    pub(crate) fn faults(&self, is_accepted: bool) -> Vec<Fault> {
        let mut faults = self.secrets.clone();
        if !is_accepted {
            let holds_no_secret =
                |exposed: &&Exposed| !self.secrets.iter().any(|fault| fault.path == describe(exposed));
            faults.extend(self.ungated.iter().filter(holds_no_secret).map(|exposed| {
                let (problem, fix) = match exposed {
                    Exposed::Name { .. } => (
                        "a receipt or .gitattributes would show it, and the file passed no gate",
                        "release to a new repo, which has no past",
                    ),
                    _ => ("it would become readable, and it passed no gate", LEAVE_OUT),
                };
                let fix = format!("{fix}; or, if strangers may read all that is listed, add --expose-history");
                Fault::new(CheckName::History, describe(exposed), problem, fix)
            }));
        }
        faults
    }

    /// `None` if the repo stays as closed as it was, and nothing was found.
    pub(crate) fn check(&self, is_accepted: bool) -> Option<Check> {
        if self.commits.is_none() && self.ungated.is_empty() && self.secrets.is_empty() {
            return None;
        }
        let read = self.commits.map_or("the receipts".to_owned(), |count| {
            format!("{} of every ref, and the receipts", counted(count, "commit"))
        });
        let found = match (counted(self.ungated.len(), "item"), self.ungated.is_empty()) {
            (_, true) => "all passed a gate".to_owned(),
            (items, false) if is_accepted => format!("{items} passed no gate, and --expose-history accepted that"),
            (items, false) => format!("{items} passed no gate"),
        };
        let passed = self.faults(is_accepted).is_empty();
        Some(Check::new(CheckName::History, passed, format!("{read} searched for secrets; {found}")))
    }
}

/// Fails if putting `chain` on the branch of a public repo would show a secret, or names from its private past.
pub(crate) fn ensure_publishable(chain: &[&Receipt], seen: &Observation) -> Result<()> {
    let new: Vec<&Receipt> = chain.iter().copied().filter(|receipt| !seen.on_branch.contains(&receipt.id)).collect();
    let mut exposure = Exposure::default();
    let mut mentioned = BTreeSet::new();
    exposure.read_receipts(&new, &mut mentioned)?;
    exposure.add_names(mentioned, chain, seen.tree.files.keys().map(|path| &**path));
    if !exposure.secrets.is_empty() {
        return Err(docket_gate::refusal(&exposure.secrets));
    }
    if exposure.ungated.is_empty() { Ok(()) } else { Err(unpublishable(&seen.info.id, &exposure.ungated)) }
}

fn unpublishable(repo: &RepoId, names: &BTreeSet<Exposed>) -> Error {
    let names: Vec<String> = names.iter().map(describe).collect();
    Error::refused(
        format!("{repo} is public, and its receipts would show from its private past: {}", names.join(", ")),
        "if strangers may read those names, publish the receipts with `docket release MANIFEST --expose-history`",
    )
}
