//! Gates a folder, with no Hub, key or workspace: `cargo run --release --example gate -- FOLDER LICENCE`.

use std::io::Write;
use std::path::Path;
use std::process::ExitCode;

use docket_gate::{Folder, Gate};
use docket_receipt::RepoKind;
use docket_receipt::facts::{NamedPolicy, Policy};

fn main() -> Result<ExitCode, Box<dyn std::error::Error>> {
    let [_, folder, license] = &Vec::from_iter(std::env::args())[..] else {
        return Err("give FOLDER and LICENCE".into());
    };
    let rules = Policy { licenses: vec![license.clone()], allow: vec!["**".to_owned()], ..Policy::default() };
    let policy = NamedPolicy { name: "any file".to_owned(), rules };
    let license = license.parse()?;

    let inspection = Gate::new(RepoKind::Model, &policy, &license).inspect(&Folder::open(Path::new(folder))?)?;

    let mut out = std::io::stdout();
    for check in &inspection.checks {
        writeln!(out, "{check}")?;
    }
    for fault in &inspection.faults {
        writeln!(out, "{}: {}; {}", fault.path, fault.problem, fault.fix)?;
    }
    Ok(if inspection.faults.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
