//! The dataset's names and JSON files: llmmm's layout, with each record's credit and a smaller search file added.

use std::collections::BTreeMap;
use std::path::Path;

use docket_base::document::{self, VersionOne};
use docket_base::{Document, IoContext, Result};
use docket_receipt::facts::{LinkList, TextSource};
use docket_receipt::{Inventory, Sha256};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

pub const DATASET_MANIFEST: &str = "dataset-manifest.json";
pub const INDEX: &str = "index/ingredient-index.json";
pub const PACK: &str = "search.bin.gz";

pub const TEXT_ROWS: usize = 2048;
pub const LINK_ROWS: usize = 16_384;
pub const TABLE_ROWS: usize = 262_144;

pub const LINK_STATUSES: [&str; 4] = ["none", "source", "archive", "offline"];
pub const UNKNOWN_SOURCE: &str = "unknown";
/// ISO 639's code for an undetermined language.
pub const UNKNOWN_LANGUAGE: &str = "und";

/// What a dataset holds, and a record of each of its other files.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct DatasetManifest {
    pub version: VersionOne,
    pub license: String,
    pub records: u64,
    pub generated: bool,
    /// The card links, if it has any.
    pub links: Option<LinkList>,
    pub files: Inventory,
}

impl Document for DatasetManifest {
    const SCHEMA: &'static str = "dataset-manifest.v1";
}

/// A gzip file below `index/`, or at the top of a Space.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Packed {
    pub file: String,
    pub bytes: u64,
    pub sha256: Sha256,
    pub raw_bytes: u64,
    pub raw_sha256: Sha256,
}

pub const FORMAT: &str = "llmmm-ingredient-catalog";
pub const SCHEMA_VERSION: u32 = 3;

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct IngredientIndex {
    #[schemars(extend("const" = FORMAT))]
    pub format: String,
    #[schemars(extend("const" = SCHEMA_VERSION))]
    pub schema_version: u32,
    pub n_recipes: usize,
    pub n_slots: usize,
    pub vocabulary: Vec<String>,
    pub ingredient_frequency: Vec<u32>,
    pub source_names: Vec<String>,
    pub language_names: Vec<String>,
    /// Headerless, little-endian, and in id order.
    pub arrays: BTreeMap<String, Packed>,
    pub url_shards: Vec<Packed>,
    pub link_shards: Vec<Packed>,
    pub text_manifest: Packed,
    /// Each source under each of its licences.
    pub credits: Vec<TextSource>,
    /// All that the page needs to search.
    pub search: Packed,
}

impl Document for IngredientIndex {
    const SCHEMA: &'static str = "ingredient-index.v3";
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct TextManifest {
    pub rows_per_shard: usize,
    pub shards: Vec<Packed>,
}

impl Document for TextManifest {
    const SCHEMA: &'static str = "text-shards.v1";
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct TextShard {
    pub first_id: usize,
    pub titles: Vec<Option<String>>,
    #[schemars(with = "Vec<Vec<String>>")]
    pub ingredient_lines: Vec<Box<RawValue>>,
    /// Positions in the index's `credits`.
    pub credits: Vec<usize>,
}

impl Document for TextShard {
    const SCHEMA: &'static str = "text-shard.v1";
}

#[derive(PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged, deny_unknown_fields)]
pub enum AddressShard {
    Recorded { first_id: usize, urls: Vec<Option<String>> },
    Offered { first_id: usize, links: Vec<Option<String>> },
}

impl Document for AddressShard {
    const SCHEMA: &'static str = "address-shard.v1";
}

/// The ingredient names of a published dataset, ours or llmmm's.
pub fn published_vocabulary(root: &Path) -> Result<Vec<String>> {
    #[derive(Deserialize)]
    struct Names {
        vocabulary: Vec<String>,
    }
    let path = root.join(INDEX);
    let names: Names = serde_json::from_slice(&document::read_bytes(&path)?).reading(&path)?;
    Ok(names.vocabulary)
}
