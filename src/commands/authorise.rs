use std::collections::BTreeSet;
use std::path::PathBuf;

use docket_base::progress::counted;
use docket_base::{Error, Result};
use docket_gate::Data;
use docket_license::License;
use docket_receipt::facts::Authorisation;
use docket_receipt::{Draft, Inventory, Kind, folder};
use serde_json::json;

use crate::context::Context;
use crate::report::Report;

/// Sign that you may publish a dataset's sources that state no licence
#[derive(clap::Args)]
#[command(alias = "authorize")]
pub struct Args {
    /// The dataset's folder
    folder: PathBuf,
    /// A source, as the gate names it
    #[arg(long = "source", value_name = "NAME", required_unless_present = "all")]
    sources: Vec<String>,
    /// Every source whose terms are unstated, or unknown to docket
    #[arg(long, conflicts_with = "sources")]
    all: bool,
    /// The one licence that they may be published under
    #[arg(long, value_name = "ID", default_value = "cc-by-nc-4.0")]
    license: String,
    /// Why you may, such as "I wrote these recipes". It is published with the dataset's receipts
    #[arg(long, value_name = "TEXT", value_parser = super::datasets::stated)]
    statement: String,
}

impl Args {
    pub fn run(self, context: &Context) -> Result<Report> {
        let workspace = &context.workspace;
        let license = self.license.parse::<License>()?;
        let recorder = context.recorder()?;
        let path = super::datasets::dataset_in(context.input(&self.folder));
        let index = workspace.receipt_for(Kind::Index, &folder::inventory(&path)?, &path)?;
        let ledger = workspace.ledger()?;
        let data = Data::behind(&[index.id], &ledger, &workspace.trust(&ledger)?);
        let (corpus, data) = data.and_then(|data| Some((data.corpus()?, data))).ok_or_else(|| {
            Error::refused(
                format!("the corpus receipt behind {} is missing", path.display()),
                "restore it to receipts/",
            )
        })?;
        let doubtful: BTreeSet<_> = data.doubtful(&license).map(|source| source.name.clone()).collect();
        if doubtful.is_empty() {
            let message = format!("every source of {} states terms that docket knows", path.display());
            return Err(Error::input(message, "no authorisation is needed, and none can overrule a stated licence"));
        }
        if let Some(name) = self.sources.iter().find(|name| !doubtful.contains(*name)) {
            let help = format!("these are: {}", Vec::from_iter(doubtful).join(", "));
            return Err(Error::input(format!("{name:?} is not a source with unstated or unknown terms"), help));
        }
        let sources = if self.all { doubtful.into_iter().collect() } else { self.sources };
        let facts = Authorisation { sources, license: license.to_string(), statement: self.statement };
        let receipt =
            recorder.record(Draft { evidence: vec![corpus], ..Draft::new(facts.clone(), Inventory::new()) })?;
        let count = counted(facts.sources.len(), "source");
        let names = facts.sources.join(", ");
        let id = receipt.id.short();
        let text = format!("Authorised {count} for {license}: {names}\nauthorisation receipt {id}");
        Ok(Report::new(json!({ "sources": facts.sources, "license": facts.license, "receipt": receipt.id }), text))
    }
}
