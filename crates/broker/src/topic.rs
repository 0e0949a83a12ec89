//! One task's records and consumer groups. Calls that read the log block.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Mutex;

use penstock_changelog::{ChangeLog, Content, Found};
use penstock_core::Result;
use penstock_model::{
    ConsumerGroup, DatabaseKind, GroupStatus, RecordFormat, RecordLine, RecordRange, Standing, Subscription,
    TopicStatus,
};

use crate::credential::Credential;
use crate::offsets::{Commit, Offsets};
use crate::{lock, records};

const RISKY_PERCENT: u8 = 80;
const LINES_SHOWN: usize = 30;
const MOST_TIMES_KEPT: usize = 256;

/// What each record says of its source.
pub struct Origin {
    pub kind: DatabaseKind,
    pub version: String,
}

pub struct Topic {
    pub(crate) name: String,
    pub(crate) format: RecordFormat,
    pub(crate) origin: Origin,
    pub(crate) log: ChangeLog,
    pub(crate) offsets: Offsets,
    groups: Mutex<Vec<Credential>>,
    /// Of offsets that pages ask about again and again.
    times: Mutex<HashMap<u64, i64>>,
}

impl Topic {
    /// `folder` is for the groups' offsets.
    pub fn new(subscription: &Subscription, origin: Origin, log: ChangeLog, folder: &Path) -> Result<Self> {
        let (name, format, offsets) = (subscription.topic.clone(), subscription.format, Offsets::open(folder)?);
        let groups = Mutex::new(subscription.groups.iter().map(Credential::of).collect());
        Ok(Self { name, format, origin, log, offsets, groups, times: Mutex::default() })
    }

    /// A consumer whose password is no longer among them loses the topic with its next request.
    pub fn set_groups(&self, groups: &[ConsumerGroup]) {
        *lock(&self.groups) = groups.iter().map(Credential::of).collect();
    }

    pub(crate) fn admits(&self, credential: &Credential) -> bool {
        lock(&self.groups).contains(credential)
    }

    pub(crate) fn credential(&self, group: &str) -> Option<Credential> {
        lock(&self.groups).iter().find(|credential| credential.group == group).cloned()
    }

    pub fn forget_position(&self, group: &str) -> Result<()> {
        self.offsets.put(group, None)
    }

    /// A time before the data range is its start, and one after it is its end.
    pub fn reset_position(&self, group: &str, at_ms: i64) -> Result<()> {
        let offsets = self.log.range().offsets;
        let (offset, at_ms) = match self.log.find(at_ms)? {
            Found::At { offset, at_ms } => (offset, at_ms),
            Found::Expired => (offsets.start, self.time_at(offsets.start)?.unwrap_or(at_ms)),
            Found::NotYet => (offsets.end, self.log.range().latest_ms.unwrap_or(at_ms)),
        };
        // DTS's SDK seeks by the metadata, which it takes for seconds.
        self.offsets.put(group, Some(Commit { offset: offset.cast_signed(), metadata: (at_ms / 1000).to_string() }))
    }

    fn time_at(&self, offset: u64) -> Result<Option<i64>> {
        if let Some(&known) = lock(&self.times).get(&offset) {
            return Ok(Some(known));
        }
        let found = self.log.cursor(offset)?.map(|mut cursor| cursor.read()).transpose()?.flatten().map(|it| it.at_ms);
        let mut times = lock(&self.times);
        if times.len() > MOST_TIMES_KEPT {
            times.clear();
        }
        times.extend(found.map(|at_ms| (offset, at_ms)));
        Ok(found)
    }

    /// Each group's id, and how near its position is to the end of retention. It reads no file.
    pub fn standings(&self, retention: &Subscription, now_ms: i64) -> Vec<(String, Standing)> {
        let risky_ms = retention.retention_ms() / 100 * i64::from(RISKY_PERCENT);
        let risky_bytes = retention.retention_bytes() / 100 * u64::from(RISKY_PERCENT);
        let standing = |Commit { offset, .. }| match self.log.age(offset.max(0).cast_unsigned()) {
            _ if offset.cast_unsigned() == self.log.range().offsets.end => Standing::Safe,
            Some(age) if age.bytes > risky_bytes || age.closed_at_ms.is_some_and(|at| now_ms - at > risky_ms) => {
                Standing::AtRisk
            }
            Some(_) => Standing::Safe,
            None => Standing::OutOfRange,
        };
        let groups = lock(&self.groups).clone().into_iter();
        groups.map(|it| (it.group.clone(), self.offsets.get(&it.group).map(standing).unwrap_or_default())).collect()
    }

    /// Without the groups' connections, which only their port knows.
    pub fn status(&self, retention: &Subscription, now_ms: i64) -> Result<TopicStatus> {
        let range = self.log.range();
        let (first_offset, end) = (range.offsets.start, range.offsets.end);
        let mut groups = Vec::new();
        for (id, standing) in self.standings(retention, now_ms) {
            let offset = self.offsets.get(&id).map(|commit| commit.offset);
            let place = offset.map(|offset| offset.max(0).cast_unsigned());
            let checkpoint_ms = match place {
                Some(place) if place >= end => range.latest_ms,
                Some(place) if place >= first_offset => self.time_at(place)?,
                _ => None,
            };
            groups.push(GroupStatus {
                user: self.credential(&id).map(|credential| credential.user).unwrap_or_default(),
                id,
                connections: 0,
                offset,
                checkpoint_ms,
                delay_ms: range.latest_ms.zip(checkpoint_ms).map(|(latest, at)| latest.abs_diff(at)),
                backlog: place.map(|place| end.saturating_sub(place)),
                standing,
            });
        }
        let times = self.time_at(first_offset)?.zip(range.latest_ms).filter(|_| first_offset < end);
        let shown = times.map(|(first_at_ms, last_at_ms)| RecordRange {
            first_offset,
            last_offset: end - 1,
            first_at_ms,
            last_at_ms,
        });
        Ok(TopicStatus { range: shown, bytes: range.bytes, groups })
    }

    /// The latest records but heartbeats, newest first.
    pub fn latest(&self) -> Result<Vec<RecordLine>> {
        let (mut lines, start) = (Vec::new(), self.log.start_of_latest(LINES_SHOWN)?);
        let Some(mut cursor) = start.map(|start| self.log.cursor(start)).transpose()?.flatten() else {
            return Ok(lines);
        };
        while lines.len() < LINES_SHOWN
            && let Some(entry) = cursor.read()?
        {
            lines.extend((entry.content != Content::Heartbeat).then(|| records::line(&entry)));
        }
        lines.reverse();
        Ok(lines)
    }
}
