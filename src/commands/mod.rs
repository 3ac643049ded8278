//! One file for each command.

mod adopt;
mod answers;
mod audit;
mod authorise;
mod bundle;
mod completions;
mod datasets;
mod delete;
mod hub;
mod init;
mod key;
mod license;
mod links;
mod plan_json;
mod plan_text;
mod policy;
#[cfg(feature = "recipes")]
mod quickstart;
mod receipt;
#[cfg(feature = "recipes")]
pub mod recipes;
mod release;
mod relicense;
mod schema;
mod status;
mod verify;

use docket_base::Result;

use crate::context::Context;
use crate::report::Report;

#[derive(clap::Subcommand)]
pub enum Command {
    #[cfg(feature = "recipes")]
    Quickstart(quickstart::Args),
    Init(init::Args),
    Release(release::Args),
    Relicense(relicense::Args),
    Delete(delete::Args),
    Adopt(adopt::Args),
    Audit(audit::Args),
    Verify(verify::Args),
    Authorise(authorise::Args),
    /// Check that links open, and choose what each site links to
    #[command(subcommand)]
    Links(links::Action),
    /// Read and convert receipts
    #[command(subcommand)]
    Receipt(receipt::Action),
    /// Make, share, rotate and revoke signing keys
    #[command(subcommand)]
    Key(key::Action),
    License(license::Args),
    Policy(policy::Args),
    Schema(schema::Args),
    Status(status::Args),
    /// Back up and restore the corpora and runs that git does not keep
    #[command(subcommand)]
    Bundle(bundle::Action),
    /// Run a Hub in a folder, for rehearsals and tests
    #[command(subcommand)]
    Hub(hub::Action),
    #[cfg(feature = "recipes")]
    #[command(flatten)]
    Recipes(recipes::Command),
    Completions(completions::Args),
}

impl Command {
    pub fn run(self, context: &Context) -> Result<Report> {
        match self {
            #[cfg(feature = "recipes")]
            Self::Quickstart(args) => args.run(context),
            Self::Init(args) => args.run(context),
            Self::Release(args) => args.run(context),
            Self::Relicense(args) => args.run(context),
            Self::Delete(args) => args.run(context),
            Self::Adopt(args) => args.run(context),
            Self::Audit(args) => args.run(context),
            Self::Verify(args) => args.run(context),
            Self::Authorise(args) => args.run(context),
            Self::Links(action) => action.run(context),
            Self::Receipt(action) => action.run(context),
            Self::Key(action) => action.run(context),
            Self::License(args) => args.run(),
            Self::Policy(args) => args.run(),
            Self::Schema(args) => args.run(),
            Self::Status(args) => args.run(context),
            Self::Bundle(action) => action.run(context),
            Self::Hub(action) => action.run(context),
            #[cfg(feature = "recipes")]
            Self::Recipes(command) => command.run(context),
            Self::Completions(args) => args.run(),
        }
    }
}
