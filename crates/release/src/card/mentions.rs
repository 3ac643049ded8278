//! Finding prose, badges, tags and gate prompts that still name an old licence.

use regex::Regex;
use serde::Serialize;

use super::Card;
use super::edit::{LICENSE_KEYS, Yaml};
use crate::License;
use crate::pattern;

const CONTEXT_CHARACTERS: usize = 60;

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Mention {
    pub line: usize,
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
    let mut names = exact_names(license);
    let unversioned = |name: &String| name.trim_end_matches(|letter: char| !letter.is_alphabetic()).to_owned();
    names.extend(names.iter().map(unversioned).collect::<Vec<_>>());
    names.extend(license.hub_id.starts_with("cc").then(|| "creative commons".to_owned()));
    names
}

/// Bounded, since the names come from a card.
fn any_of(names: impl IntoIterator<Item = String>, more: &str) -> Regex {
    let names = names.into_iter().map(|name| loosely(&name.chars().take(200).collect::<String>()));
    let names: Vec<String> = names.filter(|name| !name.is_empty()).take(50).chain([more.to_owned()]).collect();
    pattern(&format!("(?i)(^|[^a-z])({})($|[^a-z])", names.join("|")))
}

impl Card<'_> {
    /// The lines of this card, outside its licence keys, that name a licence of `old` or set another `license:`.
    pub fn mentions(&self, old: &Card) -> Vec<Mention> {
        let current = self.licenses();
        let dropped = old.licenses().into_iter().filter(|license| !current.contains(license));
        let link = old.string("license_link").filter(|link| link.contains("://")).map(str::to_owned);
        let stale =
            any_of(dropped.flat_map(|license| all_names(&license)).chain(link), r#"licen[sc]e\w*["']?:\s*["']?\w+"#);
        let fresh = any_of(current.iter().flat_map(exact_names), "\0");

        let span = self.front_matter.clone().unwrap_or_default();
        let (yaml, offset) = (Yaml::new(&self.text[span.clone()], "\n"), self.text[..span.start].lines().count());
        let keys: Vec<_> = LICENSE_KEYS.iter().filter_map(|key| yaml.entry(key)).collect();
        let is_key = |place: usize| place >= offset && keys.iter().any(|entry| entry.contains(&(place - offset)));

        let mention = |(place, line): (usize, &str)| {
            let line = line.replace("%20", " ");
            // Blanked, not cut, so that places in the line stay the same.
            let blanked = fresh.replace_all(&line, |found: &regex::Captures| "\0".repeat(found[0].len()));
            let found = stale.find(&blanked).filter(|_| !is_key(place))?;
            let start = line.floor_char_boundary(found.start().saturating_sub(CONTEXT_CHARACTERS));
            let end = line.ceil_char_boundary(found.end() + CONTEXT_CHARACTERS);
            Some(Mention { line: place + 1, text: line[start..end].trim().to_owned() })
        };
        self.text.lines().enumerate().filter_map(mention).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn prose_badges_tags_and_prompts_are_found() {
        let old = "---\nlicense: apache-2.0\ntags:\n- license:apache-2.0\nextra_gated_prompt: Accept the Apache terms\n---\n\
            ![](https://img.example/badge/License-Apache_2.0-blue)\nSubmit a patch.\nLicense: MIT\n本模型采用Apache协议\n";
        let old = Card::parse(old).unwrap();
        let edited = old.relicensed(&"mit".parse().unwrap(), "LICENSE").unwrap();
        let lines: Vec<usize> = Card::parse(&edited).unwrap().mentions(&old).iter().map(|found| found.line).collect();
        assert_eq!(lines, [4, 5, 7, 10]);
    }
}
