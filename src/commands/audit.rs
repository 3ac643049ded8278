use std::path::{Path, PathBuf};

use docket_audit::{Audit, Event, Request, is_report};
use docket_base::progress::counted;
use docket_base::{IoContext, Result, document, output, visible};
use docket_receipt::{Kind, Ledger, RepoId};

use super::plan_text::shortened;
use crate::context::Context;
use crate::report::Report;

/// Check the receipts' signatures, schemas and chains, then the Hub against them
#[derive(clap::Args)]
pub struct Args {
    /// Needs no workspace: its receipts are read from the Hub [default: every repo in receipts/]
    #[arg(value_name = "REPO")]
    repos: Vec<RepoId>,
    /// Check the ledger alone
    #[arg(long)]
    offline: bool,
    /// Download and hash every distinct file, and do not rely on the Hub's digests
    #[arg(long, conflicts_with = "offline")]
    deep: bool,
    /// Send no token, to see what a stranger sees
    #[arg(long, conflicts_with = "offline")]
    anonymous: bool,
    /// Take a deletion on the publisher's word where your token cannot prove it
    #[arg(long, conflicts_with = "offline")]
    accept_unproved_deletions: bool,
    /// The keys that you trust: a PEM public key or a trust file, from the current folder
    #[arg(long, value_name = "FILE")]
    trust: Option<PathBuf>,
    /// A receipt id that you kept, which must still be in the ledger
    #[arg(long = "head", value_name = "ID", value_parser = receipt_id)]
    heads: Vec<String>,
    /// Also write the audit as one HTML page, in place of an earlier one
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
}

fn receipt_id(text: &str) -> Result<String, &'static str> {
    let is_id = (12..=64).contains(&text.len()) && text.bytes().all(|digit| digit.is_ascii_hexdigit());
    if is_id { Ok(text.to_lowercase()) } else { Err("a receipt id is 64 hexadecimal digits, or at least its first 12") }
}

impl Args {
    pub fn run(self, context: &Context) -> Result<Report> {
        let page = self.report.as_ref().map(|path| context.output(path));
        page.as_deref().map_or(Ok(()), remove_old_report)?;
        let keys = context.keys(self.trust.as_deref())?;
        let hub = (!self.offline).then(|| context.connect()).transpose()?;
        let hub = hub.map(|hub| if self.anonymous { hub.anonymous() } else { hub });
        let request = Request {
            repos: &self.repos,
            hub: hub.as_ref(),
            deep: self.deep,
            keys,
            accept_unproved_deletions: self.accept_unproved_deletions,
            heads: &self.heads,
        };
        let audit = Audit::run(Ledger::read(&context.workspace.receipts())?, &request)?;
        let mut lines = describe(&audit);
        if let Some(path) = page {
            output::create(&path, audit.page())?;
            lines.push(format!("Report: {}", path.display()));
        }
        Ok(Report::from_lines(&audit, lines).with_exit(audit.exit))
    }
}

/// Before the audit, so that an old verdict never outlasts an audit that stops. Any other file is left alone.
fn remove_old_report(path: &Path) -> Result<()> {
    if path.is_file() && document::read_bytes(path).is_ok_and(|bytes| bytes.is_empty() || is_report(&bytes)) {
        std::fs::remove_file(path).writing(path)?;
    }
    output::ensure_absent(path)
}

fn describe(audit: &Audit) -> Vec<String> {
    let mut lines = vec![format!("Checked {}: {}", counted(audit.receipts, "receipt"), audit.method)];
    lines.extend(audit.keys.iter().map(|key| format!("Key {} {}", key.key, key.standing())));
    for repo in &audit.repos {
        lines.push(format!("\n{} on {}: {}", repo.id, repo.hub.describe(), repo.standing));
        lines.extend(repo.heads.iter().map(|head| format!("  head {head}")));
        let mut tags: Vec<_> = repo.tags.iter().rev().chain(&repo.removed_tags).collect();
        tags.sort_by_key(|tag| !tag.standing.is_broken());
        lines.extend(shortened(tags.iter().map(|tag| format!("  {tag}")).collect()));
        let notable = repo.timeline.iter().filter(|event| event.is_notable);
        let vouching = |event: &&Event| matches!(event.kind, Kind::Authorisation | Kind::LinkDraw | Kind::LinkReview);
        let notable = repo.lineage.iter().filter(vouching).chain(notable);
        lines.extend(notable.map(|event| format!("  {} {}: {}", event.time, event.kind, event.summary)));
    }
    for (heading, findings) in audit.grouped_findings() {
        lines.push(format!("\n{heading}:"));
        for finding in findings {
            let repo = finding.repo.as_ref().map(|repo| format!("{repo}: ")).unwrap_or_default();
            let found = &finding.difference;
            lines.push(format!(
                "  {repo}{}: {}\n      expected {}\n      observed {}",
                found.kind,
                visible::line(&found.subject),
                visible::line(&found.expected),
                visible::line(&found.observed)
            ));
        }
    }
    lines.push(String::new());
    lines.extend(audit.not_checked.iter().map(|what| format!("Not checked: {}", visible::line(what))));
    lines.extend(audit.warnings.iter().map(|warning| format!("warning: {warning}")));
    lines.extend(audit.notes.iter().map(|note| format!("Note: {note}")));
    lines.push(format!("Verdict: {}: {}.", audit.verdict, audit.summary));
    lines
}
