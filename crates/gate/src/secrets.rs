//! Finding access tokens and private keys in bytes.

use std::io;
use std::sync::LazyLock;

use regex::bytes::Regex;

/// How much of each piece's end is kept, to catch a secret that is cut in two.
const SEAM_BYTES: usize = 512;

static SECRET: LazyLock<Regex> = LazyLock::new(|| {
    let source = concat!(
        r"(?-u)hf_(?:oauth_|jwt_)?[A-Za-z0-9]{30}|api_org_[A-Za-z0-9]{30}|gh[pousr]_[A-Za-z0-9]{36}|github_pat_\w{40}|",
        r"glpat-[\w-]{20}|AKIA[A-Z2-7]{16}\b|sk-(?:ant|proj)-[\w-]{40}|xox[bp]-\d{10}|",
        r"-----BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY( BLOCK)?-----",
    );
    Regex::new(source).expect("the pattern is valid")
});

/// What was found and where, never the secret itself.
#[derive(Clone, Copy, Debug)]
pub struct Secret {
    is_private_key: bool,
    offset: u64,
}

impl std::fmt::Display for Secret {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        let kind = if self.is_private_key { "a private key" } else { "an access token" };
        write!(formatter, "what looks like {kind}, at byte {}", self.offset)
    }
}

/// The first secret in `bytes`, which start at `offset` of their file.
fn find_at(bytes: &[u8], offset: u64) -> Option<Secret> {
    let found = SECRET.find(bytes)?;
    Some(Secret { is_private_key: found.as_bytes().starts_with(b"-"), offset: offset + found.start() as u64 })
}

/// The first secret in `text`.
pub fn find(text: &str) -> Option<Secret> {
    find_at(text.as_bytes(), 0)
}

/// `text`, or a stand-in if it holds a secret. For other people's words on their way into a receipt.
pub fn withheld(text: &str) -> String {
    if find(text).is_some() { "(withheld: it holds a secret)" } else { text }.to_owned()
}

/// A search of a file that arrives in pieces.
#[derive(Default)]
pub struct Search {
    /// The first secret so far.
    pub found: Option<Secret>,
    offset: u64,
    tail: Vec<u8>,
}

impl Search {
    /// Searches the file's next piece.
    pub fn update(&mut self, piece: &[u8]) {
        if self.found.is_some() {
            return;
        }
        let seam = [&self.tail, &piece[..piece.len().min(SEAM_BYTES)]].concat();
        self.found = find_at(&seam, self.offset - self.tail.len() as u64).or_else(|| find_at(piece, self.offset));
        let latest = if piece.len() >= SEAM_BYTES { piece } else { &seam };
        self.tail = latest[latest.len().saturating_sub(SEAM_BYTES)..].to_vec();
        self.offset += piece.len() as u64;
    }
}

impl io::Write for Search {
    fn write(&mut self, piece: &[u8]) -> io::Result<usize> {
        self.update(piece);
        Ok(piece.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
