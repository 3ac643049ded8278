//! The options that `train` and `experiment` share.

use std::path::{Path, PathBuf};

use docket_base::{Result, document};
use docket_corpus::{Chemistry, Vocabulary};
use docket_learn::DeviceChoice;
use docket_pipeline::{Download, Inputs, Trainer};
use docket_receipt::{RepoKind, RepoPath};

use super::inputs::{ChemistryFiles, Located, built_in};
use crate::context::Context;
use crate::report;

#[derive(clap::Args)]
pub struct Options {
    /// A folder that `corpus build` wrote
    #[arg(long, value_name = "DIR")]
    corpus: PathBuf,
    /// Embeddings and topics always train on the CPU
    #[arg(long, value_enum, default_value = "auto", ignore_case = true)]
    device: Device,
    #[command(flatten)]
    chemistry: ChemistryFiles,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Device {
    /// A real GPU if there is one, or else the CPU
    Auto,
    Cpu,
    /// A real GPU, or else a slow software adapter
    Gpu,
}

/// The text of a file, or where there is none, of the built-in one of that name; and its name for errors.
pub fn read_declared(context: &Context, typed: &Path) -> Result<(String, String)> {
    let path = context.input(typed);
    let name = typed.strip_prefix("training").unwrap_or(typed).with_extension("toml");
    if let Some(text) = built_in(&name)
        && !path.is_file()
    {
        return Ok((text.to_owned(), format!("the built-in {}", name.display())));
    }
    Ok((document::read_text(&path)?, path.display().to_string()))
}

impl Options {
    pub fn trainer(self, context: &Context) -> Result<Trainer<impl Inputs>> {
        let device = match self.device {
            Device::Auto => DeviceChoice::Auto,
            Device::Cpu => DeviceChoice::Cpu,
            Device::Gpu => DeviceChoice::Gpu,
        };
        let inputs = CommandLine { context, chemistry: self.chemistry };
        Trainer::new(context.recorder()?, &context.input(&self.corpus), device, inputs)
    }
}

struct CommandLine<'a> {
    context: &'a Context,
    chemistry: ChemistryFiles,
}

impl Inputs for CommandLine<'_> {
    fn model(&self, name: &str, revision: Option<&str>, files: &[&str]) -> Result<Download> {
        let wanted = |path: &RepoPath| files.contains(&&**path);
        let located = Located::find(self.context, name.as_ref(), RepoKind::Model, revision, wanted)?;
        Ok(Download { path: located.path.clone(), source: located.source.clone(), guard: Box::new(located) })
    }

    fn chemistry(&self, vocabulary: &Vocabulary) -> Result<Option<Chemistry>> {
        self.chemistry.read(self.context, vocabulary)
    }

    fn note(&self, text: &str) {
        report::note(text);
    }
}
