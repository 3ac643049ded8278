//! What training any model needs: a device, the loop, the optimiser, resuming, and the run's manifest.

pub(crate) mod coverage;
mod curve;
mod declare;
mod device;
mod fit;
mod optimise;
mod resume;
mod run;
mod workers;

pub(crate) use coverage::Coverage;
pub(crate) use declare::declare;
pub use device::{DeviceChoice, Hardware};
pub(crate) use fit::{Fitted, Schedule, TrainingLog, TrainingTask, fit, rise_and_fall};
pub(crate) use optimise::{Gradients, Optimiser};
pub(crate) use resume::{Checkpointer, Progress};
pub use run::Trained;
pub(crate) use run::{Job, RunResult, settings};
