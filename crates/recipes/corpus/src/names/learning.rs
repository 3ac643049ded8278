//! Counts what lines mention, and then settles the vocabulary.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use docket_base::Result;
use docket_names::{MAX_NAMES, Mention, Normaliser, Vocabulary, canonical, stems};
use docket_search::Ingredient;
use rustc_hash::FxHashMap;
use schemars::JsonSchema;
use serde::Serialize;

/// Numbers each distinct mention, so that a corpus is read once though its vocabulary is known only at the end.
pub(crate) struct TermCounts<'a> {
    normaliser: &'a Normaliser,
    /// By term. The normaliser's names come first, then the phrases.
    counts: Vec<u64>,
    phrases: FxHashMap<Phrase, u32>,
}

#[derive(PartialEq, Eq, Hash)]
struct Phrase {
    text: String,
    fallback: Option<u32>,
    /// Its source gave it as a name, so it is one however rare.
    is_name: bool,
}

pub(crate) struct Settled {
    pub vocabulary: Vocabulary,
    /// By term.
    pub ids: Vec<Option<Ingredient>>,
    pub learned: BTreeSet<String>,
    /// Commonest first.
    pub unmatched: Vec<(String, u64)>,
}

impl<'a> TermCounts<'a> {
    pub fn new(normaliser: &'a Normaliser) -> Self {
        Self { normaliser, counts: vec![0; normaliser.names().len()], phrases: FxHashMap::default() }
    }

    pub fn count(&mut self, mention: Mention, is_name: bool) -> u32 {
        let fallback = mention.known.map(|(id, _)| id);
        let term = match (mention.phrase, fallback) {
            (None, Some(id)) => id,
            (text, _) => {
                *self.phrases.entry(Phrase { text: text.unwrap_or_default(), fallback, is_name }).or_insert_with(|| {
                    self.counts.push(0);
                    self.counts.len() as u32 - 1
                })
            }
        };
        self.counts[term as usize] += 1;
        term
    }

    /// `None` if nothing matched. Without a given vocabulary, a phrase seen `min_count` times becomes a name.
    pub fn settle(self, min_count: u64) -> Result<Option<Settled>> {
        let known = self.normaliser.names();
        let given = self.normaliser.given_vocabulary();
        let mut names: Vec<Option<String>> =
            known.iter().zip(&self.counts).map(|(name, &count)| (count > 0).then(|| name.clone())).collect();
        names.resize(self.counts.len(), None);
        let mut spellings: BTreeMap<Vec<String>, Vec<(&Phrase, usize)>> = BTreeMap::new();
        for (phrase, &term) in &self.phrases {
            let key = if phrase.is_name { vec![String::new(), phrase.text.clone()] } else { stems(&phrase.text) };
            spellings.entry(key).or_default().push((phrase, term as usize));
        }
        let total = |group: &[(&Phrase, usize)]| group.iter().map(|&(_, term)| self.counts[term]).sum::<u64>();
        let mut groups: Vec<_> = spellings.into_values().collect();
        groups.sort_by_cached_key(|group| Reverse(total(group)));
        let mut learned = BTreeSet::new();
        let mut unmatched = Vec::new();
        for mut group in groups {
            // The shortest spelling is the singular, if there is one.
            group.sort_by_key(|(phrase, _)| (phrase.text.len(), &phrase.text));
            let phrase = group[0].0;
            let has_room = learned.len() + known.len() < MAX_NAMES;
            if given.is_none() && has_room && (phrase.is_name || total(&group) >= min_count) {
                group.iter().for_each(|&(_, term)| names[term] = Some(canonical(&phrase.text)));
                learned.insert(canonical(&phrase.text));
                continue;
            }
            group.iter().for_each(|&(phrase, term)| names[term] = phrase.fallback.map(|id| known[id as usize].clone()));
            group.retain(|(phrase, _)| phrase.fallback.is_none());
            if !group.is_empty() {
                unmatched.push((phrase.text.clone(), total(&group)));
            }
        }
        unmatched.sort_by_key(|&(_, count)| Reverse(count));
        let used: BTreeSet<&String> = names.iter().flatten().collect();
        let vocabulary = match given {
            _ if used.is_empty() => return Ok(None),
            Some(given) => given.clone(),
            None => Vocabulary::new(used.into_iter().cloned().collect(), "the corpus")?,
        };
        let ids = names.iter().map(|name| vocabulary.id(name.as_ref()?)).collect();
        Ok(Some(Settled { vocabulary, ids, learned, unmatched }))
    }
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct LineMatch {
    pub name: String,
    /// The words of the line that gave it.
    pub words: String,
}

/// Each line's ingredients, as `corpus build` would find them in a corpus of these lines.
pub fn match_lines(lines: &[String], normaliser: &Normaliser, min_count: u64) -> Result<Vec<Vec<LineMatch>>> {
    let mut terms = TermCounts::new(normaliser);
    let mut count = |mention: Mention| {
        let words = mention.known.clone().map(|(_, words)| words);
        let phrase = mention.phrase.clone();
        (terms.count(mention, false), words, phrase)
    };
    let counted: Vec<Vec<_>> =
        lines.iter().map(|line| normaliser.mentions(line).into_iter().map(&mut count).collect()).collect();
    let settled = terms.settle(min_count)?;
    let resolve = |(term, words, phrase): (u32, Option<String>, Option<String>)| {
        let settled = settled.as_ref()?;
        let name = settled.vocabulary.name(settled.ids[term as usize]?).to_owned();
        let words = if settled.learned.contains(&name) { phrase.or(words) } else { words };
        Some(LineMatch { words: words?, name })
    };
    Ok(counted.into_iter().map(|mentions| mentions.into_iter().filter_map(resolve).collect()).collect())
}
