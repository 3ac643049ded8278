//! The training loop: epochs of counted batches, shared among the cores, and saved so that a killed run carries on.

use burn::prelude::*;
use docket_base::{Result, output};
use docket_receipt::facts::TrainingPass;
use rand::prelude::*;
use serde::Serialize;

use super::curve;
use super::optimise::Optimiser;
use super::resume::{Checkpointer, Progress};
use super::run::Job;
use super::workers::WorkerPool;
use crate::manifest::TrainingManifest;
use crate::random::{Random, stream};

pub struct Schedule<'a> {
    pub stage: &'a str,
    pub seed: u32,
    pub epochs: usize,
    pub batch_size: usize,
    /// The corpus rows that every epoch must show once.
    pub rows: &'a [usize],
    pub checkpoint_seconds: u32,
}

impl Schedule<'_> {
    pub fn steps(&self) -> usize {
        self.epochs * self.rows.len().div_ceil(self.batch_size)
    }
}

/// What a model learns from.
pub trait TrainingTask: Sync {
    type Network: Module;
    /// A few bytes, from which an example is made when its batch comes up.
    type Item: Copy;
    type Example: Sync;

    /// With fewer, starting a worker costs more than it saves.
    const MIN_EXAMPLES_PER_WORKER: usize;

    /// One epoch's items, to be cut into batches.
    fn plan(&self, rng: &mut Random) -> Vec<Self::Item>;

    fn example(&self, item: Self::Item, rng: &mut Random) -> Self::Example;

    /// The example's row in the corpus.
    fn row(&self, example: &Self::Example) -> usize;

    /// How many of its row's ingredients it was made from, for a model that takes them one by one.
    fn slots(&self, _: &Self::Example) -> Option<usize> {
        None
    }

    /// The loss, summed over the examples.
    fn loss(&self, network: &Self::Network, examples: &[Self::Example], rng: Random) -> Tensor<1>;

    /// The learning rate at `step` of `steps`.
    fn rate(&self, step: u64, steps: usize) -> f64;

    /// A figure for the curve, if there are cases to make it from.
    fn validate(&self, _: &Self::Network) -> Result<Option<f64>> {
        Ok(None)
    }
}

pub struct Fitted<N> {
    pub network: N,
    pub log: TrainingLog,
}

impl<N> Fitted<N> {
    pub fn map<M>(self, wrap: impl FnOnce(N) -> M) -> Fitted<M> {
        Fitted { network: wrap(self.network), log: self.log }
    }
}

/// How a fit went. Its saved state is kept until the whole run is done.
pub struct TrainingLog {
    progress: Progress,
    checkpointer: Checkpointer,
}

impl TrainingLog {
    pub fn passes(&self) -> Vec<TrainingPass> {
        self.progress.passes.clone()
    }

    pub fn draw(&self, job: &Job, validation: &'static str) -> Result<()> {
        let losses = self.progress.passes.iter().map(|pass| pass.loss).collect();
        let picture = curve::draw(&[("training loss", losses), (validation, self.progress.validation.clone())]);
        output::create(&job.folder.join("curve.svg"), picture)
    }

    /// Adds the time of any earlier process to the manifest, and removes the saved states.
    pub fn close(logs: impl IntoIterator<Item = Self>, manifest: &mut TrainingManifest) -> Result<()> {
        let mut earlier_seconds: f64 = 0.0;
        for log in logs {
            earlier_seconds = earlier_seconds.max(log.progress.seconds);
            log.checkpointer.discard()?;
        }
        manifest.training.seconds += earlier_seconds;
        Ok(())
    }
}

/// Trains `first` on `task`, from the last checkpoint if there is one.
///
/// On the CPU every random number comes from the seed, the epoch and the step, so a resumed run ends with the same
/// weights as an unbroken one. `work` identifies the checkpoint. It must hold everything that affects the result,
/// apart from the corpus's ingredient sets and the device, which are added to it.
pub fn fit<L: TrainingTask>(
    task: &L,
    schedule: &Schedule,
    work: &impl Serialize,
    job: &Job,
    first: L::Network,
    mut optimiser: Optimiser,
) -> Result<Fitted<L::Network>> {
    let Schedule { stage, seed, epochs, batch_size, rows, checkpoint_seconds } = *schedule;
    let mut checkpointer = Checkpointer::new(job, work, checkpoint_seconds);
    let sets = &job.corpus.index()?.sets;
    let steps = schedule.steps();
    let mut eligible = vec![false; sets.len()];
    for &row in rows.iter() {
        eligible[row] = true;
    }
    let (mut network, mut progress) = checkpointer.restore(job, first, &mut optimiser)?;
    // For a GPU's dropout, which would otherwise draw its first masks again after a kill.
    job.hardware.device.seed(u64::from(seed) + (optimiser.state.steps << 32));
    let workers = WorkerPool::new(&job.hardware.device, batch_size / L::MIN_EXAMPLES_PER_WORKER)?;

    for epoch in progress.passes.len() + 1..=epochs {
        let mut rng = stream(seed, [epoch, 0, 0]);
        let plan = task.plan(&mut rng);
        let mut batches: Vec<_> = plan.chunks(batch_size).collect();
        batches.shuffle(&mut rng);
        let done = optimiser.state.steps as usize - (epoch - 1) * (steps / epochs);
        for (step, batch) in (1..).zip(batches).skip(done) {
            let mut rng = stream(seed, [epoch, step, 0]);
            let examples: Vec<_> = batch.iter().map(|&item| task.example(item, &mut rng)).collect();
            let visit = |example| {
                let row = task.row(example);
                (row, task.slots(example).unwrap_or_else(|| sets.get(row).len()))
            };
            progress.coverage.step(examples.iter().map(visit));
            let gradients = workers.gradients(&network, &examples, |network, share, number| {
                task.loss(network, share, stream(seed, [epoch, step, 1 + number]))
            });
            let rate = task.rate(optimiser.state.steps, steps);
            network = optimiser.step(network, gradients, examples.len(), rate)?;
            checkpointer.save_if_due(job, &network, &mut optimiser, &progress)?;
        }
        let coverage = std::mem::take(&mut progress.coverage);
        let loss = optimiser.take_loss()?;
        progress.passes.push(coverage.close(stage, epoch, loss, sets, |row| eligible[row])?);
        progress.validation.extend(task.validate(&network.valid())?);
    }
    Ok(Fitted { network: network.valid(), log: TrainingLog { progress, checkpointer } })
}

/// A share of the top rate: rising over `warmup` steps, or a quarter of all, and falling in a line to zero.
pub fn rise_and_fall(step: u64, steps: usize, warmup: u32) -> f64 {
    let warmup = f64::from(warmup).min(steps.div_ceil(4) as f64).max(1.0);
    ((step + 1) as f64 / warmup).min(1.0) * (1.0 - step as f64 / steps as f64)
}
