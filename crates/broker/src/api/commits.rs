//! A group's position.

use std::collections::HashSet;

use kafka_protocol::ResponseError;
use kafka_protocol::messages::offset_commit_request::OffsetCommitRequestPartition;
use kafka_protocol::messages::offset_commit_response::{OffsetCommitResponsePartition, OffsetCommitResponseTopic};
use kafka_protocol::messages::offset_fetch_response::{OffsetFetchResponsePartition, OffsetFetchResponseTopic};
use kafka_protocol::messages::{OffsetCommitRequest, OffsetCommitResponse, OffsetFetchRequest, OffsetFetchResponse};

use super::{Answer, Session, code, on_disk};
use crate::offsets::Commit;

const MOST_METADATA_BYTES: usize = 4096;

impl Session {
    pub(super) async fn commit(&self, request: OffsetCommitRequest) -> OffsetCommitResponse {
        let group = self.own_group(&request.group_id);
        let allowed =
            group.and_then(|it| it.coordinator.may_commit(&request.member_id, request.generation_id_or_member_epoch));
        let (mut topics, mut seen) = (Vec::new(), HashSet::new());
        for asked in request.topics {
            let mut partitions = Vec::new();
            for partition in asked.partitions {
                let response = OffsetCommitResponsePartition::default().with_partition_index(partition.partition_index);
                let stored = match allowed {
                    Ok(()) if seen.insert((asked.name.clone(), partition.partition_index)) => {
                        self.store(&asked.name, partition).await
                    }
                    Ok(()) => Err(ResponseError::InvalidRequest),
                    refusal => refusal,
                };
                partitions.push(response.with_error_code(code(&stored)));
            }
            topics.push(OffsetCommitResponseTopic::default().with_name(asked.name).with_partitions(partitions));
        }
        OffsetCommitResponse::default().with_topics(topics)
    }

    async fn store(&self, name: &str, partition: OffsetCommitRequestPartition) -> Answer<()> {
        let (topic, group) = (self.partition(name, partition.partition_index)?, self.credential.group.clone());
        let metadata = partition.committed_metadata.unwrap_or_default().to_string();
        if metadata.len() > MOST_METADATA_BYTES {
            return Err(ResponseError::OffsetMetadataTooLarge);
        }
        let commit = Commit { offset: partition.committed_offset, metadata };
        on_disk(move || topic.offsets.put(&group, Some(commit))).await
    }

    pub(super) fn committed(&self, request: OffsetFetchRequest, version: i16) -> OffsetFetchResponse {
        let allowed = self.own_group(&request.group_id);
        // The first version has only the partitions' codes.
        if allowed.is_err() && version > 1 {
            return OffsetFetchResponse::default().with_error_code(code(&allowed));
        }
        let asked: Vec<_> = match request.topics {
            Some(topics) => topics.into_iter().map(|topic| (topic.name, topic.partition_indexes)).collect(),
            None => self.topic_names().map(|name| (name, vec![0])).collect(),
        };
        let mut seen = HashSet::new();
        let topics = asked.into_iter().map(|(name, mut indexes)| {
            indexes.retain(|index| seen.insert((name.clone(), *index)));
            let partitions = indexes.into_iter().map(|index| {
                let found = allowed.and_then(|_| self.partition(&name, index));
                let response =
                    OffsetFetchResponsePartition::default().with_partition_index(index).with_error_code(code(&found));
                match found.ok().and_then(|topic| topic.offsets.get(&self.credential.group)) {
                    Some(commit) => {
                        response.with_committed_offset(commit.offset).with_metadata(Some(commit.metadata.into()))
                    }
                    None => response.with_committed_offset(-1),
                }
            });
            OffsetFetchResponseTopic::default().with_partitions(partitions.collect()).with_name(name)
        });
        OffsetFetchResponse::default().with_topics(topics.collect())
    }
}
