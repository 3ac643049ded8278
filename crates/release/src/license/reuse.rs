//! Whether text under one licence may be published under another. It errs towards no.

use std::sync::LazyLock;

use regex::Regex;

use super::{License, spelled};
use crate::pattern;

const NO_CONDITIONS: [&str; 7] = ["cc0-1.0", "unlicense", "pddl", "wtfpl", "0bsd", "mit-0", "cc-pddc"];
const CREDIT_ONLY: [&str; 8] = [
    "mit",
    "apache-2.0",
    "bsd-2-clause",
    "bsd-3-clause",
    "isc",
    "odc-by",
    "cdla-permissive-1.0",
    "cdla-permissive-2.0",
];

/// Ordered from best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Reuse {
    Allowed,
    /// The terms are not ones that docket knows.
    Unknown,
    Forbidden,
}

/// An id or a deed's address, such as `cc-by-sa-4.0` or `https://creativecommons.org/licenses/by-sa/4.0/`.
static CREATIVE_COMMONS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"^(?:cc-|(?:https?://)?(?:www\.)?creativecommons\.org/licenses/)by(-nc)?(-sa|-nd)?(?:[-/](\d\.\d))?(?:$|/|-[a-z]{2,13}$)",
    )
});

struct CreativeCommons<'a> {
    non_commercial: bool,
    /// `-sa`, `-nd` or nothing.
    adaptations: &'a str,
    version: &'a str,
}

impl<'a> CreativeCommons<'a> {
    fn parse(id: &'a str) -> Option<Self> {
        let found = CREATIVE_COMMONS.captures(id)?;
        let part = |number| found.get(number).map_or("", |part| part.as_str());
        Some(Self { non_commercial: !part(1).is_empty(), adaptations: part(2), version: part(3) })
    }

    fn allows(&self, release: &str) -> bool {
        match (self.adaptations, CreativeCommons::parse(release)) {
            ("", _) if !self.non_commercial => !NO_CONDITIONS.contains(&release),
            ("", Some(release)) => release.non_commercial,
            ("-sa", Some(release)) => {
                (release.adaptations, release.non_commercial) == ("-sa", self.non_commercial)
                    && release.version >= self.version
            }
            _ => false,
        }
    }
}

fn reuse_of_one(stated: &str, release: &License) -> Reuse {
    let known =
        stated.parse::<License>().ok().filter(|license| !matches!(&*license.to_string(), "other" | "unknown" | "cc"));
    let (id, release) = (known.as_ref().map_or_else(|| spelled(stated), License::to_string), release.to_string());
    let is_dedicated = matches!(&*id, "cc0" | "public-domain") || id.contains("creativecommons.org/publicdomain/");
    let allowed = match CreativeCommons::parse(&id) {
        _ if is_dedicated || NO_CONDITIONS.contains(&&*id) || (known.is_some() && id == release) => true,
        Some(terms) => terms.allows(&release),
        None if CREDIT_ONLY.contains(&&*id) => !NO_CONDITIONS.contains(&&*release),
        None if known.is_some() => false,
        None => return Reuse::Unknown,
    };
    if allowed { Reuse::Allowed } else { Reuse::Forbidden }
}

/// `stated` may join licences with AND and OR.
pub(crate) fn reuse(stated: &str, release: &License) -> Reuse {
    let all_of = |terms: &str| terms.split(" AND ").map(|term| reuse_of_one(term, release)).max();
    let best = if stated.contains('(') { None } else { stated.split(" OR ").filter_map(all_of).min() };
    best.unwrap_or(Reuse::Unknown)
}

#[test]
fn text_keeps_the_conditions_of_its_licence() {
    use Reuse::*;
    for (stated, release, expected) in [
        ("CC0-1.0", "mit", Allowed),
        ("Public Domain", "cc-by-nc-4.0", Allowed),
        ("CC BY 4.0", "cc-by-nc-4.0", Allowed),
        ("CC-BY-4.0", "cc0-1.0", Forbidden),
        ("MIT", "unlicense", Forbidden),
        ("CC-BY-SA-4.0", "cc-by-nc-4.0", Forbidden),
        ("https://creativecommons.org/licenses/by-sa/4.0/deed.en", "cc-by-nc-sa-4.0", Forbidden),
        ("CC-BY-SA-3.0", "cc-by-sa-4.0", Allowed),
        ("CC-BY-SA-4.0", "cc-by-sa-3.0", Forbidden),
        ("CC-BY-NC-3.0", "cc-by-nc-4.0", Allowed),
        ("cc-by-nc-4.0", "apache-2.0", Forbidden),
        ("CC-BY-NC-ND-4.0", "cc-by-nc-4.0", Forbidden),
        ("GPL-3.0-only", "cc-by-nc-4.0", Forbidden),
        ("CC-BY-SA-4.0 OR MIT", "cc-by-nc-4.0", Allowed),
        ("CC-BY-SA-4.0 AND MIT", "cc-by-nc-4.0", Forbidden),
        ("all rights reserved", "cc-by-nc-4.0", Unknown),
        ("other", "other", Unknown),
    ] {
        assert_eq!(reuse(stated, &release.parse().unwrap()), expected, "{stated} into {release}");
    }
}
