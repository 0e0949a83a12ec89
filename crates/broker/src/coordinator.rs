//! Kafka's classic group protocol. It lives in memory: after a restart the members are unknown, and join again.

use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard};
use std::time::Duration;

use bytes::Bytes;
use kafka_protocol::ResponseError::{
    self, GroupMaxSizeReached, IllegalGeneration, InconsistentGroupProtocol, InvalidSessionTimeout,
    RebalanceInProgress, UnknownMemberId,
};
use tokio::time::Instant;

use crate::lock;

const MOST_MEMBERS: usize = 32;
const SHORTEST_SESSION: Duration = Duration::from_secs(1);
const LONGEST_SESSION: Duration = Duration::from_mins(30);
const LOOK_EVERY: Duration = Duration::from_millis(25);

type Answer<T> = Result<T, ResponseError>;

pub(crate) struct Applicant {
    /// A static member's, by which it replaces its earlier self.
    pub instance: Option<String>,
    pub session: Duration,
    pub rebalance: Duration,
    /// In order of preference, each with its metadata.
    pub protocols: Vec<(String, Bytes)>,
}

pub(crate) struct Joined {
    pub member: String,
    pub generation: i32,
    pub protocol: String,
    pub leader: String,
    /// Only the leader is told.
    pub members: Vec<(String, Bytes)>,
}

struct Member {
    applicant: Applicant,
    heard: Instant,
    has_joined: bool,
    assignment: Bytes,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Phase {
    #[default]
    Stable,
    /// Members that have not joined by then are dropped.
    Joining(Instant),
    /// The leader's assignment is awaited.
    Syncing,
}

#[derive(Default)]
struct State {
    phase: Phase,
    generation: i32,
    protocol: String,
    /// Ids sort by age, so that the usual assignors leave the partition with the oldest member, which leads.
    members: BTreeMap<String, Member>,
    admitted: u64,
}

#[derive(Default)]
pub(crate) struct Coordinator(Mutex<State>);

impl Applicant {
    fn metadata(&self, protocol: &str) -> Option<&Bytes> {
        self.protocols.iter().find(|(name, _)| name == protocol).map(|(_, metadata)| metadata)
    }
}

impl State {
    fn shared_protocol<'a>(&self, applicant: &'a Applicant, but_for: &str) -> Option<&'a String> {
        let others = || self.members.iter().filter(|(id, _)| *id != but_for);
        let mut names = applicant.protocols.iter().map(|(name, _)| name);
        names.find(|name| others().all(|(_, other)| other.applicant.metadata(name).is_some()))
    }

    fn rebalance(&mut self) {
        if !matches!(self.phase, Phase::Joining(_)) {
            let longest = self.members.values().map(|member| member.applicant.rebalance).max().unwrap_or_default();
            self.phase = Phase::Joining(Instant::now() + longest.min(LONGEST_SESSION));
            self.members.values_mut().for_each(|member| member.has_joined = false);
        }
    }

    /// Does what time has brought about.
    fn settle(&mut self) {
        let (now, count) = (Instant::now(), self.members.len());
        let is_late = matches!(self.phase, Phase::Joining(deadline) if deadline <= now);
        self.members.retain(|_, it| now - it.heard <= it.applicant.session && (it.has_joined || !is_late));
        if self.members.len() < count {
            self.rebalance();
        }
        if matches!(self.phase, Phase::Joining(_)) && self.members.values().all(|member| member.has_joined) {
            let leader = self.members.values().next();
            self.protocol = leader.and_then(|it| self.shared_protocol(&it.applicant, "")).cloned().unwrap_or_default();
            self.phase = if self.members.is_empty() { Phase::Stable } else { Phase::Syncing };
            self.generation = self.generation.checked_add(1).unwrap_or(1);
        }
    }

    fn hear(&mut self, member: &str) -> Answer<&mut Member> {
        let member = self.members.get_mut(member).ok_or(UnknownMemberId)?;
        member.heard = Instant::now();
        Ok(member)
    }

    /// Returns the phase, if the member is of the present generation.
    fn recognize(&mut self, member: &str, generation: i32) -> Answer<Phase> {
        self.hear(member)?;
        if generation == self.generation { Ok(self.phase) } else { Err(IllegalGeneration) }
    }

    /// Returns the member's id.
    fn admit(&mut self, member: &str, applicant: Applicant) -> Answer<String> {
        let is_its = |other: &Member| applicant.instance.is_some() && other.applicant.instance == applicant.instance;
        let earlier = self.members.iter().find(|(id, other)| *id == member || (member.is_empty() && is_its(other)));
        let earlier = earlier.map(|(id, _)| id.clone());
        if !(SHORTEST_SESSION..=LONGEST_SESSION).contains(&applicant.session) {
            return Err(InvalidSessionTimeout);
        } else if earlier.is_none() && !member.is_empty() {
            return Err(UnknownMemberId);
        } else if earlier.is_none() && self.members.len() == MOST_MEMBERS {
            return Err(GroupMaxSizeReached);
        }
        self.shared_protocol(&applicant, earlier.as_deref().unwrap_or_default()).ok_or(InconsistentGroupProtocol)?;
        self.rebalance();
        earlier.and_then(|id| self.members.remove(&id));
        self.admitted += 1;
        // No id from before a restart may come up again.
        let id =
            if member.is_empty() { format!("{:012}-{:016x}", self.admitted, fastrand::u64(..)) } else { member.into() };
        self.members.insert(
            id.clone(),
            Member { applicant, heard: Instant::now(), has_joined: true, assignment: Bytes::new() },
        );
        Ok(id)
    }
}

