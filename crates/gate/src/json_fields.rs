//! Reading and rewriting single values of a JSON file, leaving its layout alone.

use std::collections::BTreeMap;

use docket_base::document::{parse_value, without_bom};
use docket_receipt::FileRecord;
use docket_receipt::facts::JsonRule;
use serde_json::Value;
use serde_json::value::RawValue;

/// The values of one JSON file that a policy's rule points at.
pub struct Fields {
    /// Each licence string and its pointer.
    pub licenses: Vec<(String, String)>,
    /// Each file that the JSON describes.
    pub records: Vec<Record>,
}

/// What a JSON file states about another file.
pub struct Record {
    /// The file that is described.
    pub path: String,
    /// Its size and SHA-256, as stated.
    pub stated: FileRecord,
    /// The JSON pointer to the size.
    pub size_pointer: String,
    /// The JSON pointer to the SHA-256.
    pub digest_pointer: String,
}

fn record(pointer: String, key: Option<&str>, value: &Value) -> Result<Record, String> {
    let size_key = if value.get("bytes").is_some() { "bytes" } else { "size" };
    let path = key.or(value["path"].as_str()).or(value["file"].as_str());
    let sha256 = value["sha256"].as_str().and_then(|digest| digest.parse().ok());
    let (Some(path), Some(bytes), Some(_)) = (path, value[size_key].as_u64(), sha256) else {
        return Err(format!("{pointer} is not a file record with a path, `bytes` or `size`, and `sha256`"));
    };
    Ok(Record {
        path: path.to_owned(),
        stated: FileRecord { bytes, sha256, ..FileRecord::default() },
        size_pointer: format!("{pointer}/{size_key}"),
        digest_pointer: format!("{pointer}/sha256"),
    })
}

impl Fields {
    /// The error says which pointer leads to nothing usable.
    pub fn read(text: &str, rule: &JsonRule) -> Result<Self, String> {
        let document: Value = parse_value(text).map_err(|cause| format!("it cannot be read as JSON: {cause}"))?;
        let mut fields = Self { licenses: Vec::new(), records: Vec::new() };
        for pointer in &rule.license {
            let license = document.pointer(pointer).and_then(Value::as_str);
            let license = license.ok_or_else(|| format!("it has no string at {pointer}"))?;
            fields.licenses.push((license.to_owned(), pointer.clone()));
        }
        for pointer in &rule.records {
            match document.pointer(pointer) {
                Some(Value::Object(records)) => {
                    for (path, value) in records {
                        let escaped = path.replace('~', "~0").replace('/', "~1");
                        fields.records.push(record(format!("{pointer}/{escaped}"), Some(path), value)?);
                    }
                }
                Some(Value::Array(records)) => {
                    for (index, value) in records.iter().enumerate() {
                        fields.records.push(record(format!("{pointer}/{index}"), None, value)?);
                    }
                }
                _ => return Err(format!("it has no object or array at {pointer}")),
            }
        }
        Ok(fields)
    }
}

/// `text` with the value at `pointer` replaced. The pointer must come from [`Fields::read`] on the same layout.
pub fn set(text: &str, pointer: &str, value: impl Into<Value>) -> String {
    fn child<'a>(parent: &'a RawValue, step: &str) -> Option<&'a RawValue> {
        match serde_json::from_str::<BTreeMap<String, &RawValue>>(parent.get()) {
            Ok(members) => members.get(&step.replace("~1", "/").replace("~0", "~")).copied(),
            Err(_) => {
                serde_json::from_str::<Vec<&RawValue>>(parent.get()).ok()?.get(step.parse::<usize>().ok()?).copied()
            }
        }
    }
    let root = serde_json::from_str(without_bom(text)).ok();
    let old =
        root.and_then(|root| pointer.split('/').skip(1).try_fold(root, child)).expect("the pointer was read").get();
    let start = old.as_ptr().addr() - text.as_ptr().addr();
    format!("{}{}{}", &text[..start], value.into(), &text[start + old.len()..])
}
