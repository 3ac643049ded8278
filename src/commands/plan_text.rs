//! How plans, checks and faults read in a terminal and in JSON.

use docket_base::progress::{HumanBytes, counted};
use docket_receipt::{Change, Check, Receipt};
use docket_release::Fault;
use docket_release::plan::{Intent, Plan};
use serde_json::{Value, json};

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

pub fn faults(faults: &[Fault]) -> impl Iterator<Item = String> {
    faults.iter().map(|fault| format!("  {}: {}\n      fix: {}", fault.path, fault.problem, fault.fix))
}

/// Paths by what happens to them.
fn sorted<'a>(intent: &'a Intent, plan: &'a Plan) -> [(&'static str, Vec<(&'a str, u64)>); 4] {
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

fn bytes_to_send(intent: &Intent, plan: &Plan) -> u64 {
    plan.commits.iter().flat_map(|batch| &batch.paths).filter_map(|path| Some(intent.files.get(path)?.bytes)).sum()
}

pub fn steps(intent: &Intent, plan: &Plan) -> Vec<String> {
    if let Some(receipt) = plan.finished {
        return vec![format!("  already done, as receipt {} shows", receipt.short())];
    }
    let groups = sorted(intent, plan);
    let files = groups.iter().flat_map(|(fate, files)| {
        files.iter().map(move |(path, bytes)| format!("  {fate:<8} {:>10}  {path}", HumanBytes(*bytes).to_string()))
    });
    let mut lines = shortened(files.collect());
    let counts: Vec<String> = groups.iter().map(|(fate, files)| format!("{} {fate}", files.len())).collect();
    let (bytes, commits) = (HumanBytes(bytes_to_send(intent, plan)), counted(plan.commits.len(), "commit"));
    lines.push(format!("  files: {}; {bytes} to send in {commits}", counts.join(", ")));
    lines.extend(
        (plan.commits.len() > 1).then(|| "  more than one commit can hold: the card and manifests go last".to_owned()),
    );
    lines.extend(
        (plan.commits_made > 0)
            .then(|| format!("  carries on from {} already made", counted(plan.commits_made, "commit"))),
    );
    lines.push(format!("  tag: {}", intent.tag.as_deref().unwrap_or("none")));
    let visibility = match (&plan.head, plan.visibility_now == plan.visibility) {
        (None, true) => "a new private repo".to_owned(),
        (None, false) => "a new repo, private until verified, then public".to_owned(),
        (Some(_), true) => format!("stays {}", plan.visibility),
        (Some(_), false) => format!("from {} to {}", plan.visibility_now, plan.visibility),
    };
    lines.push(format!("  visibility: {visibility}{}", if plan.gated.is_some() { "; stays gated" } else { "" }));
    lines
}

/// One repo of a release or a relicensing.
pub fn repo_json(intent: &Intent, plan: Option<&Plan>, receipt: Option<&Receipt>) -> Value {
    let mut json = json!({
        "id": intent.repo,
        "tag": intent.tag,
        "licenses": intent.licenses,
        "checks": receipt.map_or(&intent.checks, |receipt| &receipt.checks),
        "receipt": receipt.map(|receipt| receipt.id),
        "commit": receipt.and_then(|receipt| Some(&receipt.facts.repo()?.commit)),
    });
    if let Some(plan) = plan {
        for (fate, files) in sorted(intent, plan) {
            json[fate] = files.iter().map(|(path, _)| *path).collect();
        }
        json["bytes"] = bytes_to_send(intent, plan).into();
        json["commits"] = plan.commits.len().into();
        json["visibility"] = json!(plan.visibility);
        json["already_done"] = plan.finished.is_some().into();
    }
    json
}

pub fn signed(receipt: &Receipt) -> String {
    let commit = receipt.facts.repo().map(|repo| format!(" for commit {}", repo.commit.short())).unwrap_or_default();
    format!("  receipts/{}{commit}", receipt.file_name())
}
