//! A policy's demand that published evidence holds no private data and no path on anyone's machine.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use docket_base::document::parse_value;
use docket_base::progress::counted;
use docket_receipt::{Check, CheckName, RepoPath};
use regex::Regex;
use serde_json::Value;

use super::Gate;
use crate::fault::{Fault, check};
use docket_base::pattern;
use docket_license::CARD;

static LOCAL_PATH: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"(^|[\s"'`=])(/[\w.-]+/|~/|[A-Za-z]:[\\/]|\\\\\w|file://)"#));

impl Gate<'_> {
    /// Whether [`Self::privacy`] needs the text of this file.
    pub(super) fn must_be_public(&self, path: &RepoPath) -> bool {
        !self.policy.rules.private_keys.is_empty() && (path.extension() == "json" || &**path == CARD)
    }

    pub(super) fn privacy<'p>(
        &self,
        paths: impl Iterator<Item = &'p RepoPath>,
        texts: &BTreeMap<RepoPath, String>,
        faults: &mut Vec<Fault>,
    ) -> Option<Check> {
        let paths: Vec<_> = paths.filter(|path| self.must_be_public(path)).collect();
        for &path in &paths {
            let problem = match texts.get(path) {
                Some(card) if &**path == CARD => LOCAL_PATH.is_match(card).then(|| "it holds a local path".to_owned()),
                text => match text.and_then(|text| parse_value(text).ok()) {
                    Some(document) => leak(&document, "", &self.policy.rules.private_keys),
                    None => Some("it could not be searched for private data".to_owned()),
                },
            };
            faults.extend(problem.map(|problem| {
                Fault::new(CheckName::Privacy, path, problem, "publish only counts, scores and digests")
            }));
        }
        let how = format!("{} searched for local paths and the policy's private keys", counted(paths.len(), "file"));
        (!paths.is_empty()).then(|| check(CheckName::Privacy, faults, how))
    }
}

/// The first private thing in `value`, named by its place and never quoted.
fn leak(value: &Value, pointer: &str, private_keys: &[String]) -> Option<String> {
    match value {
        Value::String(text) => LOCAL_PATH.is_match(text).then(|| format!("{pointer} holds a local path")),
        Value::Array(items) => {
            (0..).zip(items).find_map(|(index, item)| leak(item, &format!("{pointer}/{index}"), private_keys))
        }
        Value::Object(members) => members.iter().find_map(|(key, member)| {
            if private_keys.iter().any(|private| private.eq_ignore_ascii_case(key)) {
                Some(format!("{pointer}/{key} is a key for private data"))
            } else if LOCAL_PATH.is_match(key) {
                Some(format!("a key in {pointer}/ holds a local path"))
            } else {
                leak(member, &format!("{pointer}/{key}"), private_keys)
            }
        }),
        _ => None,
    }
}

#[test]
fn local_paths_are_told_from_links_and_fractions() {
    for text in
        ["/home/cook/corpus", "read from /data/a.csv", r"C:\Users\cook", "~/recipes", "file:///a", r"\\server\share"]
    {
        assert!(LOCAL_PATH.is_match(text), "{text}");
    }
    for text in ["https://example.org/a/b", "1/2 cup", "salt / pepper", "recipe_policies/supervised/", "/license"] {
        assert!(!LOCAL_PATH.is_match(text), "{text}");
    }
}
