//! Rights, link draws and row counts, worked out again.

use docket_base::Result;
use docket_hub::Hub;
use docket_links::read::{self, OFFERED, TITLES};
use docket_links::{Draw, Sample, draws_of};
use docket_receipt::facts::{Access, Difference, DifferenceKind, Scope};
use docket_receipt::{Facts, History, Kind, Ledger, Outcome, Receipt, RepoKind};

use super::Audit;
use docket_gate::Data;
use docket_license::License;
use docket_publish::public;

/// A draw's totals against its verdicts, and a release against the authorisations and draws that it rests on.
pub(super) fn faults(ledger: &Ledger, receipt: &Receipt) -> Vec<Difference> {
    let wrong = |kind, expected: String, observed: String| {
        Difference::new(Scope::Ledger, kind, receipt.file_name(), expected, observed)
    };
    if let Some(draw) = Draw::unreviewed(receipt) {
        let tally = draw.tally();
        let stated = draw.facts;
        let holds = tally.successes == stated.successes
            && tally.wilson_95().iter().zip(stated.wilson_95).all(|(ours, theirs)| (ours - theirs).abs() < 1e-9);
        let observed = format!("{} opened, {:?}", stated.successes, stated.wilson_95);
        return Vec::from_iter((!holds).then(|| wrong(DifferenceKind::WrongInterval, tally.to_string(), observed)));
    }
    let (state, bound) = match &receipt.facts {
        Facts::Release(release) => (&release.repo, Some(release.policy.rules.link_bound())),
        Facts::Relicense(relicense) => (&relicense.repo, None),
        _ => return Vec::new(),
    };
    let Some(data) = Data::as_recorded(&receipt.evidence, ledger) else { return Vec::new() };
    // A receipt keeps no name for `other`, and the first licence need not be the one that was gated.
    let named = state.licenses.iter().filter(|id| *id != "other").map(|id| data.rights(&License::stated(id, None)));
    let clearances =
        named.min_by_key(|rights| rights.faults.len()).into_iter().chain(bound.and_then(|it| data.links(it)));
    let faults = clearances.flat_map(|clearance| clearance.faults);
    faults
        .map(|it| {
            wrong(DifferenceKind::PolicyNotMet, format!("cleared {}", it.check), format!("{}: {}", it.path, it.problem))
        })
        .collect()
}

impl Audit {
    /// A dataset's latest release against the Hub's viewer and, if `deep`, its draws against its published links.
    pub(super) fn check_data(&mut self, hub: &Hub, ledger: &Ledger, history: &History, deep: bool) -> Result<()> {
        let repo = &history.state.id;
        if repo.kind != RepoKind::Dataset {
            return Ok(());
        }
        let Some(release) = history.since_last_deletion().find(|receipt| receipt.kind() == Kind::Release) else {
            return Ok(());
        };
        let Some(data) = Data::as_recorded(&release.evidence, ledger) else { return Ok(()) };
        let wrong =
            |kind, expected: String, observed: String| Difference::new(Scope::Main, kind, repo, expected, observed);
        if history.state.access() == Access::OPEN && hub.has_viewer() {
            let viewer = public::viewer(hub, repo, &history.state.commit, data.index.records, 1);
            match viewer.outcome {
                Outcome::Failed => {
                    self.find(Some(repo), [wrong(DifferenceKind::Viewer, data.index.records.to_string(), viewer.how)])
                }
                Outcome::NotChecked => self.not_checked.push(format!("{repo}: dataset viewer: {}", viewer.how)),
                Outcome::Passed => self.notes.push(format!("{repo}: dataset viewer: {}", viewer.how)),
            }
        }
        // After a finding, the published links may not be those that were released.
        if !deep || !self.findings.is_empty() {
            return Ok(());
        }
        let Some(list) = data.index.links else { return Ok(()) };
        let mut shards = release.files.clone();
        shards.retain(|path, _| [OFFERED, TITLES].iter().any(|folder| path.starts_with(&format!("{folder}/"))));
        let copy = hub.copy(repo, &release.facts.repo().unwrap_or(history.state).commit, &shards, None)?;
        let links = read::index(copy.path(), OFFERED)?;
        for draw in draws_of(&list, &ledger.lineage([release.id])) {
            let asked = draw.facts.links.iter().map(|link| &link.url);
            let id = draw.id.short();
            match Sample::draw(&links, asked.len()) {
                Some(sample) if sample.list == list && sample.links.iter().map(|link| &link.url).eq(asked) => {
                    self.notes
                        .push(format!("{repo}: the sample of draw {id} was drawn again from the published links"));
                }
                _ => {
                    let expected = "the sample that the published links decide".to_owned();
                    self.find(
                        Some(repo),
                        [wrong(DifferenceKind::WrongSample, expected, format!("another in draw {id}"))],
                    );
                }
            }
        }
        Ok(())
    }
}
