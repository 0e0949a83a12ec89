//! The requests that are served, and the shape of each.
//!
//! The decoder reserves memory for as many items as a list claims, which would let four bytes end the process. So a
//! body is walked first, to see that its items are there.

use std::ops::RangeInclusive;

use bytes::{Buf, Bytes};
use kafka_protocol::messages::ApiKey;

use self::Field::{Blob, Fixed, List, Numbers, Since, Text, Until};

pub(super) struct Api {
    pub key: ApiKey,
    pub versions: RangeInclusive<i16>,
    pub fields: &'static [Field],
}

pub(super) enum Field {
    Fixed(usize),
    Text,
    Blob,
    /// A list of 32-bit numbers.
    Numbers,
    List(&'static [Field]),
    Since(i16, &'static Field),
    Until(i16, &'static Field),
}

const fn api(key: ApiKey, versions: RangeInclusive<i16>, fields: &'static [Field]) -> Api {
    Api { key, versions, fields }
}

/// From Kafka 0.11 on. Later versions name topics by id or groups in batches, and no client needs them.
pub(super) static SERVED: [Api; 14] = [
    // Clients take it for the sign that the present format of records is known.
    api(ApiKey::Produce, 3..=9, &[Text, Fixed(6), List(&[Text, List(&[Fixed(4), Blob])])]),
    api(
        ApiKey::Fetch,
        4..=12,
        &[
            Fixed(17),
            Since(7, &Fixed(8)),
            List(&[Text, List(&[Fixed(16), Since(5, &Fixed(8)), Since(9, &Fixed(4)), Since(12, &Fixed(4))])]),
            Since(7, &List(&[Text, Numbers])),
            Since(11, &Text),
        ],
    ),
    api(
        ApiKey::ListOffsets,
        1..=6,
        &[Fixed(4), Since(2, &Fixed(1)), List(&[Text, List(&[Fixed(12), Since(4, &Fixed(4))])])],
    ),
    api(ApiKey::Metadata, 0..=9, &[List(&[Text]), Since(4, &Fixed(1)), Since(8, &Fixed(2))]),
    api(
        ApiKey::OffsetCommit,
        1..=8,
        &[
            Text,
            Fixed(4),
            Text,
            Since(7, &Text),
            Until(4, &Fixed(8)),
            List(&[Text, List(&[Fixed(12), Since(6, &Fixed(4)), Text])]),
        ],
    ),
    api(ApiKey::OffsetFetch, 1..=7, &[Text, List(&[Text, Numbers]), Since(7, &Fixed(1))]),
    api(ApiKey::FindCoordinator, 0..=3, &[Text, Since(1, &Fixed(1))]),
    api(
        ApiKey::JoinGroup,
        0..=7,
        &[Text, Fixed(4), Since(1, &Fixed(4)), Text, Since(5, &Text), Text, List(&[Text, Blob])],
    ),
    api(ApiKey::Heartbeat, 0..=4, &[Text, Fixed(4), Text, Since(3, &Text)]),
    api(ApiKey::LeaveGroup, 0..=4, &[Text, Until(2, &Text), Since(3, &List(&[Text, Text]))]),
    api(
        ApiKey::SyncGroup,
        0..=5,
        &[Text, Fixed(4), Text, Since(3, &Text), Since(5, &Text), Since(5, &Text), List(&[Text, Blob])],
    ),
    api(ApiKey::SaslHandshake, 0..=1, &[Text]),
    api(ApiKey::ApiVersions, 0..=4, &[]),
    api(ApiKey::SaslAuthenticate, 0..=2, &[Blob]),
];

const MOST_ITEMS: usize = 1000;

struct Walk<'a> {
    rest: &'a [u8],
    version: i16,
    /// Lengths are varints, and each structure ends in its tags.
    is_flexible: bool,
}

pub(super) fn fits(body: &[u8], fields: &[Field], version: i16, is_flexible: bool) -> bool {
    Walk { rest: body, version, is_flexible }.structure(fields).is_some()
}

impl<'a> Walk<'a> {
    fn take(&mut self, bytes: usize) -> Option<&'a [u8]> {
        self.rest.split_off(..bytes)
    }

    /// Null counts as empty.
    fn length(&mut self, fixed_bytes: usize) -> Option<usize> {
        if !self.is_flexible {
            return Some(self.take(fixed_bytes)?.try_get_int(fixed_bytes).ok()?.try_into().unwrap_or(0));
        }
        let bytes = self.rest.iter().take(4).position(|byte| byte & 0x80 == 0)? + 1;
        Some(
            self.take(bytes)?.iter().rfold(0, |sum: usize, byte| sum << 7 | usize::from(byte & 0x7f)).saturating_sub(1),
        )
    }

    fn structure(&mut self, fields: &[Field]) -> Option<()> {
        fields.iter().try_for_each(|field| self.field(field))?;
        // No consumer sends a tag in these versions.
        (!self.is_flexible || self.take(1)? == [0]).then_some(())
    }

    fn field(&mut self, field: &Field) -> Option<()> {
        let bytes = match *field {
            Fixed(bytes) => bytes,
            Text => self.length(2)?,
            Blob => self.length(4)?,
            Numbers => self.length(4).filter(|count| *count <= MOST_ITEMS)? * 4,
            List(item) => {
                return (0..self.length(4).filter(|count| *count <= MOST_ITEMS)?)
                    .try_for_each(|_| self.structure(item));
            }
            Since(first, field) if self.version >= first => return self.field(field),
            Until(last, field) if self.version <= last => return self.field(field),
            Since(..) | Until(..) => 0,
        };
        self.take(bytes).map(drop)
    }

    /// The bytes of these fields.
    fn pass(&mut self, fields: &[Field]) -> Option<&'a [u8]> {
        let start = self.rest;
        self.structure(fields).map(|()| &start[..start.len() - self.rest.len()])
    }
}

