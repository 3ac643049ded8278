//! Comparing a dataset folder with its corpus. It uses nothing from [`crate::dataset`], so a mistake there shows here.

mod files;
mod rows;
mod search;

use std::collections::BTreeSet;
use std::path::Path;

use docket_base::progress::{self, counted};
use docket_base::{Error, Result, document};
use docket_corpus::Corpus;
use docket_links::{Linker, summarise};
use docket_receipt::{Check, CheckName, Inventory, facts};
use docket_search::Ranker;
use rayon::prelude::*;

use crate::format::*;
use files::Files;

pub struct Verified {
    pub facts: facts::Index,
    pub files: Inventory,
    pub checks: Vec<Check>,
}

fn differs(what: impl std::fmt::Display) -> Error {
    Error::refused(
        format!("the dataset differs from its corpus: {what}"),
        "if the folder, the corpus or the link rules were changed since, run `docket index build` again",
    )
}

fn expect(holds: bool, what: &str) -> Result<()> {
    if holds { Ok(()) } else { Err(differs(what)) }
}

/// Stops at the first difference. `ranker` is tried beside the heuristic.
pub fn verify(corpus: &Corpus, linker: &Linker, ranker: &Ranker, root: &Path) -> Result<Verified> {
    let manifest: DatasetManifest = document::read_json(&root.join(DATASET_MANIFEST))?;
    let files = Files::open(root, &manifest)?;
    let stated: IngredientIndex = document::read_json(&files.path(INDEX)?)?;
    let index = corpus.index()?;
    let description = &corpus.description;
    let records = index.sets.len();
    let slots = index.sets.slots().len();
    expect([stated.n_recipes, manifest.records as usize, stated.n_slots] == [records, records, slots], "its counts")?;
    expect(stated.vocabulary == description.vocabulary, "its vocabulary")?;
    expect(stated.ingredient_frequency == index.sets.frequency(stated.vocabulary.len()), "its frequencies")?;
    expect(manifest.generated == description.generated, "whether it is generated")?;

    let text: TextManifest = document::parse_json(&files.unpack(&stated.text_manifest)?, "text-shards.json.gz")?;
    let shards = [text.shards.len(), stated.url_shards.len(), stated.link_shards.len()];
    expect(shards == [TEXT_ROWS, LINK_ROWS, LINK_ROWS].map(|rows| records.div_ceil(rows)), "its number of shards")?;
    let packed = docket_browser::pack::read(&files.unpack(&stated.search)?).ok_or_else(|| differs(PACK))?;
    expect(packed.sets.len() == records, PACK)?;

    let linker = manifest.links.map(|_| linker);
    let comparison = rows::Comparison::new(corpus, &index, linker, &files, (&stated, &text), &packed)?;
    let bar = progress::steps("verifying", records as u64);
    let parts =
        (0..records.div_ceil(TABLE_ROWS)).into_par_iter().with_max_len(1).map(|part| comparison.part(part, &bar));
    let seen = parts.try_reduce(rows::Seen::default, |all, part| Ok(all.and(part)))?;
    let sources = stated.credits.clone();
    let credited = |(at, it): (usize, &facts::TextSource)| seen.credits.get(&at) == Some(&it.records);
    expect(sources.iter().enumerate().all(credited), "its count of each source's records")?;
    let named: BTreeSet<_> = sources.iter().map(|source| &source.name).collect();
    expect(stated.source_names.iter().all(|name| named.contains(name)), "its source names")?;
    let offered = seen.links.len();
    let links = summarise(seen.links);
    expect(links == manifest.links, "the digest of its links")?;
    let queries = search::compare(&index, &comparison.rows, &packed, ranker)?;

    let files = files.finish()?;
    let rows = format!(
        "{} and {} in the Parquet, arrays and search file",
        counted(seen.rows, "row"),
        counted(seen.slots, "slot")
    );
    let checks = vec![
        Check::new(
            CheckName::Files,
            files.len() == manifest.files.len() + 1,
            format!("{} against the manifest", counted(files.len(), "file")),
        ),
        Check::new(CheckName::Rows, (seen.rows, seen.slots) == (records, slots), format!("{rows}, against the corpus")),
        Check::new(
            CheckName::Shards,
            seen.shards == shards.iter().sum::<usize>(),
            format!(
                "{} with only the corpus's titles, lines and addresses, and {}",
                counted(seen.shards, "shard"),
                counted(offered, "card link")
            ),
        ),
        Check::new(
            CheckName::Search,
            queries > 0,
            format!("{queries} searches of the search file equal those of the corpus"),
        ),
    ];
    let facts =
        facts::Index { records: records as u64, slots: slots as u64, sources, links, generated: manifest.generated };
    Ok(Verified { facts, files, checks })
}
