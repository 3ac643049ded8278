//! From a cook's words, or a topic's name, to recipes with their text.

use std::time::Instant;

use docket_base::{Error, Result};
use docket_corpus::Text;
use serde::Serialize;

use super::index::Index;
use super::ranking::Word;
use super::words::{Reader, written};
use super::{Library, Ranking, Topic, greatest};

const MOST_WORDS: usize = 100;

pub struct Request<'a> {
    /// Words, or phrases whose words should stand in one line. Commas part them too.
    pub phrases: &'a [String],
    /// Each phrase weighs this times the one before.
    pub falloff: f32,
    /// In place of the model's default.
    pub ranking: Option<Ranking>,
    pub top: usize,
}

#[derive(Serialize)]
pub struct Results {
    /// None if a topic was browsed.
    pub ranking: Option<Ranking>,
    pub searched: usize,
    /// To open the index or build it, rank, and read the results' text.
    pub milliseconds: f64,
    pub warnings: Vec<String>,
    pub recipes: Vec<Found>,
}

#[derive(Serialize)]
pub struct Found {
    pub id: u32,
    #[serde(flatten)]
    pub text: Text,
    pub score: f32,
    /// The query's words that it lacks.
    pub missing: Vec<String>,
    /// Its strongest.
    pub topics: Vec<Share>,
}

#[derive(Serialize)]
pub struct Share {
    pub name: String,
    pub share: f32,
}

impl Library<'_> {
    pub fn search(&self, request: &Request) -> Result<Results> {
        let (started, reader) = (Instant::now(), Reader::new());
        let phrases: Vec<_> = request.phrases.iter().flat_map(|phrase| phrase.split([',', ';'])).collect();
        let count: usize = phrases.iter().flat_map(|it| written(it)).map(|word| reader.terms_of(word).len()).sum();
        if !(1..=MOST_WORDS).contains(&count) {
            let help = format!("give from 1 to {MOST_WORDS}; numbers and words such as \"the\" do not count");
            return Err(Error::input(format!("the query has {count} words to search for"), help));
        }
        self.answer(started, |index| {
            let words = Word::look_up(index, &reader, &phrases, request.falloff)?;
            let ranking = request.ranking.unwrap_or(index.about.ranking);
            let best = greatest(ranking.scores(index, &words), request.top);
            let absent = typed(&words, |word| word.uses.is_empty());
            let warnings = absent.iter().map(|word| absence(index, word)).collect::<Result<_>>()?;
            Ok(Results { ranking: Some(ranking), warnings, ..results(index, best, &words) })
        })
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
            found.text = self.catalog.text(found.id)?;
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
            name: index.about.topics[topic].name.clone(),
            share: weight / total,
        };
        let topics = recipe.mixture().filter(|&(_, weight)| weight > 0.0).map(share).collect();
        let missing = typed(words, |word| word.use_in(row as u32).is_none());
        Found { id: recipe.id, text: Text::default(), score, missing, topics }
    };
    let recipes = best.into_iter().map(found).collect();
    Results { ranking: None, searched: index.recipes.len(), milliseconds: 0.0, warnings: Vec::new(), recipes }
}

fn typed(words: &[Word], is_wanted: impl Fn(&Word) -> bool) -> Vec<String> {
    let mut typed: Vec<_> = words.iter().filter(|word| is_wanted(word)).map(|word| word.typed.to_owned()).collect();
    typed.dedup();
    typed
}

fn absence(index: &Index, typed: &str) -> Result<String> {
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
        let (reader, typed) = (Reader::new(), typed.trim());
        let terms = |text: &str| written(text).flat_map(|word| reader.terms_of(word)).collect::<Vec<_>>();
        let is_exact = |place: &usize| {
            typed.parse() == Ok(place + 1) || written(&topics[*place].name).eq(written(&typed.to_lowercase()))
        };
        let (wanted, all) = (terms(typed), 0..topics.len());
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
