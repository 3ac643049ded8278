//! The `docket` command: arguments in, a report out.

mod commands;
mod context;
mod interrupt;
mod report;
mod signing_key;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;
use docket_base::{Error, Result, progress};

use crate::commands::Command;
use crate::context::Context;
use crate::report::Report;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const EXIT_CODES: &str = "Exit codes: 0 done or verified; 1 refused, or a difference found; 2 bad usage or unreadable \
input; 3 could not finish or could not check.";

/// Gated releases on the Hugging Face Hub, with signed receipts that a stranger can audit.
#[derive(Parser)]
#[command(name = "docket", version, after_help = EXIT_CODES)]
struct Cli {
    /// The workspace
    #[arg(short = 'C', value_name = "DIR", default_value = ".", global = true, help_heading = "Global options")]
    workspace: PathBuf,
    /// Print one JSON value on standard output
    #[arg(long, global = true, help_heading = "Global options")]
    json: bool,
    /// A Hub's URL, or a folder to use as a local Hub [default: HF_ENDPOINT, then huggingface.co]
    #[arg(long, value_name = "URL|DIR", global = true, help_heading = "Global options")]
    hub: Option<String>,
    #[command(subcommand)]
    command: Command,
}

impl Cli {
    fn run(self) -> Result<Report> {
        if !self.workspace.is_dir() && !matches!(self.command, Command::Init(_)) {
            let message = format!("the workspace {} is not a folder", self.workspace.display());
            return Err(Error::input(message, "check -C, or make it with `docket -C DIR init`"));
        }
        self.command.run(&Context::new(&self.workspace, self.hub, self.json))
    }
}

fn main() -> ExitCode {
    #[cfg(feature = "recipes")]
    #[expect(unsafe_code)]
    // SAFETY: no thread has been started yet.
    unsafe {
        commands::recipes::quieten_mesa();
    }
    let cli = Cli::parse();
    let as_json = cli.json;
    progress::spin();
    report::print(interrupt::watch().and_then(|()| cli.run()), as_json)
}
