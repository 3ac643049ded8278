use std::path::{Path, PathBuf};

use docket_audit::Event;
use docket_base::progress::{HumanBytes, counted};
use docket_base::{Result, output};
use docket_publish::describe_exposed;
use docket_publish::import::import;
use docket_receipt::{Facts, PublicKey, Receipt, ReceiptId, RepoId, oms};
use schemars::JsonSchema;
use serde::Serialize;

use super::plan_text;
use crate::context::Context;
use crate::report::{Report, note};
use crate::signing_key;

#[derive(clap::Subcommand)]
pub enum Action {
    /// List the workspace's receipts, oldest first
    List {
        /// Only those about this repo
        repo: Option<RepoId>,
    },
    /// Show one receipt; with --json, its in-toto Statement
    Show {
        /// Its id, the start of its id, or its file
        receipt: PathBuf,
    },
    /// Start a chain from llmmm's unsigned receipts, which are about huggingface.co unless --hub is given
    Import {
        #[arg(value_name = "FILE", required = true)]
        files: Vec<PathBuf>,
    },
    /// Sign a receipt's files as an OpenSSF Model Signing bundle; `key export --oms` prints its key
    Export {
        /// Its id, the start of its id, or its file
        receipt: PathBuf,
        /// Such as model.sig [default: standard output]
        #[arg(long, value_name = "FILE")]
        out: Option<PathBuf>,
    },
}

fn listing<'a>(receipts: impl Iterator<Item = &'a Receipt>) -> Report {
    let events: Vec<Event> = receipts.map(Event::new).collect();
    let line = |event: &Event| {
        let repo = event.repo.as_ref().map(|repo| format!("{repo}: ")).unwrap_or_default();
        format!("{}  {}  {:<11}  {repo}{}", event.id.short(), event.time, event.kind, event.summary)
    };
    Report::from_lines(&events, events.iter().map(line))
}

#[derive(Serialize, JsonSchema)]
pub struct Shown {
    id: ReceiptId,
    signer: PublicKey,
    /// The in-toto Statement. Its schema is `receipt-KIND.v1`.
    statement: serde_json::Value,
}

/// With `--out`. Without it the answer is the bundle, `oms-bundle.v1`.
#[derive(Serialize, JsonSchema)]
pub struct Exported {
    path: String,
    files: usize,
}

impl Action {
    pub fn run(self, context: &Context) -> Result<Report> {
        match self {
            Self::List { repo } => {
                let is_wanted = |receipt: &&Receipt| {
                    repo.as_ref()
                        .is_none_or(|repo| receipt.facts.repo().is_some_and(|it| it.id.folded() == repo.folded()))
                };
                let report = listing(context.workspace.ledger()?.all().into_iter().filter(is_wanted));
                if report.text.is_empty() {
                    note(&format!(
                        "note: no such receipts are in {}; -C names another workspace",
                        context.workspace.receipts().display()
                    ));
                }
                Ok(report)
            }
            Self::Show { receipt } => show(&context.receipt(&receipt)?.0),
            Self::Import { files } => {
                let hub = context.hub.as_ref().map(|_| context.connect()?.id()).transpose()?;
                let files: Vec<PathBuf> = files.iter().map(|file| context.input(file)).collect();
                let receipts = import(&context.workspace, &context.recorder()?, &files, hub.as_ref())?;
                let report = listing(receipts.iter());
                let closing = format!(
                    "Imported {}, as claims that docket has not checked.",
                    counted(receipts.len(), "new receipt")
                );
                Ok(Report { text: format!("{}\n{closing}", report.text).trim_start().to_owned(), ..report })
            }
            Self::Export { receipt, out } => export(context, &context.receipt(&receipt)?.0, out.as_deref()),
        }
    }
}

fn show(receipt: &Receipt) -> Result<Report> {
    let statement = receipt.statement()?;
    let event = Event::new(receipt);
    let mut lines = vec![format!("{} receipt {}", event.kind, event.id), format!("  {}", event.summary)];
    lines.extend(
        receipt
            .facts
            .repo()
            .map(|repo| format!("  repo      {} on {}, at {}", repo.id, repo.hub.describe(), repo.commit)),
    );
    lines.push(format!("  signed    {} by key {}", event.time, receipt.signer));
    lines.extend(receipt.previous.iter().map(|id| format!("  follows   {id}")));
    lines.extend(receipt.evidence.iter().map(|id| format!("  rests on  {id}")));
    lines.extend(
        ["Checks".to_owned()].into_iter().chain(plan_text::checks(&receipt.checks)).chain(["Files".to_owned()]),
    );
    if let Facts::Release(release) = &receipt.facts {
        let exposed = release.exposed.iter().map(|it| format!("  exposed   {}", describe_exposed(it)));
        lines.splice(2..2, exposed);
    }
    let file = |(path, record): (_, &docket_receipt::FileRecord)| {
        format!("  {:>10}  {path}", HumanBytes(record.bytes).to_string())
    };
    lines.extend(plan_text::shortened(receipt.files.iter().map(file).collect()));
    Ok(Report::from_lines(Shown { id: receipt.id, signer: receipt.signer, statement }, lines))
}

fn export(context: &Context, receipt: &Receipt, out: Option<&Path>) -> Result<Report> {
    // The bundle is a new signature, so it must not lend weight to a stranger's receipt.
    context.workspace.trust(&context.workspace.ledger()?)?.require(receipt)?;
    let name = receipt.facts.repo().map_or(receipt.kind().name(), |repo| &repo.id.name);
    let bundle = oms::export(name, &receipt.files, &signing_key::load()?)?;
    let Some(path) = out.map(|path| context.output(path)) else {
        return Ok(Report::from_json(bundle));
    };
    output::create(&path, bundle)?;
    let text = format!("Wrote {}. Its public key: docket key export --oms", path.display());
    Ok(Report::new(Exported { path: path.display().to_string(), files: receipt.files.len() }, text))
}
