//! Reading records, and finding offsets.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use kafka_protocol::ResponseError;
use kafka_protocol::messages::fetch_request::FetchPartition;
use kafka_protocol::messages::fetch_response::{FetchableTopicResponse, PartitionData};
use kafka_protocol::messages::list_offsets_response::{ListOffsetsPartitionResponse, ListOffsetsTopicResponse};
use kafka_protocol::messages::{FetchRequest, FetchResponse, ListOffsetsRequest, ListOffsetsResponse};
use penstock_changelog::{Cursor, Found};
use tokio::task::JoinSet;

use super::{Answer, Session, code, on_disk};
use crate::Topic;
use crate::records::Encoder;

const LONGEST_WAIT_MS: i32 = 30_000;
/// A single record may be larger.
const LARGEST_REPLY: i32 = 4 << 20;
const LATEST: i64 = -1;
const EARLIEST: i64 = -2;
/// A smaller time is in seconds, as DTS's SDK sends it.
const FIRST_IN_MILLISECONDS: i64 = 10_000_000_000;

/// Where the last fetch ended, which is nearly always where the next begins.
pub(super) struct Reading {
    topic: Arc<Topic>,
    cursor: Cursor,
    encoder: Encoder,
}

impl Session {
    pub(super) async fn fetch(&mut self, request: FetchRequest) -> FetchResponse {
        self.await_records(&request).await;
        let (mut room, mut responses, mut is_first) = (request.max_bytes.min(LARGEST_REPLY), Vec::new(), true);
        let mut seen = HashSet::new();
        for asked in request.topics {
            let mut partitions = Vec::new();
            // A repetition would cost a seek.
            for partition in asked
                .partitions
                .iter()
                .filter(|it| seen.insert((asked.topic.clone(), it.partition)))
                .collect::<Vec<_>>()
            {
                // The first record goes whatever its size, or the consumer could never pass it.
                let most_bytes = partition.partition_max_bytes.min(room).max(is_first.into());
                let data = self.read(&asked.topic, partition, most_bytes).await;
                let bytes = data.records.as_ref().map_or(0, Bytes::len);
                (room, is_first) = (room.saturating_sub(bytes.try_into().unwrap_or(i32::MAX)), is_first && bytes == 0);
                partitions.push(data);
            }
            responses.push(FetchableTopicResponse::default().with_topic(asked.topic).with_partitions(partitions));
        }
        FetchResponse::default().with_responses(responses)
    }

    /// Returns at once if there is anything to tell.
    async fn await_records(&self, request: &FetchRequest) {
        let (mut waits, mut seen) = (JoinSet::new(), HashSet::new());
        for (asked, partition) in request.topics.iter().flat_map(|it| it.partitions.iter().map(move |each| (it, each)))
        {
            let (Ok(topic), Ok(offset)) =
                (self.partition(&asked.topic, partition.partition), u64::try_from(partition.fetch_offset))
            else {
                return;
            };
            if topic.log.range().offsets.end != offset || !seen.insert(&asked.topic) {
                return;
            }
            waits.spawn(async move { topic.log.holds(offset).await });
        }
        let longest = Duration::from_millis(request.max_wait_ms.clamp(0, LONGEST_WAIT_MS).unsigned_abs().into());
        let _ = tokio::time::timeout(longest, async {
            if waits.join_next().await.is_none() {
                std::future::pending().await
            }
        })
        .await;
    }

    async fn read(&mut self, name: &str, asked: &FetchPartition, most_bytes: i32) -> PartitionData {
        let data = PartitionData::default().with_partition_index(asked.partition).with_high_watermark(-1);
        let topic = match self.partition(name, asked.partition) {
            Ok(topic) => topic,
            Err(refusal) => return data.with_error_code(refusal.code()),
        };
        let records = self.records(&topic, asked.fetch_offset, most_bytes.try_into().unwrap_or(0)).await;
        let offsets = topic.log.range().offsets;
        data.with_error_code(code(&records))
            .with_high_watermark(offsets.end.cast_signed())
            .with_last_stable_offset(offsets.end.cast_signed())
            .with_log_start_offset(offsets.start.cast_signed())
            .with_records(Some(records.unwrap_or_default()))
    }

    async fn records(&mut self, topic: &Arc<Topic>, offset: i64, most_bytes: usize) -> Answer<Bytes> {
        let offsets = topic.log.range().offsets;
        let offset = u64::try_from(offset).ok().filter(|it| (offsets.start..=offsets.end).contains(it));
        let offset = offset.ok_or(ResponseError::OffsetOutOfRange)?;
        if offset == offsets.end || most_bytes == 0 {
            return Ok(Bytes::new());
        }
        let earlier = self
            .readings
            .remove(&topic.name)
            .filter(|it| Arc::ptr_eq(&it.topic, topic) && it.cursor.offset() == offset);
        let topic = topic.clone();
        let read = on_disk(move || {
            let log = topic.log.clone();
            let read = || {
                let fresh = |cursor| Reading { encoder: Encoder::new(topic.clone()), topic, cursor };
                let reading = if earlier.is_some() { earlier } else { log.cursor(offset)?.map(fresh) };
                reading.map(|mut it| Ok((it.encoder.batch(&mut it.cursor, most_bytes)?, it))).transpose()
            };
            // The segment may have expired under the cursor.
            read().or_else(|error| if offset < log.range().offsets.start { Ok(None) } else { Err(error) })
        });
        let (records, reading) = read.await?.ok_or(ResponseError::OffsetOutOfRange)?;
        self.readings.insert(reading.topic.name.clone(), reading);
        Ok(records)
    }

    pub(super) async fn list_offsets(&self, request: ListOffsetsRequest) -> ListOffsetsResponse {
        let (mut topics, mut seen) = (Vec::new(), HashSet::new());
        for asked in request.topics {
            let mut partitions = Vec::new();
            for partition in &asked.partitions {
                let found = match self.partition(&asked.name, partition.partition_index) {
                    Ok(topic) if seen.insert(topic.name.clone()) => find(topic, partition.timestamp).await,
                    Ok(_) => Err(ResponseError::InvalidRequest),
                    Err(refusal) => Err(refusal),
                };
                let (offset, at_ms) = found.unwrap_or((-1, -1));
                let response = ListOffsetsPartitionResponse::default().with_partition_index(partition.partition_index);
                partitions.push(response.with_error_code(code(&found)).with_offset(offset).with_timestamp(at_ms));
            }
            topics.push(ListOffsetsTopicResponse::default().with_name(asked.name).with_partitions(partitions));
        }
        ListOffsetsResponse::default().with_topics(topics)
    }
}

/// The offset and its time, each -1 if there is none.
async fn find(topic: Arc<Topic>, time: i64) -> Answer<(i64, i64)> {
    let offsets = topic.log.range().offsets;
    let at_ms = match time {
        LATEST => return Ok((offsets.end.cast_signed(), -1)),
        EARLIEST => return Ok((offsets.start.cast_signed(), -1)),
        ..0 => return Err(ResponseError::InvalidRequest),
        0..FIRST_IN_MILLISECONDS => time * 1000,
        _ => time,
    };
    match on_disk(move || topic.log.find(at_ms)).await? {
        Found::At { offset, at_ms } => Ok((offset.cast_signed(), at_ms)),
        Found::Expired if time == 0 => Ok((offsets.start.cast_signed(), 0)),
        // Kafka would give its oldest record, and a consumer that resumes by time would not notice what it has lost.
        Found::Expired => Err(ResponseError::OffsetOutOfRange),
        Found::NotYet => Ok((-1, -1)),
    }
}
