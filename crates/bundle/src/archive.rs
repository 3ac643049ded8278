//! The archive: a PAX tar in gzip that holds the lock's files and nothing else.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::Path;

use docket_base::{Error, IoContext, Result, progress};
use docket_receipt::{Hasher, Workspace};
use flate2::bufread::GzDecoder;
use tar::{EntryType, Header};

use super::files::Member;
use super::gzip::Gzip;

/// The most that a plain tar header has room for.
const MAX_PLAIN_NAME: usize = 100;
const MAX_PLAIN_SIZE: u64 = (8 << 30) - 1;
/// Room for the headers before a member, or for the padding after the last.
const MAX_FRAMING_BYTES: u64 = 64 << 10;
const BUFFER_BYTES: usize = 256 << 10;

/// Copies a member's bytes, and says whether they were the ones that the lock describes.
fn copy(member: &Member, from: (impl Read, &Path), to: (&mut impl Write, &Path)) -> Result<bool> {
    let mut source = BufReader::with_capacity(BUFFER_BYTES, from.0.take(member.size + 1));
    let mut hasher = Hasher::default();
    loop {
        let chunk = source.fill_buf().reading(from.1)?;
        if chunk.is_empty() {
            return Ok(member.matches(&hasher.finish()));
        }
        hasher.update(chunk);
        to.0.write_all(chunk).writing(to.1)?;
        let amount = chunk.len();
        source.consume(amount);
    }
}

fn write_header(tar: &mut tar::Builder<impl Write>, member: &Member) -> io::Result<()> {
    let is_plain = member.path.is_ascii() && member.path.len() <= MAX_PLAIN_NAME && member.size <= MAX_PLAIN_SIZE;
    if !is_plain {
        tar.append_pax_extensions([("path", member.path.as_bytes()), ("size", member.size.to_string().as_bytes())])?;
    }
    let mut header = Header::new_ustar();
    header.set_path(if is_plain { &member.path } else { "named-in-pax-header" })?;
    header.set_entry_type(EntryType::Regular);
    header.set_size(member.size);
    header.set_mode(0o600);
    header.set_uid(0);
    header.set_gid(0);
    header.set_mtime(0);
    header.set_cksum();
    tar.get_mut().write_all(header.as_bytes())
}

/// Writes `members` to `file`, which `path` names in errors. Fails if one no longer has its digest.
pub fn write(workspace: &Workspace, members: &[Member], file: &mut File, path: &Path) -> Result<()> {
    let bar = progress::bytes("packing", members.iter().map(|member| member.size).sum());
    let mut tar = tar::Builder::new(Gzip::new(file).writing(path)?);
    for member in members {
        let source = workspace.join(&*member.path);
        write_header(&mut tar, member).writing(path)?;
        if !copy(member, (bar.wrap_read(File::open(&source).reading(&source)?), &source), (tar.get_mut(), path))? {
            let message = format!("{} changed while it was being packed", source.display());
            return Err(Error::refused(message, "let whatever writes it finish, then pack again"));
        }
        let padding = member.size.next_multiple_of(512) - member.size;
        tar.get_mut().write_all(&[0; 512][..padding as usize]).writing(path)?;
    }
    tar.into_inner().and_then(Gzip::finish).writing(path)
}

/// Fails past an allowance, so that a small archive cannot unpack to an endless header.
struct Metered<'a, R> {
    inner: R,
    allowance: &'a Cell<u64>,
}

impl<R: Read> Read for Metered<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let amount = self.inner.read(buffer)?;
        let left = self.allowance.get().checked_sub(amount as u64);
        self.allowance.set(left.ok_or_else(|| io::Error::other("it holds oversized headers or trailing data"))?);
        Ok(amount)
    }
}

/// Reads the whole archive against `members`, copying each to the writer that `open` gives for it.
pub fn read<W: Write>(path: &Path, members: &[Member], mut open: impl FnMut(&Member) -> Result<W>) -> Result<()> {
    let fault = |what: String| {
        Error::input(format!("{}: {what}", path.display()), "use the archive and lock that `docket bundle pack` wrote")
    };
    let file = File::open(path).reading(path)?;
    let bar = progress::bytes("unpacking", file.metadata().reading(path)?.len());
    let allowance = Cell::new(MAX_FRAMING_BYTES);
    let gzip = GzDecoder::new(BufReader::with_capacity(BUFFER_BYTES, bar.wrap_read(file)));
    let mut tar = tar::Archive::new(Metered { inner: gzip, allowance: &allowance });
    let mut awaited: BTreeMap<&[u8], &Member> = members.iter().map(|member| (member.path.as_bytes(), member)).collect();
    for (number, entry) in (1..).zip(tar.entries().reading(path)?) {
        let entry = entry.reading(path)?;
        let name = entry.path_bytes().into_owned();
        let at = |what: &str| fault(format!("member {number}, {:?}, {what}", String::from_utf8_lossy(&name)));
        let member = awaited.remove(name.as_slice()).ok_or_else(|| at("is not in the lock, or comes twice"))?;
        if !entry.header().entry_type().is_file() {
            return Err(at("is not a regular file"));
        }
        if entry.size() != member.size {
            return Err(at(&format!("has {} bytes where the lock says {}", entry.size(), member.size)));
        }
        allowance.set(member.size + MAX_FRAMING_BYTES);
        if !copy(member, (entry, path), (&mut open(member)?, Path::new(&*member.path)))? {
            return Err(at("does not have the SHA-256 in the lock"));
        }
    }
    if let Some(member) = awaited.values().next() {
        return Err(fault(format!("{} is missing", member.path)));
    }
    let mut rest = tar.into_inner();
    let mut padding = Vec::new();
    rest.read_to_end(&mut padding).reading(path)?;
    if padding.iter().any(|&byte| byte != 0) || !rest.inner.get_mut().fill_buf().reading(path)?.is_empty() {
        return Err(fault("there is trailing data after the last member".to_owned()));
    }
    Ok(())
}
