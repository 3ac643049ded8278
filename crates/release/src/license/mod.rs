//! Licences by Hub or SPDX spelling, and their legal codes.

pub(crate) mod reuse;
mod wording;

use std::str::FromStr;
use std::sync::LazyLock;

use docket_base::{Error, Result};
use regex::Regex;
use spdx::LicenseId;

use crate::pattern;

/// What a card's `license` may say.
const HUB_IDS: &str = "afl-3.0 agpl-3.0 apache-2.0 apple-amlr apple-ascl artistic-2.0 bigcode-openrail-m \
    bigscience-bloom-rail-1.0 bigscience-openrail-m bsd bsd-2-clause bsd-3-clause bsd-3-clause-clear bsl-1.0 c-uda cc \
    cc-by-2.0 cc-by-2.5 cc-by-3.0 cc-by-4.0 cc-by-nc-2.0 cc-by-nc-3.0 cc-by-nc-4.0 cc-by-nc-nd-3.0 cc-by-nc-nd-4.0 \
    cc-by-nc-sa-2.0 cc-by-nc-sa-3.0 cc-by-nc-sa-4.0 cc-by-nd-4.0 cc-by-sa-3.0 cc-by-sa-4.0 cc0-1.0 \
    cdla-permissive-1.0 cdla-permissive-2.0 cdla-sharing-1.0 creativeml-openrail-m deepfloyd-if-license ecl-2.0 \
    epl-1.0 epl-2.0 etalab-2.0 eupl-1.1 eupl-1.2 fair-noncommercial-research-license gemma gfdl gpl gpl-2.0 gpl-3.0 \
    grok2-community h-research intel-research isc lgpl lgpl-2.1 lgpl-3.0 lgpl-lr llama2 llama3 llama3.1 llama3.2 \
    llama3.3 llama4 lppl-1.3c mit mpl-2.0 ms-pl ncsa odbl odc-by ofl-1.1 openmdw-1.0 openrail openrail++ osl-3.0 \
    other pddl postgresql unknown unlicense wtfpl zlib";

/// Where the Hub's id is not the SPDX id in lower case.
const RESPELLED: [(&str, &str); 5] = [
    ("c-uda", "c-uda-1.0"),
    ("lgpl-lr", "lgpllr"),
    ("odbl", "odbl-1.0"),
    ("odc-by", "odc-by-1.0"),
    ("pddl", "pddl-1.0"),
];

const OTHER: &str = "other";

/// Whether a top-level file is the repo's licence.
pub fn is_license_file(path: &str) -> bool {
    let path = path.to_lowercase();
    let stem = path.strip_suffix(".md").or(path.strip_suffix(".txt")).unwrap_or(&path);
    matches!(stem, "license" | "licence")
}

/// A licence as a card states it: a Hub id, or `other` and a name.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct License {
    pub hub_id: String,
    pub name: Option<String>,
}

fn spdx_by_name(name: &str) -> Option<LicenseId> {
    spdx::license_id(spdx::identifiers::LICENSES.iter().find(|entry| entry.name.eq_ignore_ascii_case(name))?.name)
}

fn spelled(text: &str) -> String {
    text.to_lowercase().split_whitespace().collect::<Vec<_>>().join("-")
}

impl FromStr for License {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let typed = spelled(text);
        let base = typed.trim_end_matches("-only").trim_end_matches("-or-later");
        let id = RESPELLED.iter().find(|(_, spdx)| *spdx == base).map_or(base, |(hub_id, _)| hub_id);
        if HUB_IDS.split(' ').any(|known| known == id) {
            return Ok(Self { hub_id: id.to_owned(), name: None });
        }
        if spdx_by_name(&typed).is_some() {
            return Self::custom(&typed);
        }
        let likeness = |known: &&str| (strsim::jaro_winkler(known, &typed) * 1000.0) as u32;
        let nearest = HUB_IDS.split(' ').max_by_key(likeness).unwrap_or_default();
        Err(Error::input(
            format!("{text:?} is neither a Hub nor an SPDX licence id"),
            format!("did you mean {nearest}? A licence of your own is `other`"),
        ))
    }
}

impl std::fmt::Display for License {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.pad(self.name.as_ref().unwrap_or(&self.hub_id))
    }
}

impl License {
    /// A licence that the Hub has no id for.
    pub fn custom(name: &str) -> Result<Self> {
        let name = spelled(name);
        if name.is_empty() || !name.chars().all(|letter| letter.is_ascii_alphanumeric() || "-.".contains(letter)) {
            return Err(Error::input(
                format!("{name:?} cannot name a licence"),
                "use letters, digits, dots and dashes",
            ));
        }
        Ok(Self { hub_id: OTHER.to_owned(), name: Some(name) })
    }

    /// What a card means by `license: id` and its `license_name`.
    pub(crate) fn stated(id: &str, name: Option<&str>) -> Self {
        Self { hub_id: id.to_owned(), name: name.filter(|_| id == OTHER).map(str::to_owned) }
    }

    /// Plain `other` covers every named licence.
    pub fn covers(&self, other: &Self) -> bool {
        self.hub_id == other.hub_id && (self.name.is_none() || self.name == other.name)
    }

