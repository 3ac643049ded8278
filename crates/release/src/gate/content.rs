//! One pass over a file: hash it, parse it, and search it for pickles and secrets.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;
use std::sync::LazyLock;

use docket_base::document::MAX_BYTES;
use docket_base::progress::ProgressBar;
use docket_base::{IoContext, Result};
use docket_hub::{Content, Upload};
use docket_receipt::facts::Exceptions;
use docket_receipt::{Hasher, RepoPath};
use regex::bytes::Regex;
use serde::de::IgnoredAny;

use crate::fault::Fault;
use crate::plan::Source;

const BUFFER_BYTES: usize = 128 << 10;
/// How much of a file's start is kept to tell its format, and of each piece's end to catch a secret cut in two.
const EDGE_BYTES: usize = 512;
/// The safetensors library's own limit.
const MAX_SAFETENSORS_HEADER: u64 = 100_000_000;

fn pattern(source: &str) -> Regex {
    Regex::new(&format!("(?-u){source}")).expect("the patterns in this file are valid")
}

static SECRET: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"hf_(?:oauth_|jwt_)?[A-Za-z0-9]{30}|api_org_[A-Za-z0-9]{30}|gh[pousr]_[A-Za-z0-9]{36}|github_pat_\w{40}|",
        r"glpat-[\w-]{20}|AKIA[A-Z2-7]{16}\b|sk-(?:ant|proj)-[\w-]{40}|xox[bp]-\d{10}|",
        r"-----BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY( BLOCK)?-----",
    ))
});
/// The opening of a binary pickle, then of a text one.
static PICKLE_START: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"\A(\x80[\x02-\x05]|\(?c[\w.]+\n[\w.]+\n|\([dl]p0\n|[\]}]q\x00)"));
/// PyTorch's first format, and NumPy arrays of Python objects: pickles with something else around them.
static WRAPPED_PICKLE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?s)\A(\x80\x02\x8a\x0al\xfc\x9c|\x93NUMPY.*'\|O)"));
static ZIPPED_PICKLE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?s)PK\x03\x04.{26}[ -~]{0,200}\.pkl|\x93NUMPY.{4,20}'\|O"));

pub(crate) fn is_pickle_name(path: &RepoPath) -> bool {
    matches!(path.extension().as_str(), "pkl" | "pickle" | "joblib" | "dill" | "pt" | "pth" | "ckpt")
        || (path.file_name().starts_with("pytorch_model") && path.extension() == "bin")
}

pub(super) struct Scan {
    pub source: Source,
    pub text: Option<String>,
    pub faults: Vec<Fault>,
}

/// Watches the bytes go by, whoever reads them.
struct Watcher<'a> {
    file: File,
    bar: &'a ProgressBar,
    hasher: Hasher,
    offset: u64,
    head: Vec<u8>,
    tail: Vec<u8>,
    /// What was found, and at which byte.
    secret: Option<(&'static str, u64)>,
    zipped_pickle: bool,
}

impl Watcher<'_> {
    fn search(&mut self, bytes: &[u8], offset: u64) {
        if self.secret.is_none() {
            let kind = |found: &[u8]| if found.starts_with(b"-") { "a private key" } else { "an access token" };
            self.secret = SECRET.find(bytes).map(|found| (kind(found.as_bytes()), offset + found.start() as u64));
        }
        self.zipped_pickle = self.zipped_pickle || (self.head.starts_with(b"PK") && ZIPPED_PICKLE.is_match(bytes));
    }

    fn is_pickle(&self) -> bool {
        let whole_pickle = PICKLE_START.is_match(&self.head) && self.tail.ends_with(b".");
        whole_pickle || self.zipped_pickle || WRAPPED_PICKLE.is_match(&self.head)
    }
}

impl Read for Watcher<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.file.read(buffer)?;
        let piece = &buffer[..count];
        self.hasher.update(piece);
        self.bar.inc(count as u64);
        self.head.extend(piece.iter().take(EDGE_BYTES - self.head.len()));
        let seam = [&self.tail, &piece[..count.min(EDGE_BYTES)]].concat();
        self.search(&seam, self.offset - self.tail.len() as u64);
        self.search(piece, self.offset);
        let latest = if count >= EDGE_BYTES { piece } else { &seam };
        self.tail = latest[latest.len().saturating_sub(EDGE_BYTES)..].to_vec();
        self.offset += count as u64;
        Ok(count)
    }
}

