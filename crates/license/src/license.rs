//! Licences by Hub or SPDX spelling, and their legal codes.

use std::str::FromStr;
use std::sync::LazyLock;

use docket_base::{Error, Result};
use regex::Regex;
use spdx::LicenseId;

use crate::{table, wording};
use docket_base::pattern;

const OTHER: &str = "other";
const OR_LATER: &str = "-or-later";

/// A licence as a card states it: a Hub id, or `other` and a name.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct License {
    /// What the card's `license` says.
    pub hub_id: String,
    /// What its `license_name` says, if the id is `other`.
    pub name: Option<String>,
}

fn spdx_by_name(name: &str) -> Option<LicenseId> {
    spdx::license_id(spdx::identifiers::LICENSES.iter().find(|entry| entry.name.eq_ignore_ascii_case(name))?.name)
}

pub(crate) fn spelled(text: &str) -> String {
    text.to_lowercase().split_whitespace().collect::<Vec<_>>().join("-")
}

impl FromStr for License {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let mut typed = spelled(text);
        if let Some(later) = typed.strip_suffix('+').map(|base| format!("{base}{OR_LATER}"))
            && spdx_by_name(&later).is_some()
        {
            typed = later;
        }
        // No Hub id says "or later", so such a grant keeps its SPDX name.
        let base = typed.trim_end_matches("-only");
        if let Some(id) = table::hub_id(base) {
            return Ok(Self { hub_id: id.to_owned(), name: None });
        }
        if spdx_by_name(&typed).is_some() {
            return Self::custom(&typed);
        }
        if spdx::Expression::parse(text).is_ok() {
            let message = format!("{text:?} is an SPDX expression, and docket takes one licence here");
            return Err(Error::input(
                message,
                "name one of its licences; or write the terms in a file of your own, as `other`",
            ));
        }
        let likeness = |known: &&str| (strsim::jaro_winkler(known, &typed) * 1000.0) as u32;
        let nearest = table::hub_ids().max_by_key(likeness).unwrap_or_default();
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
    pub fn stated(id: &str, name: Option<&str>) -> Self {
        let name = if id == OTHER { name.map(str::to_owned) } else { None };
        Self { hub_id: id.to_owned(), name }
    }

    /// The Hub id that has the same legal code: `gpl-3.0` for `gpl-3.0-or-later`.
    pub(crate) fn without_later_versions(&self) -> Self {
        let base = self.name.as_deref().and_then(|name| name.strip_suffix(OR_LATER));
        base.and_then(|base| base.parse().ok()).unwrap_or_else(|| self.clone())
    }

    /// Plain `other` covers every named licence. A Hub id does not say whether later versions are allowed, so it and
    /// its "or later" form cover each other.
    pub fn covers(&self, other: &Self) -> bool {
        let is_any_other = self.name.is_none() && self.hub_id == other.hub_id;
        is_any_other || self.without_later_versions() == other.without_later_versions()
    }

    /// Whether `text` is some spelling of this licence.
    pub fn is_spelled(&self, text: &str) -> bool {
        spelled(text) == self.to_string() || text.parse::<Self>().is_ok_and(|license| license.covers(self))
    }

    /// The same, and with the same word on later versions.
    pub fn is_spelled_exactly(&self, text: &str) -> bool {
        let says_later = |license: &Self| *license != license.without_later_versions();
        self.is_spelled(text) && text.parse().map_or(true, |stated| says_later(&stated) == says_later(self))
    }

    /// `None` for a licence that SPDX does not list.
    pub fn spdx(&self) -> Option<LicenseId> {
        spdx_by_name(table::spdx_id(&self.to_string()))
    }

    /// The licence whose wording `text` has, among those with a Hub id.
    pub fn of_text(text: &str) -> Option<Self> {
        let mut known = table::hub_ids().map(|id| Self::stated(id, None));
        known.find(|license| license.spdx().is_some() && license.departure(text).is_none())
    }

    /// Where `text` first departs from the legal code's wording, if there is a code and it does.
    pub fn departure(&self, text: &str) -> Option<String> {
        wording::departure(self.spdx()?, text)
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
        let holder = match holder {
            Some(holder) if self.needs_holder() => holder,
            _ => return Ok(id.text().to_owned()),
        };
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
            ("GPL-3.0-only", "gpl-3.0"),
            ("ODbL-1.0", "odbl"),
            ("llama3.1", "llama3.1"),
        ] {
            assert_eq!(license(typed), License::stated(id, None));
        }
        assert_eq!(license("0BSD"), License::stated("other", Some("0bsd")));
        for typed in ["AGPL-3.0-or-later", "AGPL-3.0+"] {
            assert_eq!(license(typed), License::stated("other", Some("agpl-3.0-or-later")));
            assert!(license(typed).covers(&license("agpl-3.0")) && !license(typed).covers(&license("gpl-3.0")));
        }
        assert!("MIT OR Apache-2.0".parse::<License>().unwrap_err().to_string().contains("SPDX expression"));
        assert!("apache2".parse::<License>().unwrap_err().help().contains("apache-2.0"));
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
        let mit = license("mit");
        let text = mit.legal_code(Some("Acme")).unwrap();
        for edited in [
            text.replace("is hereby granted", "is not hereby granted"),
            text.replace("sublicense, ", ""),
            format!("{text}\nWeights are for research."),
            format!("Non-commercial use only.\n{text}"),
            text.replace("Acme", "Acme, for non-commercial use only"),
            format!("You may never sell or redistribute these weights.\n\n{text}"),
            format!("Research Purposes\n{text}"),
            format!("禁止商用\n{text}"),
            text.replace("Acme", "Acme. You may never sell these weights"),
            text.replace("Acme", "Acme. Resale Requires Our Blessing"),
            text.replace("Acme", "Acme, for academic work"),
            text.replace("Acme", "ACME AND YOU MAY NEVER SELL THEM"),
            text.replace("Acme", "Acme\nand resale voids this grant"),
            text.replace("The above copyright notice", "The above copyright, which bars any resale, notice"),
            text[..text.len() / 2].to_owned(),
            String::new(),
        ] {
            assert!(mit.departure(&edited).is_some(), "{edited}");
        }
        assert_eq!(mit.departure(&text.replace("MIT License", "# The MIT Licence (MIT)")), None);
        for holder in [
            "Meta Platforms, Inc. and its affiliates. All rights reserved.",
            "The ggml authors (see the AUTHORS file)",
            "an all lower name",
            "J. R. van der Berg <jr@example.org>",
            "Allen Institute for AI\nCopyright 2019-present lucidrains",
            "北京智源人工智能研究院",
        ] {
            assert_eq!(mit.departure(&text.replace("Acme", holder)), None, "{holder}");
        }
    }
}
