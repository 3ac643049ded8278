use docket_base::{Error, Result, document};
use docket_receipt::facts::Policy;

use crate::context::built_in_policies;
use crate::report::Report;

/// Print a built-in policy, or list them
#[derive(clap::Args)]
pub struct Args {
    /// Such as model-package
    name: Option<String>,
}

impl Args {
    pub fn run(self) -> Result<Report> {
        let policies = built_in_policies();
        let Some(name) = self.name else {
            let names: Vec<&str> = policies.into_keys().collect();
            return Ok(Report::new(&names, names.join("\n")));
        };
        let text = policies.get(name.as_str());
        let text =
            text.ok_or_else(|| Error::input(format!("no built-in policy is named {name}"), "see `docket policy`"))?;
        Ok(Report::new(document::parse_toml::<Policy>(text, name)?, *text))
    }
}
