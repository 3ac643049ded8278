//! The direct form: one hidden layer from a recipe's words, time and length to a probability for every tag.

use std::path::Path;

use burn::module::Param;
use burn::prelude::*;
use burn::tensor::activation::{log_sigmoid, relu, sigmoid};
use docket_base::Result;
use docket_corpus::{Written, stems};
use rand::prelude::*;
use rayon::prelude::*;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::tags::Tags;
use super::{Declaration, Form, Guess};
use crate::checkpoint::{Checkpoint, Stored};
use crate::fit::{Fitted, Lesson, Schedule, fit, rise_and_fall};
use crate::layers::{Dense, Init, Noise, floats, to_host};
use crate::optimise::Optimiser;
use crate::run::Job;
use crate::text::{Recipes, Sparse, TermList, Terms};
use crate::{Random, stream};

const ROOT: &str = "network";
const WARMUP_STEPS: u32 = 30;

/// A recipe is told as over or not over each of these, since tags often draw such a line.
const MINUTES: [f32; 12] = [0.0, 5.0, 10.0, 15.0, 20.0, 30.0, 45.0, 60.0, 120.0, 240.0, 480.0, 1440.0];
const LENGTHS: [usize; 10] = [1, 2, 3, 4, 5, 6, 8, 10, 12, 15];
const MEASURES: usize = MINUTES.len() + 2 * LENGTHS.len();
/// Beside a field's words, whose vector has length 1.
const MEASURE_WEIGHT: f32 = 0.3;

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(rename = "DirectSettings")]
pub struct Settings {
    /// The most words to know in each of title, ingredients and steps.
    #[schemars(range(min = 1, max = 50_000))]
    words: usize,
    #[schemars(range(min = 2, max = 4096))]
    hidden: usize,
    #[schemars(range(min = 1, max = 10_000))]
    epochs: usize,
    #[schemars(range(min = 1, max = 4096))]
    batch_size: usize,
    #[schemars(range(min = 1e-9, max = 1.0))]
    learning_rate: f64,
    #[schemars(range(min = 0.0, max = 1.0))]
    weight_decay: f32,
    /// The share of a recipe's words that each showing hides.
    #[schemars(range(min = 0.0, max = 0.9))]
    word_dropout: f64,
    #[schemars(range(min = 0.0, max = 0.9))]
    dropout: f64,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            words: 5000,
            hidden: 256,
            epochs: 24,
            batch_size: 128,
            learning_rate: 0.003,
            weight_decay: 0.01,
            word_dropout: 0.5,
            dropout: 0.5,
        }
    }
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "DirectConfig")]
pub struct Config {
    #[schemars(range(min = 2, max = 4096))]
    hidden: usize,
    /// Of titles, ingredients and steps.
    words: [TermList; 3],
}

#[derive(Module, Debug)]
pub(super) struct Network {
    hidden: Dense,
    output: Dense,
}

impl Network {
    fn forward(&self, recipes: &[&Sparse], noise: &mut Noise) -> Tensor<2> {
        let weight = self.hidden.weight.val();
        let width = weight.dims()[1];
        let mut inputs = vec![0.0; recipes.len() * width];
        for (row, recipe) in inputs.chunks_mut(width).zip(recipes) {
            recipe.iter().for_each(|&(feature, value)| row[feature as usize] = value);
        }
        let hidden = relu(self.hidden.forward(floats(inputs, [recipes.len(), width], &weight.device())));
        self.output.forward(noise.drop(hidden))
    }
}

fn fields(recipe: &Written) -> [Vec<String>; 3] {
    let title = recipe.title.clone().unwrap_or_default();
    [title, recipe.ingredients.join("\n"), recipe.instructions.join("\n")].map(|text| stems(&text))
}

/// Numbers the measures first, and then each field's words from where they start.
struct Features {
    fields: [(u32, Terms); 3],
    width: usize,
}

