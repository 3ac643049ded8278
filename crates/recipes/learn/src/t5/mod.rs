//! The sequence-to-sequence model that both tags and writes.

mod architecture;
mod base;
mod model;
mod network;
mod settings;
#[cfg(test)]
mod tests;
mod train;
mod weights;

pub(crate) use architecture::Architecture;
pub use base::{BASE_FILES, Base};
pub(crate) use model::{Config, Pair, SEPARATOR, Seq2Seq, joined, likeliest};
pub(crate) use network::{END, EncoderOutput, KvCache, PAD};
pub(crate) use settings::Settings;
pub(crate) use train::{Sample, TrainingPlan, train};
