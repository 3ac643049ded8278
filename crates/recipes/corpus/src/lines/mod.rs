//! An index of what each recipe's text holds, so that a query need not read any.
//!
//! It is bound to the docket and the food table that made it. `corpus build` stores one; a corpus that has none, or
//! another's, is read again and its index kept in the cache.
//!
//! The file is the binding's 64 hex digits, a count of gaps in the ids, those gaps, a byte for each row's unmatched
//! lines, padding to a whole word, and a [`TermIndex`].

mod scan;

use std::path::Path;

use bytemuck::{cast_slice, try_cast_slice};
use docket_base::{IoContext, Result, output};
use docket_names::{Exclusion, Foods};
use docket_receipt::Sha256;
use docket_search::{Screen, TermIndex};
use memmap2::{Mmap, MmapMut};

pub use scan::Scan;

use crate::folder::map;
use crate::{Corpus, Numbering, cache};

const FILE: &str = "lines.bin";

/// Raise this when the layout changes, or the way in which text is read.
const FORMAT: u32 = 1;

pub struct LineIndex {
    bytes: Mmap,
    binding: String,
    rows: usize,
    /// Why a new index could not be kept.
    pub warning: Option<String>,
}

struct Parts<'a> {
    gaps: &'a [u32],
    unmatched: &'a [u8],
    terms: TermIndex<'a>,
}

fn binding(corpus: &Corpus, foods: &Foods) -> String {
    let made_from = (FORMAT, env!("CARGO_PKG_VERSION"), corpus.description.records_sha256, foods.lexicons());
    Sha256::of(serde_json::to_vec(&made_from).expect("a lexicon is plain JSON")).to_string()
}

fn encode(corpus: &Corpus, foods: &Foods) -> Result<Vec<u8>> {
    let index = corpus.index()?;
    let Scan { terms, mut unmatched } = Scan::new(corpus, foods, &index)?;
    unmatched.resize(unmatched.len().next_multiple_of(size_of::<u32>()), 0);
    let gaps = Numbering::of(&index).gaps;
    let count = (gaps.len() as u32).to_le_bytes();
    Ok([binding(corpus, foods).as_bytes(), &count, cast_slice(&gaps), &unmatched, cast_slice(&terms)].concat())
}

impl LineIndex {
    /// Adds the index to a corpus that is being built.
    pub(crate) fn write(folder: &Path, foods: &Foods) -> Result<()> {
        output::create(&folder.join(FILE), encode(&Corpus::open(folder)?, foods)?)
    }

    /// `cache` is the folder for indexes that a corpus lacks.
    pub fn open(corpus: &Corpus, foods: &Foods, cache: Option<&Path>) -> Result<Self> {
        let binding = binding(corpus, foods);
        let rows = corpus.index()?.sets.len();
        let new = |bytes| Self { bytes, binding: binding.clone(), rows, warning: None };
        let stored = |path: &Path| Some(new(map(path).ok()?)).filter(|index| index.parse().is_some());
        let own = corpus.folder.join(FILE);
        if let Some(index) = stored(&own) {
            return Ok(index);
        }
        let name = Sha256::of(format!("{binding} {}", corpus.catalog()?.edition()?));
        let cached = cache.map(|cache| cache.join(format!("{name}.bin")));
        if let Some(index) = cached.as_deref().and_then(stored) {
            return Ok(index);
        }
        let encoded = encode(corpus, foods)?;
        let failure = cached.and_then(|path| cache::keep(&path, &encoded).err());
        let warning = failure.map(|error| format!("Every query will read the corpus's lines again: {error}"));
        // Unlike a vector of bytes, a map is aligned for words.
        let mut bytes = MmapMut::map_anon(encoded.len()).reading(&own)?;
        bytes.copy_from_slice(&encoded);
        Ok(Self { warning, ..new(bytes.make_read_only().reading(&own)?) })
    }

    fn parse(&self) -> Option<Parts<'_>> {
        let words: &[u32] = try_cast_slice(self.bytes.strip_prefix(self.binding.as_bytes())?).ok()?;
        let (&count, words) = words.split_first()?;
        let (gaps, words) = words.split_at_checked(count as usize)?;
        let (unmatched, words) = words.split_at_checked(self.rows.div_ceil(size_of::<u32>()))?;
        Some(Parts { gaps, unmatched: &cast_slice(unmatched)[..self.rows], terms: TermIndex::new(words, self.rows)? })
    }

    fn parts(&self) -> Parts<'_> {
        self.parse().expect("it was parsed or written when it was opened")
    }

    pub fn numbering(&self) -> Numbering {
        Numbering { gaps: self.parts().gaps.to_vec() }
    }

    /// For each row, how many of its lines matched no name.
    pub fn unmatched(&self) -> &[u8] {
        self.parts().unmatched
    }

    /// `None` for an exclusion of nothing, which bars no row.
    pub fn screen(&self, exclusion: &Exclusion) -> Option<Screen> {
        (!exclusion.is_empty()).then(|| self.parts().terms.screen(exclusion.terms()))
    }
}
