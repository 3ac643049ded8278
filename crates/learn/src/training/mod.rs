//! What training any model needs: a device, the loop, the optimiser, resuming, and the run's manifest.

pub(crate) mod coverage;
mod crew;
mod curve;
mod declare;
mod device;
mod fit;
mod optimise;
mod resume;
mod run;

pub(crate) use coverage::Coverage;
pub(crate) use declare::declare;
pub use device::{DeviceChoice, Hardware};
pub(crate) use fit::{Fitted, Lesson, Log, Schedule, fit, rise_and_fall};
pub(crate) use optimise::{Gradients, Optimiser};
pub(crate) use resume::{Progress, Saver};
pub use run::Trained;
pub(crate) use run::{Job, Outcome, settings};
