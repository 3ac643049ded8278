//! A policy's demand that the files come from signed steps. It knows kinds of receipt, and nothing of recipes.

use docket_receipt::{Change, CheckName, Facts, FileChange, Inventory, Kind, Ledger, Receipt, ReceiptId, changes};

use super::Gate;
use crate::fault::Fault;

/// How `files` differ from what `receipt` lists, once the repo's own `relicensings` are allowed for.
pub fn unexplained(receipt: &Receipt, files: &Inventory, relicensings: &[&Receipt]) -> Vec<FileChange> {
    let mut expected = receipt.files.clone();
    let mut closest = changes(&expected, files);
    for relicensing in relicensings {
        let Facts::Relicense(facts) = &relicensing.facts else { continue };
        for FileChange { path, before, after, .. } in &facts.changed {
            if expected.get(path).zip(before.as_ref()).is_none_or(|(expected, before)| expected.is_same(before)) {
                expected.remove(path);
                expected.extend(after.clone().map(|after| (path.clone(), after)));
            }
        }
        closest = std::cmp::min_by_key(closest, changes(&expected, files), Vec::len);
    }
    closest
}

/// The first of `kinds` that `receipt` does not rest on, each through the one before.
pub fn missing_link(
    ledger: &Ledger,
    receipt: &Receipt,
    kinds: &[Kind],
    counts: &impl Fn(&Receipt) -> bool,
) -> Option<Kind> {
    let (kind, later) = kinds.split_first()?;
    let evidence = receipt.evidence.iter().filter_map(|id| ledger.get(id));
    let links = evidence.filter(|link| link.kind() == *kind && counts(link));
    links.map(|link| missing_link(ledger, link, later, counts)).min().unwrap_or(Some(*kind))
}

/// The receipt that vouches for `files`, or faults that say how the nearest one falls short.
pub(super) fn find(gate: &Gate, files: &Inventory, faults: &mut Vec<Fault>) -> Vec<ReceiptId> {
    let Some((&kind, later)) = gate.policy.rules.evidence.split_first() else { return Vec::new() };
    let history = gate.history.map_or(&[][..], |history| &history.receipts);
    let trusted = |receipt: &Receipt| gate.trust.accepts(receipt);
    let candidates = gate.ledger.all().into_iter().rev().filter(|receipt| receipt.kind() == kind && trusted(receipt));
    let nearest = candidates
        .map(|receipt| {
            (receipt, unexplained(receipt, files, history), missing_link(gate.ledger, receipt, later, &trusted))
        })
        .min_by_key(|(_, differences, missing)| (differences.len(), missing.is_some()));

    let copy_in = "copy its receipts into receipts/, or make the folder again in this workspace";
    let Some((receipt, differences, missing)) = nearest else {
        faults.push(Fault::new(
            CheckName::Evidence,
            "receipts/",
            format!("it holds no {kind} receipt by a trusted key"),
            copy_in,
        ));
        return Vec::new();
    };
    let id = receipt.id.short();
    for FileChange { path, change, .. } in differences {
        let problem = match change {
            Change::Added => format!("{kind} receipt {id} does not list it"),
            Change::Removed => format!("it is missing, and {kind} receipt {id} lists it"),
            Change::Changed | Change::Unverified => format!("it is not the file that {kind} receipt {id} lists"),
        };
        faults.push(Fault::new(CheckName::Evidence, path, problem, "undo the edit, or make the folder again"));
    }
    if let Some(missing) = missing {
        let problem = format!("{kind} receipt {id} rests on no {missing} receipt by a trusted key");
        faults.push(Fault::new(CheckName::Evidence, "receipts/", problem, copy_in));
    }
    vec![receipt.id]
}
