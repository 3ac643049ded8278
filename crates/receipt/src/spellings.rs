//! Paths that macOS and Windows would take for one.

use std::collections::HashMap;

/// The paths seen so far, by their spelling in lower case.
#[derive(Default)]
pub struct Spellings(HashMap<String, String>);

impl Spellings {
    /// Notes `path`, and returns the last path that differs from it only by letter case.
    pub fn twin_of(&mut self, path: &str) -> Option<String> {
        self.0.insert(path.to_lowercase(), path.to_owned()).filter(|earlier| earlier != path)
    }
}
