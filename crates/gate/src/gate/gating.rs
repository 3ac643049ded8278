//! A card that words an access request does not gate its repo. Only the Hub's setting does.

use docket_receipt::{Check, CheckName};

use super::Gate;
use crate::fault::{Fault, check};
use docket_license::{CARD, Card};

impl Gate<'_> {
    /// `None` for a card that says nothing of gating.
    pub(super) fn gating(&self, card: Option<&Card>, faults: &mut Vec<Fault>) -> Option<Check> {
        let key = card?.metadata.keys().find(|key| key.starts_with("extra_gated_"))?;
        let Some(gating) = self.gating else {
            let problem = format!("it has `{key}`, but the manifest does not say whether the repo is gated");
            let fix = r#"add gated = "auto", "manual" or false to this repo in the manifest"#;
            faults.push(Fault::new(CheckName::Gating, CARD, problem, fix));
            return Some(check(CheckName::Gating, faults, format!("the card has `{key}`")));
        };
        Some(check(
            CheckName::Gating,
            faults,
            format!("the card has `{key}`, and the manifest sets gating to {gating}"),
        ))
    }
}
