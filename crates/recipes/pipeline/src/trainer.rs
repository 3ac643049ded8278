//! From a declaration to a signed run.

use std::any::Any;
use std::cell::OnceCell;
use std::path::{Path, PathBuf};

use docket_base::output::{StagedFolder, parent_of};
use docket_base::{Error, Result};
use docket_corpus::{Chemistry, Corpus, Vocabulary};
use docket_learn::embedding::{ENCODER_FILES, Model, Plan};
use docket_learn::{BASE_FILES, Base, Declaration, DeviceChoice, Hardware, Trained, TrainingManifest};
use docket_receipt::facts::{BaseModel, Training};
use docket_receipt::{Facts, Kind, Receipt, ReceiptId, Recorder, folder};
use serde_json::{Value, json};

use crate::{runs_in, sign_and_finish};

/// What training needs from its caller, beyond the corpus.
pub trait Inputs {
    /// The `files` of the pretrained model `name`, which is a folder or a Hub repo.
    fn model(&self, name: &str, revision: Option<&str>, files: &[&str]) -> Result<Download>;
    /// The table of compounds, if the user gave one.
    fn chemistry(&self, vocabulary: &Vocabulary) -> Result<Option<Chemistry>>;
    /// Tells the user how training is going about its work.
    fn note(&self, text: &str);
}

/// A pretrained model on this disk.
pub struct Download {
    pub path: PathBuf,
    /// The commit that it is a copy of, if it came from a Hub.
    pub source: Option<BaseModel>,
    /// Whatever must stay alive for `path` to exist.
    pub guard: Box<dyn Any>,
}

pub struct Trainer<I> {
    inputs: I,
    device: DeviceChoice,
    corpus: Corpus,
    corpus_receipt: Receipt,
    recorder: Recorder,
    /// A process can open a GPU only once.
    hardware: OnceCell<Result<Hardware>>,
}

impl<I: Inputs> Trainer<I> {
    /// The corpus must match a trusted receipt.
    pub fn new(recorder: Recorder, corpus_folder: &Path, device: DeviceChoice, inputs: I) -> Result<Self> {
        let corpus = Corpus::open(corpus_folder)?;
        let files = folder::inventory(corpus_folder)?;
        let corpus_receipt = recorder.workspace().receipt_for(Kind::Corpus, &files, corpus_folder)?;
        Ok(Self { inputs, device, corpus, corpus_receipt, recorder, hardware: OnceCell::new() })
    }

    /// Fills in what a declaration takes from the inputs.
    pub fn complete(&self, declaration: &mut Declaration) -> Result<()> {
        let Declaration::Embedding(plan) = declaration else { return Ok(()) };
        let chemistry = || self.inputs.chemistry(&self.corpus.vocabulary);
        plan.accept(&self.corpus, chemistry)
    }

    /// The run in `path` and its receipt, if it is of this corpus and of these `settings`.
    pub fn finished(&self, settings: &Value, path: &Path) -> Result<(Training, Receipt)> {
        let workspace = self.recorder.workspace();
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

    /// Trains into the new folder `out`, and signs for it.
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
            self.hardware.get_or_init(|| Hardware::choose(self.device)).as_ref().map_err(Clone::clone)?
        };
        self.inputs.note(&format!("training on {} ({})", hardware.description.kind, hardware.description.name));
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
                self.inputs.note(&format!("no run of {} is beside it, so that is trained too", part.model.name()));
                continue;
            };
            self.inputs.note(&format!("taking {} from {}", part.model.name(), path.display()));
            plan.base_model = plan.base_model.take().or(training.base_model);
            plan.siblings.push((part.model, path));
            evidence.push(receipt.id);
        }
        Ok(evidence)
    }

    fn fetch_base(&self, declaration: &Declaration) -> Result<Option<(Download, Base)>> {
        let Some((name, revision)) = declaration.base() else { return Ok(None) };
        let download = self.inputs.model(name, revision, &BASE_FILES)?;
        let base = Base::new(name, &download.path, download.source.clone())?;
        Ok(Some((download, base)))
    }

    /// A copy from the Hub lasts as long as the value that is returned.
    fn fetch_encoder(&self, plan: &mut Plan) -> Result<Option<Download>> {
        if plan.siblings.iter().any(|(model, _)| *model == Model::TextEmbed) {
            return Ok(None);
        }
        let Some(name) = &plan.declaration.encoder else { return Ok(None) };
        let revision = plan.declaration.revision.as_deref();
        let encoder = self.inputs.model(name, revision, &ENCODER_FILES)?;
        plan.encoder = Some(encoder.path.clone());
        plan.base_model = encoder.source.clone();
        Ok(Some(encoder))
    }
}
