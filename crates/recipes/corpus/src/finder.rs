//! From a request in a cook's words to recipes with their text and warnings.

use std::time::Instant;

use docket_base::{Document, Error, Result, document};
use docket_search::{Hit, Index, Ingredient, Query, Ranker};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::read::language_code;
use crate::{Catalog, Corpus, Exclusion, Foods, Lexicon, LineIndex, Numbering, Resolver, Text, Understood, spoken};

pub const GENERATED: &str = "This corpus has generated recipes, which nobody has cooked.";
const ALLERGENS: &str =
    "Lines are read by program, with a model-labelled table: this is not allergen data. Read each recipe.";

/// One line of a file of queries. What it leaves out comes from the command line, whose exclusions always hold.
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Request {
    pub ingredients: Vec<String>,
    pub must_use: Option<Vec<String>>,
    /// Foods, groups or diets. A recipe fails if its title or a line holds one, or if it cannot be read.
    pub exclude: Option<Vec<String>>,
    /// Exclude only the very names given, and read no title or line.
    pub exclude_exactly: Option<bool>,
    /// Assumed to be at hand. An empty list stands for the lexicon's.
    pub staples: Option<Vec<String>>,
    pub max_missing: Option<u8>,
    #[schemars(range(min = 1))]
    pub max_total_minutes: Option<f32>,
    #[schemars(range(min = 1))]
    pub min_servings: Option<u16>,
    pub language: Option<String>,
    /// Only recipes with a title and steps.
    pub with_steps: Option<bool>,
}

impl Document for Request {
    const SCHEMA: &'static str = "find-query.v1";
}

impl Request {
    pub fn or(self, defaults: Self) -> Self {
        let excludes_by_default = defaults.exclude.is_some();
        Self {
            ingredients: self.ingredients,
            must_use: self.must_use.or(defaults.must_use),
            exclude: Some([self.exclude, defaults.exclude].into_iter().flatten().flatten().collect()),
            exclude_exactly: if excludes_by_default {
                defaults.exclude_exactly
            } else {
                self.exclude_exactly.or(defaults.exclude_exactly)
            },
            staples: self.staples.or(defaults.staples),
            max_missing: self.max_missing.or(defaults.max_missing),
            max_total_minutes: self.max_total_minutes.or(defaults.max_total_minutes),
            min_servings: self.min_servings.or(defaults.min_servings),
            language: self.language.or(defaults.language),
            with_steps: self.with_steps.or(defaults.with_steps),
        }
    }
}

/// A request whose names have all been understood.
pub struct Search<'a> {
    query: Query,
    exclusion: Exclusion<'a>,
}

#[derive(Serialize, JsonSchema)]
pub struct Answer {
    /// Everything taken to be at hand.
    pub ingredients: Vec<String>,
    pub ranking: &'static str,
    /// The records that met every limit. Each was scored.
    pub feasible: usize,
    /// What each item of the exclusion was taken to mean.
    pub excluded: Vec<Understood>,
    /// The records that met every other limit, but failed the exclusion because they cannot be read.
    pub unreadable: usize,
    /// To search, rank, and read the results' text.
    pub milliseconds: f64,
    pub warnings: Vec<String>,
    pub recipes: Vec<Match>,
}

#[derive(Serialize, JsonSchema)]
pub struct Match {
    /// As in a dataset of this corpus.
    pub id: u32,
    #[serde(flatten)]
    pub text: Text,
    pub language: Option<String>,
    /// As the source states it.
    pub total_minutes: Option<f32>,
    pub servings: Option<u16>,
    pub have: Vec<String>,
    pub need: Vec<String>,
    /// Lines that matched no name. Each is needed too.
    pub unmatched: Vec<String>,
    /// How many other feasible recipes have exactly these ingredients.
    pub merged: usize,
    pub score: f32,
    pub warnings: Vec<String>,
}

pub struct Finder<'a> {
    corpus: &'a Corpus,
    index: Index<'a>,
    catalog: Catalog,
    resolver: Resolver<'a>,
    foods: &'a Foods,
    lines: &'a LineIndex,
    numbering: Numbering,
}

impl<'a> Finder<'a> {
    pub fn new(corpus: &'a Corpus, lexicon: &'a Lexicon, foods: &'a Foods, lines: &'a LineIndex) -> Result<Self> {
        let resolver = Resolver::new(&corpus.vocabulary, lexicon);
        let mut index = corpus.index()?;
        index.unmatched = lines.unmatched().into();
        Ok(Self { corpus, index, catalog: corpus.catalog()?, resolver, foods, lines, numbering: lines.numbering() })
    }

