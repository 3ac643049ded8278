//! The index of a corpus under a model: built once, kept in a file, and built again if that is stale or damaged.

use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};

use docket_base::{IoContext, Result, progress};
use docket_corpus::{Catalog, Corpus, cache};
use xxhash_rust::xxh3::{Xxh3, xxh3_64};

use super::declaration::MODEL;
use super::index::{self, FORMAT, Index};
use super::index_file::IndexFile;
use super::model::TopicModel;
use super::words::{Lexer, bag};
use crate::files::{CONFIG, WEIGHTS};
use crate::manifest::expect_kind;

const EXTENSION: &str = "index";

/// A corpus to search with a model.
pub struct Searcher<'a> {
    pub(super) corpus: &'a Corpus,
    pub(super) catalog: Catalog,
    model: &'a Path,
    /// None if the index is not to be kept.
    path: Option<PathBuf>,
    fingerprint: u64,
}

impl<'a> Searcher<'a> {
    /// `cache` is the folder of indexes.
    pub fn open(model: &'a Path, corpus: &'a Corpus, cache: Option<PathBuf>) -> Result<Self> {
        let digest = digest(model).or_else(|error| expect_kind(model, MODEL).and(Err(error)))?;
        let catalog = corpus.catalog()?;
        let records = corpus.description.records_sha256;
        let made_from = format!("{FORMAT} {} {digest} {records} {}", env!("CARGO_PKG_VERSION"), catalog.edition()?);
        let fingerprint = xxh3_64(made_from.as_bytes());
        let path = cache.map(|cache| cache.join(format!("{fingerprint:016x}.{EXTENSION}")));
        Ok(Self { corpus, catalog, model, path, fingerprint })
    }

    /// Returns what `ask` does, and a warning if a new index could not be kept.
    pub(super) fn with_index<T>(&self, ask: impl Fn(&Index) -> Result<T>) -> Result<(T, Option<String>)> {
        let kept = self.path.as_ref().and_then(|path| IndexFile::open(path, self.fingerprint));
        if let Some(Ok(answer)) = kept.map(|index_file| ask(&Index::new(&index_file)?)) {
            return Ok((answer, None));
        }
        let index_file = self.build()?;
        let failure = self.path.as_ref().and_then(|path| cache::keep(path, index_file.bytes()).err());
        let warning = failure.map(|error| format!("Every search will index the corpus again: {error}"));
        Ok((ask(&Index::new(&index_file)?)?, warning))
    }

    fn build(&self) -> Result<IndexFile> {
        let model = TopicModel::load(self.model)?;
        let mut lexer = Lexer::new();
        // In this order, a recipe's row in the index is its public id.
        let mut ids: Vec<u32> = self.corpus.index()?.details.iter().map(|details| details.id).collect();
        ids.sort_unstable();
        let read =
            |id| self.catalog.text(id).map(|it| (id, bag(lexer.read(it.title.as_deref(), &it.lines, &it.steps))));
        let bar = progress::steps("indexing", ids.len() as u64);
        let recipes = bar.wrap_iter(ids.into_iter()).map(read).collect::<Result<Vec<_>>>()?;
        index::build(&model, &lexer, &recipes, self.fingerprint)
    }
}

/// A hash of the model's two files. Every query pays for it, so it is XXH3 and not SHA-256.
fn digest(model: &Path) -> Result<u128> {
    let mut hasher = Xxh3::new();
    let mut buffer = [0; 1 << 16];
    for path in [CONFIG, WEIGHTS].map(|name| model.join(name)) {
        let mut file = fs::File::open(&path).reading(&path)?;
        while let count @ 1.. = file.read(&mut buffer).reading(&path)? {
            hasher.update(&buffer[..count]);
        }
    }
    Ok(hasher.digest128())
}
