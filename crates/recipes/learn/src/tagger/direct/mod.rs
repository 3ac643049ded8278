//! The direct form: ridge regression estimates every tag at once, and a small network corrects it.

mod features;
mod head;
mod ridge;

use std::path::Path;

use burn::prelude::*;
use burn::tensor::activation::sigmoid;
use docket_base::{Result, progress};
use docket_corpus::Written;
use rayon::prelude::*;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::declaration::{Declaration, Form};
use super::stand_ins::StandIns;
use super::tags::{ScoredTags, Tags};
use crate::checkpoint::{Checkpoint, weights_error};
use crate::layers::{Dropout, Init, to_host};
use crate::matrix::{Matrix, add_scaled};
use crate::random::stream;
use crate::text::{Recipes, Sparse, TermList};
use crate::training::{Fitted, Job, Optimiser, Schedule, fit};
use features::{Features, MEASURES, measures};
use head::{Head, HeadTask};
use ridge::Labelled;

const HEAD: &str = "head";
const RIDGE: &str = "ridge.weight";
const SHARES: &str = "ridge.bias";

/// Where ridge alone, the control, draws its line.
const RIDGE_THRESHOLD: f32 = 0.35;

#[derive(Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "DirectConfig")]
pub struct Config {
    /// Of titles, ingredients and steps.
    terms: [TermList; 3],
}

pub(super) struct Direct {
    features: Features,
    ridge: Matrix,
    /// Of the training recipes that have each tag.
    shares: Vec<f32>,
    head: Head,
    /// What an average title adds to ridge's estimates. It stands in for a missing one.
    by_usual_title: Vec<f32>,
    by_usual_steps: Vec<f32>,
}

fn head_input(ridge: &Matrix, features: &Sparse) -> Vec<f32> {
    features[..MEASURES].iter().map(|&(_, value)| value).chain(ridge.mix(features)).collect()
}

impl Direct {
    fn new(config: &Config, features: Features, ridge: Matrix, shares: Vec<f32>, head: Head) -> Self {
        let [by_usual_title, by_usual_steps] = features.usual_terms(&config.terms).map(|terms| ridge.mix(&terms));
        Self { features, ridge, shares, head, by_usual_title, by_usual_steps }
    }

    pub fn load(config: &Config, tags: usize, path: &Path) -> Result<Self> {
        let features = Features::new(&config.terms);
        let mut checkpoint = Checkpoint::read(path)?;
        let mut take = |name: &str, shape: &[usize]| match checkpoint.0.remove(name) {
            Some((found, values)) if found == shape => Ok(values),
            _ => Err(weights_error(path, format!("it has no {name} of the shape {shape:?}"))),
        };
        let ridge = Matrix { rows: features.width, columns: tags, values: take(RIDGE, &[features.width, tags])? };
        let shares = take(SHARES, &[tags])?;
        let head = Head::new(&shares, &mut Init { rng: stream(0, [0; 3]), device: &Device::flex() });
        Ok(Self::new(config, features, ridge, shares, checkpoint.fill(head, HEAD, path)?))
    }

    pub fn checkpoint(&self) -> Result<Checkpoint> {
        let mut checkpoint = Checkpoint::of(&self.head, HEAD)?;
        let Matrix { rows, columns, values } = &self.ridge;
        checkpoint.0.insert(RIDGE.into(), (vec![*rows, *columns], values.clone()));
        checkpoint.0.insert(SHARES.into(), (vec![*columns], self.shares.clone()));
        Ok(checkpoint)
    }

    /// By tag, for each recipe: the mean over the sizes that it may have.
    pub fn probabilities(&self, recipes: &[Written], stand_ins: &StandIns) -> Result<Vec<Vec<f32>>> {
        let inputs: Vec<_> = recipes.iter().map(|recipe| self.head_inputs(recipe, stand_ins)).collect();
        let all = Vec::from_iter(inputs.iter().flatten().map(Vec::as_slice));
        let outputs = to_host(sigmoid(self.head.forward(&all, &mut Dropout::off())))?;
        let mut rows = outputs.chunks(self.shares.len());
        let mean = |count: usize| {
            let mut mean = vec![0.0; self.shares.len()];
            for row in rows.by_ref().take(count) {
                add_scaled(&mut mean, 1.0 / count as f32, row);
            }
            mean
        };
        Ok(inputs.iter().map(Vec::len).map(mean).collect())
    }

