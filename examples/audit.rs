//! Audits a repo on a local Hub as a stranger, from asynchronous code:
//! `cargo run --release --example audit -- HUB-FOLDER REPO KEY`.

use std::io::Write;
use std::path::Path;
use std::process::ExitCode;

use docket_audit::{Audit, Keys, Request};
use docket_hub::Hub;
use docket_local_hub::{LocalHub, Options};
use docket_receipt::{KeyChoice, Ledger};

#[tokio::main]
async fn main() -> Result<ExitCode, Box<dyn std::error::Error>> {
    let [_, folder, repo, key] = &Vec::from_iter(std::env::args())[..] else {
        return Err("give HUB-FOLDER, REPO and KEY".into());
    };
    let server = LocalHub::start(Path::new(folder), Options::default())?;
    let hub = Hub::new(server.url(), None)?;
    let request = Request {
        repos: &[repo.parse()?],
        hub: Some(&hub),
        deep: true,
        keys: Some(Keys::read(Path::new(key), KeyChoice::Pinned)?),
        ..Request::default()
    };

    // docket's calls block. A program with other tasks to run would put this in `spawn_blocking`.
    let audit = Audit::run(Ledger::default(), &request)?;

    let mut out = std::io::stdout();
    for finding in &audit.findings {
        writeln!(out, "{}", finding.difference)?;
    }
    writeln!(out, "{}: {}", audit.verdict, audit.summary)?;
    Ok(audit.exit.code().into())
}
