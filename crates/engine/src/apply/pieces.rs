//! Reads the change log in pieces. Under a backlog, the next is decoded while the last is written.

use penstock_changelog::{Reader, Record};
use penstock_core::{Result, RowChange};
use tokio::task::JoinHandle;

pub(super) struct Piece {
    /// Each with the address after it.
    pub records: Vec<(Record, u64)>,
    /// How far the log has been read.
    pub end: u64,
    pub is_full: bool,
}

pub(super) enum Pieces {
    Resting(Reader),
    Reading(JoinHandle<Result<(Reader, Piece)>>),
}

/// A piece ends with a transaction if it can, so that it makes one batch.
fn read(mut reader: Reader, bytes: usize) -> Result<(Reader, Piece)> {
    let (mut records, mut weight, mut is_full) = (Vec::new(), 0, false);
    while !is_full && let Some(record) = reader.read()? {
        weight += size_of::<Record>();
        if let Record::Rows(rows) = &record {
            weight += rows.changes.iter().map(RowChange::weight).sum::<usize>();
        }
        is_full = weight >= if record == Record::Commit { bytes - bytes / 8 } else { bytes };
        records.push((record, reader.address()));
    }
    let end = reader.address();
    Ok((reader, Piece { records, end, is_full }))
}

impl Pieces {
    pub async fn next(self, bytes: usize) -> Result<(Self, Piece)> {
        let start = |reader| tokio::task::spawn_blocking(move || read(reader, bytes));
        let (reader, piece) = match self {
            Self::Resting(reader) if reader.is_at_end() => {
                let end = reader.address();
                (reader, Piece { records: Vec::new(), end, is_full: false })
            }
            Self::Resting(reader) => start(reader).await??,
            Self::Reading(reading) => reading.await??,
        };
        Ok((if piece.is_full { Self::Reading(start(reader)) } else { Self::Resting(reader) }, piece))
    }
}
