//! From a declaration to a run.

use docket_base::Result;
use docket_corpus::Written;

use super::declaration::{Declaration, MODEL};
use super::evaluate::{Benchmark, INGREDIENT};
use super::fit::fit;
use super::model::TopicModel;
use super::ranking::Ranking;
use crate::statistics::mean;
use crate::text::{self, Recipes};
use crate::training::{Job, Trained};

/// The most recipes that validation or the test searches.
const MOST_CASES: usize = 20_000;
pub fn train(declaration: &Declaration, job: &Job) -> Result<Trained> {
    let [mut training, mut validation, mut test] = Recipes::split(job, "any text", |_| true)?;
    if !declaration.hold_out {
        training.absorb(&mut validation);
        training.absorb(&mut test);
    }
    let (mut model, fit) = fit(declaration, &training.recipes)?;
    if let Some(benchmark) = Benchmark::new(&cases(validation, job)?) {
        let means: Vec<_> = benchmark.measure(&model)?.into_iter().map(|(it, values)| (it, mean(&values))).collect();
        // The best mean wins, and of equals the first.
        model.config.ranking =
            means.iter().min_by(|one, other| other.1.total_cmp(&one.1)).map_or(Ranking::Topics, |it| it.0);
        model.config.validation = means.iter().map(|(ranking, value)| (ranking.name().to_owned(), *value)).collect();
    }
    model.write(job.folder)?;

    let mut test = cases(test, job)?;
    if Benchmark::new(&test).is_none() {
        // They give no query, so there is nothing to score.
        test.clear();
    }
    let parameters = (model.loadings.values.len() + model.vectors.values.len()) as u64;
    let passes = fit.passes(&training.rows, declaration.hold_out, job)?;
    let saved = TopicModel::load(job.folder)?;
    let mut trained = text::finish(job, MODEL, &saved, declaration, parameters, passes, [&training.recipes, &test])?;
    trained.checks.push(fit.check(&saved));
    Ok(trained)
}

/// Held-out recipes, with their ingredient sets among their tags.
fn cases(held_out: Recipes, job: &Job) -> Result<Vec<Written>> {
    let sets = job.corpus.index()?.sets;
    let vocabulary = &job.corpus.vocabulary;
    let label = |(mut recipe, row): (Written, usize)| {
        let names = sets.get(row).iter().map(|&id| vocabulary.name(id).replace('_', " "));
        recipe.tags.extend(names.map(|name| format!("{INGREDIENT}{name}")));
        recipe
    };
    let stride = held_out.rows.len().div_ceil(MOST_CASES).max(1);
    Ok(held_out.recipes.into_iter().zip(held_out.rows).step_by(stride).map(label).collect())
}
