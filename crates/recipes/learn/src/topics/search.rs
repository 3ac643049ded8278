//! From a cook's words, or a topic's name, to recipes with their text.

use std::time::Instant;

use docket_base::{Error, Result};
use docket_corpus::{Exclusion, Lexicon, Text, Understood};
use docket_search::Screen;
use schemars::JsonSchema;
use serde::Serialize;

use super::aliases::Aliases;
use super::cache::Searcher;
use super::index::Index;
use super::keywords::Topic;
use super::ranking::Ranking;
use super::scoring::Word;
use super::select::greatest;
use super::words::Lexer;
use crate::text::split_words;

const MOST_WORDS: usize = 100;
/// What a score is worth if it needs an alias. Recipes with the very words stay ahead, and those that lack one behind.
const ALIAS_WEIGHT: f32 = 0.7;

pub struct Request<'a> {
    /// Words, or phrases whose words should stand in one line. Commas part them too.
    pub phrases: &'a [String],
    /// Each phrase weighs this times the one before.
    pub falloff: f32,
    /// In place of the model's default.
    pub ranking: Option<Ranking>,
    pub top: usize,
    /// For their aliases.
    pub lexicons: &'a [Lexicon],
    pub exclusion: &'a Exclusion<'a>,
    /// The corpus's rows as the exclusion judges them, unless it is empty.
    pub screen: Option<Screen>,
}

#[derive(Default, Serialize, JsonSchema)]
pub struct Results {
    /// None if a topic was browsed.
    pub ranking: Option<Ranking>,
    pub searched: usize,
    /// To open the index or build it, rank, and read the results' text.
    pub milliseconds: f64,
    /// The other names under which these recipes have the query's foods.
    pub aliases: Vec<String>,
    pub excluded: Vec<Understood>,
    /// The recipes that were left out only because docket cannot tell whether they hold an excluded food.
    pub unreadable: usize,
    pub warnings: Vec<String>,
    pub recipes: Vec<Found>,
}

#[derive(Serialize, JsonSchema)]
pub struct Found {
    /// As `recipe find` and a dataset give it.
    pub id: u32,
    #[serde(skip)]
    catalog_id: u32,
    #[serde(flatten)]
    pub text: Text,
    pub score: f32,
    /// The query's words that it lacks.
    pub missing: Vec<String>,
    /// Its strongest.
    pub topics: Vec<Share>,
}

#[derive(Serialize, JsonSchema)]
pub struct Share {
    pub name: String,
    pub share: f32,
}

/// The rows of the index that fail an exclusion.
#[derive(Default)]
struct ExcludedRows {
    rows: Vec<usize>,
    unreadable: usize,
}

impl Searcher<'_> {
    pub fn search(&self, request: &Request) -> Result<Results> {
        let started = Instant::now();
        let lexer = Lexer::new();
        let phrases: Vec<_> = request.phrases.iter().flat_map(|phrase| phrase.split([',', ';'])).collect();
        let count: usize = phrases.iter().flat_map(|it| split_words(it)).map(|word| lexer.terms_of(word).len()).sum();
        if !(1..=MOST_WORDS).contains(&count) {
            let help = format!("give from 1 to {MOST_WORDS}; numbers and words such as \"the\" do not count");
            return Err(Error::input(format!("the query has {count} words to search for"), help));
        }
        let ExcludedRows { rows: excluded_rows, unreadable } = self.excluded_rows(request.screen.as_ref())?;
        self.answer(started, |index| {
            let ranking = request.ranking.unwrap_or(index.summary.ranking);
            let as_typed = Word::look_up(index, &lexer, &phrases, request.falloff)?;
            let aliases = Aliases::find(index, &lexer, &as_typed, &phrases, request.lexicons)?;
            let words = aliases.by_any_name(&as_typed);
            let mut scores = ranking.scores(index, &aliases.by_own_name(&as_typed));
            if !aliases.is_empty() {
                let with_aliases = ranking.scores(index, &words);
                for (score, other) in scores.iter_mut().zip(with_aliases) {
                    *score = score.max(ALIAS_WEIGHT * other);
                }
            }
            for &row in excluded_rows.iter() {
                scores[row] = 0.0;
            }
            let best = greatest(scores, request.top);
            let mut warnings = request.exclusion.remarks(unreadable);
            for word in typed(&words, |word| word.postings.is_empty()) {
                warnings.push(absence_warning(index, &word)?);
            }
            Ok(Results {
                ranking: Some(ranking),
                aliases: aliases.used_in(&Vec::from_iter(best.iter().map(|&(row, _)| row))),
                excluded: request.exclusion.understood().to_vec(),
                unreadable,
                warnings,
                ..results(index, best, &words)
            })
        })
    }

    fn excluded_rows(&self, screen: Option<&Screen>) -> Result<ExcludedRows> {
        let mut excluded_rows = ExcludedRows::default();
        let Some(screen) = screen else { return Ok(excluded_rows) };
        for (own_row, corpus_row) in self.corpus.index()?.rows_by_id().into_iter().enumerate() {
            if !screen.allows(corpus_row as usize) {
                excluded_rows.rows.push(own_row);
                excluded_rows.unreadable += usize::from(screen.is_unreadable(corpus_row as usize));
            }
        }
        Ok(excluded_rows)
    }

    /// The recipes in which the topic of that number weighs most.
    pub fn browse(&self, topic: usize, top: usize) -> Result<Results> {
        self.answer(Instant::now(), |index| {
            let weights = index.recipes.iter().map(|it| it.mixture().filter(|it| it.0 == topic).map(|it| it.1).sum());
            Ok(results(index, greatest(weights, top), &[]))
        })
    }

    /// The text is read apart, so that a fault in the corpus is not taken for one in the index.
    fn answer(&self, started: Instant, ask: impl Fn(&Index) -> Result<Results>) -> Result<Results> {
        let (mut results, unkept) = self.with_index(ask)?;
        for found in &mut results.recipes {
            found.text = self.catalog.text(found.catalog_id)?;
        }
        let generated = self.corpus.description.generated.then(|| docket_corpus::finder::GENERATED.to_owned());
        results.warnings.extend(unkept.into_iter().chain(generated));
        Ok(Results { milliseconds: started.elapsed().as_micros() as f64 / 1000.0, ..results })
    }
}