/// Sarama sends version 1, which the decoder lacks. It has a time in each partition, and version 2 one in front.
pub(super) fn commit_in_version_2(body: &[u8]) -> Option<Bytes> {
    let mut walk = Walk { rest: body, version: 1, is_flexible: false };
    let mut rewritten = [walk.pass(&[Text, Fixed(4), Text])?, &(-1_i64).to_be_bytes()].concat();
    let count = |walk: &mut Walk<'_>, rewritten: &mut Vec<u8>| {
        let count = u32::try_from(walk.length(4)?).ok()?;
        rewritten.extend(count.to_be_bytes());
        Some(count)
    };
    for _ in 0..count(&mut walk, &mut rewritten)? {
        rewritten.extend(walk.pass(&[Text])?);
        for _ in 0..count(&mut walk, &mut rewritten)? {
            rewritten.extend(&walk.take(20)?[..12]);
            rewritten.extend(walk.pass(&[Text])?);
        }
    }
    Some(rewritten.into())
}

/// A body with one item in every list.
#[cfg(test)]
pub(super) fn sample(fields: &[Field], version: i16, is_flexible: bool) -> Vec<u8> {
    fn one(field: &Field, version: i16, is_flexible: bool) -> Vec<u8> {
        let of_one = |bytes: usize| if is_flexible { vec![2] } else { 1_u32.to_be_bytes()[4 - bytes..].to_vec() };
        match *field {
            Fixed(bytes) => vec![0x7f; bytes],
            Text => [of_one(2), vec![b'a']].concat(),
            Blob => [of_one(4), vec![b'a']].concat(),
            Numbers => [of_one(4), vec![0x7f; 4]].concat(),
            List(item) => [of_one(4), sample(item, version, is_flexible)].concat(),
            Since(first, field) if version >= first => one(field, version, is_flexible),
            Until(last, field) if version <= last => one(field, version, is_flexible),
            Since(..) | Until(..) => Vec::new(),
        }
    }
    fields.iter().flat_map(|field| one(field, version, is_flexible)).chain(is_flexible.then_some(0)).collect()
}
