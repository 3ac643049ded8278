//! The YAML at the top of a README.

use serde_json::{Map, Value};

/// A card's metadata, if it has any, or what is wrong with it.
pub fn metadata(card: &str) -> Result<Option<Map<String, Value>>, String> {
    let is_fence = |line: &str| line.trim_end() == "---";
    let mut lines = docket_base::document::without_bom(card).trim_start().split_inclusive('\n');
    if !lines.next().is_some_and(is_fence) || !lines.clone().any(is_fence) {
        return Ok(None);
    }
    match serde_saphyr::from_str(&lines.take_while(|line| !is_fence(line)).collect::<String>()) {
        Ok(Value::Object(metadata)) => Ok(Some(metadata)),
        Ok(Value::Null) => Ok(None),
        Ok(_) => Err("The card's YAML must be a mapping".to_owned()),
        Err(cause) => Err(format!("The card's YAML is invalid: {cause}")),
    }
}

/// Checks the YAML, and that each licence has the form of a Hub id.
pub fn validate(card: &str) -> Result<(), String> {
    let metadata = metadata(card)?.unwrap_or_default();
    let licenses = match metadata.get("license") {
        Some(Value::Array(several)) => several.as_slice(),
        Some(one) => std::slice::from_ref(one),
        None => &[],
    };
    let is_id = |id: &str| !id.is_empty() && !id.contains(|letter: char| letter.is_uppercase() || letter == ' ');
    match licenses.iter().find(|license| !license.as_str().is_some_and(is_id)) {
        Some(license) => Err(format!("\"license\" must be a lower-case Hub id such as apache-2.0, not {license}")),
        None => Ok(()),
    }
}
