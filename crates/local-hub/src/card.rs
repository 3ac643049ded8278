//! What the Hub demands of a card.

use docket_base::front_matter::metadata;
use serde_json::Value;

/// Checks the YAML, and that each licence has the form of a Hub id.
pub fn validate(card: &str) -> Result<(), String> {
    let metadata = metadata(card).map_err(|problem| format!("The card is invalid: {problem}"))?;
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
