//! The steps from a corpus to a package or a demo. Each checks the receipts of its inputs, and signs for its output.

mod export;
pub mod index;
mod output;
mod runs;
mod trainer;

pub use export::export;
pub use output::sign_and_finish;
pub use runs::runs_in;
pub use trainer::{Download, Inputs, Trainer};
