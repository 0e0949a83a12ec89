//! A request's header, its body, and the frame of its reply.

mod shapes;

use std::io;

use bytes::{Buf, BufMut, Bytes, BytesMut};
use kafka_protocol::ResponseError;
use kafka_protocol::messages::api_versions_response::ApiVersion;
use kafka_protocol::messages::{ApiKey, ApiVersionsResponse, RequestHeader, ResponseHeader};
use kafka_protocol::protocol::{Decodable, Encodable};

use self::shapes::SERVED;

pub(crate) fn malformed(cause: impl ToString) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, cause.to_string())
}

pub(crate) struct Request {
    pub key: ApiKey,
    pub version: i16,
    correlation: i32,
    body: Bytes,
}

impl Request {
    pub fn read(mut frame: Bytes) -> io::Result<Self> {
        let mut start = frame.clone();
        let (number, version, correlation) = (start.try_get_i16()?, start.try_get_i16()?, start.try_get_i32()?);
        let served =
            SERVED.iter().find(|api| api.key as i16 == number).ok_or_else(|| malformed("an unknown request"))?;
        let mut request = Self { key: served.key, version, correlation, body: Bytes::new() };
        // A client may ask in any version, and its body says nothing that matters.
        if served.key == ApiKey::ApiVersions {
            return Ok(request);
        } else if !served.versions.contains(&version) {
            return Err(malformed(format_args!("version {version} of {:?}", served.key)));
        }
        let header_version = served.key.request_header_version(version);
        RequestHeader::decode(&mut frame, header_version).map_err(malformed)?;
        if (served.key, version) == (ApiKey::OffsetCommit, 1) {
            (frame, request.version) =
                (shapes::commit_in_version_2(&frame).ok_or_else(|| malformed("a broken commit"))?, 2);
        }
        let is_sound = shapes::fits(&frame, served.fields, request.version, header_version > 1);
        is_sound.then_some(Self { body: frame, ..request }).ok_or_else(|| malformed("a request that ends too soon"))
    }

    pub fn body<T: Decodable>(&self) -> io::Result<T> {
        T::decode(&mut self.body.clone(), self.version).map_err(malformed)
    }

    pub fn reply(&self, response: &impl Encodable) -> io::Result<BytesMut> {
        let mut frame = BytesMut::with_capacity(response.compute_size(self.version).map_err(malformed)? + 16);
        frame.put_u32(0);
        let header = ResponseHeader::default().with_correlation_id(self.correlation);
        header.encode(&mut frame, self.key.response_header_version(self.version)).map_err(malformed)?;
        response.encode(&mut frame, self.version).map_err(malformed)?;
        let length = i32::try_from(frame.len() - 4).map_err(malformed)?;
        frame[..4].copy_from_slice(&length.to_be_bytes());
        Ok(frame)
    }

    /// The reply to ApiVersions. A client that asks in an unknown version is told so in the first.
    pub fn versions(&self) -> io::Result<BytesMut> {
        let entry = |api: &shapes::Api| {
            let entry = ApiVersion::default().with_api_key(api.key as i16);
            entry.with_min_version(*api.versions.start()).with_max_version(*api.versions.end())
        };
        let response = ApiVersionsResponse::default().with_api_keys(SERVED.iter().map(entry).collect());
        match SERVED.iter().any(|api| api.key == self.key && api.versions.contains(&self.version)) {
            true => self.reply(&response),
            false => Self { version: 0, body: Bytes::new(), ..*self }
                .reply(&response.with_error_code(ResponseError::UnsupportedVersion.code())),
        }
    }
}

#[cfg(test)]
mod tests {
    use kafka_protocol::messages::*;

    use super::*;

    fn frame(key: ApiKey, version: i16, body: &[u8]) -> Bytes {
        let tags = vec![0; usize::from(key.request_header_version(version) > 1)];
        [&(key as i16).to_be_bytes()[..], &version.to_be_bytes(), &[0, 0, 0, 7, 0, 0], &tags, body].concat().into()
    }

    fn decodes(request: &Request) -> bool {
        match request.key {
            ApiKey::Produce => request.body::<ProduceRequest>().is_ok(),
            ApiKey::Fetch => request.body::<FetchRequest>().is_ok(),
            ApiKey::ListOffsets => request.body::<ListOffsetsRequest>().is_ok(),
            ApiKey::Metadata => request.body::<MetadataRequest>().is_ok(),
            ApiKey::OffsetCommit => request.body::<OffsetCommitRequest>().is_ok(),
            ApiKey::OffsetFetch => request.body::<OffsetFetchRequest>().is_ok(),
            ApiKey::FindCoordinator => request.body::<FindCoordinatorRequest>().is_ok(),
            ApiKey::JoinGroup => request.body::<JoinGroupRequest>().is_ok(),
            ApiKey::Heartbeat => request.body::<HeartbeatRequest>().is_ok(),
            ApiKey::LeaveGroup => request.body::<LeaveGroupRequest>().is_ok(),
            ApiKey::SyncGroup => request.body::<SyncGroupRequest>().is_ok(),
            ApiKey::SaslHandshake => request.body::<SaslHandshakeRequest>().is_ok(),
            _ => request.body::<SaslAuthenticateRequest>().is_ok(),
        }
    }

    #[test]
    fn each_shape_is_what_the_decoder_reads() {
        for api in SERVED.iter().filter(|api| api.key != ApiKey::ApiVersions) {
            for version in api.versions.clone().filter(|version| (api.key, *version) != (ApiKey::OffsetCommit, 1)) {
                let body = shapes::sample(api.fields, version, api.key.request_header_version(version) > 1);
                let request = Request::read(frame(api.key, version, &body)).unwrap();
                assert!(decodes(&request), "{:?} {version}", api.key);
                assert!(
                    !decodes(&Request { body: request.body.slice(..body.len() - 1), ..request }),
                    "{:?} {version}",
                    api.key
                );
            }
        }
    }

    #[test]
    fn a_list_cannot_claim_more_than_its_frame_has() {
        assert!(Request::read(frame(ApiKey::Metadata, 1, &i32::MAX.to_be_bytes())).is_err());
        assert!(Request::read(frame(ApiKey::Metadata, 9, &[0xff, 0xff, 0xff, 0xff, 0x07, 0, 0, 0, 0])).is_err());
    }

    #[test]
    fn a_commit_in_version_1_is_understood() {
        let partition = [&0_i32.to_be_bytes()[..], &42_i64.to_be_bytes(), &(-1_i64).to_be_bytes(), b"\0\x01m"].concat();
        let body = [b"\0\x01g\0\0\0\x03\0\x01x\0\0\0\x01\0\x01t\0\0\0\x01", &partition[..]].concat();
        let commit: OffsetCommitRequest = Request::read(frame(ApiKey::OffsetCommit, 1, &body)).unwrap().body().unwrap();
        let partition = &commit.topics[0].partitions[0];
        assert_eq!((commit.generation_id_or_member_epoch, partition.committed_offset), (3, 42));
        assert_eq!(partition.committed_metadata.as_deref(), Some("m"));
    }
}
