//! A query's foods under their other names, so that "courgette" finds zucchini.

use std::ops::Range;

use docket_base::Result;
use docket_corpus::{Lexicon, spoken};
use rustc_hash::FxHashMap;

use super::index::Index;
use super::scoring::Word;
use super::words::{Lexer, Posting, bag};
use crate::text::split_words;

/// The most words in a name.
const LONGEST_NAME: usize = 4;

/// A run of a query's words that names a food which recipes also know by other names.
struct Food {
    words: Range<usize>,
    /// Of those words together.
    own_postings: Vec<Posting>,
    aliases: Vec<(String, Vec<Posting>)>,
    /// Under any name.
    all_postings: Vec<Posting>,
}

pub struct Aliases(Vec<Food>);

impl Aliases {
    /// `words` are those of the `phrases`.
    pub fn find(index: &Index, lexer: &Lexer, words: &[Word], phrases: &[&str], lexicons: &[Lexicon]) -> Result<Self> {
        let stems = Vec::from_iter(phrases.iter().flat_map(|it| split_words(it)).flat_map(|word| lexer.stems_of(word)));
        let other_names = other_names(lexer, lexicons, &stems);
        let mut foods = Vec::new();
        let mut start = 0;
        while start < stems.len() {
            let mut ends = (start + 1..=stems.len().min(start + LONGEST_NAME)).rev();
            let longest = ends.find_map(|end| Some((end, &other_names.get(&stems[start..end])?[..])));
            let (end, names) = longest.unwrap_or((start + 1, &[]));
            let mut aliases = Vec::new();
            for name in names {
                aliases.push((spoken(name), together(&Word::look_up(index, lexer, &[name], 1.0)?)));
            }
            aliases.retain(|(_, postings)| !postings.is_empty());
            if !aliases.is_empty() {
                let own_postings =
                    if let [word] = words[start..end] { word.postings.to_vec() } else { together(&words[start..end]) };
                let all_postings =
                    bag(aliases.iter().flat_map(|(_, postings)| postings).chain(&own_postings).copied().collect());
                foods.push(Food { words: start..end, own_postings, aliases, all_postings });
            }
            start = end;
        }
        Ok(Self(foods))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The query with each food under any of its names.
    pub fn by_any_name<'a>(&'a self, words: &[Word<'a>]) -> Vec<Word<'a>> {
        self.with_postings(words, |food| &food.all_postings)
    }

    /// The query with each food under the name that was typed, unless no recipe calls it that.
    pub fn by_own_name<'a>(&'a self, words: &[Word<'a>]) -> Vec<Word<'a>> {
        self.with_postings(
            words,
            |food| if food.own_postings.is_empty() { &food.all_postings } else { &food.own_postings },
        )
    }

    fn with_postings<'a>(&'a self, words: &[Word<'a>], postings: fn(&Food) -> &Vec<Posting>) -> Vec<Word<'a>> {
        let mut words = words.to_vec();
        for food in &self.0 {
            for word in words[food.words.clone()].iter_mut() {
                word.postings = postings(food);
            }
        }
        words
    }

    /// The names that stood in for a typed one in any of these rows.
    pub fn used_in(&self, rows: &[usize]) -> Vec<String> {
        let has = |postings: &[Posting], row: usize| postings.binary_search_by_key(&row, |it| it.id as usize).is_ok();
        let mut names = Vec::new();
        for Food { own_postings, aliases, .. } in &self.0 {
            let stands_in = |postings| rows.iter().any(|&row| has(postings, row) && !has(own_postings, row));
            names.extend(aliases.iter().filter(|(_, postings)| stands_in(postings)).map(|(name, _)| name.clone()));
        }
        names
    }
}

/// For each name or alias among the query's stems, the others of its food.
fn other_names<'a>(
    lexer: &Lexer,
    lexicons: &'a [Lexicon],
    query: &[String],
) -> FxHashMap<Vec<String>, Vec<&'a String>> {
    let mut other_names = FxHashMap::<_, Vec<_>>::default();
    for (name, aliases) in lexicons.iter().flat_map(|lexicon| &lexicon.ingredients) {
        let forms = Vec::from_iter(std::iter::once(name).chain(aliases).map(|form| (form, lexer.stems_of(form))));
        for (_, typed) in forms.iter().filter(|(_, stems)| holds(query, stems)) {
            let others = other_names.entry(typed.clone()).or_default();
            // Who asks for chicken breast does not mean any chicken, and who asks for chicken finds its breast anyway.
            if *typed == forms[0].1 || !holds(typed, &forms[0].1) {
                let fresh = forms.iter().filter(|(form, stems)| !holds(stems, typed) && !others.contains(form));
                others.extend(Vec::from_iter(fresh.map(|(form, _)| *form)));
            }
        }
    }
    other_names
}

fn holds(whole: &[String], part: &[String]) -> bool {
    !part.is_empty() && whole.windows(part.len()).any(|run| run == part)
}

/// The recipes that have all of the words in their title or in one line.
fn together(words: &[Word]) -> Vec<Posting> {
    let Some((first, others)) = words.split_first() else { return Vec::new() };
    let join = |so_far: Posting, word: &Word| {
        let its = word.posting_in(so_far.id)?;
        Some(Posting { count: so_far.count.min(its.count), places: so_far.places & its.places, ..so_far })
    };
    first.postings.iter().filter_map(|&it| others.iter().try_fold(it, join)).filter(|it| it.places != 0).collect()
}