impl Coordinator {
    fn state(&self) -> MutexGuard<'_, State> {
        let mut state = lock(&self.0);
        state.settle();
        state
    }

    async fn wait<T>(&self, mut look: impl FnMut(&mut State) -> Answer<Option<T>>) -> Answer<T> {
        loop {
            if let Some(outcome) = look(&mut self.state())? {
                return Ok(outcome);
            }
            tokio::time::sleep(LOOK_EVERY).await;
        }
    }

    pub async fn join(&self, member: &str, applicant: Applicant) -> Answer<Joined> {
        let member = self.state().admit(member, applicant)?;
        self.wait(|state| {
            // Another rebalance may have begun since the last look. This request stands for that one too.
            state.hear(&member)?.has_joined = true;
            if matches!(state.phase, Phase::Joining(_)) {
                return Ok(None);
            }
            let (leader, protocol) = (state.members.keys().next().cloned().unwrap_or_default(), state.protocol.clone());
            let members = state.members.iter().filter(|_| leader == member);
            let members = members
                .map(|(id, it)| (id.clone(), it.applicant.metadata(&protocol).cloned().unwrap_or_default()))
                .collect();
            Ok(Some(Joined { member: member.clone(), generation: state.generation, protocol, leader, members }))
        })
        .await
    }

    pub async fn sync(&self, member: &str, generation: i32, mut assignments: BTreeMap<String, Bytes>) -> Answer<Bytes> {
        self.wait(|state| {
            match state.recognize(member, generation)? {
                Phase::Joining(_) => return Err(RebalanceInProgress),
                Phase::Syncing if state.members.keys().next().is_some_and(|leader| leader == member) => {
                    state
                        .members
                        .iter_mut()
                        .for_each(|(id, it)| it.assignment = assignments.remove(id).unwrap_or_default());
                    state.phase = Phase::Stable;
                }
                Phase::Syncing => return Ok(None),
                Phase::Stable => {}
            }
            Ok(Some(state.hear(member)?.assignment.clone()))
        })
        .await
    }

    pub fn heartbeat(&self, member: &str, generation: i32) -> Answer<()> {
        match self.state().recognize(member, generation)? {
            Phase::Joining(_) => Err(RebalanceInProgress),
            Phase::Syncing | Phase::Stable => Ok(()),
        }
    }

    pub fn leave(&self, member: &str) -> Answer<()> {
        let mut state = self.state();
        state.members.remove(member).ok_or(UnknownMemberId)?;
        state.rebalance();
        Ok(())
    }

    /// A consumer in assign mode has no generation.
    pub fn may_commit(&self, member: &str, generation: i32) -> Answer<()> {
        let mut state = self.state();
        if generation < 0 && state.members.is_empty() {
            return Ok(());
        }
        if state.recognize(member, generation)? == Phase::Syncing { Err(RebalanceInProgress) } else { Ok(()) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SESSION: Duration = Duration::from_secs(10);

    fn applicant(protocol: &str) -> Applicant {
        Applicant {
            instance: None,
            session: SESSION,
            rebalance: SESSION * 30,
            protocols: vec![(protocol.into(), Bytes::new())],
        }
    }

    #[tokio::test(start_paused = true)]
    async fn a_standby_takes_over_from_a_silent_member_which_is_then_fenced() {
        let group = Coordinator::default();
        let first = group.join("", applicant("range")).await.unwrap().member;
        group.sync(&first, 1, BTreeMap::new()).await.unwrap();
        assert_eq!(group.join("", applicant("other")).await.err(), Some(InconsistentGroupProtocol));
        assert_eq!(group.may_commit("", -1), Err(UnknownMemberId));

        let rejoin = async {
            assert_eq!((group.heartbeat(&first, 1), group.may_commit(&first, 1)), (Err(RebalanceInProgress), Ok(())));
            group.join(&first, applicant("range")).await.unwrap()
        };
        let (standby, leader) = tokio::join!(biased; group.join("", applicant("range")), rejoin);
        let standby = standby.unwrap();
        assert_eq!((&standby.leader, standby.members.len(), leader.members.len()), (&first, 0, 2));
        let assignments = BTreeMap::from([(first.clone(), Bytes::from("0"))]);
        let given = tokio::join!(group.sync(&standby.member, 2, BTreeMap::new()), group.sync(&first, 2, assignments));
        assert_eq!(given, (Ok(Bytes::new()), Ok("0".into())));
        assert_eq!(group.may_commit(&first, 1), Err(IllegalGeneration));

        while group.heartbeat(&standby.member, 2).is_ok() {
            tokio::time::sleep(SESSION / 3).await;
        }
        assert_eq!(group.join(&standby.member, applicant("range")).await.unwrap().leader, standby.member);
        assert_eq!(group.may_commit(&first, 2), Err(UnknownMemberId));
        group.leave(&standby.member).unwrap();
        assert_eq!(group.may_commit("", -1), Ok(()));
    }
}
