//! A pretrained T5 that training starts from.

use std::path::{Path, PathBuf};

use docket_base::progress::ProgressBar;
use docket_base::{Error, IoContext, Result, document};
use docket_receipt::facts::{BaseFolder, BaseModel, Training};
use docket_receipt::{Sha256, folder};

use super::architecture::Architecture;
use crate::files::{CONFIG, WEIGHTS};

const TOKENIZER: &str = "tokenizer.json";
pub const BASE_FILES: [&str; 3] = [CONFIG, TOKENIZER, WEIGHTS];

pub struct Base {
    pub(super) architecture: Architecture,
    pub(super) tokenizer: serde_json::Value,
    pub(super) weights: PathBuf,
    pub(super) weights_sha256: Sha256,
    source: Result<BaseModel, BaseFolder>,
}

impl Base {
    /// `name` is what the declaration calls it, and `repo` the commit that `folder` is a copy of, if it is one.
    pub fn new(name: &str, folder: &Path, repo: Option<BaseModel>) -> Result<Self> {
        let unusable = |error: Error| {
            let help = "name a T5 of the first design, with config.json, tokenizer.json and model.safetensors, such \
                        as google-t5/t5-small; T5 1.1 and Flan-T5 are of another";
            Error::input(format!("{name} is no base that docket can train: {error}"), help)
        };
        let weights = folder.join(WEIGHTS);
        let tokenizer = folder.join(TOKENIZER);
        let read = || {
            let architecture: Architecture =
                document::parse_json(&document::read_bytes(&folder.join(CONFIG))?, CONFIG)?;
            let tokenizer = serde_json::from_str(&document::read_text(&tokenizer)?).reading(&tokenizer)?;
            Ok((architecture, tokenizer, folder::hash_file(&weights, None, &ProgressBar::hidden())?))
        };
        let (architecture, tokenizer, record) = read().map_err(unusable)?;
        let weights_sha256 = record.sha256.expect("the file was hashed");
        let license = docket_corpus::card_license(folder)?;
        let source = repo.ok_or(BaseFolder { name: name.to_owned(), weights_sha256, license });
        Ok(Self { architecture, tokenizer, weights, weights_sha256, source })
    }

    pub(crate) fn credit(&self, training: &mut Training) {
        training.base_model = self.source.clone().ok();
        training.base_folder = self.source.clone().err();
    }
}