impl Features {
    fn new(config: &Config) -> Self {
        let mut width = MEASURES;
        let place = |list: &TermList| {
            width += list.0.len();
            ((width - list.0.len()) as u32, Terms::new(list))
        };
        Self { fields: config.words.each_ref().map(place), width }
    }

    fn of(&self, recipe: &Written) -> Sparse {
        let sign = |is_over: bool| if is_over { MEASURE_WEIGHT } else { -MEASURE_WEIGHT };
        // What is not stated is on neither side of any line.
        let minutes = MINUTES.map(|line| recipe.total_minutes.map_or(0.0, |minutes| sign(minutes > line)));
        let lengths = [recipe.ingredients.len(), recipe.instructions.len()]
            .map(|length| LENGTHS.map(|line| if length == 0 { 0.0 } else { sign(length > line) }));
        let words = self.fields.iter().zip(fields(recipe)).flat_map(|((start, terms), words)| {
            terms.weigh(&words).into_iter().map(move |(id, weight)| (start + id, weight))
        });
        (0..).zip(minutes.into_iter().chain(lengths.concat())).chain(words).collect()
    }
}

pub(super) struct Direct {
    network: Network,
    features: Features,
}

impl Direct {
    pub fn load(config: &Config, tags: usize, path: &Path) -> Result<Self> {
        let (features, bytes) = (Features::new(config), docket_base::IoContext::reading(std::fs::read(path), path)?);
        let (stored, device) = (Stored::new(&bytes, path)?, Device::flex());
        let dense = |name: &str, inputs: usize, outputs: usize| -> Result<Dense> {
            Ok(Dense {
                weight: Param::from_tensor(stored.get(&format!("{ROOT}.{name}.weight"), [outputs, inputs], &device)?),
                bias: Param::from_tensor(stored.get(&format!("{ROOT}.{name}.bias"), [outputs], &device)?),
            })
        };
        let (hidden, output) = (dense("hidden", features.width, config.hidden)?, dense("output", config.hidden, tags)?);
        Ok(Self { network: Network { hidden, output }, features })
    }

    pub fn checkpoint(&self) -> Result<Checkpoint> {
        Checkpoint::of(&self.network, ROOT)
    }

    /// A row for each recipe, by tag.
    pub fn probabilities(&self, recipes: &[Written]) -> Result<Vec<f32>> {
        let features: Vec<_> = recipes.iter().map(|recipe| self.features.of(recipe)).collect();
        to_host(sigmoid(self.network.forward(&Vec::from_iter(&features), &mut Noise::off())))
    }

    pub fn guess(&self, recipes: &[Written]) -> Result<Vec<Guess>> {
        let probabilities = self.probabilities(recipes)?;
        Ok(probabilities.chunks(probabilities.len() / recipes.len()).map(choose).collect())
    }
}

/// The likeliest tags, as many as make the expected overlap greatest for the expected union. No threshold is needed.
fn choose(probabilities: &[f32]) -> Guess {
    let mut ranked: Guess = probabilities.iter().copied().enumerate().collect();
    ranked.sort_by(|one, other| other.1.total_cmp(&one.1));
    let (mut overlap, mut union) = (0.0, probabilities.iter().sum::<f32>());
    let improves = |&(_, probability): &(usize, f32)| {
        let before = overlap / union;
        (overlap, union) = (overlap + probability, union + 1.0 - probability);
        overlap / union >= before
    };
    ranked.into_iter().take_while(improves).collect()
}

struct Teacher<'a> {
    settings: &'a Settings,
    rows: &'a [usize],
    /// Each recipe's features and tags.
    recipes: Vec<(Sparse, Vec<usize>)>,
}

