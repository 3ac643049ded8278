//! Which paths a bundle may hold.

use std::collections::HashMap;

use docket_receipt::{RepoPath, Spellings, Workspace};

use super::{FOLDER, LOCK_FILE};

const MAX_PATH_BYTES: usize = 1000;
const SECRET_WORDS: [&str; 8] =
    ["secret", "secrets", "credential", "credentials", "password", "passwords", "passwd", "apikey"];
const SECRET_STEMS: [&str; 6] = ["id_rsa", "id_dsa", "id_ecdsa", "id_ed25519", "api_key", "private_key"];
const SECRET_EXTENSIONS: [&str; 7] = ["pem", "key", "p12", "pfx", "jks", "kdbx", "env"];

/// `a`, `a/b` and `a/b/c`, for `a/b/c`.
pub fn ancestry(path: &str) -> impl Iterator<Item = &str> {
    path.match_indices('/').map(|(end, _)| &path[..end]).chain([path])
}

/// The first part of `path`, within the workspace, that is a symbolic link.
pub fn symlink_in<'a>(workspace: &Workspace, path: &'a str) -> Option<&'a str> {
    ancestry(path).find(|part| workspace.join(part).is_symlink())
}

/// `name` is in lower case. A model's `tokenizer.json` or `token_counts.npy` is no secret; `hf_token.txt` is.
fn looks_secret(name: &str) -> bool {
    let stem = name.split('.').next().unwrap_or_default().replace('-', "_");
    name.split(|letter: char| !letter.is_alphanumeric()).any(|word| SECRET_WORDS.contains(&word))
        || name.rsplit_once('.').is_some_and(|(_, extension)| SECRET_EXTENSIONS.contains(&extension))
        || SECRET_STEMS.iter().any(|secret| stem.ends_with(secret))
        || stem.rsplit('_').next() == Some("token")
}

/// The files and folders admitted so far.
#[derive(Default)]
pub struct Names {
    spellings: Spellings,
    is_file: HashMap<String, bool>,
}

impl Names {
    /// Admits one more file, or says why not.
    pub fn admit(&mut self, path: &RepoPath) -> Result<(), String> {
        if path.len() > MAX_PATH_BYTES {
            return Err(format!("its path is longer than {MAX_PATH_BYTES} bytes"));
        }
        let lower = path.to_lowercase();
        if [FOLDER, LOCK_FILE].contains(&lower.split('/').next().unwrap_or_default()) {
            return Err("a bundle cannot hold its own lock or archives".to_owned());
        }
        for name in lower.split('/') {
            if name.starts_with('.') {
                return Err(format!("{name} is a hidden name"));
            } else if name == "raw-data" {
                return Err("raw-data is never bundled".to_owned());
            } else if looks_secret(name) {
                return Err(format!("{name} is named like a secret"));
            }
        }
        for part in ancestry(path) {
            let is_file = part.len() == path.len();
            if let Some(twin) = self.spellings.twin_of(part) {
                return Err(format!("{part} differs from {twin} only by letter case"));
            }
            if self.is_file.insert(part.to_owned(), is_file).is_some_and(|was_file| was_file || is_file) {
                return Err(format!("{part} is there twice"));
            }
        }
        Ok(())
    }
}
