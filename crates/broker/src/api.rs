//! The requests of a consumer that has signed in.

mod commits;
mod fetch;
mod membership;

use std::collections::HashMap;
use std::io;
use std::sync::Arc;

use bytes::BytesMut;
use kafka_protocol::ResponseError;
use kafka_protocol::messages::metadata_response::{
    MetadataResponseBroker, MetadataResponsePartition, MetadataResponseTopic,
};
use kafka_protocol::messages::produce_response::{PartitionProduceResponse, TopicProduceResponse};
use kafka_protocol::messages::{
    ApiKey, BrokerId, FindCoordinatorRequest, FindCoordinatorResponse, MetadataRequest, MetadataResponse,
    ProduceRequest, ProduceResponse, TopicName,
};

use crate::Topic;
use crate::credential::Credential;
use crate::listener::{Group, Port};
use crate::wire::{Request, malformed};

const NODE: BrokerId = BrokerId(0);
/// DTS's SDK reconnects if it changes.
const CLUSTER: &str = "penstock";

type Answer<T> = Result<T, ResponseError>;

fn code<T>(answer: &Answer<T>) -> i16 {
    answer.as_ref().err().map_or(0, ResponseError::code)
}

/// For work on a topic's files.
async fn on_disk<T: Send + 'static>(work: impl FnOnce() -> penstock_core::Result<T> + Send + 'static) -> Answer<T> {
    let outcome = tokio::task::spawn_blocking(work).await.unwrap_or_else(|panic| Err(panic.into()));
    outcome
        .inspect_err(|error| tracing::error!("cannot answer a consumer: {error}"))
        .map_err(|_| ResponseError::KafkaStorageError)
}

pub(crate) struct Session {
    port: Arc<Port>,
    credential: Credential,
    group: Arc<Group>,
    /// The host and port that this client is sent to.
    node: (String, u16),
    /// As of the present request.
    topics: Vec<Arc<Topic>>,
    readings: HashMap<String, fetch::Reading>,
    _seat: Arc<()>,
}

impl Session {
    pub fn open(port: Arc<Port>, credential: Credential, node: (String, u16)) -> Result<Self, &'static str> {
        let (group, _seat) = port.sign_in(&credential)?;
        Ok(Self { port, credential, group, node, topics: Vec::new(), readings: HashMap::new(), _seat })
    }

    pub async fn answer(&mut self, request: Request) -> io::Result<BytesMut> {
        self.topics = self.port.topics_of(&self.credential);
        if self.topics.is_empty() {
            return Err(io::Error::new(io::ErrorKind::PermissionDenied, "its group or password is gone"));
        }
        match request.key {
            ApiKey::ApiVersions => request.versions(),
            ApiKey::Metadata => request.reply(&self.metadata(request.body()?, request.version)),
            ApiKey::FindCoordinator => request.reply(&self.find_coordinator(&request.body()?)),
            ApiKey::Produce => request.reply(&refuse_to_produce(request.body()?)?),
            ApiKey::Fetch => request.reply(&self.fetch(request.body()?).await),
            ApiKey::ListOffsets => request.reply(&self.list_offsets(request.body()?).await),
            ApiKey::OffsetCommit => request.reply(&self.commit(request.body()?).await),
            ApiKey::OffsetFetch => request.reply(&self.committed(request.body()?, request.version)),
            ApiKey::JoinGroup => request.reply(&self.join(request.body()?).await),
            ApiKey::SyncGroup => request.reply(&self.sync(request.body()?).await),
            ApiKey::Heartbeat => request.reply(&self.heartbeat(&request.body()?)),
            ApiKey::LeaveGroup => request.reply(&self.leave(request.body()?, request.version)),
            key => Err(malformed(format_args!("{key:?} after signing in"))),
        }
    }

    /// A topic that does not exist is refused like another's, so that no name is given away.
    fn partition(&self, name: &str, index: i32) -> Answer<Arc<Topic>> {
        let topic =
            self.topics.iter().find(|topic| topic.name == name).ok_or(ResponseError::TopicAuthorizationFailed)?;
        if index == 0 { Ok(topic.clone()) } else { Err(ResponseError::UnknownTopicOrPartition) }
    }

    fn own_group(&self, id: &str) -> Answer<&Group> {
        if id == self.credential.group { Ok(&self.group) } else { Err(ResponseError::GroupAuthorizationFailed) }
    }

    fn topic_names(&self) -> impl Iterator<Item = TopicName> {
        self.topics.iter().map(|topic| TopicName(topic.name.clone().into()))
    }

    fn metadata(&self, request: MetadataRequest, version: i16) -> MetadataResponse {
        let names: Vec<_> = match request.topics.filter(|topics| version > 0 || !topics.is_empty()) {
            Some(topics) => topics.into_iter().filter_map(|topic| topic.name).collect(),
            None => self.topic_names().collect(),
        };
        let describe = |name: TopicName| {
            let found = self.partition(&name, 0);
            let partition = MetadataResponsePartition::default()
                .with_leader_id(NODE)
                .with_replica_nodes(vec![NODE])
                .with_isr_nodes(vec![NODE]);
            let topic = MetadataResponseTopic::default().with_error_code(code(&found)).with_name(Some(name));
            topic.with_partitions(found.into_iter().map(|_| partition.clone()).collect())
        };
        let (host, port) = self.node.clone();
        MetadataResponse::default()
            .with_brokers(vec![
                MetadataResponseBroker::default().with_node_id(NODE).with_host(host.into()).with_port(port.into()),
            ])
            .with_cluster_id(Some(CLUSTER.into()))
            .with_controller_id(NODE)
            .with_topics(names.into_iter().map(describe).collect())
    }

    fn find_coordinator(&self, request: &FindCoordinatorRequest) -> FindCoordinatorResponse {
        let (response, (host, port)) = (FindCoordinatorResponse::default(), self.node.clone());
        let refusal = match request.key_type {
            0 => self.own_group(&request.key).err(),
            _ => Some(ResponseError::TransactionalIdAuthorizationFailed),
        };
        match refusal {
            Some(refusal) => response.with_error_code(refusal.code()).with_node_id(BrokerId(-1)).with_port(-1),
            None => response.with_node_id(NODE).with_host(host.into()).with_port(port.into()),
        }
    }
}

/// A producer that wants no reply learns of it from the closed connection.
fn refuse_to_produce(request: ProduceRequest) -> io::Result<ProduceResponse> {
    if request.acks == 0 {
        return Err(io::Error::new(io::ErrorKind::PermissionDenied, "it tried to produce"));
    }
    let refusal = PartitionProduceResponse::default()
        .with_error_code(ResponseError::TopicAuthorizationFailed.code())
        .with_base_offset(-1);
    let topics = request.topic_data.into_iter().map(|topic| {
        let partitions = topic.partition_data.iter().map(|partition| refusal.clone().with_index(partition.index));
        TopicProduceResponse::default().with_partition_responses(partitions.collect()).with_name(topic.name)
    });
    Ok(ProduceResponse::default().with_responses(topics.collect()))
}
