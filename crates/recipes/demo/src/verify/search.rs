//! The page's search of the packed index against the finder's search of the corpus.

use docket_base::Result;
use docket_browser::{Request, TOP, answer};
use docket_search::{Index, MAX_PANTRY, Query, Ranker};

use super::expect;

const QUERIES: usize = 10;

/// `rows` holds the corpus's row for each id. Returns how many searches were compared.
pub fn compare(corpus: &Index, rows: &[u32], packed: &Index, ranker: &Ranker) -> Result<usize> {
    let mut rankers = vec![(&Ranker::Heuristic, None)];
    if let Ranker::Learned(network) = ranker {
        rankers.push((ranker, Some(network.parameters())));
    }
    for number in 0..QUERIES {
        let pantry: Vec<_> = corpus.sets.get(number * rows.len() / QUERIES).iter().copied().take(MAX_PANTRY).collect();
        let max_missing = Some(number % 4);
        let max_minutes = (number % 3 == 2).then_some(60.0);
        for (ranker, parameters) in &rankers {
            let query = Query { pantry: pantry.clone(), max_missing, max_minutes, ..Query::default() };
            let expected = corpus.find(&query, ranker, TOP);
            let request = Request { query, without: Vec::new(), ranker: parameters.clone() };
            let agrees = answer(packed, &request).is_some_and(|found| {
                let hits = found.recipes.iter().map(|it| (rows[it.id as usize] as usize, it.score));
                found.feasible == expected.feasible && hits.eq(expected.hits.iter().map(|hit| (hit.row, hit.score)))
            });
            expect(agrees, &format!("the results for ingredients {pantry:?}"))?;
        }
    }
    Ok(QUERIES * rankers.len())
}