    fn head_inputs(&self, recipe: &Written, stand_ins: &StandIns) -> Vec<Vec<f32>> {
        // Ridge is linear, so the words are read only once.
        let mut by_words = self.ridge.mix(&self.features.terms(recipe));
        if recipe.title.is_none() {
            add_scaled(&mut by_words, 1.0, &self.by_usual_title);
        }
        if recipe.instructions.is_empty() {
            add_scaled(&mut by_words, 1.0, &self.by_usual_steps);
        }
        let input = |sizes| {
            let mut input = head_input(&self.ridge, &measures(recipe, sizes));
            add_scaled(&mut input[MEASURES..], 1.0, &by_words);
            input
        };
        stand_ins.sizes_of(recipe).into_iter().map(input).collect()
    }

    pub fn predict(&self, recipes: &[Written], stand_ins: &StandIns) -> Result<Vec<ScoredTags>> {
        Ok(self.probabilities(recipes, stand_ins)?.iter().map(|row| choose(row)).collect())
    }

    pub fn by_ridge_alone(&self, recipe: &Written) -> Vec<usize> {
        let estimates = self.ridge.mix(&self.features.of(recipe));
        (0..self.shares.len()).filter(|&tag| estimates[tag] + self.shares[tag] > RIDGE_THRESHOLD).collect()
    }
}

/// The likeliest tags, as many as make the expected overlap greatest for the expected union. No threshold is needed.
fn choose(probabilities: &[f32]) -> ScoredTags {
    let mut ranked: ScoredTags = probabilities.iter().copied().enumerate().collect();
    ranked.sort_by(|one, other| other.1.total_cmp(&one.1));
    let mut overlap = 0.0;
    let mut union = probabilities.iter().sum::<f32>();
    let improves = |&(_, probability): &(usize, f32)| {
        let before = overlap / union;
        overlap += probability;
        union = union + 1.0 - probability;
        overlap / union >= before
    };
    ranked.into_iter().take_while(improves).collect()
}

pub(super) fn train(
    declaration: &Declaration,
    tags: &Tags,
    on: &Recipes,
    job: &Job,
) -> Result<(Config, Fitted<Direct>)> {
    let &Declaration { direct: ref settings, seed, checkpoint_seconds, .. } = declaration;
    let config = Config { terms: features::learn(&on.recipes, settings.terms) };
    let features = Features::new(&config.terms);
    let recipes: Vec<Labelled> = on.recipes.par_iter().map(|recipe| (features.of(recipe), tags.ids(recipe))).collect();
    let mut counts = vec![0.5; tags.names.len()];
    for &id in recipes.iter().flat_map(|(_, ids)| ids) {
        counts[id] += 1.0;
    }
    let shares: Vec<f32> = counts.iter().map(|count| count / (recipes.len() as f32 + 1.0)).collect();

    let folds = settings.folds;
    let bar = progress::steps("ridge", ((folds + 1) * shares.len().div_ceil(ridge::LANES)) as u64);
    let ridge_without = |fold: usize| {
        let others = recipes.iter().enumerate().filter(|(place, _)| place % folds != fold).map(|(_, recipe)| recipe);
        ridge::solve(&Vec::from_iter(others), features.width, &shares, settings.ridge, &bar)
    };
    let mut unseen: Vec<_> = recipes.iter().map(|(_, tags)| (Vec::new(), &tags[..])).collect();
    for fold in 0..folds {
        let ridge = ridge_without(fold);
        for place in (fold..recipes.len()).step_by(folds) {
            unseen[place].0 = head_input(&ridge, &recipes[place].0);
        }
    }
    let ridge = ridge_without(folds);
    drop(bar);

    let device = job.hardware.device.clone().autodiff();
    let first = Head::new(&shares, &mut Init { rng: stream(seed, [0; 3]), device: &device });
    let stage = Form::Direct.name();
    let epochs = settings.epochs;
    let rows = &on.rows[..];
    let schedule = Schedule { stage, seed, epochs, batch_size: head::BATCH_SIZE, rows, checkpoint_seconds };
    let optimiser = Optimiser::new(stage, schedule.steps(), head::WEIGHT_DECAY).decaying_only_matrices(&first);
    let task = HeadTask { rows, recipes: unseen, overlap_weight: settings.overlap_weight };
    let work = (settings, seed, rows, job.corpus.catalog()?.edition()?);
    let fitted = fit(&task, &schedule, &work, job, first, optimiser)?;
    let fitted = fitted.map(|head| Direct::new(&config, features, ridge, shares, head.to_device(&Device::flex())));
    Ok((config, fitted))
}

#[test]
fn as_many_tags_are_chosen_as_raise_the_expected_overlap() {
    let chosen = |probabilities: &[f32]| Vec::from_iter(choose(probabilities).into_iter().map(|(id, _)| id));
    assert_eq!(chosen(&[0.1, 0.9, 0.6, 0.3]), [1, 2]);
    assert_eq!(chosen(&[0.2, 0.05, 0.25]), [2, 0]);
}
