//! Loads a model by the name in its manifest.

use std::path::Path;

use docket_base::Result;

use crate::manifest::TrainingManifest;
use crate::text::TextModel;
use crate::{tagger, topics, writer};

/// The model of a run or package, or `None` if it is not one that reads text.
pub(crate) fn load_text_model(folder: &Path) -> Result<Option<Box<dyn TextModel>>> {
    let Ok(manifest) = TrainingManifest::read(folder) else { return Ok(None) };
    Ok(Some(match manifest.training.model.as_str() {
        tagger::MODEL => Box::new(tagger::Tagger::load(folder)?),
        topics::MODEL => Box::new(topics::TopicModel::load(folder)?),
        writer::MODEL => Box::new(writer::Writer::load(folder)?),
        _ => return Ok(None),
    }))
}
