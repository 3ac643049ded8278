//! Finding a policy by name, and asking it what it admits.

use std::collections::{BTreeMap, HashSet};

use docket_base::{Error, Result, document};
use docket_receipt::facts::{NamedPolicy, Policy};
use docket_receipt::{RepoPath, Workspace};
use globset::{GlobBuilder, GlobSet};

use docket_license::License;

/// The text of each policy that is built into the binary, by name.
pub type BuiltIn = BTreeMap<&'static str, &'static str>;

/// `policies/NAME.toml`, or else the built-in of that name.
pub fn find(workspace: &Workspace, built_in: &BuiltIn, name: &str) -> Result<Option<NamedPolicy>> {
    let name = name.trim_start_matches("policies/").trim_end_matches(".toml");
    let file: RepoPath =
        format!("policies/{name}.toml").parse().map_err(|cause| Error::input(cause, "name a policy in policies/"))?;
    let path = workspace.join(&*file);
    let rules = match built_in.get(name) {
        _ if path.exists() => document::read_toml(&path)?,
        Some(text) => document::parse_toml(text, name)?,
        None => return Ok(None),
    };
    Admission::new(&rules).map_err(|error| error.within(path.display()))?;
    Ok(Some(NamedPolicy { name: name.to_owned(), rules }))
}

/// As [`find`], for a policy that has to be there.
pub fn load(workspace: &Workspace, built_in: &BuiltIn, name: &str) -> Result<NamedPolicy> {
    find(workspace, built_in, name)?.ok_or_else(|| {
        let names = built_in.keys().copied().collect::<Vec<_>>().join(", ");
        let help =
            format!("write policies/{name}.toml, draft one with `docket init --from FOLDER`, or use one of: {names}");
        Error::input(format!("there is no policy named {name}"), help)
    })
}

/// A policy's lists, ready to be asked.
pub struct Admission<'a> {
    /// Listed names count literally too, so `notes[1].txt` needs no escaping.
    names: HashSet<&'a str>,
    patterns: GlobSet,
    licenses: Vec<License>,
}

impl<'a> Admission<'a> {
    /// Fails on a bad pattern or an unknown licence.
    pub fn new(policy: &'a Policy) -> Result<Self> {
        let bad = |cause: globset::Error| {
            Error::input(format!("in `allow`: {cause}"), "write a pattern such as data/*.parquet")
        };
        let glob =
            |pattern: &String| GlobBuilder::new(pattern.trim_start_matches("./")).literal_separator(true).build();
        let globs: Vec<_> = policy.allow.iter().map(glob).collect::<Result<_, _>>().map_err(bad)?;
        Ok(Self {
            names: policy.require.iter().map(|path| &**path).chain(policy.allow.iter().map(String::as_str)).collect(),
            patterns: GlobSet::new(globs).map_err(bad)?,
            licenses: policy.licenses.iter().map(|id| id.parse()).collect::<Result<_>>()?,
        })
    }

    /// Whether a file may be in the repo.
    pub fn admits(&self, path: &str) -> bool {
        self.names.contains(path) || self.patterns.is_match(path)
    }

    /// Whether the repo may carry a licence.
    pub fn permits(&self, license: &License) -> bool {
        self.licenses.iter().any(|permitted| permitted.covers(license))
    }
}
