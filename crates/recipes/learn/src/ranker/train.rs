//! Supervised listwise training, then REINFORCE. Every record is the source of one query in each pass.

use std::collections::BTreeMap;
use std::sync::mpsc::sync_channel;
use std::time::Instant;

use docket_base::{Error, Result, document};
use docket_corpus::Split;
use docket_receipt::facts::TrainingPass;
use docket_receipt::{Check, CheckName};
use docket_search::{Index, Ranker};
use rand::prelude::*;
use rayon::prelude::*;

use super::declaration::{Declaration, MODEL};
use super::evaluate::{Evaluator, Report};
use super::lists::Negatives;
use super::network::{Batch, Network};
use super::policy::{self, EVALUATION, Policy, SEARCH_CONFIG, SearchConfig, probes};
use super::queries::{Protocol, QuerySampler, split_of};
use crate::layers::{Init, to_host};
use crate::random::Random;
use crate::training::{Checkpointer, Gradients, Job, Optimiser, RunResult, Trained, coverage};

const SELECTION: &str = "recipe_selection.json";
const WEIGHT_DECAY: f32 = 1e-4;
const MOST_PASSES: usize = 32;

/// Batches that are made together, on every core, while the ones before them train.
const BATCHES_AHEAD: usize = 16;

pub(crate) fn train(declaration: &Declaration, job: &Job) -> Result<Trained> {
    let index = job.corpus.index()?;
    let frequency = &job.corpus.description.frequency;
    let sampler = QuerySampler::new(&index, frequency);
    let negatives = match declaration.protocol {
        Protocol::Kitchen => Negatives::pooled(&index, frequency, declaration.pool_size),
        Protocol::Reference => Negatives::sampled(&index),
    };
    let device = job.hardware.device.clone().autodiff();
    let mut init = Init { rng: Random::seed_from_u64(declaration.seed.into()), device: &device };
    let mut network = Network::new(index.details.iter().any(|details| details.minutes().is_some()), &mut init);
    let mut trainer = Trainer {
        declaration,
        job,
        index: &index,
        sampler: &sampler,
        negatives: &negatives,
        rng: init.rng,
        passes: Vec::new(),
        held_out: 0,
        earlier_seconds: 0.0,
        checkpointers: Vec::new(),
    };

    let mut rankers = vec![Ranker::Heuristic];
    let mut probe_scores = BTreeMap::new();
    let mut stage_seconds = BTreeMap::new();
    let first = network.values()?;
    let mut unmoved = 0;
    for (policy, rate) in Policy::LEARNED.into_iter().zip([declaration.supervised_rate, declaration.reinforce_rate]) {
        let started = Instant::now();
        network = trainer.stage(network, policy, rate, rankers.get(Policy::Supervised as usize))?;
        stage_seconds.insert(policy, started.elapsed().as_millis() as f64 / 1000.0);
        unmoved += usize::from(network.values()? == first);
        probe_scores.insert(policy, to_host(network.scores(probes()))?);
        policy.save(job.folder, network.values()?)?;
        rankers.push(policy.load(job.folder)?);
    }

    let negatives = if declaration.protocol == Protocol::Kitchen { &Negatives::Retrieved } else { &negatives };
    let evaluator = Evaluator { declaration, sampler: &sampler, negatives, rankers };
    let selection = evaluator.select();
    document::write_json(&job.folder.join(SELECTION), &selection)?;
    document::write_json(
        &job.folder.join(SEARCH_CONFIG),
        &SearchConfig { selected_policy: selection.policy, probe_scores },
    )?;
    let report = Report { test: evaluator.test(), selection, stage_seconds, generated: job.receipt.generated };
    document::write_json(&job.folder.join(EVALUATION), &report)?;

    let Trainer { passes, held_out, earlier_seconds, checkpointers, .. } = trainer;
    let queries: u64 = passes.iter().map(|pass| pass.examples_seen).sum();
    let mut checks = vec![
        coverage::check(&passes, job.receipt.kept),
        Check::new(
            CheckName::HeldOutQueries,
            held_out == 0,
            format!("{held_out} of {queries} training pantries hash to a held-out split"),
        ),
        Check::new(
            CheckName::Learning,
            unmoved == 0,
            format!("{unmoved} of 2 policies still have their first weights"),
        ),
        report.operational_check(),
    ];
    checks.extend(policy::check(job.folder)?);
    let parameters = first[1..].iter().map(|values| values.len() as u64).sum();
    let result = RunResult { parameters, passes, scores: report.scores(), ingredient_frequency: frequency.clone() };
    let mut manifest = job.manifest(MODEL, declaration, result)?;
    manifest.training.seconds += earlier_seconds;
    checkpointers.into_iter().try_for_each(Checkpointer::discard)?;
    Ok(Trained { manifest, checks })
}

