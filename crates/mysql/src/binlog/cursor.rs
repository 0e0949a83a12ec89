use std::io::Read;

use penstock_core::{Error, ErrorKind, Result};

/// No event or value is larger than the protocol's largest packet.
const LARGEST_INFLATED: u64 = 1 << 30;

pub(super) fn unreadable(cause: impl Into<String>) -> Error {
    ErrorKind::LogUnreadable.because(cause)
}

/// Reads an event's bytes; running out of them is an error.
#[derive(Clone, Copy)]
pub(super) struct Cursor<'a>(pub &'a [u8]);

impl<'a> Cursor<'a> {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn take(&mut self, length: usize) -> Result<&'a [u8]> {
        self.0.split_off(..length).ok_or_else(|| unreadable("the event ends too soon"))
    }

    pub fn byte(&mut self) -> Result<u8> {
        Ok(self.take(1)?[0])
    }

    /// An unsigned integer of up to eight bytes.
    pub fn little_endian(&mut self, length: usize) -> Result<u64> {
        Ok(self.take(length)?.iter().rev().fold(0, |sum, &byte| sum << 8 | u64::from(byte)))
    }

    pub fn big_endian(&mut self, length: usize) -> Result<u64> {
        Ok(self.take(length)?.iter().fold(0, |sum, &byte| sum << 8 | u64::from(byte)))
    }

    pub fn signed_little_endian(&mut self, length: usize) -> Result<i64> {
        let unused_bits = 64 - 8 * length as u32;
        Ok((self.little_endian(length)? << unused_bits).cast_signed() >> unused_bits)
    }

    /// The protocol's length-encoded integer.
    pub fn packed(&mut self) -> Result<u64> {
        match self.byte()? {
            252 => self.little_endian(2),
            253 => self.little_endian(3),
            254 => self.little_endian(8),
            small => Ok(small.into()),
        }
    }

    /// Bytes that follow their length, which takes `length_bytes`.
    pub fn counted(&mut self, length_bytes: usize) -> Result<&'a [u8]> {
        let length = self.little_endian(length_bytes)?;
        self.take(length as usize)
    }

    pub fn packed_bytes(&mut self) -> Result<&'a [u8]> {
        let length = self.packed()?;
        self.take(length as usize)
    }

    pub fn bitmap(&mut self, bits: usize) -> Result<Bitmap<'a>> {
        self.take(bits.div_ceil(8)).map(Bitmap)
    }

    /// The rest, which MariaDB compressed: a header byte, the inflated length, and a zlib or raw deflate stream.
    pub fn inflate(mut self) -> Result<Vec<u8>> {
        let header = self.byte()?;
        let length = self.big_endian(usize::from(header & 0x07))?;
        if header & 0xf0 != 0x80 || length > LARGEST_INFLATED {
            return Err(unreadable("it is compressed in an unknown way"));
        }
        let mut inflated = Vec::new();
        let result = if header & 0x08 == 0 {
            flate2::bufread::ZlibDecoder::new(self.0).take(length + 1).read_to_end(&mut inflated)
        } else {
            flate2::bufread::DeflateDecoder::new(self.0).take(length + 1).read_to_end(&mut inflated)
        };
        match result {
            Ok(count) if count as u64 == length => Ok(inflated),
            _ => Err(unreadable("its compressed part is damaged")),
        }
    }
}

#[derive(Clone, Copy, Default)]
pub(super) struct Bitmap<'a>(&'a [u8]);

impl Bitmap<'_> {
    pub fn has(&self, bit: usize) -> bool {
        self.0.get(bit / 8).is_some_and(|byte| byte >> (bit % 8) & 1 == 1)
    }
}
