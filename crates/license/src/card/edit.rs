//! Changing a card's licence keys, and no other byte.

use std::ops::Range;

use serde_json::Value;

use super::{Card, bom_length, flow};
use crate::License;

/// The keys that describe one licence, and would be untrue of the next.
pub(super) const LICENSE_KEYS: [&str; 4] = ["license", "license_name", "license_link", "license_details"];

impl Card<'_> {
    /// The card under `license`, whose text is in `license_file`.
    pub fn relicensed(&self, license: &License, license_file: &str) -> Result<String, String> {
        if self.licenses() == std::slice::from_ref(license) {
            return Ok(self.text.to_owned());
        }
        let link = license.name.is_some().then_some(license_file);
        let values = [Some(license.hub_id.as_str()), license.name.as_deref(), link, None];

        let first_line = self.text.split_inclusive('\n').next().unwrap_or_default();
        let newline = if first_line.ends_with("\r\n") { "\r\n" } else { "\n" };
        let bom = bom_length(self.text);
        let span = self.front_matter.clone().unwrap_or(bom..bom);
        let mut yaml = self.text[span.clone()].to_owned();
        for (key, value) in LICENSE_KEYS.into_iter().zip(values) {
            yaml = flow::set(&yaml, key, value).unwrap_or_else(|| {
                let mut block = Yaml::new(&yaml, newline);
                block.set(key, value);
                block.lines.concat()
            });
        }
        let fence = if self.front_matter.is_none() { format!("---{newline}") } else { String::new() };
        let edited = [&self.text[..span.start], &fence, &yaml, &fence, &self.text[span.end..]].concat();

        // The edit works on lines, so the YAML parser has the last word on what it did.
        let others = |card: &Card| -> Vec<(String, Value)> {
            card.metadata.clone().into_iter().filter(|(key, _)| !LICENSE_KEYS.contains(&key.as_str())).collect()
        };
        let sound = Card::parse(&edited).is_ok_and(|card| {
            let stale = LICENSE_KEYS
                .into_iter()
                .zip(values)
                .any(|(key, value)| value.is_none() && card.metadata.contains_key(key));
            !stale && card.licenses() == std::slice::from_ref(license) && others(&card) == others(self)
        });
        if sound { Ok(edited) } else { Err("its licence keys use YAML that cannot be changed alone".to_owned()) }
    }
}

/// Front matter as lines, each with its ending.
pub(super) struct Yaml<'a> {
    lines: Vec<String>,
    indent: &'a str,
    newline: &'a str,
}

fn indent_of(line: &str) -> &str {
    &line[..line.len() - line.trim_start_matches(' ').len()]
}

fn is_content(line: &str) -> bool {
    !line.trim().is_empty() && !line.trim_start().starts_with('#')
}

/// A line's code, then the spaces, comment and line ending after it.
fn split_comment(line: &str) -> (&str, &str) {
    line.split_at(line.split(" #").next().unwrap_or_default().trim_end().len())
}

/// `value`, quoted and bracketed as `old` was.
pub(super) fn styled_like(old: &str, value: &str) -> String {
    if let Some(items) = old.strip_prefix('[') {
        return format!("[{}]", styled_like(items.trim_start(), value));
    }
    let quote = old.get(..1).filter(|first| matches!(*first, "\"" | "'")).unwrap_or_default();
    format!("{quote}{value}{quote}")
}

/// Replaces what follows the first `marker` on a line.
fn with_value(line: &str, marker: Option<char>, value: &str) -> String {
    let (code, comment) = split_comment(line);
    let (lead, rest) = code.split_at(marker.and_then(|marker| code.find(marker)).map_or(0, |place| place + 1));
    let gap = &rest[..rest.len() - rest.trim_start().len()];
    format!("{lead}{}{}{comment}", if gap.is_empty() { " " } else { gap }, styled_like(rest.trim_start(), value))
}

