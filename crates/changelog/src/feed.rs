//! Finding a place in a log that subscribers read, and letting its old segments go.

use std::collections::VecDeque;
use std::ops::Range;

use penstock_core::Result;

use crate::shared::Place;
use crate::{ChangeLog, Content, Cursor};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DataRange {
    pub offsets: Range<u64>,
    /// The greatest time of any entry so far, expired or not.
    pub latest_ms: Option<i64>,
    pub bytes: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Found {
    At {
        offset: u64,
        at_ms: i64,
    },
    /// Entries of that time or later have expired.
    Expired,
    NotYet,
}

/// How far an entry has come towards the limits of retention.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Age {
    /// `None` while its segment is open.
    pub closed_at_ms: Option<i64>,
    /// From the start of its segment on.
    pub bytes: u64,
}

impl ChangeLog {
    pub fn range(&self) -> DataRange {
        let (first, end) = (self.first(), self.end());
        let bytes = end.address.saturating_sub(first.address);
        DataRange { offsets: first.offset..end.offset, latest_ms: end.times.latest_ms, bytes }
    }

    fn first(&self) -> Place {
        self.segments().front().copied().unwrap_or(self.end())
    }

    fn last_segment(&self, holds: impl Fn(&Place) -> bool) -> Option<Place> {
        self.segments().iter().copied().rfind(holds)
    }

    /// `None` unless the offset is in the range, or at its end.
    pub fn cursor(&self, offset: u64) -> Result<Option<Cursor>> {
        let segment = self.last_segment(|start| start.offset <= offset).filter(|_| offset <= self.end().offset);
        segment.map(|start| Cursor::open(self, start.address, offset)).transpose()
    }

    /// The first transaction or DDL of that time or later; failing that, the first such heartbeat.
    pub fn find(&self, wanted_ms: i64) -> Result<Found> {
        // Most sources log whole seconds, each of which stands for any moment within it.
        let second_ms = wanted_ms - wanted_ms.rem_euclid(1000);
        let Some(start) = self.last_segment(|start| start.times.latest_ms < Some(second_ms)) else {
            return Ok(Found::Expired);
        };
        let (mut cursor, mut heartbeat) = (Cursor::open(self, start.address, start.offset)?, None);
        while let Some(entry) = cursor.read_start()? {
            let found = Found::At { offset: entry.offset, at_ms: entry.at_ms };
            match entry.content {
                // Times need not rise, and what follows the first match must not be passed over.
                _ if entry.at_ms < wanted_ms && entry.at_ms != second_ms && heartbeat.is_none() => {}
                Content::Heartbeat => heartbeat = heartbeat.or(Some(found)),
                _ => return Ok(found),
            }
        }
        Ok(heartbeat.unwrap_or(Found::NotYet))
    }

    /// The offset of the first of the last `count` entries that are no heartbeats, within the last two segments.
    pub fn start_of_latest(&self, count: usize) -> Result<Option<u64>> {
        let start = self.segments().iter().rev().take(2).next_back().copied().unwrap_or(self.end());
        let (mut cursor, mut offsets) = (Cursor::open(self, start.address, start.offset)?, VecDeque::new());
        while let Some(entry) = cursor.read_start()? {
            if entry.content != Content::Heartbeat {
                offsets.extend(
                    entry.offset.max(cursor.transaction_end().saturating_sub(count as u64))..cursor.transaction_end(),
                );
                offsets.drain(..offsets.len().saturating_sub(count));
            }
        }
        Ok(offsets.front().copied())
    }

    /// `None` for an entry that has expired.
    pub fn age(&self, offset: u64) -> Option<Age> {
        let start = self.last_segment(|start| start.offset <= offset)?;
        let closed_at_ms = self.segments().iter().find(|it| it.offset > offset).map(|next| next.times.opened_at_ms);
        Some(Age { closed_at_ms, bytes: self.end().address.saturating_sub(start.address) })
    }

    /// Removes the segments that were closed by that time, and the oldest while the log is larger than `most_bytes`.
    /// The one with the latest entries stays whatever its size.
    pub fn expire(&self, closed_by_ms: i64, most_bytes: u64) -> Result<()> {
        let (end, segments) = (self.end(), self.segments().clone());
        let is_due = |(segment, next): &(&Place, &Place)| {
            next.times.opened_at_ms <= closed_by_ms
                || (end.address.saturating_sub(segment.address) > most_bytes && next.offset < end.offset)
        };
        let kept = segments.iter().zip(segments.iter().skip(1)).take_while(is_due).last();
        kept.map_or(Ok(()), |(_, next)| self.release(next.address))
    }
}

#[cfg(test)]
mod tests;
