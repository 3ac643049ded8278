//! What a package owes to the pretrained model that it started from.

use docket_base::{Error, Result};
use docket_receipt::facts::Training;

use super::license::LICENSE;

/// Licences that let an adaptation go out under the package's.
const COMPATIBLE: [&str; 8] =
    ["apache-2.0", "mit", "bsd-2-clause", "bsd-3-clause", "cc0-1.0", "unlicense", "cc-by-4.0", LICENSE];

/// The base's name with its revision, and its licence.
fn of(training: &Training) -> Option<(String, Option<&String>)> {
    let from_hub = training
        .base_model
        .as_ref()
        .map(|base| (format!("`{}` at revision `{}`", base.id, base.revision), base.license.as_ref()));
    from_hub.or(training.base_folder.as_ref().map(|base| {
        let name = format!("the model in `{}`, whose weights have SHA-256 `{}`", code(&base.name), base.weights_sha256);
        (name, base.license.as_ref())
    }))
}

pub fn check_license(training: &Training) -> Result<()> {
    match of(training) {
        Some((name, license)) if !license.is_some_and(|id| COMPATIBLE.contains(&&*id.to_lowercase())) => {
            let license = license.map_or("no stated licence".into(), |id| format!("the licence {id}"));
            let message = format!("the run started from {name}, with {license}, and a package is under {LICENSE}");
            Err(Error::refused(
                message,
                format!("train from a model whose card states one of {}", COMPATIBLE.join(", ")),
            ))
        }
        _ => Ok(()),
    }
}

/// A sentence for the card.
pub fn credit(training: &Training) -> Option<String> {
    let (name, license) = of(training)?;
    Some(format!(" Training changed the weights of {name}, which its makers offer under `{}`.", license?))
}

/// Someone's text, made safe for a span of code.
pub(super) fn code(text: &str) -> String {
    text.replace(['|', '`', '<', '\n'], " ")
}
