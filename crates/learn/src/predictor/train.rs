//! Each epoch hides one ingredient of every training recipe and learns to name it.

use burn::module::Param;
use burn::prelude::*;
use burn::tensor::activation::log_softmax;
use docket_base::document::{self, VersionOne};
use docket_base::{Document, Error, Result};
use docket_corpus::Split;
use docket_receipt::facts::TrainingPass;
use docket_search::{Ingredient, Sets};
use rand::prelude::*;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::network::Network;
use super::{Architecture, CONFIG, Config, MODEL, Predictor, ROOT, WEIGHTS, evaluate};
use crate::checkpoint::Checkpoint;
use crate::coverage::{self, Coverage};
use crate::layers::{Init, RULED_OUT, floats, integers};
use crate::optimise::Optimiser;
use crate::run::{Job, Outcome};
use crate::{Random, Trained};

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Declaration {
    version: VersionOne,
    #[schemars(extend("const" = MODEL))]
    model: String,
    seed: u32,
    /// Train on the training split alone. If false, every record trains and the model gets no score.
    hold_out: bool,
    #[schemars(range(min = 1, max = 10_000))]
    epochs: usize,
    #[schemars(range(min = 1, max = 16_384))]
    batch_size: usize,
    /// Reached after the warm-up, and then lowered in a line to zero.
    #[schemars(range(min = 1e-9, max = 1.0))]
    learning_rate: f64,
    warmup_steps: u32,
    #[schemars(range(min = 0.0, max = 1.0))]
    weight_decay: f32,
    /// The share of recipes that show only some of their other ingredients, as when a cook has typed a few.
    #[schemars(range(min = 0.0, max = 1.0))]
    short_contexts: f64,
    architecture: Architecture,
}

impl Default for Declaration {
    fn default() -> Self {
        Self {
            version: VersionOne::default(),
            model: MODEL.into(),
            seed: 42,
            hold_out: true,
            epochs: 3,
            batch_size: 512,
            learning_rate: 1e-3,
            warmup_steps: 500,
            weight_decay: 0.01,
            short_contexts: 0.25,
            architecture: Architecture::default(),
        }
    }
}

impl Document for Declaration {
    const SCHEMA: &'static str = "predictor-declaration.v1";
}

impl Declaration {
    pub(crate) fn parse(text: &str, origin: &str) -> Result<Self> {
        let declaration: Self = document::parse_toml(text, origin)?;
        declaration.architecture.check(origin)?;
        Ok(declaration)
    }

    fn rate(&self, step: u64, steps: usize) -> f64 {
        let warmed = (step + 1) as f64 / f64::from(self.warmup_steps).clamp(1.0, steps.div_ceil(4) as f64);
        self.learning_rate * warmed.min(1.0) * (1.0 - step as f64 / steps as f64)
    }
}

pub(crate) fn train(declaration: &Declaration, job: &Job) -> Result<Trained> {
    let (sets, vocabulary) = (job.corpus.index()?.sets, &job.corpus.vocabulary);
    let eligible = |row: usize| !declaration.hold_out || job.corpus.is_in(row, Split::Train);
    let rows: Vec<usize> = (0..sets.len()).filter(|&row| eligible(row)).collect();
    if rows.is_empty() || vocabulary.size() < 3 {
        return Err(Error::input(
            "the corpus is too small to train on",
            "it needs training records, and three ingredients or more",
        ));
    }
    let frequency = Sets::collect(rows.iter().map(|&row| sets.get(row))).frequency(vocabulary.size());
    let (network, passes) = fit(declaration, job, &sets, &rows, &frequency, eligible)?;

    let checkpoint = Checkpoint::of(&network, ROOT)?;
    checkpoint.write(&job.folder.join(WEIGHTS))?;
    let config = Config { architecture: declaration.architecture.clone(), vocabulary: vocabulary.names().to_vec() };
    document::write_json(&job.folder.join(CONFIG), &config)?;
    let predictor = Predictor::load(job.folder)?;
    let scores =
        if declaration.hold_out { evaluate::hold_out(&predictor, job, &sets, &frequency)? } else { Vec::new() };

    let in_split = job.receipt.splits.get(Split::Train.name()).copied().unwrap_or(0);
    let checks = vec![coverage::check(&passes, if declaration.hold_out { in_split } else { job.receipt.kept })];
    let outcome = Outcome { parameters: checkpoint.parameters(), passes, scores, ingredient_frequency: frequency };
    Ok(Trained { manifest: job.manifest(MODEL, declaration, outcome)?, checks })
}

