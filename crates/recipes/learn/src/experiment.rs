//! Models × seeds, each an ordinary run.

use std::collections::BTreeSet;
use std::path::Path;

use docket_base::document::{self, VersionOne};
use docket_base::{Document, Error, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::declaration::Declaration;

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Experiment {
    #[serde(default)]
    version: VersionOne,
    /// Declarations as `train` takes them, in the order in which they run.
    #[schemars(length(min = 1, max = 100))]
    models: Vec<String>,
    /// Each stands in for every declaration's own.
    #[schemars(length(min = 1, max = 100))]
    seeds: Vec<u32>,
    /// If given, it stands in for every declaration's own.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub hold_out: Option<bool>,
}

impl Document for Experiment {
    const SCHEMA: &'static str = "experiment.v1";
}

impl Experiment {
    pub fn parse(text: &str, origin: &str) -> Result<Self> {
        document::parse_toml(text, origin)
    }

    /// Each run's folder name and declaration. `read` gives a declaration's text, and its name for errors.
    pub fn runs(&self, read: impl Fn(&Path) -> Result<(String, String)>) -> Result<Vec<(String, Declaration)>> {
        let mut runs = Vec::new();
        let mut names = BTreeSet::new();
        for (&seed, model) in self.seeds.iter().flat_map(|seed| self.models.iter().map(move |model| (seed, model))) {
            let (text, origin) = read(model.as_ref())?;
            // First as it was written, so that an error has the right line.
            Declaration::parse(&text, &origin)?;
            let mut keys: toml::Table = text.parse().expect("it was just parsed");
            keys.insert("seed".into(), seed.into());
            keys.extend(self.hold_out.map(|hold_out| ("hold_out".into(), hold_out.into())));
            let name = format!("{}-{seed}", Path::new(model).file_stem().unwrap_or_default().display());
            if !names.insert(name.to_lowercase()) {
                let help = "list each seed once, and give each declaration a file name of its own";
                return Err(Error::input(format!("two runs of the experiment would be named {name}"), help));
            }
            runs.push((name, Declaration::parse(&keys.to_string(), &origin)?));
        }
        Ok(runs)
    }
}
