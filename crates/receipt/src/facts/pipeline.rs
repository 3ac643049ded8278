//! Facts about the steps that come before a release.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Corpus {}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Training {}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Export {}
