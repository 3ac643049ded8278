//! The owner's signed word that sources with no known licence may be published.

use std::collections::BTreeSet;
use std::path::Path;

use docket_base::{Error, Result};
use docket_gate::Data;
use docket_license::License;
use docket_receipt::facts::Authorisation;
use docket_receipt::{Draft, Inventory, Kind, Receipt, Recorder, folder};

/// Which of a dataset's sources to sign for.
pub enum Sources {
    /// Every one whose terms are unstated, or unknown to docket.
    All,
    /// These, as the gate names them.
    Named(Vec<String>),
}

/// Signs that `sources` of the `dataset` folder may be published under `license`, for the reason in `statement`.
pub fn authorise(
    recorder: &Recorder,
    dataset: &Path,
    sources: Sources,
    license: &License,
    statement: String,
) -> Result<(Authorisation, Receipt)> {
    let workspace = recorder.workspace();
    let index = workspace.receipt_for(Kind::Index, &folder::inventory(dataset)?, dataset)?;
    let ledger = workspace.ledger()?;
    let data = Data::behind(&[index.id], &ledger, &workspace.trust(&ledger)?);
    let Some((corpus, data)) = data.and_then(|data| Some((data.corpus()?, data))) else {
        let message = format!("the corpus receipt behind {} is missing", dataset.display());
        return Err(Error::refused(message, "restore it to receipts/"));
    };
    let doubtful: BTreeSet<_> = data.doubtful(license).map(|source| source.name.clone()).collect();
    if doubtful.is_empty() {
        let message = format!("every source of {} states terms that docket knows", dataset.display());
        return Err(Error::input(message, "no authorisation is needed, and none can overrule a stated licence"));
    }
    let sources = match sources {
        Sources::All => doubtful.iter().cloned().collect(),
        Sources::Named(names) => names,
    };
    if let Some(name) = sources.iter().find(|name| !doubtful.contains(*name)) {
        let help = format!("these are: {}", Vec::from_iter(doubtful).join(", "));
        return Err(Error::input(format!("{name:?} is not a source with unstated or unknown terms"), help));
    }
    let facts = Authorisation { sources, license: license.to_string(), statement };
    let receipt = recorder.record(Draft { evidence: vec![corpus], ..Draft::new(facts.clone(), Inventory::new()) })?;
    Ok((facts, receipt))
}
