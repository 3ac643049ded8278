//! One pass over a file: hash it, parse it, and search it for pickles and secrets.

use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;
use std::sync::LazyLock;

use docket_base::document::MAX_BYTES;
use docket_base::progress::ProgressBar;
use docket_base::{IoContext, Result};
use docket_receipt::facts::Exceptions;
use docket_receipt::{CheckName, FileRecord, Hasher, RepoPath};
use regex::bytes::Regex;
use serde::de::IgnoredAny;

use crate::fault::Fault;
use crate::secrets;
use crate::source::Source;

const BUFFER_BYTES: usize = 128 << 10;
/// How much of a file's start is kept to tell its format, and of each piece's end to catch a name cut in two.
const EDGE_BYTES: usize = 512;
/// The safetensors library's own limit.
const MAX_SAFETENSORS_HEADER: u64 = 100_000_000;

fn pattern(source: &str) -> Regex {
    Regex::new(&format!("(?-u){source}")).expect("the patterns in this file are valid")
}

/// The opening of a binary pickle, then of a text one.
static PICKLE_START: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"\A(\x80[\x02-\x05]|\(?c[\w.]+\n[\w.]+\n|\([dl]p0\n|[\]}]q\x00)"));
/// PyTorch's first format, and NumPy arrays of Python objects: pickles with something else around them.
static WRAPPED_PICKLE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?s)\A(\x80\x02\x8a\x0al\xfc\x9c|\x93NUMPY.*'\|O)"));
static ZIPPED_PICKLE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?s)PK\x03\x04.{26}[ -~]{0,200}\.pkl|\x93NUMPY.{4,20}'\|O"));

/// Whether a file is a pickle by its name alone.
pub fn is_pickle_name(path: &RepoPath) -> bool {
    matches!(path.extension().as_str(), "pkl" | "pickle" | "joblib" | "dill" | "pt" | "pth" | "ckpt")
        || (path.file_name().starts_with("pytorch_model") && path.extension() == "bin")
}

pub(super) struct Scan {
    pub path: RepoPath,
    pub record: FileRecord,
    pub is_text: bool,
    pub text: Option<String>,
    pub faults: Vec<Fault>,
}

/// Watches the bytes go by, whoever reads them.
struct Watcher<'a> {
    file: Box<dyn Read + 'a>,
    bar: &'a ProgressBar,
    hasher: Hasher,
    head: Vec<u8>,
    tail: Vec<u8>,
    secrets: secrets::Search,
    zipped_pickle: bool,
}

impl Watcher<'_> {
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
        self.secrets.update(piece);
        if self.head.starts_with(b"PK") && !self.zipped_pickle {
            self.zipped_pickle = ZIPPED_PICKLE.is_match(&seam) || ZIPPED_PICKLE.is_match(piece);
        }
        let latest = if count >= EDGE_BYTES { piece } else { &seam };
        self.tail = latest[latest.len().saturating_sub(EDGE_BYTES)..].to_vec();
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
    let stated = header.data_len() as u64;
    let held = size - 8 - length;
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
    source: &dyn Source,
    (path, size): (&RepoPath, u64),
    keep_text: bool,
    except: &Exceptions,
    bar: &ProgressBar,
) -> Result<Scan> {
    let file = source.read(path, 0..size)?;
    let watcher = Watcher {
        file,
        bar,
        hasher: Hasher::default(),
        head: Vec::new(),
        tail: Vec::new(),
        secrets: secrets::Search::default(),
        zipped_pickle: false,
    };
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
    while let count @ 1.. = reader.fill_buf().reading(Path::new(&**path))?.len() {
        reader.consume(count);
    }
    let watcher = reader.into_inner();

    let mut faults = Vec::new();
    if let Err(problem) = &parsed {
        faults.push(Fault::new(
            CheckName::Formats,
            path,
            format!("it is broken: {problem}"),
            "correct it, or save it again",
        ));
    }
    let is_weights = extension == "safetensors" && parsed.is_ok();
    if !is_weights && (is_pickle_name(path) || watcher.is_pickle()) && !except.pickle.contains(path) {
        let fix = "convert it to safetensors, or name it under `pickle` in the policy's [except]";
        faults.push(Fault::new(CheckName::Pickles, path, "it is a pickle, which runs code when loaded", fix));
    }
    if let Some(secret) = watcher.secrets.found
        && !except.secret.contains(path)
    {
        let fix =
            "take it out and revoke it; if it is no secret, name the file under `secret` in the policy's [except]";
        faults.push(Fault::new(CheckName::Secrets, path, format!("it holds {secret}"), fix));
    }
    let is_text = !watcher.head.contains(&0);
    Ok(Scan { path: path.clone(), record: watcher.hasher.finish(), is_text, text: parsed.ok().flatten(), faults })
}
