//! Recipes as people have them in, a hashed corpus out.

mod build;
pub mod cache;
mod catalog;
mod chemistry;
mod families;
pub mod finder;
mod folder;
mod lines;
mod names;
mod numbering;
mod read;
mod recipe;
pub mod starter;
mod tally;
mod written;

pub use build::{Built, Options, build};
pub use catalog::{Catalog, Listing};
pub use chemistry::Chemistry;
pub use docket_names::{
    Exclusion, Foods, Lexicon, NameError, Normaliser, Reading, Resolver, Understood, Verdict, Vocabulary, canonical,
    spoken, stems,
};
pub use families::Split;
pub use folder::{Corpus, Description};
pub use lines::{LineIndex, Scan};
pub use names::{Checklist, Likeness, LineMatch, Ticks, match_lines, read_vocabulary};
pub use numbering::Numbering;
pub use read::{Columns, Input, card_license, clean, is_dataset_file, json_lines};
pub use recipe::Text;
pub use tally::Remark;
pub use written::Written;

use docket_base::document::{NamedSchema, schema};

/// The schema of every file that this crate reads or writes.
pub fn schemas() -> Vec<NamedSchema> {
    vec![
        schema::<Description>(),
        schema::<Lexicon>(),
        schema::<starter::Dishes>(),
        schema::<tally::Dropped>(),
        schema::<finder::Request>(),
    ]
}