    pub fn search(&self, request: &Request) -> Result<Search<'a>> {
        document::checked_value(request, "the query")?;
        let resolve = |names: &Option<Vec<String>>| self.resolver.resolve(names.as_deref().unwrap_or_default());
        let usual_staples = request.staples.as_ref().is_some_and(Vec::is_empty);
        let excluded = request.exclude.as_deref().unwrap_or_default();
        let is_exact = request.exclude_exactly == Some(true);
        let mut query = Query {
            pantry: self.resolver.resolve(&request.ingredients)?,
            staples: if usual_staples { self.resolver.staples() } else { resolve(&request.staples)? },
            must_use: resolve(&request.must_use)?,
            exclude: if is_exact { self.resolver.resolve_present(excluded, self.foods)? } else { Vec::new() },
            max_missing: request.max_missing.map(usize::from),
            max_minutes: request.max_total_minutes,
            min_servings: request.min_servings,
            language: request.language.as_deref().map(|language| self.language(language)).transpose()?,
            readable: request.with_steps.unwrap_or(false),
            ..Query::default()
        };
        let exclusion = self.foods.exclusion(if is_exact { &[] } else { excluded })?;
        self.resolver.settle(&mut query, self.foods, &exclusion)?;
        Ok(Search { query, exclusion })
    }

    /// Zero, which no record has, for a language that the corpus lacks.
    fn language(&self, typed: &str) -> Result<u8> {
        let code = language_code(typed)
            .ok_or_else(|| Error::input(format!("{typed:?} is no language code"), "write one such as en"))?;
        Ok(self
            .corpus
            .description
            .languages
            .iter()
            .position(|known| *known == code)
            .map_or(0, |position| position as u8 + 1))
    }

    pub fn answer(&self, search: &Search, (ranking, ranker): (&'static str, &Ranker), top: usize) -> Result<Answer> {
        let started = Instant::now();
        let query = Query { screen: self.lines.screen(&search.exclusion), ..search.query.clone() };
        let found = self.index.find(&query, ranker, top);
        let available = query.available();
        let recipes = found.hits.iter().map(|hit| self.describe(hit, &query, &available)).collect::<Result<_>>()?;
        Ok(Answer {
            ingredients: self.names(available),
            ranking,
            feasible: found.feasible,
            excluded: search.exclusion.understood().to_vec(),
            unreadable: found.unreadable,
            milliseconds: started.elapsed().as_micros() as f64 / 1000.0,
            warnings: [self.warnings(&query), search.exclusion.remarks(found.unreadable)].concat(),
            recipes,
        })
    }

    fn names(&self, ids: Vec<Ingredient>) -> Vec<String> {
        ids.into_iter().map(|id| self.corpus.vocabulary.name(id).to_owned()).collect()
    }

    fn warnings(&self, query: &Query) -> Vec<String> {
        let description = &self.corpus.description;
        let mut warnings = vec![ALLERGENS.to_owned()];
        if description.generated {
            warnings.push(GENERATED.into());
        }
        if query.max_minutes.is_some() || query.min_servings.is_some() || query.language.is_some() {
            warnings
                .push("A recipe that does not state its total time, servings or language fails a limit on it.".into());
        }
        if query.language == Some(0) {
            warnings.push(format!(
                "No recipe states that language. The corpus has: [{}].",
                description.languages.join(", ")
            ));
        }
        if !query.exclude.is_empty() {
            let names = spoken(&self.names(query.exclude.clone()).join(", "));
            warnings.push(format!("Excluded by name alone, and not in other forms: {names}."));
        }
        warnings.extend(self.lines.warning.clone());
        warnings
    }

    fn describe(&self, hit: &Hit, query: &Query, available: &[Ingredient]) -> Result<Match> {
        let text = self.catalog.text(hit.id)?;
        let details = &self.index.details[hit.row];
        let (have, need) = hit.set.iter().partition(|id| available.contains(id));
        let doubts = [
            (details.minutes().is_none(), "The source states no total time."),
            (text.url.is_none(), "There is no link to the source."),
            (text.steps.is_empty(), "The corpus has no steps for it."),
            (!text.quantities.is_empty(), "The source lists quantities apart, and they may lack units."),
            (
                ![0, text.lines.len()].contains(&text.quantities.len()),
                "The quantities do not line up with the ingredients.",
            ),
        ];
        let warnings = doubts.iter().filter(|(applies, _)| *applies).map(|(_, doubt)| (*doubt).to_owned()).collect();
        let unmatched = text.lines.iter().filter(|line| self.resolver.is_unmatched(line)).cloned().collect();
        Ok(Match {
            id: self.numbering.public(hit.id),
            text,
            language: self.corpus.language_of(details).map(str::to_owned),
            total_minutes: details.minutes(),
            servings: details.servings(),
            have: self.names(have),
            need: self.names(need),
            unmatched,
            merged: self.index.merged_with(hit, query).count(),
            score: hit.score,
            warnings,
        })
    }
}
