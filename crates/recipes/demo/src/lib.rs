//! A corpus as a public dataset, a verifier for it, and the static Space that searches it. It publishes nothing.

pub mod dataset;
mod format;
mod serve;
pub mod space;
pub mod verify;

pub use format::{DATASET_MANIFEST, published_vocabulary};
pub use serve::Preview;

use docket_base::document::{NamedSchema, schema};

/// The schema of every file that this crate reads or writes.
pub fn schemas() -> Vec<NamedSchema> {
    vec![
        schema::<format::DatasetManifest>(),
        schema::<format::IngredientIndex>(),
        schema::<format::TextManifest>(),
        schema::<format::TextShard>(),
        schema::<format::AddressShard>(),
        schema::<space::SpaceManifest>(),
        schema::<space::Catalog>(),
    ]
}
