//! Each epoch hides part of every training recipe and learns to name it.

use burn::module::Param;
use burn::prelude::*;
use docket_base::{Error, Result, document, output};
use docket_corpus::Split;
use docket_search::Sets;
use rand::prelude::*;

use super::declaration::{Declaration, Protocol};
use super::examples::{self, Example};
use super::network::Network;
use super::{CONFIG, Config, MODEL, Predictor, ROOT, WEIGHTS, evaluate};
use crate::checkpoint::Checkpoint;
use crate::crew::Crew;
use crate::layers::{Init, Noise, floats};
use crate::optimise::Optimiser;
use crate::resume::{Progress, Saver};
use crate::run::{Job, Outcome};
use crate::{Trained, coverage, curve, stream};

struct Trainer<'a> {
    declaration: &'a Declaration,
    job: &'a Job<'a>,
    sets: &'a Sets<'a>,
    rows: Vec<usize>,
    frequency: Vec<u32>,
}

pub(crate) fn train(declaration: &Declaration, job: &Job) -> Result<Trained> {
    let (sets, vocabulary) = (&job.corpus.index()?.sets, &job.corpus.vocabulary);
    let rows: Vec<usize> = (0..sets.len()).filter(|&row| is_eligible(declaration, job, row)).collect();
    if rows.is_empty() || vocabulary.size() < 3 {
        let help = "it needs training records, and three ingredients or more";
        return Err(Error::input("the corpus is too small to train on", help));
    }
    let frequency = Sets::collect(rows.iter().map(|&row| sets.get(row))).frequency(vocabulary.size());
    let trainer = Trainer { declaration, job, sets, rows, frequency };
    let mut saver = Saver::new(job, declaration, declaration.checkpoint_seconds);
    let (network, Progress { passes, validation, seconds, .. }) = trainer.fit(&mut saver)?;

    let checkpoint = Checkpoint::of(&network, ROOT)?;
    checkpoint.write(&job.folder.join(WEIGHTS))?;
    let config = Config { architecture: declaration.architecture.clone(), vocabulary: vocabulary.names().to_vec() };
    document::write_json(&job.folder.join(CONFIG), &config)?;
    let losses = passes.iter().map(|pass| pass.loss).collect();
    let picture = curve::draw(&[("training loss", losses), ("validation recall@10", validation)]);
    output::create(&job.folder.join("curve.svg"), picture)?;
    let (predictor, frequency) = (Predictor::load(job.folder)?, trainer.frequency);
    let scores = if declaration.hold_out { evaluate::hold_out(&predictor, job, sets, &frequency)? } else { Vec::new() };

    let in_split = job.receipt.splits.get(Split::Train.name()).copied().unwrap_or(0);
    let checks = vec![coverage::check(&passes, if declaration.hold_out { in_split } else { job.receipt.kept })];
    let outcome = Outcome { parameters: checkpoint.parameters(), passes, scores, ingredient_frequency: frequency };
    let mut manifest = job.manifest(MODEL, declaration, outcome)?;
    manifest.training.seconds += seconds;
    saver.discard()?;
    Ok(Trained { manifest, checks })
}

fn is_eligible(declaration: &Declaration, job: &Job, row: usize) -> bool {
    !declaration.hold_out || job.corpus.is_in(row, Split::Train)
}

impl Trainer<'_> {
    fn first_network(&self) -> Network {
        let Self { declaration, frequency, .. } = self;
        let device = self.job.hardware.device.clone().autodiff();
        device.seed(declaration.seed.into());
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

    /// All chance comes from the seed, the epoch and the step, so a resumed run repeats an unbroken one.
    fn fit(&self, saver: &mut Saver) -> Result<(Network, Progress)> {
        let Self { declaration, job, sets, .. } = *self;
        let Declaration { seed, batch_size, protocol, .. } = *declaration;
        let steps_an_epoch = self.rows.len().div_ceil(batch_size);
        let steps = declaration.epochs * steps_an_epoch;
        let mut optimiser = Optimiser::new("training", steps, declaration.weight_decay);
        let (mut network, mut progress) = saver.restore(job, self.first_network(), &mut optimiser)?;
        let crew = Crew::new(&job.hardware.device, batch_size)?;
        let validation = if declaration.hold_out { evaluate::for_the_curve(job, sets) } else { Vec::new() };

        for epoch in progress.passes.len() + 1..=declaration.epochs {
            let mut rng = stream(seed, [epoch, 0, 0]);
            let plan = examples::plan(declaration, sets, &self.rows, &mut rng);
            let mut batches: Vec<_> = plan.chunks(batch_size).collect();
            batches.shuffle(&mut rng);
            let done = optimiser.tally.steps as usize - (epoch - 1) * steps_an_epoch;
            for (step, batch) in (1..).zip(batches).skip(done) {
                let mut rng = stream(seed, [epoch, step, 0]);
                let examples: Vec<_> = batch.iter().map(|&showing| Example::new(showing, sets, &mut rng)).collect();
                progress.coverage.step(examples.iter().map(|example| (example.row, example.shuffled.len())));
                let gradients = crew.gradients(&network, &examples, |network, share, number| {
                    let contexts: Vec<_> = share.iter().map(Example::context).collect();
                    let mut noise =
                        Noise::new(declaration.architecture.dropout, stream(seed, [epoch, step, 1 + number]));
                    examples::loss(network.forward(&contexts, &mut noise), share, protocol)
                });
                let rate = declaration.rate(optimiser.tally.steps, steps);
                network = optimiser.step(network, gradients, examples.len(), rate)?;
                saver.save_if_due(job, &network, &mut optimiser, &progress)?;
            }
            let (coverage, loss) = (std::mem::take(&mut progress.coverage), optimiser.take_loss()?);
            progress.passes.push(coverage.close(MODEL, epoch, loss, sets, |row| is_eligible(declaration, job, row))?);
            progress.validation.extend(evaluate::recall(&network.valid(), &validation)?);
        }
        Ok((network, progress))
    }
}
