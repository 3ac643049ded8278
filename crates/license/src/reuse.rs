//! Whether text under one licence may be published under another. It errs towards no.

use std::collections::HashMap;
use std::sync::LazyLock;

use regex::Regex;

use crate::license::{License, spelled};
use crate::table::{self, Conditions};
use docket_base::pattern;

fn has_no_conditions(id: &str) -> bool {
    table::conditions(id) == Some(Conditions::None)
}

/// Whether text may be published under another licence.
///
/// Ordered from best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reuse {
    /// The new licence keeps every condition.
    Allowed,
    /// The terms are not ones that docket knows.
    Unknown,
    /// The new licence drops a condition, or the old allows no other.
    Forbidden,
}

/// An id or a deed's address, such as `cc-by-sa-4.0` or `https://creativecommons.org/licenses/by-sa/4.0/`.
static CREATIVE_COMMONS: LazyLock<Regex> = LazyLock::new(|| {
    let start = r"cc-|(?:https?://)?(?:www\.)?creativecommons\.org/licenses/";
    pattern(&format!(r"^(?:{start})by(-nc)?(-sa|-nd)?(?:[-/](\d\.\d))?(?:$|/|-[a-z]{{2,13}}$)"))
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
            ("", _) if !self.non_commercial => !has_no_conditions(release),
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
    if known.as_ref().is_some_and(|known| known.without_later_versions() == *release) {
        return Reuse::Allowed;
    }
    let id = known.as_ref().map_or_else(|| spelled(stated), License::to_string);
    let release = release.to_string();
    let is_dedicated = matches!(&*id, "cc0" | "public-domain") || id.contains("creativecommons.org/publicdomain/");
    let allowed = match CreativeCommons::parse(&id) {
        _ if is_dedicated || has_no_conditions(&id) || (known.is_some() && id == release) => true,
        Some(terms) => terms.allows(&release),
        None if table::conditions(&id) == Some(Conditions::Credit) => !has_no_conditions(&release),
        None if known.is_some() => false,
        None => return Reuse::Unknown,
    };
    if allowed { Reuse::Allowed } else { Reuse::Forbidden }
}

/// A licence in an expression: all that stands between its operators and brackets.
static SEPARATOR: LazyLock<Regex> = LazyLock::new(|| pattern(r" AND | OR |[()]"));

/// `stated` is an SPDX expression, whose licences may also be names or addresses, as sources give them.
pub fn reuse(stated: &str, release: &License) -> Reuse {
    // Each licence becomes a reference that `spdx` can parse.
    let mut answers = HashMap::new();
    let mut source = String::new();
    let separators = SEPARATOR.find_iter(stated).map(|found| found.as_str()).chain([""]);
    for (term, separator) in SEPARATOR.split(stated).map(str::trim).zip(separators) {
        if !term.is_empty() {
            let reference = format!("LicenseRef-{}", answers.len());
            source.push_str(&reference);
            answers.insert(reference, reuse_of_one(term, release));
        }
        source.push_str(separator);
    }
    let Ok(expression) = spdx::Expression::parse(&source) else { return Reuse::Unknown };
    let holds_at =
        |worst: Reuse| expression.evaluate(|term| answers.get(&term.to_string()).is_some_and(|it| *it <= worst));
    [Reuse::Allowed, Reuse::Unknown].into_iter().find(|worst| holds_at(*worst)).unwrap_or(Reuse::Forbidden)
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
        ("(CC-BY-SA-4.0 OR MIT) AND (CC0-1.0)", "cc-by-nc-4.0", Allowed),
        ("CC-BY-SA-4.0 AND (MIT OR CC0-1.0)", "cc-by-nc-4.0", Forbidden),
        ("CC-BY-SA-4.0 AND MIT OR CC BY 4.0", "cc-by-nc-4.0", Allowed),
        ("MIT AND LicenseRef-ours", "cc-by-nc-4.0", Unknown),
        ("MIT (mostly)", "cc-by-nc-4.0", Unknown),
        ("GPL-3.0-or-later", "gpl-3.0", Allowed),
        ("GPL-3.0-only", "gpl-3.0-or-later", Forbidden),
        ("all rights reserved", "cc-by-nc-4.0", Unknown),
        ("other", "other", Unknown),
    ] {
        assert_eq!(reuse(stated, &release.parse().unwrap()), expected, "{stated} into {release}");
    }
}
