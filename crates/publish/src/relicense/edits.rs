//! The new text of each file that a licence change touches. No side effects.

use std::collections::BTreeMap;

use docket_base::{Error, Result};
use docket_receipt::facts::JsonRule;
use docket_receipt::{RepoPath, Sha256};

use super::Replacement;
use docket_gate::json_fields::{self, Fields};
use docket_license::License;
use docket_license::is_license_file;
use docket_license::{CARD, Card, Mention};

pub(super) type Texts = BTreeMap<RepoPath, String>;

pub(super) struct Edits {
    pub texts: Texts,
    pub previous: Vec<License>,
    pub mentions: Vec<Mention>,
}

fn path(name: &str) -> RepoPath {
    name.parse().expect("a plain file name")
}

pub(super) fn parse_card(text: &str) -> Result<Card<'_>> {
    Card::parse(text).map_err(unusable)
}

fn unusable(problem: String) -> Error {
    Error::refused(format!("{CARD}: {problem}"), "mend the card on the Hub, then run this again")
}

/// `old` holds the card, the licence files and the declared JSON, where the repo has them. The files in `replaced` get
/// the new legal code too.
pub(super) fn edit(
    old: &Texts,
    replaced: &[RepoPath],
    (license, code): (&License, &str),
    replace: &[Replacement],
    rules: &[JsonRule],
) -> Result<Edits> {
    let mut texts = old.clone();
    let mut license_files: Vec<RepoPath> = old.keys().filter(|path| is_license_file(path)).cloned().collect();
    if license_files.is_empty() {
        license_files.push(path("LICENSE"));
    }
    for file in &license_files {
        // A file that already has this wording keeps its layout and its copyright line.
        if !old.get(file).is_some_and(|text| license.spdx().is_some() && license.departure(text).is_none()) {
            texts.insert(file.clone(), code.to_owned());
        }
    }

    texts.extend(replaced.iter().map(|file| (file.clone(), code.to_owned())));

    let old_card = parse_card(old.get(CARD).map_or("", String::as_str))?;
    let keyed = old_card.relicensed(license, &license_files[0]).map_err(unusable)?;
    let was_done = old_card.licenses() == std::slice::from_ref(license);
    let text = replace.iter().try_fold(keyed, |text, replacement| replace_once(text, replacement, was_done))?;
    let card = Card::parse(&text).ok().filter(|card| card.licenses() == std::slice::from_ref(license));
    let card = card
        .ok_or_else(|| Error::refused(format!("the replacements break the front matter of {CARD}"), "narrow them"))?;
    // The card's key may have been changed by hand, leaving the file and the prose behind.
    let replaced_files =
        license_files.iter().filter_map(|file| old.get(file).filter(|text| Some(*text) != texts.get(file)));
    let mut earlier = old_card.licenses();
    earlier.extend(replaced_files.filter_map(|text| License::of_text(text)));
    let mentions = card.mentions(&earlier, old_card.string("license_link"));
    texts.insert(path(CARD), text);

    // One file may record another that changes later in the list, so this goes round until nothing moves.
    for _ in 0..=rules.len() {
        let before = texts.clone();
        rules.iter().try_for_each(|rule| rewrite_json(rule, license, &mut texts))?;
        if texts == before {
            return Ok(Edits { texts, previous: old_card.licenses(), mentions });
        }
    }
    Err(Error::refused("the policy's JSON files record each other in a circle", "take one of them out of `records`"))
}

fn replace_once(text: String, replacement: &Replacement, may_be_done: bool) -> Result<String> {
    let typed_lines = |typed: &str| {
        if text.contains("\r\n") { typed.replace("\r\n", "\n").replace('\n', "\r\n") } else { typed.to_owned() }
    };
    let old = typed_lines(&replacement.old);
    let new = typed_lines(&replacement.new);
    if old.is_empty() {
        return Err(Error::input("a replacement has nothing to look for", "give the card's old words first"));
    }
    match text.matches(&old).count() {
        count if may_be_done && text.contains(&new) && count == new.matches(&old).count() => Ok(text),
        1 => Ok(text.replacen(&old, &new, 1)),
        count => Err(Error::refused(
            format!("{CARD} has {:?} {count} times, and a replacement must match exactly once", replacement.old),
            "quote the card exactly, with enough of the words around it",
        )),
    }
}

fn rewrite_json(rule: &JsonRule, license: &License, texts: &mut Texts) -> Result<()> {
    let Some(mut text) = texts.get(&rule.file).cloned() else { return Ok(()) };
    let fields = Fields::read(&text, rule)
        .map_err(|problem| Error::refused(format!("{}: {problem}", rule.file), "correct the policy's [[json]] rule"))?;
    for (stated, pointer) in fields.licenses.iter().filter(|(stated, _)| !license.is_spelled_exactly(stated)) {
        let spelling = match license.spdx() {
            Some(spdx) if stated.contains(char::is_uppercase) => spdx.name.to_owned(),
            _ => license.to_string(),
        };
        text = json_fields::set(&text, pointer, spelling);
    }
    for record in &fields.records {
        if let Some(described) = texts.get(record.path.as_str()) {
            text = json_fields::set(&text, &record.size_pointer, described.len());
            text = json_fields::set(&text, &record.digest_pointer, Sha256::of(described).to_string());
        }
    }
    texts.insert(rule.file.clone(), text);
    Ok(())
}
