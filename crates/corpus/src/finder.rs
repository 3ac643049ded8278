//! From a request in a cook's words to recipes with their text and warnings.

use std::collections::BTreeSet;
use std::time::Instant;

use docket_base::{Document, Error, Result, document};
use docket_search::{Hit, Index, Ingredient, MAX_PANTRY, Query, Ranker};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::read::language_code;
use crate::{Catalog, Corpus, Lexicon, Resolver, Text};

pub const GENERATED: &str = "This corpus has generated recipes, which nobody has cooked.";
const ALLERGENS: &str = "Ingredient names are matched by program and are not allergen data: read each recipe's lines.";

/// One line of a file of queries. What it leaves out comes from the command line, whose exclusions always hold.
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Request {
    pub ingredients: Vec<String>,
    pub must_use: Option<Vec<String>>,
    /// Each also excludes the longer names that hold it, but for those that must be used.
    pub exclude: Option<Vec<String>>,
    /// Exclude only the very names given.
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
            exclude_exactly: self.exclude_exactly.filter(|_| !excludes_by_default).or(defaults.exclude_exactly),
            staples: self.staples.or(defaults.staples),
            max_missing: self.max_missing.or(defaults.max_missing),
            max_total_minutes: self.max_total_minutes.or(defaults.max_total_minutes),
            min_servings: self.min_servings.or(defaults.min_servings),
            language: self.language.or(defaults.language),
            with_steps: self.with_steps.or(defaults.with_steps),
        }
    }
}

#[derive(Serialize)]
pub struct Answer {
    /// Everything taken to be at hand.
    pub ingredients: Vec<String>,
    pub ranking: &'static str,
    /// The records that met every limit. Each was scored.
    pub feasible: usize,
    /// To search, rank, and read the results' text.
    pub milliseconds: f64,
    pub warnings: Vec<String>,
    pub recipes: Vec<Match>,
}

#[derive(Serialize)]
pub struct Match {
    pub id: u32,
    #[serde(flatten)]
    pub text: Text,
    pub language: Option<String>,
    /// As the source states it.
    pub total_minutes: Option<f32>,
    pub servings: Option<u16>,
    pub have: Vec<String>,
    pub need: Vec<String>,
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
}

impl<'a> Finder<'a> {
    pub fn new(corpus: &'a Corpus, lexicon: &'a Lexicon) -> Result<Self> {
        let resolver = Resolver::new(&corpus.vocabulary, lexicon);
        Ok(Self { corpus, index: corpus.index()?, catalog: corpus.catalog()?, resolver })
    }

    pub fn query(&self, request: &Request) -> Result<Query> {
        document::checked_value(request, "the query")?;
        let resolve = |names: &Option<Vec<String>>| self.resolver.resolve(names.as_deref().unwrap_or_default());
        let usual_staples = request.staples.as_ref().is_some_and(Vec::is_empty);
        let mut query = Query {
            pantry: self.resolver.resolve(&request.ingredients)?,
            staples: if usual_staples { self.resolver.staples() } else { resolve(&request.staples)? },
            must_use: resolve(&request.must_use)?,
            exclude: resolve(&request.exclude)?,
            max_missing: request.max_missing.map(usize::from),
            max_minutes: request.max_total_minutes,
            min_servings: request.min_servings,
            language: request.language.as_deref().map(|language| self.language(language)).transpose()?,
            readable: request.with_steps.unwrap_or(false),
        };
        if let Some(&both) = query.must_use.iter().find(|id| query.exclude.contains(id)) {
            let message = format!("{} is both required and excluded", self.corpus.vocabulary.name(both));
            return Err(Error::input(message, "leave it out of one list"));
        }
        if request.exclude_exactly != Some(true) {
            let longer = query.exclude.iter().flat_map(|&id| self.resolver.longer_names(id));
            query.exclude.extend(Vec::from_iter(longer.filter(|id| !query.must_use.contains(id))));
            query.exclude.sort_unstable();
            query.exclude.dedup();
        }
        let count = Query { staples: Vec::new(), ..query.clone() }.available().len();
        if !(1..=MAX_PANTRY).contains(&count) {
            let message = format!("the pantry has {count} ingredients that are not excluded");
            return Err(Error::input(message, format!("give from 1 to {MAX_PANTRY}")));
        }
        Ok(query)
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

    pub fn answer(&self, query: &Query, (ranking, ranker): (&'static str, &Ranker), top: usize) -> Result<Answer> {
        let started = Instant::now();
        let (found, available) = (self.index.find(query, ranker, top), query.available());
        let recipes = found.hits.iter().map(|hit| self.describe(hit, query, &available)).collect::<Result<_>>()?;
        let (ingredients, warnings) = (self.names(available), self.warnings(query));
        let milliseconds = started.elapsed().as_micros() as f64 / 1000.0;
        Ok(Answer { ingredients, ranking, feasible: found.feasible, milliseconds, warnings, recipes })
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
        let longer = BTreeSet::from_iter(query.exclude.iter().flat_map(|&id| self.resolver.longer_names(id)));
        let (gone, kept): (Vec<_>, Vec<_>) = longer.into_iter().partition(|id| query.exclude.contains(id));
        for (label, ids) in [("Also excluded", gone), ("Not excluded", kept)] {
            warnings.extend(
                (!ids.is_empty()).then(|| format!("{label}: {}.", self.names(ids).join(", ").replace('_', " "))),
            );
        }
        warnings
    }

    fn describe(&self, hit: &Hit, query: &Query, available: &[Ingredient]) -> Result<Match> {
        let (text, details) = (self.catalog.text(hit.id)?, &self.index.details[hit.row]);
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
        let mut warnings: Vec<_> =
            doubts.iter().filter(|(applies, _)| *applies).map(|(_, doubt)| (*doubt).to_owned()).collect();
        let unmatched = text.lines.iter().filter(|line| self.resolver.is_unmatched(line));
        warnings.extend(unmatched.map(|line| format!("No name matches this line, so no limit saw it: {line}")));
        let language =
            details.language().and_then(|number| self.corpus.description.languages.get(usize::from(number) - 1));
        Ok(Match {
            id: hit.id,
            text,
            language: language.cloned(),
            total_minutes: details.minutes(),
            servings: details.servings(),
            have: self.names(have),
            need: self.names(need),
            merged: self.index.merged_with(hit, query).count(),
            score: hit.score,
            warnings,
        })
    }
}
