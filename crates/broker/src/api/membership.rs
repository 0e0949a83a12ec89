//! The requests of a group's members, which go to its coordinator.

use std::time::Duration;

use kafka_protocol::messages::join_group_response::JoinGroupResponseMember;
use kafka_protocol::messages::leave_group_response::MemberResponse;
use kafka_protocol::messages::{
    HeartbeatRequest, HeartbeatResponse, JoinGroupRequest, JoinGroupResponse, LeaveGroupRequest, LeaveGroupResponse,
    SyncGroupRequest, SyncGroupResponse,
};

use super::{Session, code};
use crate::coordinator::Applicant;

impl Session {
    pub(super) async fn join(&self, request: JoinGroupRequest) -> JoinGroupResponse {
        let time = |milliseconds: i32| Duration::from_millis(milliseconds.try_into().unwrap_or(0));
        let applicant = Applicant {
            instance: request.group_instance_id.map(|id| id.to_string()),
            session: time(request.session_timeout_ms),
            rebalance: time(request.rebalance_timeout_ms.max(request.session_timeout_ms)),
            protocols: request.protocols.into_iter().map(|it| (it.name.to_string(), it.metadata)).collect(),
        };
        let joining =
            async { self.own_group(&request.group_id)?.coordinator.join(&request.member_id, applicant).await };
        let response = JoinGroupResponse::default().with_protocol_type(Some(request.protocol_type));
        let joined = match joining.await {
            Ok(joined) => joined,
            Err(refusal) => return response.with_error_code(refusal.code()),
        };
        let members = joined
            .members
            .into_iter()
            .map(|(id, metadata)| JoinGroupResponseMember::default().with_member_id(id.into()).with_metadata(metadata));
        response
            .with_generation_id(joined.generation)
            .with_protocol_name(Some(joined.protocol.into()))
            .with_leader(joined.leader.into())
            .with_member_id(joined.member.into())
            .with_members(members.collect())
    }

    pub(super) async fn sync(&self, request: SyncGroupRequest) -> SyncGroupResponse {
        let assignments = request.assignments.into_iter().map(|it| (it.member_id.to_string(), it.assignment)).collect();
        let syncing = async {
            self.own_group(&request.group_id)?
                .coordinator
                .sync(&request.member_id, request.generation_id, assignments)
                .await
        };
        let assignment = syncing.await;
        SyncGroupResponse::default()
            .with_error_code(code(&assignment))
            .with_protocol_type(request.protocol_type)
            .with_protocol_name(request.protocol_name)
            .with_assignment(assignment.unwrap_or_default())
    }

    pub(super) fn heartbeat(&self, request: &HeartbeatRequest) -> HeartbeatResponse {
        let group = self.own_group(&request.group_id);
        let heard = group.and_then(|it| it.coordinator.heartbeat(&request.member_id, request.generation_id));
        HeartbeatResponse::default().with_error_code(code(&heard))
    }

    pub(super) fn leave(&self, request: LeaveGroupRequest, version: i16) -> LeaveGroupResponse {
        let (response, group) = (LeaveGroupResponse::default(), self.own_group(&request.group_id));
        let leave = |member: &str| code(&group.and_then(|it| it.coordinator.leave(member)));
        if version < 3 {
            return response.with_error_code(leave(&request.member_id));
        }
        let members = request
            .members
            .into_iter()
            .map(|it| MemberResponse::default().with_error_code(leave(&it.member_id)).with_member_id(it.member_id));
        response.with_error_code(code(&group)).with_members(members.collect())
    }
}
