//! What can be wrong with a ledger, seen without a Hub.

use std::collections::BTreeMap;

use docket_base::Exit;
use docket_receipt::facts::{Difference, DifferenceKind, Release, Scope};
use docket_receipt::{Facts, History, Ledger, Receipt, ReceiptId, Trust};

use super::Finding;
use docket_gate::policy::Admission;
use docket_gate::{allow_list, evidence};
use docket_license::License;
use docket_publish::observe::ABSENT;

pub(super) fn wrong(
    kind: DifferenceKind,
    subject: impl ToString,
    expected: impl ToString,
    observed: impl ToString,
) -> Difference {
    Difference::new(Scope::Ledger, kind, subject, expected, observed)
}

pub(super) fn damage(ledger: &Ledger) -> impl Iterator<Item = Difference> {
    ledger.damage.iter().map(|damage| {
        let kind = if damage.error.exit() == Exit::BadInput {
            DifferenceKind::UnreadableReceipt
        } else {
            DifferenceKind::EditedReceipt
        };
        wrong(
            kind,
            &damage.file,
            "a receipt as it was signed",
            damage.error.to_string().trim_start_matches(&damage.file).trim_start_matches([':', ' ']),
        )
    })
}

/// By the id that is missing.
pub(super) fn gaps(ledger: &Ledger, receipts: &[&Receipt]) -> BTreeMap<ReceiptId, Finding> {
    let mut gaps = BTreeMap::new();
    for receipt in receipts {
        for id in receipt.parents().filter(|id| ledger.get(id).is_none()) {
            let role = if receipt.previous.contains(id) { "follows" } else { "rests on" };
            let difference =
                wrong(DifferenceKind::Gap, id, format!("the receipt that {} {role}", receipt.file_name()), ABSENT);
            gaps.insert(*id, Finding { repo: receipt.facts.repo().map(|repo| repo.id.clone()), difference });
        }
    }
    gaps
}

pub(super) fn dropped(receipts: &[&Receipt], heads: &[String]) -> Vec<Difference> {
    let is_held = |head: &&String| receipts.iter().any(|receipt| receipt.id.to_string().starts_with(*head));
    heads
        .iter()
        .filter(|head| !is_held(head))
        .map(|head| wrong(DifferenceKind::ReceiptDropped, head, "the head that you kept", ABSENT))
        .collect()
}

pub(super) fn faults(ledger: &Ledger, trust: &Trust, receipt: &Receipt) -> Vec<Difference> {
    let mut found = Vec::new();
    if !trust.accepts(receipt) {
        let kind = if trust.is_revoked(&receipt.signer) {
            DifferenceKind::SignedAfterRevocation
        } else {
            DifferenceKind::UntrustedSigner
        };
        found.push(wrong(kind, receipt.file_name(), "a trusted key", format!("key {}", receipt.signer)));
    }
    let own = receipt.facts.repo().map(|repo| match &receipt.facts {
        Facts::Adoption(adoption) => (&repo.hub, adoption.renamed_from.as_ref().unwrap_or(&repo.id).folded()),
        _ => (&repo.hub, repo.id.folded()),
    });
    for previous in receipt.previous.iter().filter_map(|id| ledger.get(id)) {
        if previous.facts.repo().map(|repo| (&repo.hub, repo.id.folded())) != own {
            found.push(wrong(
                DifferenceKind::CrossedChains,
                receipt.file_name(),
                "to follow a receipt of its own repo",
                previous.file_name(),
            ));
        }
    }
    if let Facts::Release(release) = &receipt.facts {
        let expected = format!("a release that policy {} admits", release.policy.name);
        found.extend(
            breach(ledger, receipt, release)
                .map(|breach| wrong(DifferenceKind::PolicyNotMet, receipt.file_name(), expected, breach)),
        );
    }
    found
}

/// Runs again those parts of the gate that the receipt holds enough for.
fn breach(ledger: &Ledger, receipt: &Receipt, release: &Release) -> Option<String> {
    let rules = &release.policy.rules;
    let admission = match Admission::new(rules) {
        Ok(admission) => admission,
        Err(error) => return Some(error.to_string()),
    };
    if let Some(fault) = allow_list(&release.policy, &admission, receipt.files.keys()).first() {
        return Some(format!("{}: {}", fault.path, fault.problem));
    }
    if let Some(license) =
        release.repo.licenses.iter().find(|id| *id != "other" && !admission.permits(&License::stated(id, None)))
    {
        return Some(format!("the licence {license}"));
    }
    // A receipt that is absent is reported as a gap.
    let has_gap = || ledger.lineage([receipt.id]).iter().flat_map(|it| &it.evidence).any(|id| ledger.get(id).is_none());
    if let Some(kind) = evidence::missing_link(ledger, receipt, &rules.evidence, &|_| true) {
        return (!has_gap()).then(|| format!("no {kind} receipt in its evidence"));
    }
    let kind = rules.evidence.first()?;
    let source = receipt.evidence.iter().filter_map(|id| ledger.get(id)).find(|source| source.kind() == *kind)?;
    if evidence::unexplained(source, &receipt.files, &[]).is_empty() {
        return None;
    }
    let unexplained = evidence::unexplained(source, &receipt.files, &ledger.closure([receipt.id]));
    unexplained.first().map(|file| format!("{} is not as its {kind} receipt lists it", file.path))
}

pub(super) fn forks_and_retags(history: &History) -> Vec<Difference> {
    let heads: Vec<String> = history.heads.iter().map(|head| head.file_name()).collect();
    let fork = (heads.len() > 1).then(|| {
        wrong(
            DifferenceKind::Fork,
            &history.state.id,
            "one newest receipt; `docket adopt` mends an honest fork",
            heads.join(" and "),
        )
    });
    let retags = history.retagged.iter().map(|(name, old, new)| {
        let observed = format!("{} in {}", new.state.commit, new.receipt.file_name());
        Difference::new(Scope::Tag, DifferenceKind::TagRecordedTwice, name, &old.state.commit, observed)
    });
    fork.into_iter().chain(retags).collect()
}
