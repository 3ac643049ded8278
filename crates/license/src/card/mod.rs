//! A repo's card: `README.md` and its YAML front matter.

mod edit;
mod flow;
mod mentions;

use std::ops::Range;

use docket_base::front_matter;
use serde_json::{Map, Value};

pub use mentions::Mention;

use crate::License;

/// The card's path in a repo.
pub const CARD: &str = "README.md";

/// A card's text, with its front matter parsed.
pub struct Card<'a> {
    text: &'a str,
    /// The bytes between the two `---` lines.
    front_matter: Option<Range<usize>>,
    /// The front matter's keys and values.
    pub metadata: Map<String, Value>,
}

fn bom_length(text: &str) -> usize {
    text.len() - docket_base::document::without_bom(text).len()
}

impl<'a> Card<'a> {
    /// The error says what is wrong, and on which line.
    pub fn parse(text: &'a str) -> Result<Self, String> {
        Ok(Self { text, front_matter: front_matter::find(text)?, metadata: front_matter::metadata(text)? })
    }

    /// The value of a top-level key, if it is text.
    pub fn string(&self, key: &str) -> Option<&str> {
        self.metadata.get(key)?.as_str()
    }

    /// Each licence that the front matter names.
    pub fn licenses(&self) -> Vec<License> {
        let stated = self.metadata.get("license").unwrap_or(&Value::Null);
        let ids =
            stated.as_array().map_or(std::slice::from_ref(stated), Vec::as_slice).iter().filter_map(Value::as_str);
        ids.map(|id| License::stated(id, self.string("license_name"))).collect()
    }
}
