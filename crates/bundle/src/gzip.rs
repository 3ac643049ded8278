//! One gzip stream, deflated in pieces on every core, as pigz does. The gzp crate would panic on a full disk.

use std::io::{self, Write};

use flate2::write::DeflateEncoder;
use flate2::{Compression, Crc};
use rayon::prelude::*;

/// Most of a bundle is weights, on which a higher level spends time for nothing.
const LEVEL: Compression = Compression::new(2);
/// Fixed, so that the stream does not depend on the number of cores.
const PIECE_BYTES: usize = 256 << 10;
const PIECES_A_CORE: usize = 8;
/// With no name, time or system.
const HEADER: [u8; 10] = [0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 255];
const EMPTY_LAST_BLOCK: [u8; 2] = [3, 0];

pub struct Gzip<W> {
    output: W,
    pending: Vec<u8>,
    crc: Crc,
}

/// Blocks that end on a whole byte and leave the stream open.
fn deflate(piece: &[u8]) -> io::Result<Vec<u8>> {
    let mut encoder = DeflateEncoder::new(Vec::with_capacity(PIECE_BYTES + 1024), LEVEL);
    encoder.write_all(piece)?;
    encoder.flush()?;
    Ok(std::mem::take(encoder.get_mut()))
}

impl<W: Write> Gzip<W> {
    pub fn new(mut output: W) -> io::Result<Self> {
        output.write_all(&HEADER)?;
        Ok(Self { output, pending: Vec::new(), crc: Crc::new() })
    }

    pub fn finish(mut self) -> io::Result<()> {
        self.flush()?;
        let [sum, length] = [self.crc.sum(), self.crc.amount()].map(u32::to_le_bytes);
        self.output.write_all(&[&EMPTY_LAST_BLOCK[..], &sum, &length].concat())
    }
}

impl<W: Write> Write for Gzip<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let batch = PIECE_BYTES * PIECES_A_CORE * rayon::current_num_threads();
        if self.pending.len() == batch {
            self.flush()?;
        }
        let taken = &bytes[..bytes.len().min(batch - self.pending.len())];
        self.crc.update(taken);
        self.pending.extend_from_slice(taken);
        Ok(taken.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        let pieces: Vec<_> = self.pending.par_chunks(PIECE_BYTES).map(deflate).collect();
        self.pending.clear();
        pieces.into_iter().try_for_each(|piece| self.output.write_all(&piece?))
    }
}

#[test]
fn any_number_of_cores_gives_one_stream_that_unpacks_to_its_input() {
    for length in [0, 1, PIECE_BYTES * PIECES_A_CORE, 5 << 20] {
        let input = Vec::from_iter((0..length).map(|place| (place * place / 1000) as u8));
        let [alone, together] = [1, 3].map(|cores| {
            let mut packed = Vec::new();
            rayon::ThreadPoolBuilder::new().num_threads(cores).build().unwrap().install(|| {
                let mut gzip = Gzip::new(&mut packed).unwrap();
                input.chunks(100_000).for_each(|chunk| gzip.write_all(chunk).unwrap());
                gzip.finish().unwrap();
            });
            packed
        });
        let mut unpacked = Vec::new();
        io::copy(&mut flate2::read::GzDecoder::new(&alone[..]), &mut unpacked).unwrap();
        assert!(alone == together && unpacked == input, "{length} bytes");
    }
}
