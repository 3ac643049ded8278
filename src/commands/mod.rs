//! One file for each command.

mod bundle;
mod hub;
#[cfg(feature = "recipes")]
pub mod recipes;
mod schema;

use docket_base::Result;

use crate::context::Context;
use crate::report::Report;

#[derive(clap::Subcommand)]
pub enum Command {
    Bundle(bundle::Args),
    Hub(hub::Args),
    #[cfg(feature = "recipes")]
    #[command(flatten)]
    Recipes(recipes::Command),
    Schema(schema::Args),
}

impl Command {
    pub fn run(self, context: &Context) -> Result<Report> {
        match self {
            Self::Bundle(args) => args.run(context),
            Self::Hub(args) => args.run(context),
            #[cfg(feature = "recipes")]
            Self::Recipes(command) => command.run(context),
            Self::Schema(args) => args.run(context),
        }
    }
}
