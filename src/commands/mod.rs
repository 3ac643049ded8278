//! One file for each command.

mod hub;
mod schema;

use docket_base::Result;

use crate::context::Context;
use crate::report::Report;

#[derive(clap::Subcommand)]
pub enum Command {
    Hub(hub::Args),
    Schema(schema::Args),
}

impl Command {
    pub fn run(self, context: &Context) -> Result<Report> {
        match self {
            Self::Hub(args) => args.run(context),
            Self::Schema(args) => args.run(context),
        }
    }
}
