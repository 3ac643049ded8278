//! The few bytes a record that stay in memory until the vocabulary is settled.

use docket_base::Result;
use docket_receipt::facts::CorpusSource;
use docket_search::{Details, Ingredient, Sets};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::stream::Prepared;
use crate::catalog::Writer;
use crate::folder::Records;
use crate::names::TermCounts;
use crate::recipe::DropReason;
use crate::tally::{DropLog, Origin};
use crate::{Vocabulary, families};

struct Entry {
    origin: Origin,
    details: Details,
    title_hash: u64,
    /// Where its terms end in `Intake::terms`.
    end: usize,
    license: Option<u32>,
    generated: bool,
}

#[derive(Default)]
pub struct Intake {
    entries: Vec<Entry>,
    terms: Vec<u32>,
    fingerprints: FxHashSet<u128>,
    languages: Vec<String>,
    licenses: FxHashMap<String, u32>,
}

impl Intake {
    /// The record's id, or `None` if it is a copy of an earlier one.
    pub fn add(&mut self, origin: Origin, record: &mut Prepared, terms: &mut TermCounts) -> Option<u32> {
        if !self.fingerprints.insert(record.fingerprint) {
            return None;
        }
        self.terms.extend(record.mentions.drain(..).map(|mention| terms.count(mention, record.has_names)));
        let id = self.entries.len() as u32;
        let recipe = &record.recipe;
        let fresh = self.licenses.len() as u32;
        let language = recipe.language.as_ref().and_then(|code| self.language(code));
        self.entries.push(Entry {
            origin,
            details: Details::new(id, recipe.minutes, recipe.servings, language, record.readable),
            title_hash: record.title_hash,
            end: self.terms.len(),
            license: record.license.take().map(|license| *self.licenses.entry(license).or_insert(fresh)),
            generated: recipe.generated,
        });
        Some(id)
    }

    fn language(&mut self, code: &String) -> Option<u8> {
        let position = self.languages.iter().position(|known| known == code).unwrap_or(self.languages.len());
        let number = u8::try_from(position + 1).ok()?;
        if position == self.languages.len() {
            self.languages.push(code.clone());
        }
        Some(number)
    }

    /// Turns terms into ingredients, drops the records that are left with none, and puts the rest in row order.
    pub fn finish(
        self,
        ids: &[Option<Ingredient>],
        vocabulary: Vocabulary,
        sources: &mut [CorpusSource],
        tally: &mut DropLog,
        catalog: &Writer,
    ) -> Result<Records> {
        let Self { entries, terms, fingerprints, languages, licenses } = self;
        drop(fingerprints);
        let licenses: FxHashMap<u32, String> =
            licenses.into_iter().map(|(license, number)| (number, license)).collect();
        let mut slots = Vec::with_capacity(terms.len());
        let mut rows = Vec::new();
        let mut set = Vec::new();
        let mut start = 0;
        for entry in &entries {
            set.extend(terms[start..entry.end].iter().filter_map(|&term| ids[term as usize]));
            set.sort_unstable();
            set.dedup();
            start = entry.end;
            if set.is_empty() {
                tally.drop_record(
                    entry.origin,
                    DropReason::new("no_match", "no line names an ingredient of the vocabulary"),
                )?;
                catalog.remove(entry.details.id)?;
                continue;
            }
            let source = &mut sources[entry.origin.source as usize];
            source.kept += 1;
            match entry.license.map(|number| &licenses[&number]) {
                Some(license) if source.licenses.contains(license) => {}
                Some(license) => drop(source.licenses.insert(license.clone())),
                None => source.unlicensed += 1,
            }
            rows.push((slots.len()..slots.len() + set.len(), entry));
            slots.append(&mut set);
        }
        drop(terms);
        let order =
            |(set, entry): &(std::ops::Range<usize>, &Entry)| (set.len(), &slots[set.clone()], entry.details.id);
        rows.par_sort_unstable_by_key(order);
        let sets = Sets::collect(rows.iter().map(|(set, _)| &slots[set.clone()]));
        let titles: Vec<u64> = rows.iter().map(|(_, entry)| entry.title_hash).collect();
        let details = rows.iter().map(|(_, entry)| entry.details).collect();
        let generated = rows.iter().any(|(_, entry)| entry.generated);
        drop((rows, slots));
        drop(entries);
        Ok(Records {
            splits: families::assign(&sets, &titles, &vocabulary),
            sets,
            details,
            vocabulary,
            languages,
            generated,
        })
    }
}