impl<'a> Yaml<'a> {
    pub(super) fn new(text: &'a str, newline: &'a str) -> Self {
        let indent = indent_of(text.lines().find(|line| is_content(line)).unwrap_or_default());
        Self { lines: text.split_inclusive('\n').map(str::to_owned).collect(), indent, newline }
    }

    /// The lines of a top-level key and its value.
    pub(super) fn entry(&self, key: &str) -> Option<Range<usize>> {
        let names_key = |line: &String| {
            let name = line.split_once(':').map(|(name, _)| name.trim().trim_matches(['"', '\'']));
            indent_of(line) == self.indent && name == Some(key)
        };
        let start = self.lines.iter().position(names_key)?;
        let continues =
            |line: &str| indent_of(line).len() > self.indent.len() || line.trim_start().starts_with(['-', ']']);
        let later = self.lines.iter().enumerate().skip(start + 1).filter(|(_, line)| is_content(line));
        Some(start..later.take_while(|(_, line)| continues(line)).last().map_or(start, |(place, _)| place) + 1)
    }

    fn set(&mut self, key: &str, value: Option<&str>) {
        match (self.entry(key), value) {
            (Some(entry), Some(value)) => self.replace(entry, value),
            (Some(entry), None) => self.keep_only_comments(entry),
            (None, Some(value)) => self.add(key, value),
            (None, None) => {}
        }
    }

    fn replace(&mut self, entry: Range<usize>, value: &str) {
        let has_value_below = split_comment(&self.lines[entry.start]).0.ends_with(':');
        let below = entry.clone().skip(1).find(|&place| is_content(&self.lines[place]));
        let (place, marker) = match below {
            Some(place) if has_value_below => (place, self.lines[place].trim_start().starts_with('-').then_some('-')),
            _ => (entry.start, Some(':')),
        };
        self.lines[place] = with_value(&self.lines[place], marker, value);
        self.keep_only_comments(place + 1..entry.end);
    }

    fn keep_only_comments(&mut self, lines: Range<usize>) {
        for line in self.lines[lines].iter_mut().filter(|line| is_content(line)) {
            let comment = split_comment(line).1.trim_start();
            *line = if comment.is_empty() { String::new() } else { format!("{}{comment}", self.indent) };
        }
    }

    fn add(&mut self, key: &str, value: &str) {
        let empty_mapping = self.lines.iter().position(|line| is_content(line) && split_comment(line).0.trim() == "{}");
        if let Some(place) = empty_mapping.filter(|&place| indent_of(&self.lines[place]) == self.indent) {
            self.keep_only_comments(place..place + 1);
        }
        let after_siblings = LICENSE_KEYS.iter().filter_map(|sibling| self.entry(sibling)).map(|entry| entry.end).max();
        let line = format!("{}{key}: {value}{}", self.indent, self.newline);
        self.lines.insert(after_siblings.unwrap_or(self.lines.len()), line);
    }
}

#[cfg(test)]
mod tests {
    use rand::prelude::*;

    use super::*;

    fn relicense(text: &str, license: &License) -> Result<String, String> {
        Card::parse(text)?.relicensed(license, "LICENSE")
    }

    /// Each form of the key under `mit`, and what it must become under `isc`.
    const FORMS: [(&str, &str); 11] = [
        ("license: mit\n", "license: isc\n"),
        ("license:   \"mit\"  # why\n", "license:   \"isc\"  # why\n"),
        ("'license': 'mit' \n", "'license': 'isc' \n"),
        ("license: [mit, other]\n", "license: [isc]\n"),
        ("license: []\n", "license: [isc]\n"),
        ("license: [\n  mit,\n  gfdl\n  ]\n", "license: [isc]\n"),
        ("license:\n- mit\n# kept\n- gfdl # too\n", "license:\n- isc\n# kept\n# too\n"),
        ("license:\n    - \"mit\"\n", "license:\n    - \"isc\"\n"),
        ("license:\n  mit\n", "license:\n  isc\n"),
        ("license:\n", "license: isc\n"),
        ("license_name: x\nlicense: other\nlicense_link: >-\n  https://example.org/#x\n", "license: isc\n"),
    ];

