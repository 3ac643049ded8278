//! Manifest, policy, card, licence file and declared JSON must all tell the same story.

use std::collections::BTreeMap;

use docket_receipt::{Check, CheckName, Inventory, RepoPath};

use super::Gate;
use crate::fault::{Fault, check};
use crate::json_fields::Fields;
use crate::policy::Admission;
use docket_license::License;
use docket_license::is_license_file;
use docket_license::{CARD, Card};

impl Gate<'_> {
    pub(super) fn licensing(
        &self,
        admission: &Admission,
        card: Option<&Card>,
        texts: &BTreeMap<RepoPath, String>,
        files: &Inventory,
        faults: &mut Vec<Fault>,
    ) -> Vec<Check> {
        let license = self.license;
        let name = &self.policy.name;
        let stated = card.map(Card::licenses).unwrap_or_default();
        let others = stated.iter().filter(|other| !license.covers(other) && stated.len() > 1);
        for forbidden in others.chain([license]).filter(|license| !admission.permits(license)) {
            let problem = format!("it permits {}, not {forbidden}", self.policy.rules.licenses.join(", "));
            let fix = format!("release under one of those, or add this one to `licenses` in policies/{name}.toml");
            faults.push(Fault::new(CheckName::License, format!("policy {name}"), problem, fix));
        }
        if card.is_some() || !files.contains_key(CARD) {
            faults.extend(self.card_fault(card, &stated));
        }
        let records = self.json_faults(texts, files, faults);
        let wording = self.wording(&stated, texts, faults);

        let json = self.policy.rules.json.iter().filter(|rule| !rule.license.is_empty()).map(|rule| &*rule.file);
        let agreeing: Vec<&str> = ["manifest", "policy", "card"].into_iter().chain(json).collect();
        let mut checks =
            vec![check(CheckName::License, faults, format!("{license} in {}", agreeing.join(", "))), wording];
        checks.extend(
            (records > 0).then(|| {
                check(CheckName::FileRecords, faults, format!("{records} against the files that they describe"))
            }),
        );
        checks
    }

    fn card_fault(&self, card: Option<&Card>, stated: &[License]) -> Option<Fault> {
        let license = self.license;
        let named = stated.iter().map(ToString::to_string).collect::<Vec<_>>().join(", ");
        let problem = match stated.iter().find(|stated| license.covers(stated)) {
            Some(found) if found.hub_id == "other" && found.name.is_none() => {
                "`license: other` needs a `license_name`".to_owned()
            }
            Some(_) => return None,
            None if card.is_none() => "it is missing, and the card is where the Hub reads the licence".to_owned(),
            None if stated.is_empty() => "its front matter names no licence".to_owned(),
            None if license.is_spelled(&named) => format!("the Hub does not take the spelling {named}"),
            None => format!("it names {named}, but the manifest names {license}"),
        };
        let name = license.name.as_ref().map(|name| format!(" and `license_name: {name}`")).unwrap_or_default();
        let fix = format!("write `license: {}`{name} in the front matter, or correct the manifest", license.hub_id);
        Some(Fault::new(CheckName::License, CARD, problem, fix))
    }

    /// Returns how many file records were compared.
    fn json_faults(&self, texts: &BTreeMap<RepoPath, String>, files: &Inventory, faults: &mut Vec<Fault>) -> usize {
        let mut compared = 0;
        for rule in &self.policy.rules.json {
            let fields = match texts.get(&rule.file).map(|text| Fields::read(text, rule)) {
                Some(Ok(fields)) => fields,
                Some(Err(problem)) => {
                    faults.push(Fault::new(
                        CheckName::License,
                        &rule.file,
                        problem,
                        "correct the file, or the policy's [[json]] rule",
                    ));
                    continue;
                }
                None => continue,
            };
            for (stated, pointer) in fields.licenses.iter().filter(|(stated, _)| !self.license.is_spelled(stated)) {
                let problem = format!("{pointer} names {stated}, but the manifest names {}", self.license);
                faults.push(Fault::new(CheckName::License, &rule.file, problem, "make the two agree"));
            }
            compared += fields.records.len();
            for record in fields.records {
                if !files.get(record.path.as_str()).is_some_and(|file| file.is_same(&record.stated)) {
                    let problem = format!("its record of {} does not match the folder", record.path);
                    faults.push(Fault::new(CheckName::FileRecords, &rule.file, problem, "generate it again"));
                }
            }
        }
        compared
    }

    fn wording(&self, stated: &[License], texts: &BTreeMap<RepoPath, String>, faults: &mut Vec<Fault>) -> Check {
        let license = self.license;
        let mut compared = Vec::new();
        for (path, text) in texts.iter().filter(|(path, _)| is_license_file(path)) {
            if self.policy.rules.except.wording.contains(path) {
                continue;
            }
            compared.push(&**path);
            let is_second_licence = stated.len() > 1 && stated.iter().any(|other| other.departure(text).is_none());
            if !is_second_licence && let Some(departure) = license.departure(text) {
                let problem = match License::of_text(text) {
                    Some(found) => format!("it is the text of {found}, not {license}"),
                    None => format!("it is not the wording of {license}: {departure}"),
                };
                let fix = format!(
                    "replace it with `docket license {license}`, or name it under `wording` in the policy's [except]"
                );
                faults.push(Fault::new(CheckName::LicenseText, path, problem, fix));
            }
        }
        match license.spdx() {
            _ if compared.is_empty() => {
                Check::not_checked(CheckName::LicenseText, "there is no licence file, or the policy excepts it")
            }
            None => Check::not_checked(CheckName::LicenseText, format!("docket has no legal code for {license}")),
            Some(spdx) => check(
                CheckName::LicenseText,
                faults,
                format!("{} against the wording of {}", compared.join(", "), spdx.name),
            ),
        }
    }
}
