//! The rankings that a search can use.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Ranking {
    /// Recipes with every word first; then by where the words stand, related words and topics.
    Topics,
    Bm25,
    /// The cosine of TF-IDF vectors.
    Tfidf,
}

impl Ranking {
    pub const ALL: [Self; 3] = [Self::Topics, Self::Bm25, Self::Tfidf];

    pub fn name(self) -> &'static str {
        ["topics", "bm25", "tfidf"][self as usize]
    }
}