struct Trainer<'a> {
    declaration: &'a Declaration,
    job: &'a Job<'a>,
    index: &'a Index<'a>,
    sampler: &'a QuerySampler<'a>,
    negatives: &'a Negatives<'a>,
    rng: Random,
    passes: Vec<TrainingPass>,
    held_out: usize,
    /// Spent before the run was killed.
    earlier_seconds: f64,
    /// One for each stage begun. A resumed run repeats the end of each from its last checkpoint.
    checkpointers: Vec<Checkpointer>,
}

/// A batch, and for each list its source's row and length and its pantry's split.
type PreparedBatch = (Batch, Vec<(usize, usize, Split)>);

impl Trainer<'_> {
    fn stage(&mut self, network: Network, policy: Policy, rate: f64, anchor: Option<&Ranker>) -> Result<Network> {
        let sets = &self.index.sets;
        let batch_size = self.declaration.batch_size;
        let steps = sets.len().div_ceil(batch_size);
        let epochs = (self.declaration.min_steps as usize).div_ceil(steps).clamp(1, MOST_PASSES);
        let mut optimiser = Optimiser::new(policy.name(), epochs * steps, WEIGHT_DECAY);
        let mut checkpointer =
            Checkpointer::new(self.job, &(self.declaration, policy), self.declaration.checkpoint_seconds);
        let (mut network, mut progress) = checkpointer.restore(self.job, network, &mut optimiser)?;
        self.earlier_seconds = self.earlier_seconds.max(progress.seconds);
        progress.seconds = self.earlier_seconds;
        let mut rows: Vec<usize> = (0..sets.len()).collect();
        for epoch in 1..=epochs {
            rows.shuffle(&mut self.rng);
            let plan: Vec<(&[usize], u64)> = rows.chunks(batch_size).map(|rows| (rows, self.rng.random())).collect();
            // Finished passes are still planned, which keeps the generator where an unbroken run has it.
            if epoch <= progress.passes.len() {
                continue;
            }
            let plan = &plan[optimiser.state.steps as usize - (epoch - 1) * steps..];
            let this = &*self;
            network = std::thread::scope(|scope| {
                let (sender, batches) = sync_channel::<Vec<Result<PreparedBatch>>>(1);
                let make = move |part: &[(&[usize], u64)]| {
                    part.par_iter().map(|&(rows, seed)| this.prepare_batch(rows, seed, anchor)).collect()
                };
                scope.spawn(move || plan.chunks(BATCHES_AHEAD).all(|part| sender.send(make(part)).is_ok()));
                batches.into_iter().flatten().try_fold(network, |network, prepared| {
                    let (batch, sources) = prepared?;
                    progress.coverage.step(sources.iter().map(|&(row, length, _)| (row, length)));
                    progress.held_out += sources.iter().filter(|(.., split)| *split != Split::Train).count();
                    // REINFORCE draws its actions on the device.
                    this.job.hardware.device.seed(u64::from(this.declaration.seed) << 32 | optimiser.state.steps);
                    let loss = network.loss(batch);
                    let spent = if this.declaration.decay {
                        optimiser.state.steps as f64 / (epochs * steps) as f64
                    } else {
                        0.0
                    };
                    let gradients = Gradients::of(&network, loss);
                    let network = optimiser.step(network, gradients, sources.len(), rate * (1.0 - spent))?;
                    checkpointer.save_if_due(this.job, &network, &mut optimiser, &progress)?;
                    Ok::<_, Error>(network)
                })
            })?;
            let coverage = std::mem::take(&mut progress.coverage);
            let loss = optimiser.take_loss()?;
            progress.passes.push(coverage.close(policy.name(), epoch, loss, sets, |_| true)?);
        }
        self.held_out += progress.held_out;
        self.passes.extend(progress.passes);
        self.checkpointers.push(checkpointer);
        Ok(network)
    }

    fn prepare_batch(&self, rows: &[usize], seed: u64, anchor: Option<&Ranker>) -> Result<PreparedBatch> {
        let mut rng = Random::seed_from_u64(seed);
        let mut batch = Batch::default();
        let mut sources = Vec::new();
        for &row in rows {
            let query = self.sampler.training_query(self.declaration.protocol, row, &mut rng).ok_or_else(|| {
                Error::input(
                    "the corpus has too few ingredients to keep training queries apart from held-out ones",
                    "add recipes",
                )
            })?;
            batch.push(&self.negatives.list(self.index, row, &query, &mut rng), anchor);
            sources.push((row, self.index.sets.get(row).len(), split_of(&query)));
        }
        Ok((batch, sources))
    }
}
