//! Each epoch hides part of every training recipe and learns to name it.

use burn::module::Param;
use burn::prelude::*;
use docket_base::{Error, Result, document};
use docket_corpus::Split;
use docket_search::Sets;

use super::declaration::{Declaration, MODEL, Protocol};
use super::evaluate;
use super::examples::{self, Example, PlannedExample};
use super::model::{Config, Predictor, ROOT};
use super::network::Network;
use crate::checkpoint::Checkpoint;
use crate::completion::EncodedCase;
use crate::files::{CONFIG, WEIGHTS};
use crate::layers::{Dropout, Init, floats};
use crate::random::{Random, stream};
use crate::training::{Fitted, Job, Optimiser, RunResult, Schedule, Trained, TrainingLog, TrainingTask, coverage, fit};

struct PredictorTask<'a> {
    declaration: &'a Declaration,
    job: &'a Job<'a>,
    sets: &'a Sets<'a>,
    rows: Vec<usize>,
    frequency: Vec<u32>,
    validation: Vec<EncodedCase>,
}

pub(crate) fn train(declaration: &Declaration, job: &Job) -> Result<Trained> {
    let sets = &job.corpus.index()?.sets;
    let vocabulary = &job.corpus.vocabulary;
    let rows: Vec<usize> =
        (0..sets.len()).filter(|&row| !declaration.hold_out || job.corpus.is_in(row, Split::Train)).collect();
    if rows.is_empty() || vocabulary.size() < 3 {
        let help = "it needs training records, and three ingredients or more";
        return Err(Error::input("the corpus is too small to train on", help));
    }
    let frequency = Sets::collect(rows.iter().map(|&row| sets.get(row))).frequency(vocabulary.size());
    let validation = if declaration.hold_out { evaluate::for_the_curve(job, sets) } else { Vec::new() };
    let task = PredictorTask { declaration, job, sets, rows, frequency, validation };
    let Declaration { seed, epochs, batch_size, checkpoint_seconds, .. } = *declaration;
    let schedule = Schedule { stage: MODEL, seed, epochs, batch_size, rows: &task.rows, checkpoint_seconds };
    let optimiser = Optimiser::new("training", schedule.steps(), declaration.weight_decay);
    let Fitted { network, log } = fit(&task, &schedule, declaration, job, task.first_network(), optimiser)?;

    let checkpoint = Checkpoint::of(&network, ROOT)?;
    checkpoint.write(&job.folder.join(WEIGHTS))?;
    let config = Config { architecture: declaration.architecture.clone(), vocabulary: vocabulary.names().to_vec() };
    document::write_json(&job.folder.join(CONFIG), &config)?;
    log.draw(job, "validation recall@10")?;
    let predictor = Predictor::load(job.folder)?;
    let frequency = task.frequency;
    let passes = log.passes();
    let scores = if declaration.hold_out { evaluate::hold_out(&predictor, job, sets, &frequency)? } else { Vec::new() };

    let in_split = job.receipt.splits.get(Split::Train.name()).copied().unwrap_or(0);
    let checks = vec![coverage::check(&passes, if declaration.hold_out { in_split } else { job.receipt.kept })];
    let result = RunResult { parameters: checkpoint.parameters(), passes, scores, ingredient_frequency: frequency };
    let mut manifest = job.manifest(MODEL, declaration, result)?;
    TrainingLog::close([log], &mut manifest)?;
    Ok(Trained { manifest, checks })
}

impl PredictorTask<'_> {
    fn first_network(&self) -> Network {
        let Self { declaration, frequency, .. } = self;
        let device = self.job.hardware.device.clone().autodiff();
        let mut init = Init { rng: stream(declaration.seed, [0; 3]), device: &device };
        let mut network = Network::new(&declaration.architecture, frequency.len(), &mut init);
        if declaration.protocol == Protocol::Reference {
            return network.with_equal_layers(&declaration.architecture, &mut init);
        }
        // Starting from popularity saves the steps that would learn it.
        let log_shares = frequency.iter().map(|&count| ((count as f32 + 0.5) / self.rows.len() as f32).ln()).collect();
        network.bias = Param::from_tensor(floats(log_shares, [frequency.len()], &device));
        network
    }
}

impl TrainingTask for PredictorTask<'_> {
    type Network = Network;
    type Item = PlannedExample;
    type Example = Example;

    const MIN_EXAMPLES_PER_WORKER: usize = 32;

    fn plan(&self, rng: &mut Random) -> Vec<PlannedExample> {
        examples::plan(self.declaration, self.sets, &self.rows, rng)
    }

    fn example(&self, planned: PlannedExample, rng: &mut Random) -> Example {
        Example::new(planned, self.sets, rng)
    }

    fn row(&self, example: &Example) -> usize {
        example.row
    }

    fn slots(&self, example: &Example) -> Option<usize> {
        Some(example.shuffled.len())
    }

    fn loss(&self, network: &Network, examples: &[Example], rng: Random) -> Tensor<1> {
        let contexts: Vec<_> = examples.iter().map(Example::context).collect();
        let mut dropout = Dropout::new(self.declaration.architecture.dropout, rng);
        examples::loss(network.forward(&contexts, &mut dropout), examples, self.declaration.protocol)
    }

    fn rate(&self, step: u64, steps: usize) -> f64 {
        self.declaration.rate(step, steps)
    }

    fn validate(&self, network: &Network) -> Result<Option<f64>> {
        evaluate::recall(network, &self.validation)
    }
}