fn results(index: &Index, best: Vec<(usize, f32)>, words: &[Word]) -> Results {
    let found = |(row, score): (usize, f32)| {
        let recipe = &index.recipes[row];
        let total: f32 = recipe.mixture().map(|(_, weight)| weight).sum();
        let share = |(topic, weight): (usize, f32)| Share {
            name: index.summary.topics[topic].name.clone(),
            share: weight / total,
        };
        let topics = recipe.mixture().filter(|&(_, weight)| weight > 0.0).map(share).collect();
        let missing = typed(words, |word| word.posting_in(row as u32).is_none());
        Found { id: row as u32, catalog_id: recipe.id, text: Text::default(), score, missing, topics }
    };
    let recipes = best.into_iter().map(found).collect();
    Results { searched: index.recipes.len(), recipes, ..Results::default() }
}

fn typed(words: &[Word], is_wanted: impl Fn(&Word) -> bool) -> Vec<String> {
    let mut typed: Vec<_> = words.iter().filter(|word| is_wanted(word)).map(|word| word.typed.to_owned()).collect();
    typed.dedup();
    typed
}

fn absence_warning(index: &Index, typed: &str) -> Result<String> {
    let word: String = typed.to_lowercase().chars().take(40).collect();
    let near = index.spellings()?.filter(|known| known.len().abs_diff(word.len()) <= 2);
    let near = near.map(|known| (strsim::osa_distance(&word, known), known));
    let nearest = near.filter(|&(edits, _)| 4 * edits <= word.chars().count()).max_by_key(|it| std::cmp::Reverse(it.0));
    let guess = nearest.map_or(String::new(), |(_, known)| format!(" Did you mean {known}?"));
    Ok(format!("No recipe has the word {word}.{guess}"))
}

impl Topic {
    /// The place of the topic that has this number or name, or else of the only one with these words in its name.
    pub fn find(topics: &[Self], typed: &str) -> Result<usize> {
        let lexer = Lexer::new();
        let typed = typed.trim();
        let terms = |text: &str| split_words(text).flat_map(|word| lexer.terms_of(word)).collect::<Vec<_>>();
        let is_exact = |place: &usize| {
            typed.parse() == Ok(place + 1) || split_words(&topics[*place].name).eq(split_words(&typed.to_lowercase()))
        };
        let wanted = terms(typed);
        let all = 0..topics.len();
        let with_words_in = |text: fn(&Self) -> String| -> Vec<usize> {
            let has_all = |own: Vec<String>| !wanted.is_empty() && wanted.iter().all(|term| own.contains(term));
            all.clone().filter(|&place| has_all(terms(&text(&topics[place])))).collect()
        };
        let names = |places: &[usize]| places.iter().map(|&it| &*topics[it].name).collect::<Vec<_>>().join(", ");
        match (all.clone().find(is_exact), &with_words_in(|topic| topic.name.clone())[..]) {
            (Some(place), _) | (_, &[place]) => Ok(place),
            (_, []) => {
                let help = match names(&with_words_in(|topic| topic.keywords.join(" "))).as_str() {
                    "" => "leave the name out to list them".to_owned(),
                    names => format!("it is a keyword of: {names}"),
                };
                Err(Error::input(format!("no topic is named {typed:?}"), help))
            }
            (_, several) => Err(Error::input(
                format!("several topics are named {typed:?}"),
                format!("choose one: {}", names(several)),
            )),
        }
    }
}