    /// Whether `text` is some spelling of this licence.
    pub(crate) fn is_spelled(&self, text: &str) -> bool {
        spelled(text) == self.to_string() || text.parse::<Self>().is_ok_and(|license| license.covers(self))
    }

    pub fn spdx(&self) -> Option<LicenseId> {
        let id = self.to_string();
        spdx_by_name(RESPELLED.iter().find(|(hub_id, _)| *hub_id == id).map_or(&id, |(_, spdx)| spdx))
    }

    /// The licence whose wording `text` has, among those with a Hub id.
    pub fn of_text(text: &str) -> Option<Self> {
        let mut known = HUB_IDS.split(' ').map(|id| Self::stated(id, None));
        known.find(|license| license.spdx().is_some() && license.departure(text).is_none())
    }

    /// Where `text` first departs from the legal code's wording, if there is a code and it does.
    pub fn departure(&self, text: &str) -> Option<String> {
        wording::departure(self.spdx()?.text(), text)
    }

    /// Whether the legal code opens with a blank for the copyright holder.
    pub fn needs_holder(&self) -> bool {
        self.spdx().is_some_and(|id| COPYRIGHT_BLANK.is_match(id.text()))
    }

    /// The verbatim legal code. With a `holder`, its copyright blanks are filled in.
    pub fn legal_code(&self, holder: Option<&str>) -> Result<String> {
        let id = self.spdx().ok_or_else(|| {
            let help = "get the text from the licence's publisher; `relicense` takes it with --license-file";
            Error::input(format!("{self} is not an SPDX licence, so docket has no text for it"), help)
        })?;
        let Some(holder) = holder.filter(|_| self.needs_holder()) else { return Ok(id.text().to_owned()) };
        let year = jiff::Timestamp::now().strftime("%Y");
        let dated =
            COPYRIGHT_BLANK.replace(id.text(), |found: &regex::Captures| format!("{}{year} {holder}", &found[1]));
        Ok(HOLDER_BLANK.replace_all(&dated, regex::NoExpand(holder)).into_owned())
    }
}

/// Only in the first lines: later ones, as in Apache's appendix, are part of the legal code.
static COPYRIGHT_BLANK: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?i)\A((?:.*\n){0,4}?\s*Copyright (?:\(c\) )?)(?:[<\[](?:year|xxxx)|YEAR\b)(?:.*[>\]]|.*)")
});
static HOLDER_BLANK: LazyLock<Regex> = LazyLock::new(|| pattern(r"\[Owner Organization\]|<Name of [^>]*>"));

#[cfg(test)]
mod tests {
    use super::*;

    fn license(text: &str) -> License {
        text.parse().unwrap()
    }

    #[test]
    fn spellings_meet_at_the_hub_id() {
        for (typed, id) in [
            ("CC BY-NC 4.0", "cc-by-nc-4.0"),
            ("Apache-2.0", "apache-2.0"),
            ("GPL-3.0-or-later", "gpl-3.0"),
            ("ODbL-1.0", "odbl"),
            ("llama3.1", "llama3.1"),
        ] {
            assert_eq!(license(typed), License::stated(id, None));
        }
        assert_eq!(license("0BSD"), License::stated("other", Some("0bsd")));
        assert!("apache2".parse::<License>().unwrap_err().help.contains("apache-2.0"));
    }

    #[test]
    fn a_holder_fills_the_opening_blank_only() {
        let mit = license("mit").legal_code(Some("Acme $1 Ltd")).unwrap();
        assert!(mit.lines().nth(2).unwrap().ends_with(" Acme $1 Ltd") && !mit.contains('<'));
        let apache = license("apache-2.0");
        assert_eq!(apache.legal_code(Some("Acme")).unwrap(), apache.legal_code(None).unwrap());
    }

    #[test]
    fn each_legal_code_is_known_by_its_own_wording_and_no_other() {
        for id in ["mit", "isc", "bsd-2-clause", "bsd-3-clause", "bsd-3-clause-clear", "cc-by-4.0", "cc-by-nc-4.0"] {
            let text = license(id).legal_code(Some("Acme Ltd")).unwrap();
            let rewrapped = text.to_uppercase().replace(", ", ",\r\n  ");
            assert_eq!(License::of_text(&rewrapped), Some(license(id)));
        }
    }

    #[test]
    fn changed_terms_are_a_departure() {
        let (mit, text) = (license("mit"), license("mit").legal_code(Some("Acme")).unwrap());
        for edited in [
            text.replace("is hereby granted", "is not hereby granted"),
            text.replace("sublicense, ", ""),
            format!("{text}\nWeights are for research."),
            format!("Non-commercial use only.\n{text}"),
            text.replace("Acme", "Acme, for non-commercial use only"),
            text[..text.len() / 2].to_owned(),
            String::new(),
        ] {
            assert!(mit.departure(&edited).is_some(), "{edited}");
        }
        assert_eq!(mit.departure(&text.replace("MIT License", "# The MIT Licence (MIT)")), None);
    }
}
