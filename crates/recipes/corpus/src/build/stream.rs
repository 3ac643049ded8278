//! Reads on one thread and normalises on all, handing records on in their files' order.

use std::sync::mpsc::sync_channel;

use docket_base::{Error, Result};
use docket_names::Mention;
use docket_search::MAX_LENGTH;
use rayon::prelude::*;

use super::Options;
use crate::catalog::Row;
use crate::families::stable_hash;
use crate::read::{Raw, Source};
use crate::recipe::{DropReason, Recipe, Text};
use crate::tally::Origin;

const BATCH: usize = 256;

/// A record with all the work done that needs no other record.
pub struct Prepared {
    /// Its text has moved to `row`.
    pub recipe: Recipe,
    pub row: Row,
    pub mentions: Vec<Mention>,
    pub has_names: bool,
    pub license: Option<String>,
    pub readable: bool,
    /// Equal for copies of one recipe.
    pub fingerprint: u128,
    /// Zero without a title.
    pub title_hash: u64,
}

pub fn each_record(
    sources: &[Source],
    options: &Options,
    mut take: impl FnMut(Origin, Result<Prepared, DropReason>) -> Result<()>,
) -> Result<()> {
    let (raw_sender, raw_batches) = sync_channel::<Vec<(Origin, Raw)>>(2);
    let (sender, batches) = sync_channel::<Vec<_>>(2);
    std::thread::scope(|scope| {
        let reader = scope.spawn(move || {
            let stopped = |_| Error::unfinished("reading was stopped", "run the same command again");
            let mut batch = Vec::new();
            for (source, file) in (0..).zip(sources) {
                file.read(&options.columns, &mut |number, raw| {
                    batch.push((Origin { source, number }, raw));
                    if batch.len() < BATCH {
                        Ok(())
                    } else {
                        raw_sender.send(std::mem::take(&mut batch)).map_err(stopped)
                    }
                })?;
            }
            raw_sender.send(batch).map_err(stopped)
        });
        scope.spawn(move || {
            let work = |(origin, raw): (Origin, Raw)| (origin, prepare(raw, &sources[origin.source as usize], options));
            raw_batches.into_iter().all(|batch| sender.send(batch.into_par_iter().map(work).collect()).is_ok())
        });
        batches.into_iter().flatten().try_for_each(|(origin, record)| take(origin, record))?;
        reader
            .join()
            .unwrap_or_else(|_| Err(Error::input("a file's reader broke down", "check that each file is whole")))
    })
}

fn prepare(raw: Raw, source: &Source, options: &Options) -> Result<Prepared, DropReason> {
    let mut recipe = raw.into_recipe(&options.columns)?;
    let terms = recipe.terms();
    let normaliser = &options.normaliser;
    let has_names = options.canonical || source.dataset.is_some();
    let mentions: Vec<_> = if has_names {
        terms.iter().map(|name| normaliser.name_mention(name)).collect()
    } else {
        terms.iter().flat_map(|line| normaliser.mentions(line)).collect()
    };
    if mentions.len() > MAX_LENGTH {
        return Err(DropReason::new("too_long", format!("a recipe may have at most {MAX_LENGTH} ingredients")));
    }
    let mut text = std::mem::take(&mut recipe.text);
    text.license = text.license.or_else(|| options.license.clone()).or_else(|| source.license.clone());
    let letters = |title: &String| title.to_lowercase().matches(char::is_alphanumeric).collect::<String>();
    Ok(Prepared {
        recipe,
        mentions,
        has_names,
        license: text.license.clone(),
        readable: text.title.is_some() && !text.steps.is_empty(),
        fingerprint: fingerprint(&text),
        title_hash: text.title.as_ref().map_or(0, |title| stable_hash(letters(title)) as u64),
        row: text.into(),
    })
}

/// A copy has the same lines, in any order or letter case, and the same steps. Without steps, the lines alone say
/// too little, so a copy must also have the same id, title and link.
fn fingerprint(text: &Text) -> u128 {
    let mut lines: Vec<String> = text.lines.iter().map(|line| line.to_lowercase()).collect();
    lines.sort_unstable();
    let labels = if text.steps.is_empty() { [&text.key, &text.title, &text.url] } else { [&None; 3] };
    let labels = labels.into_iter().flatten();
    let parts: Vec<&str> = lines.iter().chain(&text.steps).chain(labels).map(String::as_str).collect();
    stable_hash(parts.join("\n"))
}
