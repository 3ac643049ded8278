use std::io::Write;
use std::path::{Path, PathBuf};

use docket_base::{Error, IoContext, Result};
use docket_local_hub::{Account, LocalHub, Options};
use serde_json::json;

use crate::context::Context;
use crate::report::{Report, note};

/// Run a Hub in a folder, for rehearsals and tests
#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Serve a local Hub on 127.0.0.1 until stopped; its URL is the first line printed
    Serve {
        /// The Hub's folder; made if it is missing or empty
        #[arg(value_name = "DIR")]
        folder: PathBuf,
        /// 0 picks a free port
        #[arg(long, value_name = "N", default_value_t = 0)]
        port: u16,
        /// An account; with none, any token may read and write everything
        #[arg(long = "user", value_name = "NAME=TOKEN", value_parser = pair)]
        users: Vec<(String, String)>,
        /// An organisation and its members
        #[arg(long = "org", value_name = "NAME=USER,...", value_parser = pair)]
        orgs: Vec<(String, String)>,
    },
}

fn pair(text: &str) -> Result<(String, String), &'static str> {
    text.split_once('=').map(|(name, value)| (name.to_owned(), value.to_owned())).ok_or("the = is missing")
}

fn accounts(users: Vec<(String, String)>, orgs: &[(String, String)]) -> Result<Vec<Account>> {
    let mut accounts: Vec<_> = users.into_iter().map(|(name, token)| Account { name, token, orgs: vec![] }).collect();
    for (org, members) in orgs {
        for member in members.split(',').map(str::trim) {
            let mut matching = accounts.iter_mut().filter(|account| account.name == member).peekable();
            if matching.peek().is_none() {
                let message = format!("--org {org} has the member {member:?}, who has no account");
                return Err(Error::input(message, format!("add --user {member}=TOKEN")));
            }
            matching.for_each(|account| account.orgs.push(org.clone()));
        }
    }
    Ok(accounts)
}

impl Args {
    pub fn run(self, context: &Context) -> Result<Report> {
        let Action::Serve { folder, port, users, orgs } = self.action;
        let who = if users.is_empty() { "Any token may read and write everything. " } else { "" };
        let folder = context.input(&folder);
        let hub = LocalHub::start(&folder, Options { port, accounts: accounts(users, &orgs)? })?;
        let line = if context.json { json!({ "url": hub.url() }).to_string() } else { hub.url().to_owned() };
        writeln!(std::io::stdout(), "{line}").writing(Path::new("standard output"))?;
        note(&format!("Serving {}. {who}Stop with Ctrl-C.", folder.display()));
        // A Hub may be killed at any instant, so there is nothing to do on a signal.
        loop {
            std::thread::park();
        }
    }
}
