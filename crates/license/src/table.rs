//! The table of licences, from `licenses.toml`.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;

/// What a licence asks of someone who publishes the text under another.
#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Conditions {
    None,
    Credit,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Row {
    spdx: Option<String>,
    conditions: Option<Conditions>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Table {
    hub: BTreeMap<String, Row>,
    others: BTreeMap<String, Row>,
}

static TABLE: LazyLock<Table> =
    LazyLock::new(|| toml::from_str(include_str!("../licenses.toml")).expect("the tests read the same table"));

pub(crate) fn hub_ids() -> impl Iterator<Item = &'static str> {
    TABLE.hub.keys().map(String::as_str)
}

/// The Hub's id for a Hub or SPDX id in lower case.
pub(crate) fn hub_id(id: &str) -> Option<&'static str> {
    let (hub_id, _) = TABLE.hub.iter().find(|(hub_id, row)| *hub_id == id || row.spdx.as_deref() == Some(id))?;
    Some(hub_id)
}

pub(crate) fn spdx_id(id: &str) -> &str {
    TABLE.hub.get(id).and_then(|row| row.spdx.as_deref()).unwrap_or(id)
}

pub(crate) fn conditions(id: &str) -> Option<Conditions> {
    TABLE.hub.get(id).or_else(|| TABLE.others.get(id))?.conditions
}
