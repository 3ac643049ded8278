//! The sequence forms: a T5 reads the recipe and writes its tags as a list.

use std::collections::BTreeMap;

use docket_base::Result;
use docket_corpus::Written;

use super::declaration::{Declaration, Form};
use super::stand_ins::StandIns;
use super::tags::{ScoredTags, Tags, key};
use crate::t5::{self, Base, SEPARATOR, Sample, Seq2Seq, TrainingPlan, joined};
use crate::text::Recipes;
use crate::training::{Fitted, Job};

/// The steps come last, since a long source is cut.
pub(super) fn source(recipe: &Written, minutes: Option<f32>) -> String {
    let name = recipe.title.as_deref().unwrap_or_default();
    let minutes = minutes.map_or("unknown".into(), |minutes| format!("{minutes:.0}"));
    let ingredients = recipe.ingredients.join(", ");
    let steps = joined(&recipe.instructions);
    format!("name: {name} minutes: {minutes} ingredients: {ingredients} steps: {steps}").to_lowercase()
}

pub(super) fn train(
    declaration: &Declaration,
    form: Form,
    base: Option<&Base>,
    tags: &Tags,
    [training, validation]: [&Recipes; 2],
    job: &Job,
) -> Result<(t5::Config, Fitted<Seq2Seq>)> {
    let keys: Vec<_> = tags.names.iter().map(|name| key(name)).collect();
    let sample = |recipe: &Written| {
        let mut ids = tags.ids(recipe);
        if form == Form::Frequency {
            ids.sort_unstable();
        }
        Sample {
            parts: vec![source(recipe, recipe.total_minutes)],
            target: joined(ids.into_iter().map(|id| &keys[id])),
        }
    };
    let plan = TrainingPlan {
        settings: &declaration.t5,
        base,
        stage: form.name(),
        seed: declaration.seed,
        checkpoint_seconds: declaration.checkpoint_seconds,
        training: training.recipes.iter().map(sample).collect(),
        rows: &training.rows,
        validation: validation.recipes.iter().map(sample).collect(),
        whole: &Vec::from_iter(keys.iter().flat_map(|key| key.split_whitespace())),
        blank_share: 0.0,
    };
    t5::train(&plan, job)
}

/// A recipe that states no time is tagged at several, and gets the tags that most of those lists have.
pub(super) fn predict(
    model: &Seq2Seq,
    tags: &Tags,
    recipes: &[Written],
    stand_ins: &StandIns,
) -> Result<Vec<ScoredTags>> {
    let sources_of = |recipe| Vec::from_iter(stand_ins.times_of(recipe).into_iter().map(|it| source(recipe, it)));
    let sources: Vec<_> = recipes.iter().map(sources_of).collect();
    let mut lists = Vec::new();
    for batch in sources.concat().chunks(recipes.len()) {
        lists.extend(write_lists(model, tags, batch)?);
    }
    let mut lists = lists.into_iter();
    Ok(sources.iter().map(|own| majority(lists.by_ref().take(own.len()).collect())).collect())
}

/// The tags that most of the lists have, each with its mean confidence over them all.
fn majority(lists: Vec<ScoredTags>) -> ScoredTags {
    let mut votes = BTreeMap::<usize, Vec<f32>>::new();
    for &(id, confidence) in lists.iter().flatten() {
        votes.entry(id).or_default().push(confidence);
    }
    votes.retain(|_, confidences| 2 * confidences.len() > lists.len());
    votes.into_iter().map(|(id, confidences)| (id, confidences.iter().sum::<f32>() / lists.len() as f32)).collect()
}

/// A tag's confidence is the probability of its tokens, after the tags before it. What is no known tag is left out.
fn write_lists(model: &Seq2Seq, tags: &Tags, sources: &[String]) -> Result<Vec<ScoredTags>> {
    let sources: Vec<_> = sources.iter().map(|source| model.ids(source)).collect();
    let read = |output: Vec<(u32, f32)>| {
        let mut predicted = ScoredTags::new();
        for run in output.split(|&(id, _)| id == t5::END || model.pieces[id as usize].trim() == SEPARATOR) {
            let (ids, probabilities): (Vec<_>, Vec<f32>) = run.iter().copied().unzip();
            if let Some(id) = tags.id(&model.text(&ids))
                && predicted.iter().all(|&(earlier, _)| earlier != id)
            {
                predicted.push((id, probabilities.iter().product()));
            }
        }
        predicted
    };
    Ok(model.greedy(&Vec::from_iter(sources.iter().map(Vec::as_slice)))?.into_iter().map(read).collect())
}

#[test]
fn a_tag_needs_most_of_the_lists() {
    let lists = vec![vec![(0, 0.5), (1, 1.0)], vec![(0, 1.0), (2, 1.0)], vec![(3, 1.0)]];
    assert_eq!(majority(lists), [(0, 0.5)]);
}
