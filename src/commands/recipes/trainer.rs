//! What `train` and `experiment` share: from a declaration to a signed run.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};

use docket_base::output::{StagedFolder, parent_of};
use docket_base::{Error, Result, document};
use docket_corpus::Corpus;
use docket_learn::embedding::{ENCODER_FILES, Model, Plan};
use docket_learn::{BASE_FILES, Base, Declaration, DeviceChoice, Hardware, Trained, TrainingManifest};
use docket_receipt::facts::Training;
use docket_receipt::{Facts, Kind, Receipt, ReceiptId, Recorder, RepoKind, folder};
use serde_json::{Value, json};

use super::inputs::{ChemistryFiles, Located, built_in, runs_in};
use super::sign_and_finish;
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

pub struct Trainer<'a> {
    context: &'a Context,
    options: Options,
    corpus: Corpus,
    corpus_receipt: Receipt,
    recorder: Recorder,
    /// A process can open a GPU only once.
    hardware: OnceCell<Result<Hardware>>,
}

impl<'a> Trainer<'a> {
    pub fn new(context: &'a Context, options: Options) -> Result<Self> {
        let path = context.input(&options.corpus);
        let corpus = Corpus::open(&path)?;
        let recorder = context.recorder()?;
        let corpus_receipt = context.workspace.receipt_for(Kind::Corpus, &folder::inventory(&path)?, &path)?;
        Ok(Self { context, options, corpus, corpus_receipt, recorder, hardware: OnceCell::new() })
    }

    /// Fills in what a declaration takes from the command line.
    pub fn complete(&self, declaration: &mut Declaration) -> Result<()> {
        let Declaration::Embedding(plan) = declaration else { return Ok(()) };
        let chemistry = || self.options.chemistry.read(self.context, &self.corpus.vocabulary);
        plan.accept(&self.corpus, chemistry)
    }

    /// The run in `path` and its receipt, if it is of this corpus and of these `settings`.
    pub fn finished(&self, settings: &Value, path: &Path) -> Result<(Training, Receipt)> {
        let workspace = &self.context.workspace;
        let manifest = TrainingManifest::read(path)?;
        let message = format!("{} is a run of another declaration, corpus or chemistry table", path.display());
        let another = Error::refused(message, "docket never overwrites: remove it, or choose another --out");
        if manifest.training.declaration != *settings
            || manifest.corpus_sha256 != self.corpus.description.records_sha256
        {
            return Err(another);
        }
        let receipt = workspace.receipt_for(Kind::Training, &folder::inventory(path)?, path)?;
        let is_this_corpus = |source: &&Receipt| source.files == self.corpus_receipt.files;
        if manifest.is_of_text() && !workspace.ledger()?.lineage([receipt.id]).iter().any(is_this_corpus) {
            return Err(another);
        }
        Ok((manifest.training, receipt))
    }

    pub fn train(&self, mut declaration: Declaration, out: &Path) -> Result<(Training, Receipt)> {
        let Facts::Corpus(facts) = &self.corpus_receipt.facts else { unreachable!("that kind was asked for") };
        let staged = StagedFolder::new(out)?;
        let mut evidence = vec![self.corpus_receipt.id];
        let base = self.fetch_base(&declaration)?;
        // Held until training ends, because dropping it may delete the downloaded copy.
        let _encoder;
        if let Declaration::Embedding(plan) = &mut declaration {
            evidence.extend(self.find_parts(plan, out)?);
            _encoder = self.fetch_encoder(plan)?;
        }
        let cpu;
        let hardware = if matches!(declaration, Declaration::Embedding(_) | Declaration::Topics(_)) {
            cpu = Hardware::choose(DeviceChoice::Cpu)?;
            &cpu
        } else {
            let choice = match self.options.device {
                Device::Auto => DeviceChoice::Auto,
                Device::Cpu => DeviceChoice::Cpu,
                Device::Gpu => DeviceChoice::Gpu,
            };
            self.hardware.get_or_init(|| Hardware::choose(choice)).as_ref().map_err(Clone::clone)?
        };
        report::note(&format!("training on {} ({})", hardware.description.kind, hardware.description.name));
        let Trained { manifest, checks } =
            declaration.train(&self.corpus, facts, hardware, base.as_ref().map(|(_, base)| base), staged.path())?;
        let receipt = sign_and_finish(&self.recorder, staged, manifest.training.clone(), checks, evidence)?;
        Ok((manifest.training, receipt))
    }

    /// Looks beside `out` for signed runs of the models that this one is made from.
    fn find_parts(&self, plan: &mut Plan, out: &Path) -> Result<Vec<ReceiptId>> {
        let mut evidence = Vec::new();
        for part in plan.declaration.parts() {
            let mut siblings = runs_in(parent_of(out))?.into_iter();
            let found = siblings.find_map(|path| Some((self.finished(&json!(part), &path).ok()?, path)));
            let Some(((training, receipt), path)) = found else {
                report::note(&format!("no run of {} is beside it, so that is trained too", part.model.name()));
                continue;
            };
            report::note(&format!("taking {} from {}", part.model.name(), path.display()));
            plan.base_model = plan.base_model.take().or(training.base_model);
            plan.siblings.push((part.model, path));
            evidence.push(receipt.id);
        }
        Ok(evidence)
    }

    fn fetch_base(&self, declaration: &Declaration) -> Result<Option<(Located, Base)>> {
        let Some((name, revision)) = declaration.base() else { return Ok(None) };
        let wanted = |path: &docket_receipt::RepoPath| BASE_FILES.contains(&&**path);
        let located = Located::find(self.context, name.as_ref(), RepoKind::Model, revision, wanted)?;
        let base = Base::new(name, &located.path, located.source.clone())?;
        Ok(Some((located, base)))
    }

    /// A copy from the Hub lasts as long as the value that is returned.
    fn fetch_encoder(&self, plan: &mut Plan) -> Result<Option<Located>> {
        if plan.siblings.iter().any(|(model, _)| *model == Model::TextEmbed) {
            return Ok(None);
        }
        let Some(name) = &plan.declaration.encoder else { return Ok(None) };
        let revision = plan.declaration.revision.as_deref();
        let wanted = |path: &docket_receipt::RepoPath| ENCODER_FILES.contains(&&**path);
        let encoder = Located::find(self.context, name.as_ref(), RepoKind::Model, revision, wanted)?;
        plan.encoder = Some(encoder.path.clone());
        plan.base_model = encoder.source.clone();
        Ok(Some(encoder))
    }
}
