//! What the demo runs as WebAssembly: the `search` and `names` crates behind a packed index and JSON.

#[cfg(target_arch = "wasm32")]
mod exports;
pub mod pack;
mod session;
mod typed;

use std::collections::BTreeMap;

use docket_search::{FEATURES, HIDDEN, Hit, Index, Ingredient, MAX_PANTRY, Network, Query, Ranker};
use serde::{Deserialize, Serialize};

pub use session::{Call, Outcome, Session};
pub use typed::{Entry, Names};

/// How many recipes an answer holds.
pub const TOP: usize = 100;
const SUGGESTIONS: usize = 6;

#[derive(Clone, Deserialize)]
pub struct Request {
    /// A packed index holds no steps, so here `readable` asks for records that have a link.
    #[serde(flatten)]
    pub query: Query,
    /// Foods to exclude, as typed. [`Session::search`] reads them.
    #[serde(default)]
    pub without: Vec<String>,
    /// As [`Network::parameters`] lists them. Without them, the order is the heuristic's.
    pub ranker: Option<Vec<f32>>,
}

#[derive(Debug, Serialize)]
pub struct Answer {
    pub feasible: usize,
    pub unreadable: usize,
    /// How many recipes the whole answer lists. An example keeps only the first few.
    pub cards: usize,
    pub recipes: Vec<Match>,
    /// What would bring the most of the best recipes within reach.
    pub suggestions: Vec<Ingredient>,
}

#[derive(Debug, Serialize)]
pub struct Match {
    pub id: u32,
    pub score: f32,
    pub minutes: Option<f32>,
    pub servings: Option<u16>,
    pub have: Vec<Ingredient>,
    pub need: Vec<Ingredient>,
    /// How many lines matched no name. Each is needed too.
    pub unmatched: u8,
}

fn ranker(parameters: Option<&[f32]>) -> Option<Ranker> {
    let Some(parameters) = parameters else { return Some(Ranker::Heuristic) };
    let (input, rest) = parameters.split_at_checked(HIDDEN * FEATURES)?;
    let ([hidden_bias, output], &[output_bias]) = rest.as_chunks::<HIDDEN>() else { return None };
    Some(Ranker::Learned(Network::new(&[1.0; FEATURES], input, hidden_bias, output, output_bias).into()))
}

/// `None` for a request that names an ingredient or a ranker that cannot be.
pub fn answer(index: &Index, request: &Request) -> Option<Answer> {
    let query = &request.query;
    let lists = [&query.pantry, &query.covered, &query.staples, &query.must_use, &query.exclude];
    if query.named().len() > MAX_PANTRY || lists.into_iter().flatten().any(|&id| usize::from(id) >= index.idf().len()) {
        return None;
    }
    let ranker = ranker(request.ranker.as_deref())?;
    let found = index.find(query, &ranker, TOP);
    let available = query.available();
    let describe = |hit: &Hit| {
        let details = &index.details[hit.row];
        let (have, need) = hit.set.iter().partition(|id| available.contains(id));
        Match {
            id: hit.id,
            score: hit.score,
            minutes: details.minutes(),
            servings: details.servings(),
            have,
            need,
            unmatched: index.unmatched_in(hit.row),
        }
    };
    let recipes: Vec<_> = found.hits.iter().map(describe).collect();
    let mut suggestions = most_needed(&recipes);
    if suggestions.is_empty() {
        let wider = Query { max_missing: query.max_missing.map(|limit| limit.saturating_add(1)), ..query.clone() };
        suggestions = most_needed(&index.find(&wider, &ranker, TOP).hits.iter().map(describe).collect::<Vec<_>>());
    }
    Some(Answer { feasible: found.feasible, unreadable: found.unreadable, cards: recipes.len(), recipes, suggestions })
}

/// Each recipe has one vote, shared among what it lacks.
fn most_needed(recipes: &[Match]) -> Vec<Ingredient> {
    let mut votes = BTreeMap::new();
    for Match { need, .. } in recipes {
        need.iter().for_each(|&id| *votes.entry(id).or_insert(0.0) += 1.0 / need.len() as f32);
    }
    let mut votes = Vec::from_iter(votes);
    votes.sort_by(|a, b| b.1.total_cmp(&a.1));
    votes.into_iter().take(SUGGESTIONS).map(|(id, _)| id).collect()
}
