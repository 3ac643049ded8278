use docket_base::Result;
use docket_license::License;
use schemars::JsonSchema;
use serde::Serialize;

use crate::report::{Report, note};

/// Print a licence's legal code
#[derive(clap::Args)]
pub struct Args {
    /// In Hub or SPDX spelling, such as cc-by-nc-4.0
    id: String,
    /// The copyright holder, for a text that names one
    #[arg(long, value_name = "NAME")]
    holder: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct LegalCode<'a> {
    id: String,
    spdx: Option<&'a str>,
    text: &'a str,
}

impl Args {
    pub fn run(self) -> Result<Report> {
        let license: License = self.id.parse()?;
        let text = license.legal_code(self.holder.as_deref())?;
        if license.needs_holder() && self.holder.is_none() {
            note("note: this text has a blank for the copyright holder; --holder NAME fills it in");
        }
        let spdx = license.spdx().map(|id| id.name);
        Ok(Report::new(LegalCode { id: license.to_string(), spdx, text: &text }, &text))
    }
}
