//! A LOB's content, built from writes and trims.

use crate::error::{Cause, RedoError, Result};
use crate::sql_redo::LobCall;
use crate::{MAX_VALUE_BYTES, Value};

/// Lengths count bytes, or code points for text.
pub(crate) struct LobContent {
    is_text: bool,
    /// The content from its start on, as far as the redo has given it.
    known: Vec<u8>,
    known_length: usize,
    /// Of the whole LOB, once a trim or an earlier value has told it.
    length: Option<usize>,
}

fn not_in_redo(message: impl Into<String>) -> RedoError {
    Cause::LobValueNotInRedo.because(message)
}

/// The bytes and the length.
fn measure(value: Value) -> Option<(Vec<u8>, usize)> {
    let (length, bytes) = match value {
        Value::Text(text) => (text.chars().count(), text.into_bytes()),
        Value::Binary(bytes) => (bytes.len(), bytes),
        _ => return None,
    };
    Some((bytes, length))
}

impl LobContent {
    /// `earlier` is what the column held before the first call, which is mostly unlogged.
    pub fn new(is_text: bool, earlier: Value) -> Self {
        let (known, length) = measure(earlier).unzip();
        Self { is_text, known: known.unwrap_or_default(), known_length: length.unwrap_or(0), length }
    }

    fn byte_offset(&self, offset: usize) -> usize {
        if offset >= self.known_length {
            return self.known.len();
        }
        if !self.is_text {
            return offset;
        }
        let mut starts = self.known.iter().enumerate().filter(|(_, byte)| **byte & 0xc0 != 0x80);
        starts.nth(offset).map_or(self.known.len(), |(at, _)| at)
    }

    pub fn apply(&mut self, call: LobCall<Value>) -> Result<()> {
        match call {
            LobCall::Trim(length) => {
                self.known.truncate(self.byte_offset(length));
                self.known_length = self.known_length.min(length);
                self.length = Some(length);
                Ok(())
            }
            LobCall::Write { offset, amount, data } => match (offset.checked_sub(1), measure(data)) {
                (Some(start), Some((bytes, length))) if length == amount => self.write(start, length, bytes),
                _ => Err(Cause::MalformedSql.because("a LOB write's offset or amount does not fit its data")),
            },
        }
    }

    fn write(&mut self, start: usize, length: usize, bytes: Vec<u8>) -> Result<()> {
        if start > self.known_length {
            return Err(not_in_redo(format!(
                "a write at offset {} follows content that is not in the redo",
                start + 1
            )));
        }
        let end = start + length;
        self.known.splice(self.byte_offset(start)..self.byte_offset(end), bytes);
        if self.known.len() > MAX_VALUE_BYTES {
            return Err(not_in_redo(format!("a LOB over {} MiB is not assembled", MAX_VALUE_BYTES >> 20)));
        }
        self.known_length = self.known_length.max(end);
        self.length = self.length.map(|length| length.max(end));
        Ok(())
    }

    pub fn finish(self) -> Result<Value> {
        if self.length != Some(self.known_length) {
            return Err(not_in_redo("the end of the LOB is not in the redo"));
        }
        match self.is_text {
            true => String::from_utf8(self.known).map(Value::Text).map_err(|_| not_in_redo("the LOB is not text")),
            false => Ok(Value::Binary(self.known)),
        }
    }
}
