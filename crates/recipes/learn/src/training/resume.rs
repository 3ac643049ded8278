//! Saving a run in progress, so that the same command carries on after a kill.

use std::fs;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use burn::prelude::*;
use docket_base::output::StagedFile;
use docket_base::{Document, Error, IoContext, Result, document};
use docket_receipt::Sha256;
use docket_receipt::facts::TrainingPass;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::coverage::Coverage;
use super::optimise::{Optimiser, OptimiserState};
use super::run::Job;
use crate::checkpoint::Checkpoint;

const ROOT: &str = "module";

/// What a run has done so far, apart from its tensors.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct Progress {
    pub passes: Vec<TrainingPass>,
    /// The validation score after each pass, where there is one.
    pub validation: Vec<f64>,
    /// Of the pass under way.
    pub coverage: Coverage,
    /// Examples that belong to a held-out split, where the trainer makes its own.
    pub held_out: usize,
    /// Spent by earlier processes.
    pub seconds: f64,
    tally: OptimiserState,
}

impl Document for Progress {
    const SCHEMA: &'static str = "training-progress.v1";
}

/// One file beside the run: a line of JSON, then safetensors. Its name ties it to this very work.
pub struct Checkpointer {
    path: PathBuf,
    interval: Duration,
    saved: Instant,
}

impl Checkpointer {
    pub fn new(job: &Job, declaration: &impl Serialize, interval_seconds: u32) -> Self {
        let work = (declaration, job.corpus.description.records_sha256, &job.hardware.description);
        let path = job.folder.with_file_name(format!(".checkpoint-{}", Sha256::of_json(&work).short()));
        Self { path, interval: Duration::from_secs(interval_seconds.into()), saved: Instant::now() }
    }

    /// The module and the progress as they were saved, or as they are if nothing was.
    pub fn restore<M: Module>(&self, job: &Job, module: M, optimiser: &mut Optimiser) -> Result<(M, Progress)> {
        if !self.path.exists() {
            return Ok((module, Progress::default()));
        }
        let read = || {
            let bytes = fs::read(&self.path).reading(&self.path)?;
            let line_end = bytes.iter().position(|&byte| byte == b'\n').map_or(0, |end| end + 1);
            let (line, tensors) = bytes.split_at(line_end);
            let progress: Progress = document::parse_json(line, self.path.display())?;
            let mut tensors = Checkpoint::parse(tensors, &self.path)?;
            optimiser.restore(progress.tally, &mut tensors, &job.hardware.device);
            docket_base::progress::note(&format!("carrying on from step {}", progress.tally.steps));
            Ok((tensors.fill(module, ROOT, &self.path)?, progress))
        };
        read().map_err(|error: Error| Error::input(error.to_string(), "remove that file to train from the start"))
    }

    pub fn save_if_due(
        &mut self,
        job: &Job,
        module: &impl Module,
        optimiser: &mut Optimiser,
        progress: &Progress,
    ) -> Result<()> {
        if self.saved.elapsed() < self.interval {
            return Ok(());
        }
        let mut tensors = Checkpoint::of(module, ROOT)?;
        optimiser.save(&mut tensors)?;
        let mut line = document::checked_value(progress, self.path.display())?;
        line["tally"] = serde_json::json!(optimiser.state);
        line["seconds"] = (progress.seconds + job.started.elapsed().as_secs_f64()).into();
        let staged = StagedFile::new(&self.path)?;
        staged.holding(format!("{line}\n"))?.holding(tensors.to_bytes())?.replace()?;
        self.saved = Instant::now();
        Ok(())
    }

    pub fn discard(self) -> Result<()> {
        if self.path.exists() { fs::remove_file(&self.path).writing(&self.path) } else { Ok(()) }
    }
}
