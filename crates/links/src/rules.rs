//! `policies/links.toml`: for each site, whether readers get the live page, an archive's copy or no link.

use std::collections::BTreeMap;
use std::path::PathBuf;

use docket_base::document::{self, VersionOne};
use docket_base::{Document, Error, Result};
use docket_receipt::Workspace;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use url::{Host, Url};

use crate::{Link, publishable};

/// Where a workspace keeps its link rules.
pub const RULES: &str = "policies/links.toml";
const CAPTURES: &str = "policies/link-captures.json";
const INTERNET_ARCHIVE: &str = "https://web.archive.org";

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[expect(missing_docs, reason = "a comment here would change a released schema")]
pub enum Choice {
    #[default]
    #[serde(alias = "Live", alias = "LIVE")]
    Live,
    #[serde(alias = "Archive", alias = "ARCHIVE")]
    Archive,
    #[serde(alias = "None", alias = "NONE")]
    None,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[expect(missing_docs, reason = "a comment here would change a released schema")]
pub struct Rules {
    pub version: VersionOne,
    /// For a link that no site's rule matches.
    pub default: Choice,
    /// A Wayback Machine. Left out: the Internet Archive's.
    pub archive: Option<String>,
    /// The first that matches counts.
    pub sites: Vec<Site>,
}

impl Document for Rules {
    const SCHEMA: &'static str = "link-rules.v1";
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Site {
    /// Exactly as in the URL, with its port if it has one.
    pub host: String,
    #[schemars(pattern("^/"))]
    pub path_prefix: Option<String>,
    pub link: Choice,
    /// A scheme and host that replace the live page's, such as `https://example.com`.
    pub moved_to: Option<String>,
    /// The last year whose captures will do, for a site that was later emptied or sold.
    #[schemars(range(min = 1996, max = 9999))]
    pub until: Option<u16>,
}

/// Which capture of each page its archive link leads to.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Captures {
    #[serde(default)]
    version: VersionOne,
    /// By URL: a timestamp of 14 digits, or null where the archive has no copy.
    pub captures: BTreeMap<String, Option<u64>>,
}

impl Document for Captures {
    const SCHEMA: &'static str = "link-captures.v1";
}

/// A workspace's rules and captures, ready to be asked.
#[derive(Default)]
pub struct Linker {
    /// What each site links to.
    pub rules: Rules,
    /// The archive's copies of pages.
    pub captures: Captures,
    pub(crate) captures_path: PathBuf,
}

impl Rules {
    /// Brings hosts to the spelling that parsed URLs have, so that no rule fails to match in silence.
    fn tidy(mut self) -> Result<Self> {
        let wrong =
            |text: &str, like: &str| Error::input(format!("cannot use {text:?}"), format!("write it like {like}"));
        let origin = |text: &mut String| {
            let url = publishable(text).filter(|url| url.path() == "/" && url.query().is_none());
            url.map(|url| *text = url.origin().ascii_serialization()).ok_or_else(|| wrong(text, "https://example.com"))
        };
        self.archive.iter_mut().try_for_each(origin)?;
        for site in &mut self.sites {
            site.moved_to.iter_mut().try_for_each(origin)?;
            let port = site.host.rfind(':').filter(|&at| site.host[at + 1..].parse::<u16>().is_ok());
            let (name, port) = site.host.split_at(port.unwrap_or(site.host.len()));
            let name = if name.contains('*') { None } else { Host::parse(name.trim()).ok() };
            site.host = format!("{}{port}", name.ok_or_else(|| wrong(&site.host, "www.example.com"))?);
        }
        Ok(self)
    }

    pub(crate) fn site(&self, url: &Url) -> Option<&Site> {
        let host = url.authority();
        self.sites
            .iter()
            .find(|site| site.host == host && url.path().starts_with(site.path_prefix.as_deref().unwrap_or("")))
    }

    pub(crate) fn choice(&self, url: &Url) -> Choice {
        self.site(url).map_or(self.default, |site| site.link)
    }

    pub(crate) fn live(&self, url: &Url) -> String {
        match self.site(url).and_then(|site| site.moved_to.as_ref()) {
            Some(origin) => format!("{origin}{}", &url[url::Position::BeforePath..]),
            None => url.to_string(),
        }
    }

    pub(crate) fn archive(&self) -> &str {
        self.archive.as_deref().unwrap_or(INTERNET_ARCHIVE)
    }

    pub(crate) fn archived(&self, url: &Url, capture: u64) -> String {
        format!("{}/web/{capture}/{url}", self.archive())
    }
}

impl Linker {
    /// With no rules in the workspace, every link is to the live page.
    pub fn load(workspace: &Workspace) -> Result<Self> {
        let rules_path = workspace.join(RULES);
        let captures_path = workspace.join(CAPTURES);
        let rules: Rules = if rules_path.exists() { document::read_toml(&rules_path)? } else { Rules::default() };
        let captures = if captures_path.exists() { document::read_json(&captures_path)? } else { Captures::default() };
        Ok(Self { rules: rules.tidy().map_err(|error| error.within(rules_path.display()))?, captures, captures_path })
    }

    /// Where readers are sent for a page, and which kind of link that is. An archive link needs a pinned capture.
    pub fn link(&self, url: &Url) -> Option<(String, Choice)> {
        let choice = self.rules.choice(url);
        let link = match choice {
            Choice::Live => self.rules.live(url),
            Choice::Archive => self.rules.archived(url, (*self.captures.captures.get(url.as_str())?)?),
            Choice::None => return None,
        };
        Some((link, choice))
    }

    /// Whether the rules want an archive link for this page, and nobody has yet looked for a capture.
    pub fn is_unpinned(&self, recorded: &str) -> bool {
        publishable(recorded).is_some_and(|url| {
            self.rules.choice(&url) == Choice::Archive && !self.captures.captures.contains_key(url.as_str())
        })
    }

    /// An address that could never be published stays in the list, to fail there, but loses any credential.
    pub fn apply(&self, recorded: Link) -> Option<Link> {
        let url = match publishable(&recorded.url) {
            Some(url) => self.link(&url)?.0,
            None => {
                let bare = recorded.url.split('?').next()?.rsplit('@').next()?;
                format!("unusable:{}", bare.chars().take(200).collect::<String>())
            }
        };
        Some(Link { url, ..recorded })
    }
}
