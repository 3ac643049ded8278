use std::path::PathBuf;

use docket_base::progress::counted;
use docket_base::{Result, output};
use docket_receipt::{Kind, Ledger, RepoId};
use docket_release::audit::{Audit, Event, Request};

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
    /// The keys that you trust: a PEM public key or a trust file
    #[arg(long, value_name = "FILE")]
    trust: Option<PathBuf>,
    /// A receipt id that you kept, which must still be in the ledger
    #[arg(long = "head", value_name = "ID", value_parser = receipt_id)]
    heads: Vec<String>,
    /// Also write the audit as one HTML page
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
        page.as_deref().map_or(Ok(()), output::ensure_absent)?;
        let keys = context.keys(self.trust.as_deref())?;
        let hub = (!self.offline).then(|| context.connect()).transpose()?;
        let hub = hub.map(|hub| if self.anonymous { hub.anonymous() } else { hub });
        let request = Request {
            repos: &self.repos,
            hub: hub.as_ref(),
            deep: self.deep,
            keys,
            pinned: self.trust.is_some(),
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

fn describe(audit: &Audit) -> Vec<String> {
    let mut lines = vec![format!("Checked {}: {}", counted(audit.receipts, "receipt"), audit.method)];
    lines.extend(audit.keys.iter().map(|key| format!("Key {} {}", key.key, key.standing(audit.pinned))));
    for repo in &audit.repos {
        lines.push(format!("\n{} on {}: {}", repo.id, repo.hub, repo.standing));
        lines.extend(repo.heads.iter().map(|head| format!("  head {head}")));
        lines.extend(shortened(repo.tags.iter().rev().map(|tag| format!("  {tag}")).collect()));
        let notable = repo.timeline.iter().filter(|event| event.kind != Kind::Release);
        let vouching = |event: &&Event| matches!(event.kind, Kind::Authorisation | Kind::LinkDraw | Kind::LinkReview);
        let notable = repo.lineage.iter().filter(vouching).chain(notable);
        lines.extend(notable.map(|event| format!("  {} {}: {}", event.time, event.kind, event.summary)));
    }
    for (heading, findings) in audit.grouped_findings() {
        lines.push(format!("\n{heading}:"));
        for finding in findings {
            let (repo, found) =
                (finding.repo.as_ref().map(|repo| format!("{repo}: ")).unwrap_or_default(), &finding.difference);
            lines.push(format!(
                "  {repo}{}: {}\n      expected {}\n      observed {}",
                found.kind, found.subject, found.expected, found.observed
            ));
        }
    }
    lines.push(String::new());
    lines.extend(audit.not_checked.iter().map(|what| format!("Not checked: {what}")));
    lines.extend(audit.notes.iter().map(|note| format!("Note: {note}")));
    lines.push(format!("Verdict: {}: {}.", audit.verdict, audit.summary));
    lines
}
