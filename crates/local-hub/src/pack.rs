//! Git's pack format, for blobs alone. libgit2's own builder always searches for deltas, which is many times slower.

use flate2::{Compress, Compression, FlushCompress};
use git2::ObjectFormat;
use sha2::Digest;

use crate::http::Outcome;

const BLOB: u8 = 3;

pub fn of_blobs(blobs: &[&[u8]], format: ObjectFormat) -> Outcome<Vec<u8>> {
    let mut blobs = blobs.to_vec();
    blobs.sort_unstable();
    blobs.dedup();
    let mut pack = [b"PACK".as_slice(), &2u32.to_be_bytes(), &u32::try_from(blobs.len())?.to_be_bytes()].concat();
    let mut zlib = Compress::new(Compression::fast(), true);
    let mut compressed = Vec::new();
    for blob in blobs {
        // The type and the size's low four bits, then seven bits a byte while the top bit is set.
        let mut byte = BLOB << 4 | (blob.len() & 0xf) as u8;
        let mut rest = blob.len() >> 4;
        while rest > 0 {
            pack.push(byte | 0x80);
            (byte, rest) = ((rest & 0x7f) as u8, rest >> 7);
        }
        pack.push(byte);
        zlib.reset();
        // More than deflate can ever need, so one call finishes the stream.
        compressed.resize(2 * blob.len() + 64, 0);
        zlib.compress(blob, &mut compressed, FlushCompress::Finish)?;
        pack.extend(&compressed[..zlib.total_out() as usize]);
    }
    match format {
        ObjectFormat::Sha1 => pack.extend(sha1::Sha1::digest(&pack)),
        _ => pack.extend(sha2::Sha256::digest(&pack)),
    }
    Ok(pack)
}
