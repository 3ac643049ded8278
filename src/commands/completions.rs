use clap::CommandFactory;
use docket_base::Result;

use crate::Cli;
use crate::report::Report;

/// Print a shell's completion script
#[derive(clap::Args)]
pub struct Args {
    shell: clap_complete::Shell,
}

impl Args {
    pub fn run(self) -> Result<Report> {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Cli::command(), "docket", &mut script);
        let script = String::from_utf8_lossy(&script).into_owned();
        Ok(Report::new(&script, script.clone()))
    }
}
