//! A repo's card: `README.md` and its YAML front matter.

mod edit;
mod mentions;

use std::ops::Range;

use serde_json::{Map, Value};

pub use mentions::Mention;

use crate::License;

pub const CARD: &str = "README.md";

pub struct Card<'a> {
    text: &'a str,
    /// The bytes between the two `---` lines.
    front_matter: Option<Range<usize>>,
    pub metadata: Map<String, Value>,
}

fn bom_length(text: &str) -> usize {
    text.len() - docket_base::document::without_bom(text).len()
}

fn find_front_matter(text: &str) -> Result<Option<Range<usize>>, String> {
    let mut end = bom_length(text);
    let mut lines = text[end..].split_inclusive('\n').map(|line| {
        end += line.len();
        (line.trim_end(), end - line.len()..end)
    });
    let Some(("---", opening)) = lines.find(|(line, _)| !line.is_empty()) else { return Ok(None) };
    let (_, closing) = lines.find(|(line, _)| *line == "---").ok_or("its front matter has no closing `---` line")?;
    Ok(Some(opening.end..closing.start))
}

impl<'a> Card<'a> {
    /// The error says what is wrong, and on which line.
    pub fn parse(text: &'a str) -> Result<Self, String> {
        let front_matter = find_front_matter(text)?;
        // Padded, so that the parser's line numbers are the file's.
        let yaml = front_matter.clone().map(|span| "\n".repeat(text[..span.start].lines().count()) + &text[span]);
        let mut options = serde_saphyr::Options::default();
        options.with_snippet = false;
        options.strict_booleans = true;
        options.non_finite_float_policy = serde_saphyr::NonFiniteFloatPolicy::AsString;
        let metadata = match serde_saphyr::from_str_with_options(&yaml.unwrap_or_default(), options) {
            Ok(Value::Object(metadata)) => metadata,
            Ok(Value::Null) => Map::new(),
            Ok(_) => return Err("its front matter is not a YAML mapping of keys to values".to_owned()),
            Err(cause) => return Err(format!("its front matter is not valid YAML: {cause}")),
        };
        Ok(Self { text, front_matter, metadata })
    }

    pub fn string(&self, key: &str) -> Option<&str> {
        self.metadata.get(key)?.as_str()
    }

    pub fn licenses(&self) -> Vec<License> {
        let stated = self.metadata.get("license").unwrap_or(&Value::Null);
        let ids =
            stated.as_array().map_or(std::slice::from_ref(stated), Vec::as_slice).iter().filter_map(Value::as_str);
        ids.map(|id| License::stated(id, self.string("license_name"))).collect()
    }
}
