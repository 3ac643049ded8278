//! Zips of recipe files, such as the exports of Mealie, Tandoor and Paprika. Nothing is unpacked to disk.

use std::cell::Cell;
use std::fs::File;
use std::io::{self, BufReader, Cursor, Read, Seek};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use bytes::Bytes;
use docket_base::{Error, IoContext, Result};
use zip::ZipArchive;
use zip::result::ZipResult;

use super::format::{Format, recipe_files};
use super::{Columns, Raw, Sink, as_text, parquet, read_whole, unzipped};
use crate::recipe::DropReason;

/// Tandoor's export is a zip of zips, and may itself be zipped.
const MAX_DEPTH: usize = 3;
/// A zip's recipe files may come to this many times its size, or to the least allowance if that is more.
const MAX_EXPANSION: u64 = 100;
const LEAST_ALLOWANCE: u64 = 64 << 20;

const UNPACK: &str = "unpack the zip, and name the folder";

struct Member {
    /// Its path from the outermost zip.
    name: String,
    format: Format,
    /// A zip's record numbers run on from one member to the next. This is the last before this member's.
    offset: u64,
}

/// The files of a zip that have been read so far, in order.
#[derive(Default)]
pub struct Members(Mutex<Vec<Member>>);

impl Members {
    fn all(&self) -> MutexGuard<'_, Vec<Member>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The file that has the zip's record of this number, and where in it.
    pub fn place(&self, number: u64) -> Option<String> {
        let members = self.all();
        let member = members[..members.partition_point(|member| member.offset < number)].last()?;
        Some(format!("{} {}", member.name, member.format.place(number - member.offset)))
    }
}

pub fn read(path: &Path, members: &Members, columns: &Columns, sink: &mut Sink) -> Result<()> {
    let file = File::open(path).reading(path)?;
    let limit = file.metadata().reading(path)?.len().saturating_mul(MAX_EXPANSION).max(LEAST_ALLOWANCE);
    let allowance = Allowance { limit, used: Cell::new(0) };
    let mut walk = Walk { root: path, members, columns, sink, allowance: &allowance, last_number: 0 };
    let outcome = walk.zip(BufReader::new(file), "", 1);
    // A reader that ran into the limit can only say that its file broke off.
    allowance.check(0, path)?;
    outcome?;
    if members.all().is_empty() {
        return sink(1, Raw::Faulty(DropReason::new("no_ingredients", "the zip holds no file that docket reads")));
    }
    Ok(())
}

/// How many bytes may come out of a zip, counting those of every zip and gzip in it.
struct Allowance {
    limit: u64,
    used: Cell<u64>,
}

impl Allowance {
    fn has_room_for(&self, more: u64) -> bool {
        self.used.get().saturating_add(more) <= self.limit
    }

    fn check(&self, more: u64, zip: &Path) -> Result<()> {
        if self.has_room_for(more) {
            return Ok(());
        }
        let message = format!("{} unpacks to more than its limit of {} MiB", zip.display(), self.limit >> 20);
        Err(Error::input(message, format!("if you trust it, {UNPACK}")))
    }
}

/// Counts what is read, since the sizes that a zip states may be false.
struct Metered<'a, R> {
    reader: R,
    allowance: &'a Allowance,
}

impl<R: Read> Read for Metered<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.reader.read(buffer)?;
        self.allowance.used.update(|used| used + count as u64);
        if self.allowance.has_room_for(0) { Ok(count) } else { Err(io::ErrorKind::FileTooLarge.into()) }
    }
}

struct Walk<'a, 's> {
    root: &'a Path,
    members: &'a Members,
    columns: &'a Columns,
    sink: &'a mut Sink<'s>,
    allowance: &'a Allowance,
    last_number: u64,
}

impl Walk<'_, '_> {
    /// What errors call a member.
    fn path(&self, name: &str) -> PathBuf {
        format!("{}/{name}", self.root.display()).trim_end_matches('/').into()
    }

    /// `prefix` leads from the outermost zip to this one's members.
    fn zip(&mut self, file: impl Read + Seek, prefix: &str, depth: usize) -> Result<()> {
        let path = self.path(prefix);
        if depth > MAX_DEPTH {
            return Err(Error::input(
                format!("{}: zips may be nested at most {MAX_DEPTH} deep", path.display()),
                UNPACK,
            ));
        }
        let mut zip = ZipArchive::new(file).reading(&path)?;
        if zip.has_duplicate_names() {
            let message = format!("{} has two files of one name, so one would be lost", path.display());
            return Err(Error::input(message, "unpack the zip, keeping both, and name the folder"));
        }
        let names = zip.file_names().map(|name| Ok(name?.replace('\\', "/")));
        let names: Vec<String> = names.collect::<ZipResult<_>>().reading(&path)?;
        let wanted = recipe_files(&Vec::from_iter(names.iter().map(String::as_str)));
        let mut stated_bytes = 0u64;
        for &(place, _) in &wanted {
            let entry = zip.by_index_data(place).reading(&path)?;
            if entry.encrypted() {
                return Err(Error::input(format!("{} needs a password", path.display()), UNPACK));
            }
            stated_bytes = stated_bytes.saturating_add(entry.size());
        }
        self.allowance.check(stated_bytes, self.root)?;
        for (place, format) in wanted {
            let name = format!("{prefix}{}", names[place]);
            let unreadable =
                |cause| Error::input(format!("cannot read {}: {cause}", self.path(&name).display()), UNPACK);
            let file = zip.by_index(place).map_err(unreadable)?;
            self.member(file, name, format, depth)?;
        }
        Ok(())
    }

    fn member(&mut self, file: impl Read, name: String, format: Format, depth: usize) -> Result<()> {
        let path = self.path(&name);
        let file = Metered { reader: unzipped(file, &path), allowance: self.allowance };
        let columns = self.columns;
        match format {
            Format::Zip => self.zip(Cursor::new(read_whole(file, &path, UNPACK)?), &format!("{name}/"), depth + 1),
            Format::Parquet => {
                let bytes = Bytes::from(read_whole(file, &path, UNPACK)?);
                parquet::read_records(bytes, &path, columns, &mut self.sink_for(name, format))
            }
            Format::Text(text) => text.read(as_text(file, &path)?, &path, columns, &mut self.sink_for(name, format)),
        }
    }

    /// Takes a member's records, and numbers them after those before.
    fn sink_for(&mut self, name: String, format: Format) -> impl FnMut(u64, Raw) -> Result<()> {
        let offset = self.last_number;
        self.members.all().push(Member { name, format, offset });
        move |number, raw| {
            self.last_number = offset + number;
            (self.sink)(self.last_number, raw)
        }
    }
}
