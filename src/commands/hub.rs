use std::path::PathBuf;

use docket_base::{Error, Result};
use docket_local_hub::{Account, LocalHub, Options};

use crate::context::Context;
use crate::report::{Report, announce, note};

#[derive(clap::Subcommand)]
pub enum Action {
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
    let mut accounts: Vec<_> =
        users.into_iter().map(|(name, token)| Account { name, token, orgs: vec![], limit: None }).collect();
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

impl Action {
    pub fn run(self, context: &Context) -> Result<Report> {
        let Self::Serve { folder, port, users, orgs } = self;
        let who = if users.is_empty() { "Any token may read and write everything. " } else { "" };
        let folder = context.input(&folder);
        let hub = LocalHub::start(&folder, Options { port, accounts: accounts(users, &orgs)? })?;
        announce(hub.url(), context.json);
        note(&format!("Serving {}. {who}Stop with Ctrl-C.", folder.display()));

        loop {
            std::thread::park();
        }
    }
}
