//! Segment files. Each is named after its address: the count of bytes that the log has held before it.

use std::fs::{self, File};
use std::io::{self, BufReader, Read};
use std::path::{Path, PathBuf};

use penstock_core::{Error, ErrorKind};

use crate::record::{self, Frame, Opening};

const MAGIC: &[u8; 8] = b"PENSTOCK";
const FORMAT_VERSION: u32 = 1;
const PREAMBLE_BYTES: u64 = 12;
const EXTENSION: &str = "log";

pub(crate) fn path(folder: &Path, address: u64) -> PathBuf {
    folder.join(format!("{address:020}.{EXTENSION}"))
}

pub(crate) fn is_damage(error: &io::Error) -> bool {
    matches!(error.kind(), io::ErrorKind::InvalidData | io::ErrorKind::UnexpectedEof)
}

pub(crate) fn failure(path: &Path, error: io::Error) -> Error {
    let kind = match error.kind() {
        io::ErrorKind::Unsupported => ErrorKind::CheckpointUnusable,
        _ if is_damage(&error) => ErrorKind::ChangeLogDamaged,
        _ => ErrorKind::Disk,
    };
    kind.because(format!("Change log {}: {error}", path.display()))
}

/// The addresses of the folder's segments, rising.
pub(crate) fn list(folder: &Path) -> io::Result<Vec<u64>> {
    let mut addresses = Vec::new();
    for entry in fs::read_dir(folder)? {
        let name = entry?.file_name();
        let stem = name.to_str().and_then(|name| name.strip_suffix(EXTENSION)?.strip_suffix('.'));
        addresses.extend(stem.and_then(|stem| stem.parse::<u64>().ok()));
    }
    addresses.sort_unstable();
    Ok(addresses)
}

/// The segment appears with its opening record or not at all. Returns the file and its length.
pub(crate) fn create(folder: &Path, address: u64, opening: &Opening) -> io::Result<(File, u64)> {
    let mut bytes = [MAGIC.as_slice(), &FORMAT_VERSION.to_le_bytes()].concat();
    record::put_opening(&mut bytes, opening)?;
    let file = crate::replace_file(&path(folder, address), &bytes)?;
    Ok((file, bytes.len() as u64))
}

/// Returns the file, read up to its first transaction, with its opening and the bytes consumed.
pub(crate) fn open(folder: &Path, address: u64) -> io::Result<(BufReader<File>, Opening, u64)> {
    let mut input = BufReader::with_capacity(256 << 10, File::open(path(folder, address))?);
    let (mut magic, mut version) = ([0; 8], [0; 4]);
    input.read_exact(&mut magic)?;
    input.read_exact(&mut version)?;
    if &magic != MAGIC {
        return Err(io::Error::new(io::ErrorKind::InvalidData, "it is not a Penstock segment"));
    }
    let version = u32::from_le_bytes(version);
    if version != FORMAT_VERSION {
        let cause = format!("it has format {version}, and this Penstock reads format {FORMAT_VERSION}");
        return Err(io::Error::new(io::ErrorKind::Unsupported, cause));
    }
    let mut frame = Frame::default();
    let length = frame.read_from(&mut input)?;
    Ok((input, frame.opening()?, PREAMBLE_BYTES + length))
}