fn check_safetensors(reader: &mut impl Read, size: u64) -> Result<(), String> {
    let mut length = [0; 8];
    reader.read_exact(&mut length).map_err(|_| "it is too short to have a header")?;
    let length = u64::from_le_bytes(length);
    if length > MAX_SAFETENSORS_HEADER.min(size.saturating_sub(8)) {
        return Err("it does not start with a header that fits in it (is it an LFS pointer?)".to_owned());
    }
    let header: safetensors::tensor::Metadata =
        serde_json::from_reader(reader.take(length)).map_err(|cause| cause.to_string())?;
    let (stated, held) = (header.data_len() as u64, size - 8 - length);
    if stated == held {
        Ok(())
    } else {
        Err(format!("its header describes {stated} bytes of tensors, but it holds {held}"))
    }
}

fn check_json(reader: &mut impl BufRead) -> Result<(), String> {
    if reader.fill_buf().is_ok_and(|start| start.starts_with("\u{feff}".as_bytes())) {
        return Err("it starts with a byte-order mark, which Python's json refuses".to_owned());
    }
    serde_json::from_reader(reader).map(|_: IgnoredAny| ()).map_err(|cause| cause.to_string())
}

fn read_text(reader: &mut impl Read, size: u64) -> Result<String, String> {
    if size > MAX_BYTES {
        return Err(format!("it is over the limit of {} MiB", MAX_BYTES >> 20));
    }
    io::read_to_string(reader.take(MAX_BYTES)).map_err(|_| "it is not UTF-8 text".to_owned())
}

pub(super) fn scan(
    root: &Path,
    path: &RepoPath,
    keep_text: bool,
    except: &Exceptions,
    bar: &ProgressBar,
) -> Result<Scan> {
    let location = path.under(root);
    let file = File::open(&location).reading(&location)?;
    let metadata = file.metadata().reading(&location)?;
    let size = metadata.len();
    let (head, tail) = (Vec::new(), Vec::new());
    let watcher =
        Watcher { file, bar, hasher: Hasher::default(), offset: 0, head, tail, secret: None, zipped_pickle: false };
    let mut reader = BufReader::with_capacity(BUFFER_BYTES.min(size as usize + 1), watcher);

    let extension = path.extension();
    let parsed = match extension.as_str() {
        "json" if keep_text => {
            read_text(&mut reader, size).and_then(|text| check_json(&mut text.as_bytes()).map(|()| Some(text)))
        }
        _ if keep_text => read_text(&mut reader, size).map(Some),
        "json" => check_json(&mut reader).map(|()| None),
        "safetensors" => check_safetensors(&mut reader, size).map(|()| None),
        _ => Ok(None),
    };
    while let count @ 1.. = reader.fill_buf().reading(&location)?.len() {
        reader.consume(count);
    }
    let watcher = reader.into_inner();

    let mut faults = Vec::new();
    if let Err(problem) = &parsed {
        faults.push(Fault::new("formats", path, format!("it is broken: {problem}"), "correct it, or save it again"));
    }
    let is_weights = extension == "safetensors" && parsed.is_ok();
    if !is_weights && (is_pickle_name(path) || watcher.is_pickle()) && !except.pickle.contains(path) {
        let fix = "convert it to safetensors, or name it under `pickle` in the policy's [except]";
        faults.push(Fault::new("pickles", path, "it is a pickle, which runs code when loaded", fix));
    }
    if let Some((kind, offset)) = watcher.secret.filter(|_| !except.secret.contains(path)) {
        let fix =
            "take it out and revoke it; if it is no secret, name the file under `secret` in the policy's [except]";
        faults.push(Fault::new("secrets", path, format!("it holds what looks like {kind}, at byte {offset}"), fix));
    }
    let is_text = !watcher.head.contains(&0);
    let (bytes, sha256) = (watcher.offset, watcher.hasher.sha256());
    let upload = Upload { path: path.clone(), bytes, sha256, content: Content::File(location) };
    Ok(Scan {
        source: Source { upload, is_text, modified: metadata.modified().ok() },
        text: parsed.ok().flatten(),
        faults,
    })
}
