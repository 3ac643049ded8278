use std::collections::BTreeMap;

use docket_base::{Error, Result};

use crate::report::Report;

/// Print the JSON Schema of a kind of file or --json answer, or list the kinds
#[derive(clap::Args)]
pub struct Args {
    /// Such as policy.v1
    name: Option<String>,
}

impl Args {
    pub fn run(self) -> Result<Report> {
        let schemas = [
            docket_receipt::schemas(),
            docket_links::schemas(),
            docket_publish::schemas(),
            docket_bundle::schemas(),
            super::answers::schemas(),
            #[cfg(feature = "recipes")]
            super::recipes::schemas(),
        ];
        let schemas: BTreeMap<_, _> = schemas.into_iter().flatten().collect();
        let Some(name) = self.name else {
            let names: Vec<&str> = schemas.into_keys().collect();
            return Ok(Report::new(&names, names.join("\n")));
        };
        let schema = schemas.get(name.as_str());
        let schema = schema.ok_or_else(|| Error::input(format!("no schema is named {name}"), "see `docket schema`"))?;
        Ok(Report::from_json(format!("{schema:#}")))
    }
}
