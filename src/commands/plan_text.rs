//! How plans, checks and faults read in a terminal.

use docket_base::progress::{HumanBytes, counted};
use docket_base::visible;
use docket_gate::Fault;
use docket_publish::plan::Plan;
use docket_publish::{Intent, describe_exposed};
use docket_receipt::facts::{Difference, Gating};
use docket_receipt::{Change, Check, Draft, Facts, HubId, Receipt};

/// A longer list is cut short; `--json` has it all.
const MOST_LINES: usize = 24;

pub fn shortened(mut lines: Vec<String>) -> Vec<String> {
    if lines.len() > MOST_LINES {
        let hidden = lines.split_off(MOST_LINES - 4).len();
        lines.push(format!("  ... and {hidden} more (--json lists them)"));
    }
    lines
}

pub fn checks(checks: &[Check]) -> impl Iterator<Item = String> {
    checks.iter().map(|check| format!("  {check}"))
}

/// Faults that follow each other with one remedy give it once.
pub fn faults(faults: &[Fault]) -> impl Iterator<Item = String> {
    faults.chunk_by(|one, next| one.fix == next.fix).flat_map(|group| {
        let problems = group.iter().map(|fault| format!("  {}: {}", visible::line(&fault.path), fault.problem));
        problems.chain([format!("      fix: {}", group[0].fix)])
    })
}

/// Says of work on a local Hub that it was a rehearsal.
pub fn whereabouts(hub: &HubId) -> &'static str {
    if hub.is_local() { " on a local Hub, as a rehearsal" } else { "" }
}

/// All that an adoption or an abandonment signs for.
pub fn adopted(draft: &Draft) -> Vec<String> {
    let differences: &[Difference] = match &draft.facts {
        Facts::Adoption(facts) => &facts.differences,
        Facts::Abandonment(facts) => &facts.differences,
        _ => return Vec::new(),
    };
    let Some(repo) = draft.facts.repo() else { return Vec::new() };
    let mut lines = vec![format!("  seen     {}, with main at {}", repo.access(), repo.commit.short())];
    lines.extend(repo.tags.iter().map(|(name, tag)| format!("  seen     tag {name} at {}", tag.commit.short())));
    if draft.previous.is_empty() {
        lines.extend(shortened(
            draft.files.iter().map(|(path, record)| format!("  seen     {path}: {record}")).collect(),
        ));
    }
    lines.extend(differences.iter().map(|difference| format!("  {difference}")));
    lines
}

/// Paths by what happens to them.
pub fn sorted<'a>(intent: &'a Intent, plan: &'a Plan) -> [(&'static str, Vec<(&'a str, u64)>); 4] {
    let with = |wanted: &[Change]| {
        let files = plan.changes.iter().filter(|file| wanted.contains(&file.change));
        files
            .map(|file| (&*file.path, file.after.as_ref().or(file.before.as_ref()).map_or(0, |record| record.bytes)))
            .collect()
    };
    let kept =
        intent.files.iter().filter(|(path, _)| plan.changes.binary_search_by_key(path, |file| &file.path).is_err());
    [
        ("added", with(&[Change::Added])),
        ("changed", with(&[Change::Changed, Change::Unverified])),
        ("removed", with(&[Change::Removed])),
        ("kept", kept.map(|(path, record)| (&**path, record.bytes)).collect()),
    ]
}

pub fn bytes_to_send(intent: &Intent, plan: &Plan) -> u64 {
    plan.commits.iter().flat_map(|batch| &batch.paths).filter_map(|path| Some(intent.files.get(path)?.bytes)).sum()
}

pub fn steps(intent: &Intent, plan: &Plan) -> Vec<String> {
    if let Some(receipt) = plan.finished {
        let mut lines = vec![format!("  already done, as receipt {} shows", receipt.short())];
        if plan.is_superseded {
            lines.push(format!("warning: main of {} has changed since, and is left as it is", intent.repo));
        }
        return lines;
    }
    let groups = sorted(intent, plan);
    let files = groups.iter().flat_map(|(fate, files)| {
        files.iter().map(move |(path, bytes)| format!("  {fate:<8} {:>10}  {path}", HumanBytes(*bytes).to_string()))
    });
    let mut lines = shortened(files.collect());
    let counts: Vec<String> = groups.iter().map(|(fate, files)| format!("{} {fate}", files.len())).collect();
    let bytes = HumanBytes(bytes_to_send(intent, plan));
    let commits = counted(plan.commits.len(), "commit");
    lines.push(format!("  files: {}; {bytes} to send in {commits}", counts.join(", ")));
    if plan.commits.len() > 1 {
        lines.push("  more than one commit can hold: the card and manifests go last".to_owned());
    }
    if plan.commits_made > 0 {
        lines.push(format!("  carries on from {} already made", counted(plan.commits_made, "commit")));
    }
    lines.push(format!("  tag: {}", intent.tag.as_deref().unwrap_or("none")));
    let now = plan.access_now;
    let wanted = plan.access;
    let visibility = match (&plan.head, now.visibility == wanted.visibility) {
        (None, true) => "a new private repo".to_owned(),
        (None, false) => "a new repo, private until verified, then public".to_owned(),
        (Some(_), true) => format!("stays {}", wanted.visibility),
        (Some(_), false) => format!("from {} to {}", now.visibility, wanted.visibility),
    };
    lines.push(format!("  visibility: {visibility}"));
    if now.gating != wanted.gating {
        lines.push(format!("  gating: from {} to {}", now.gating, wanted.gating));
    } else if wanted.gating != Gating::Off {
        lines.push(format!("  gating: stays {}", wanted.gating));
    }
    lines.extend(intent.resend.iter().map(|path| format!("  sent again, as the Hub has purged it: {path}")));
    lines.extend(
        intent.exposed.iter().map(|it| format!("warning: exposes what passed no gate: {}", describe_exposed(it))),
    );
    lines
}

pub fn signed(receipt: &Receipt) -> String {
    let commit = receipt.facts.repo().map(|repo| format!(" for commit {}", repo.commit.short())).unwrap_or_default();
    format!("  receipts/{}{commit}", receipt.file_name())
}