    #[test]
    fn only_the_licence_keys_change_whatever_surrounds_them() {
        let neighbours = [
            "# license: mit\n",
            "\n",
            "licence: unknown\n",
            "tags:\n- license:mit\n- 标签\n",
            "info:\n  license: mit\n",
            "prompt: |\n  license: mit\n\n  - yes\n",
            "emoji: 📈 # trailing \n",
            "flow: {a: [1, 2]}\n",
        ];
        let mut rng = StdRng::seed_from_u64(7);
        for _ in 0..500 {
            let mut lines = neighbours.to_vec();
            lines.shuffle(&mut rng);
            lines.truncate(rng.random_range(0..=lines.len()));
            let (above, below) = lines.split_at(rng.random_range(0..=lines.len()));
            let opening = *["---\n", "\u{feff}---\n", "\n--- \n"].choose(&mut rng).unwrap();
            let closing = *["---", "---\n", "---\nBody\n---\nlicense: mit\n---"].choose(&mut rng).unwrap();
            let newline = *["\n", "\r\n"].choose(&mut rng).unwrap();
            let card = |entry: &str| {
                [opening, &above.concat(), entry, &below.concat(), closing].concat().replace('\n', newline)
            };
            let (old, new) = FORMS.choose(&mut rng).unwrap();
            assert_eq!(relicense(&card(old), &"isc".parse().unwrap()), Ok(card(new)));
        }
    }

    #[test]
    fn missing_keys_are_added() {
        let mit = "mit".parse().unwrap();
        assert_eq!(
            relicense("\u{feff}# Title\r\n", &mit).unwrap(),
            "\u{feff}---\r\nlicense: mit\r\n---\r\n# Title\r\n"
        );
        assert_eq!(relicense("---\n# note\n{}\n---\n", &mit).unwrap(), "---\n# note\nlicense: mit\n---\n");
        assert_eq!(
            relicense("---\nlicense: mit\na: 1\n---\n", &License::custom("Acme Terms").unwrap()).unwrap(),
            "---\nlicense: other\nlicense_name: acme-terms\nlicense_link: LICENSE\na: 1\n---\n"
        );
    }

    #[test]
    fn a_flow_mapping_stays_one() {
        let custom = License::custom("terms").unwrap();
        for (old, license, new) in [
            ("{license: mit}", "isc".parse().unwrap(), "{license: isc}"),
            (
                r#"{"a": "x, license: y", "license":"mit"}"#,
                "isc".parse().unwrap(),
                r#"{"a": "x, license: y", "license":"isc"}"#,
            ),
            (
                "{ tags: [a, {license: b}], note: it's }",
                "isc".parse().unwrap(),
                "{ tags: [a, {license: b}], note: it's, license: isc }",
            ),
            ("{license_name: x, license: other, license_link: 'a''b,'}", "isc".parse().unwrap(), "{license: isc}"),
            (
                "# top\n{\n  # why, {\n  license: [mit, isc], # here\n  a: 1,\n}",
                "isc".parse().unwrap(),
                "# top\n{\n  # why, {\n  license: [isc], # here\n  a: 1,\n}",
            ),
            ("{license: mit}", custom, "{license: other, license_name: terms, license_link: LICENSE}"),
        ] {
            assert_eq!(relicense(&format!("---\n{old}\n---\nBody"), &license), Ok(format!("---\n{new}\n---\nBody")));
        }
    }

    #[test]
    fn an_edit_that_would_touch_another_key_is_refused() {
        assert!(relicense("---\nlicense: &shared mit\nbase: *shared\n---\n", &"isc".parse().unwrap()).is_err());
    }
}