fn fit(
    declaration: &Declaration,
    job: &Job,
    sets: &Sets,
    rows: &[usize],
    frequency: &[u32],
    eligible: impl Fn(usize) -> bool,
) -> Result<(Network, Vec<TrainingPass>)> {
    let device = job.hardware.device.clone().autodiff();
    device.seed(declaration.seed.into());
    let mut init = Init { rng: Random::seed_from_u64(declaration.seed.into()), device: &device };
    let mut network = Network::new(&declaration.architecture, frequency.len(), &mut init);
    // Starting from popularity saves the steps that would learn it.
    let log_shares = frequency.iter().map(|&count| ((count as f32 + 0.5) / rows.len() as f32).ln()).collect();
    network.bias = Param::from_tensor(floats(log_shares, [frequency.len()], &device));

    let steps = declaration.epochs * rows.len().div_ceil(declaration.batch_size);
    let (mut optimiser, mut rng, mut passes) =
        (Optimiser::new("training", steps, declaration.weight_decay), init.rng, Vec::new());
    for epoch in 1..=declaration.epochs {
        let (mut coverage, plan) = (Coverage::new(sets), plan(sets, rows, declaration.short_contexts, &mut rng));
        let mut batches: Vec<_> = plan.chunks(declaration.batch_size).collect();
        batches.shuffle(&mut rng);
        for batch in batches {
            let examples: Vec<_> = batch.iter().map(|&(row, shown)| Example::new(row, shown, sets, &mut rng)).collect();
            coverage.step(examples.iter().map(|example| (example.row, example.shuffled.len())));
            let (loss, rate) = (loss(&network, &examples), declaration.rate(optimiser.steps, steps));
            network = optimiser.step(network, loss, examples.len(), rate)?;
        }
        passes.push(coverage.close(MODEL, epoch, optimiser.take_loss()?, sets, &eligible)?);
    }
    Ok((network, passes))
}

/// Each row and how many ingredients it shows, ordered by that number so that batches need little padding.
fn plan(sets: &Sets, rows: &[usize], short_contexts: f64, rng: &mut Random) -> Vec<(usize, usize)> {
    let shown = |&row: &usize| {
        let others = sets.get(row).len() - 1;
        (row, if others > 1 && rng.random_bool(short_contexts) { rng.random_range(1..others) } else { others })
    };
    let mut plan: Vec<_> = rows.iter().map(shown).collect();
    plan.shuffle(rng);
    plan.sort_by_key(|&(_, shown)| shown);
    plan
}

struct Example {
    row: usize,
    /// The target comes first, and then the `shown` ingredients of the context.
    shuffled: Vec<Ingredient>,
    shown: usize,
}

impl Example {
    fn new(row: usize, shown: usize, sets: &Sets, rng: &mut Random) -> Self {
        let mut shuffled = sets.get(row).to_vec();
        shuffled.shuffle(rng);
        Self { row, shuffled, shown }
    }
}

/// Cross-entropy among the ingredients outside the context, as at inference.
fn loss(network: &Network, examples: &[Example]) -> Tensor<1> {
    let contexts: Vec<_> = examples.iter().map(|example| &example.shuffled[1..=example.shown]).collect();
    let logits = network.forward(&contexts);
    let ([batch, vocabulary], device) = (logits.dims(), logits.device());
    let mut bans = vec![0.0; batch * vocabulary];
    for (bans, context) in bans.chunks_mut(vocabulary).zip(contexts) {
        context.iter().for_each(|&id| bans[usize::from(id)] = RULED_OUT);
    }
    let targets = integers(examples.iter().map(|example| example.shuffled[0].into()).collect(), [batch, 1], &device);
    -log_softmax(logits + floats(bans, [batch, vocabulary], &device), 1).gather(1, targets).mean()
}
