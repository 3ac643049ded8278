//! Named pieces of bytes in one mapped file. Each is checked as it is read, so a query pays only for what it uses.

use std::fs::File;
use std::path::Path;

use bytemuck::{Pod, cast_slice, try_cast_slice};
use docket_base::{Error, Result};
use memmap2::{Mmap, MmapMut};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

/// The hash of a piece's name, its start and end, and its checksum.
type Slot = [u64; 4];
/// The number of entries and their checksum. The entries follow in order, and then the pieces.
type Header = [u64; 2];

pub struct IndexFile {
    bytes: Mmap,
    entries: usize,
}

pub fn damaged() -> Error {
    Error::unfinished("the search index is damaged", "run the command again")
}

impl IndexFile {
    /// `fingerprint` is a hash of all that the pieces were made from, by which a stale file is told.
    pub fn new(pieces: &[(String, &[u8])], fingerprint: u64) -> Result<Self> {
        let mut end = size_of::<Header>() + pieces.len() * size_of::<Slot>();
        let size = end + pieces.iter().map(|(_, piece)| piece.len().next_multiple_of(8)).sum::<usize>();
        let no_room = |cause| Error::unfinished(format!("cannot hold the search index: {cause}"), "free some memory");
        let mut bytes = MmapMut::map_anon(size).map_err(no_room)?;
        let mut entries = Vec::<Slot>::new();
        for (name, piece) in pieces {
            let start = end.next_multiple_of(8);
            end = start + piece.len();
            bytes[start..end].copy_from_slice(piece);
            entries.push([xxh3_64(name.as_bytes()), start as u64, end as u64, xxh3_64(piece)]);
        }
        entries.sort_unstable();
        let header: Header = [entries.len() as u64, xxh3_64_with_seed(cast_slice(&entries), fingerprint)];
        let front: Vec<u8> = [cast_slice(&header), cast_slice(&entries)].concat();
        bytes[..front.len()].copy_from_slice(&front);
        Ok(Self { bytes: bytes.make_read_only().map_err(no_room)?, entries: entries.len() })
    }

    /// `None` if the file is missing, damaged or of another `fingerprint`.
    #[expect(unsafe_code)]
    pub fn open(path: &Path, fingerprint: u64) -> Option<Self> {
        // SAFETY: docket replaces such a file whole and never writes into it; any bytes are valid in it.
        let bytes = unsafe { Mmap::map(&File::open(path).ok()?) }.ok()?;
        let [entries, checksum]: Header = bytemuck::pod_read_unaligned(bytes.get(..size_of::<Header>())?);
        let index_file = Self { bytes, entries: entries.try_into().ok()? };
        (xxh3_64_with_seed(cast_slice(index_file.entries()?), fingerprint) == checksum).then_some(index_file)
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    fn entries(&self) -> Option<&[Slot]> {
        try_cast_slice(self.bytes[size_of::<Header>()..].get(..self.entries.checked_mul(size_of::<Slot>())?)?).ok()
    }

    /// Empty if no piece has that name.
    pub fn get<T: Pod>(&self, name: &str) -> Result<&[T]> {
        let entries = self.entries().ok_or_else(damaged)?;
        let Ok(place) = entries.binary_search_by_key(&xxh3_64(name.as_bytes()), |entry| entry[0]) else {
            return Ok(&[]);
        };
        let [_, start, end, checksum] = entries[place];
        let piece = self.bytes.get(start as usize..end as usize).filter(|piece| xxh3_64(piece) == checksum);
        piece.and_then(|piece| try_cast_slice(piece).ok()).ok_or_else(damaged)
    }
}
