use std::path::PathBuf;

use docket_base::Result;
use docket_base::progress::counted;
use docket_license::License;
use docket_publish::authorise::{Sources, authorise};
use docket_receipt::ReceiptId;
use schemars::JsonSchema;
use serde::Serialize;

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

#[derive(Serialize, JsonSchema)]
pub struct Authorised {
    sources: Vec<String>,
    license: String,
    receipt: ReceiptId,
}

impl Args {
    pub fn run(self, context: &Context) -> Result<Report> {
        let license = self.license.parse::<License>()?;
        let recorder = context.recorder()?;
        let dataset = super::datasets::dataset_in(context.input(&self.folder));
        let sources = if self.all { Sources::All } else { Sources::Named(self.sources) };
        let (facts, receipt) = authorise(&recorder, &dataset, sources, &license, self.statement)?;

        let count = counted(facts.sources.len(), "source");
        let names = facts.sources.join(", ");
        let id = receipt.id.short();
        let text = format!("Authorised {count} for {license}: {names}\nauthorisation receipt {id}");
        Ok(Report::new(Authorised { sources: facts.sources, license: facts.license, receipt: receipt.id }, text))
    }
}
