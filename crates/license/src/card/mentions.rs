//! Finding prose, badges, tags and gate prompts that still name an old licence.

use std::sync::LazyLock;

use regex::Regex;
use schemars::JsonSchema;
use serde::Serialize;

use super::edit::{LICENSE_KEYS, Yaml};
use super::{Card, flow};
use crate::License;
use docket_base::pattern;

const CONTEXT_CHARACTERS: usize = 60;

/// A place where a card names another licence than its own.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct Mention {
    /// Counted from 1.
    pub line: usize,
    /// The words around the name.
    pub text: String,
}

/// A pattern for `name` with any punctuation between its words, as in `Apache_2.0` or `CC BY--NC`.
fn loosely(name: &str) -> String {
    let words: Vec<&str> =
        name.split(|letter: char| !letter.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).collect();
    words.join("[^a-z0-9]{0,3}")
}

fn exact_names(license: &License) -> Vec<String> {
    let id = Some(license.to_string()).filter(|id| !matches!(id.as_str(), "other" | "unknown"));
    id.into_iter().chain(license.spdx().map(|spdx| spdx.full_name.to_owned())).collect()
}

/// Also without the version, which prose often leaves out or gets wrong.
fn all_names(license: &License) -> Vec<String> {
    static VERSION: LazyLock<Regex> = LazyLock::new(|| pattern(r"[ -]v?\d+\.\d.*$|[^A-Za-z]+$"));
    let mut names = exact_names(license);
    let unversioned: Vec<String> = names.iter().map(|name| VERSION.replace(name, "").into_owned()).collect();
    names.extend(unversioned.iter().filter_map(|name| name.strip_prefix("GNU ")).map(str::to_owned));
    names.extend(unversioned);
    names.extend(license.hub_id.starts_with("cc").then(|| "creative commons".to_owned()));
    names
}

fn is_non_commercial(license: &License) -> bool {
    license.hub_id.contains("-nc") || license.hub_id.contains("noncommercial")
}

/// Bounded, since the names come from a card.
fn any_of(names: impl IntoIterator<Item = String>, more: &str) -> Regex {
    let names = names.into_iter().map(|name| loosely(&name.chars().take(200).collect::<String>()));
    let names: Vec<String> = names.filter(|name| !name.is_empty()).take(50).chain([more.to_owned()]).collect();
    pattern(&format!("(?i)(^|[^a-z])({})($|[^a-z]|v[0-9])", names.join("|")))
}

impl Card<'_> {
    /// The lines of this card, outside its licence keys, that name one of the `old` licences or set another `license:`.
    pub fn mentions(&self, old: &[License], old_link: Option<&str>) -> Vec<Mention> {
        let current = self.licenses();
        let dropped: Vec<&License> = old.iter().filter(|license| !current.contains(license)).collect();
        let mut names: Vec<String> = dropped.iter().flat_map(|license| all_names(license)).collect();
        names.extend(
            old_link
                .filter(|link| link.contains("://") && self.string("license_link") != Some(link))
                .map(str::to_owned),
        );
        if dropped.iter().any(|license| is_non_commercial(license)) && !current.iter().any(is_non_commercial) {
            names.push("non commercial".to_owned());
        }
        let stale = any_of(names, r#"licen[sc]e\w*["']?:\s*["']?\w+"#);
        let fresh = any_of(current.iter().flat_map(exact_names), "\0");

        let mention = |(place, line): (usize, &str)| {
            let line = line.replace("%20", " ");
            // Blanked, not cut, so that places in the line stay the same.
            let blanked = fresh.replace_all(&line, |found: &regex::Captures| "\0".repeat(found[0].len()));
            let found = stale.find(&blanked)?;
            let start = line.floor_char_boundary(found.start().saturating_sub(CONTEXT_CHARACTERS));
            let end = line.ceil_char_boundary(found.end() + CONTEXT_CHARACTERS);
            Some(Mention { line: place + 1, text: line[start..end].trim().to_owned() })
        };
        self.without_license_keys().lines().enumerate().filter_map(mention).collect()
    }

    /// The card with its licence keys taken out, and every other line where it was.
    fn without_license_keys(&self) -> String {
        let span = self.front_matter.clone().unwrap_or_default();
        let mut yaml = self.text[span.clone()].to_owned();
        for key in LICENSE_KEYS {
            if let Some(entry) = flow::entry(&yaml, key) {
                let line_ends = "\n".repeat(yaml[entry.clone()].matches('\n').count());
                yaml.replace_range(entry, &line_ends);
            } else if let Some(entry) = Yaml::new(&yaml, "\n").entry(key) {
                let lines = yaml.split_inclusive('\n').enumerate();
                yaml = lines.map(|(place, line)| if entry.contains(&place) { "\n" } else { line }).collect();
            }
        }
        [&self.text[..span.start], &yaml, &self.text[span.end..]].concat()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn prose_badges_tags_and_prompts_are_found() {
        let old = "---\nlicense: apache-2.0\ntags:\n- license:apache-2.0\n\
            extra_gated_prompt: Accept the Apache terms\n---\n\
            ![](https://img.example/badge/License-Apache_2.0-blue)\nSubmit a patch.\nLicense: MIT\n本模型采用Apache协议\n";
        let old = Card::parse(old).unwrap();
        let edited = old.relicensed(&"mit".parse().unwrap(), "LICENSE").unwrap();
        let lines: Vec<usize> =
            Card::parse(&edited).unwrap().mentions(&old.licenses(), None).iter().map(|found| found.line).collect();
        assert_eq!(lines, [4, 5, 7, 10]);
    }

    #[test]
    fn a_licence_is_known_by_the_names_that_people_give_it() {
        for (old, prose) in [
            ("gpl-3.0", "Under the GPLv3."),
            ("AGPL-3.0-or-later", "See the Affero General Public License."),
            ("cc-by-nc-4.0", "For non-commercial work."),
            ("llama3.1", "Built under the Llama 3.1 terms."),
        ] {
            let card = format!("---\n{{license: mit, tags: [a]}}\n---\n{prose}\nNothing here.");
            let mentions = Card::parse(&card).unwrap().mentions(&[old.parse().unwrap()], None);
            assert_eq!(mentions, [Mention { line: 4, text: prose.to_owned() }]);
        }
    }
}