pub(super) fn train(
    declaration: &Declaration,
    tags: &Tags,
    on: &Recipes,
    job: &Job,
) -> Result<(Config, Fitted<Direct>)> {
    let (settings, Declaration { seed, checkpoint_seconds, .. }) = (&declaration.direct, declaration);
    let mut texts: [Vec<_>; 3] = Default::default();
    for recipe in on.recipes.par_iter().map(fields).collect::<Vec<_>>() {
        texts.iter_mut().zip(recipe).for_each(|(field, words)| field.push(words));
    }
    let config = Config { hidden: settings.hidden, words: texts.map(|field| TermList::learn(&field, settings.words)) };
    let features = Features::new(&config);
    let recipes: Vec<_> = on.recipes.par_iter().map(|recipe| (features.of(recipe), tags.ids(recipe))).collect();

    let device = job.hardware.device.clone().autodiff();
    device.seed((*seed).into());
    let mut init = Init { rng: stream(*seed, [0; 3]), device: &device };
    let (hidden, output) = (init.dense(features.width, config.hidden), init.dense(config.hidden, tags.names.len()));
    // Starting from each tag's odds saves the steps that would learn them.
    let mut counts = vec![0.5; tags.names.len()];
    recipes.iter().flat_map(|(_, ids)| ids).for_each(|&id| counts[id] += 1.0);
    let odds = counts.iter().map(|count: &f32| (count / (recipes.len() as f32 + 1.0 - count)).ln()).collect();
    let output = Dense { bias: Param::from_tensor(floats(odds, [counts.len()], &device)), ..output };

    let (stage, &Settings { epochs, batch_size, .. }) = (Form::Direct.name(), settings);
    let schedule =
        Schedule { stage, seed: *seed, epochs, batch_size, rows: &on.rows, checkpoint_seconds: *checkpoint_seconds };
    let optimiser = Optimiser::new(stage, schedule.steps(), settings.weight_decay);
    let teacher = Teacher { settings, rows: &on.rows, recipes };
    let fitted = fit(&teacher, &schedule, &(settings, seed, &on.rows), job, Network { hidden, output }, optimiser)?;
    Ok((config, fitted.map(|network| Direct { network: network.to_device(&Device::flex()), features })))
}

impl Lesson for Teacher<'_> {
    type Network = Network;
    type Item = usize;
    type Example = (usize, Sparse);

    const LEAST_SHARE: usize = 64;

    fn plan(&self, rng: &mut Random) -> Vec<usize> {
        let mut plan = Vec::from_iter(0..self.recipes.len());
        plan.shuffle(rng);
        plan
    }

    fn example(&self, recipe: usize, rng: &mut Random) -> Self::Example {
        let ((measures, words), kept) = (self.recipes[recipe].0.split_at(MEASURES), 1.0 - self.settings.word_dropout);
        let words = words.iter().filter(|_| rng.random_bool(kept)).map(|&(id, weight)| (id, weight / kept as f32));
        (recipe, measures.iter().copied().chain(words).collect())
    }

    fn row(&self, (recipe, _): &Self::Example) -> usize {
        self.rows[*recipe]
    }

    fn loss(&self, network: &Network, examples: &[Self::Example], rng: Random) -> Tensor<1> {
        let features: Vec<_> = examples.iter().map(|(_, features)| features).collect();
        let logits = network.forward(&features, &mut Noise::new(self.settings.dropout, rng));
        let [_, tags] = logits.dims();
        let mut signs = vec![-1.0; examples.len() * tags];
        for (row, (recipe, _)) in signs.chunks_mut(tags).zip(examples) {
            self.recipes[*recipe].1.iter().for_each(|&id| row[id] = 1.0);
        }
        -log_sigmoid(floats(signs, logits.dims(), &logits.device()) * logits).sum()
    }

    fn rate(&self, step: u64, steps: usize) -> f64 {
        self.settings.learning_rate * rise_and_fall(step, steps, WARMUP_STEPS)
    }
}

#[test]
fn as_many_tags_are_chosen_as_raise_the_expected_overlap() {
    let chosen = |probabilities: &[f32]| Vec::from_iter(choose(probabilities).into_iter().map(|(id, _)| id));
    assert_eq!(chosen(&[0.1, 0.9, 0.45, 0.3]), [1, 2]);
    assert_eq!(chosen(&[0.2, 0.05, 0.25]), [2, 0]);
}
