//! A corpus on disk: a description, little-endian arrays with one row for each record, and the catalog.

use std::fs::File;
use std::path::{Path, PathBuf};

use docket_base::{Document, Error, IoContext, Result, document, output};
use docket_receipt::Sha256;
use docket_search::{Details, Index, Postings, Sets};
use memmap2::Mmap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Catalog, Lexicon, Split, Vocabulary};

const DESCRIPTION: &str = "corpus.json";
const LEXICON: &str = "lexicon.json";
const ARRAYS: [&str; 4] = ["ingredients.u16", "details.bin", "postings.u32", "splits.u8"];

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Description {
    /// The SHA-256 of the arrays' digests, in JSON. The catalog holds it too.
    pub records_sha256: Sha256,
    /// Some record was made by a program.
    pub generated: bool,
    /// Ingredient names by id.
    pub vocabulary: Vec<String>,
    /// How many records hold each ingredient.
    pub frequency: Vec<u32>,
    /// How many records have no ingredient, one, two and so on. Rows are in that order.
    pub rows_by_length: Vec<u32>,
    /// Language codes, numbered from 1.
    #[schemars(length(max = 255))]
    pub languages: Vec<String>,
}

impl Document for Description {
    const SCHEMA: &'static str = "corpus.v1";
}

/// The records of a new corpus, in row order.
pub(crate) struct Records {
    pub sets: Sets<'static>,
    pub details: Vec<Details>,
    pub splits: Vec<Split>,
    pub vocabulary: Vocabulary,
    pub languages: Vec<String>,
    pub generated: bool,
}

impl Records {
    /// Returns the digest that binds the catalog.
    pub fn write(&self, folder: &Path, lexicon: &Lexicon) -> Result<Sha256> {
        let frequency = self.sets.frequency(self.vocabulary.size());
        let postings = Postings::build(&self.sets, &frequency);
        let splits: Vec<u8> = self.splits.iter().map(|&split| split as u8).collect();
        use bytemuck::cast_slice as bytes;
        let arrays: [&[u8]; 4] = [bytes(self.sets.slots()), bytes(&self.details), bytes(postings.words()), &splits];
        ARRAYS.iter().zip(arrays).try_for_each(|(name, array)| output::create(&folder.join(name), array))?;
        let description = Description {
            records_sha256: Sha256::of_json(&arrays.map(Sha256::of)),
            generated: self.generated,
            vocabulary: self.vocabulary.names().to_vec(),
            frequency,
            rows_by_length: self.sets.rows_by_length(),
            languages: self.languages.clone(),
        };
        document::write_json(&folder.join(DESCRIPTION), &description)?;
        document::write_json(&folder.join(LEXICON), lexicon)?;
        Ok(description.records_sha256)
    }
}

/// An open corpus. Its arrays are mapped, not read, so opening takes the same time at any size.
pub struct Corpus {
    pub description: Description,
    pub vocabulary: Vocabulary,
    pub(crate) folder: PathBuf,
    arrays: [Mmap; 4],
}

#[expect(unsafe_code)]
pub(crate) fn map(path: &Path) -> Result<Mmap> {
    // SAFETY: a corpus or an index appears whole and docket never writes to it again.
    // Any bytes are valid in its arrays.
    unsafe { Mmap::map(&File::open(path).reading(path)?) }.reading(path)
}

impl Corpus {
    pub fn open(folder: &Path) -> Result<Self> {
        let path = folder.join(DESCRIPTION);
        if !path.exists() {
            let message = format!("{} is not a corpus: it has no {DESCRIPTION}", folder.display());
            return Err(Error::input(message, "make one with `docket corpus build FILE... --out DIR`"));
        }
        let description: Description = document::read_json(&path)?;
        let vocabulary = Vocabulary::new(description.vocabulary.clone(), path.display())?;
        let [sets, details, postings, splits] = ARRAYS.map(|name| map(&folder.join(name)));
        Ok(Self { description, vocabulary, folder: folder.to_owned(), arrays: [sets?, details?, postings?, splits?] })
    }

    pub fn index(&self) -> Result<Index<'_>> {
        use bytemuck::try_cast_slice as cast;
        let [sets, details, postings, splits] = &self.arrays;
        let frequency = &self.description.frequency;
        let index = || {
            let sets = Sets::new(cast(sets).ok()?.into(), &self.description.rows_by_length)?;
            let postings = Postings::new(cast(postings).ok()?.into(), frequency, sets.len())?;
            let details: &[Details] = cast(details).ok()?;
            let whole = [details.len(), splits.len()] == [sets.len(); 2] && frequency.len() == self.vocabulary.size();
            whole.then(|| Index::new(sets, details.into(), postings, frequency))
        };
        index().ok_or_else(|| {
            let message =
                format!("the arrays in {} are not of the sizes that {DESCRIPTION} states", self.folder.display());
            Error::input(message, "build the corpus again")
        })
    }

    pub fn is_in(&self, row: usize, split: Split) -> bool {
        self.arrays[3][row] == split as u8
    }

    /// The code of the language that a record states.
    pub fn language_of(&self, details: &Details) -> Option<&str> {
        self.description.languages.get(usize::from(details.language()?) - 1).map(String::as_str)
    }

    pub fn catalog(&self) -> Result<Catalog> {
        Catalog::open(&self.folder, self.description.records_sha256)
    }

    /// The lexicon that it was built with.
    pub fn lexicon(&self) -> Result<Lexicon> {
        document::read_json(&self.folder.join(LEXICON))
    }
}
