use std::path::{Path, PathBuf};

use docket_base::output::StagedFolder;
use docket_base::progress::HumanCount;
use docket_base::{Result, document};
use docket_corpus::Corpus;
use docket_learn::{Declaration, DeviceChoice, Hardware, Trained, score_line};
use docket_receipt::{Facts, Kind, folder};
use serde_json::json;

use super::inputs::built_in;
use super::{closing_lines, sign_and_finish};
use crate::context::Context;
use crate::report::{self, Report};

/// Train the model that a declaration describes, and sign for the run
#[derive(clap::Args)]
pub struct Args {
    /// A TOML file, or a built-in one: predictor, predictor-quick, predictor-reference, predictor-starter, ranker,
    /// ranker-reference
    declaration: PathBuf,
    /// A folder that `corpus build` wrote
    #[arg(long, value_name = "DIR")]
    corpus: PathBuf,
    /// The new run folder
    #[arg(long, value_name = "RUN")]
    out: PathBuf,
    #[arg(long, value_enum, default_value = "auto", ignore_case = true)]
    device: Device,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Device {
    /// A real GPU if there is one, or else the CPU
    Auto,
    Cpu,
    /// A real GPU, or else a slow software adapter
    Gpu,
}

impl Args {
    pub fn run(self, context: &Context) -> Result<Report> {
        let declaration = read_declaration(context, &self.declaration)?;
        let (corpus_folder, out) = (context.input(&self.corpus), context.output(&self.out));
        let (corpus, notary) = (Corpus::open(&corpus_folder)?, context.workspace.notary()?);
        let staged = StagedFolder::new(&out)?;
        let evidence =
            context.workspace.receipt_for(Kind::Corpus, &folder::inventory(&corpus_folder)?, &corpus_folder)?;
        let Facts::Corpus(corpus_facts) = &evidence.facts else { unreachable!("a receipt of that kind was asked for") };
        let hardware = Hardware::choose(match self.device {
            Device::Auto => DeviceChoice::Auto,
            Device::Cpu => DeviceChoice::Cpu,
            Device::Gpu => DeviceChoice::Gpu,
        })?;
        report::note(&format!("training on {} ({})", hardware.description.kind, hardware.description.name));
        let Trained { manifest, checks } = declaration.train(&corpus, corpus_facts, &hardware, staged.path())?;
        let training = manifest.training;
        let receipt = sign_and_finish(&notary, staged, training.clone(), checks, vec![evidence.id])?;

        let (model, parameters) = (&training.model, HumanCount(training.parameters));
        let mut lines = vec![format!(
            "Trained {}: a {model} of {parameters} parameters, in {:.1} s",
            out.display(),
            training.seconds
        )];
        lines.extend(training.scores.iter().map(|score| format!("  {}", score_line(score, training.generated))));
        if training.scores.is_empty() {
            lines.push("  no recipe was held out and scored, so it has no quality score".into());
        }
        let mut json = json!(training);
        (json["run"], json["receipt"]) = (json!(out.display().to_string()), json!(receipt.id));
        Ok(Report::from_lines(json, lines.into_iter().chain(closing_lines(&receipt))))
    }
}

/// The file, or where there is none, the built-in declaration of that name.
fn read_declaration(context: &Context, typed: &Path) -> Result<Declaration> {
    let (path, name) = (context.input(typed), typed.strip_prefix("training").unwrap_or(typed).with_extension("toml"));
    match built_in(&name).filter(|_| !path.is_file()) {
        Some(text) => Declaration::parse(text, &format!("the built-in {}", name.display())),
        None => Declaration::parse(&document::read_text(&path)?, &path.display().to_string()),
    }
}
