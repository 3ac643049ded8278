//! Who may see a repo, and who may download its files.

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Value;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Visibility {
    #[serde(alias = "Private", alias = "PRIVATE")]
    Private,
    #[serde(alias = "Public", alias = "PUBLIC")]
    Public,
}

impl std::fmt::Display for Visibility {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.pad(if *self == Self::Private { "private" } else { "public" })
    }
}

/// How requests for a repo's files are approved, from the strictest to the most open.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Gating {
    Manual,
    Auto,
    #[default]
    Off,
}

/// As the Hub writes it: `"manual"`, `"auto"` or `false`.
impl Serialize for Gating {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if *self == Self::Off { serializer.serialize_bool(false) } else { serializer.collect_str(self) }
    }
}

impl<'de> Deserialize<'de> for Gating {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match Value::deserialize(deserializer)? {
            Value::Null | Value::Bool(false) => Ok(Self::Off),
            Value::String(mode) if mode.trim().eq_ignore_ascii_case("auto") => Ok(Self::Auto),
            Value::String(mode) if mode.trim().eq_ignore_ascii_case("manual") => Ok(Self::Manual),
            other => Err(serde::de::Error::custom(format!("gated is \"auto\", \"manual\" or false, not {other}"))),
        }
    }
}

impl JsonSchema for Gating {
    fn schema_name() -> std::borrow::Cow<'static, str> {
        "Gating".into()
    }

    fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
        schemars::json_schema!({ "enum": ["auto", "manual", false] })
    }
}

impl Gating {
    /// Receipts write null where the Hub writes `false`.
    pub(super) fn serialize_for_receipt<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if *self == Self::Off { serializer.serialize_none() } else { self.serialize(serializer) }
    }
}

/// Both settings together.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Access {
    pub visibility: Visibility,
    pub gating: Gating,
}

impl Access {
    /// That of a repo that docket has just made.
    pub const NEW: Self = Self { visibility: Visibility::Private, gating: Gating::Off };
    pub const OPEN: Self = Self { visibility: Visibility::Public, gating: Gating::Off };

    /// Whether someone can read under these settings who could not under `earlier`.
    pub fn is_wider_than(self, earlier: Self) -> bool {
        self.visibility == Visibility::Public
            && (earlier.visibility == Visibility::Private || self.gating > earlier.gating)
    }
}

impl std::fmt::Display for Access {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "{}, with gating {}", self.visibility, self.gating)
    }
}
