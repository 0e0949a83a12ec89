//! Who a consumer is.

use penstock_model::ConsumerGroup;
use sha2::{Digest, Sha256};

/// It opens every topic of its port that has such a group.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Credential {
    pub group: String,
    pub user: String,
    /// Comparing digests takes a time that says nothing of the password.
    password: [u8; 32],
}

impl Credential {
    fn new(group: &str, user: &str, password: &str) -> Self {
        Self { group: group.into(), user: user.into(), password: Sha256::digest(password).into() }
    }

    pub fn of(group: &ConsumerGroup) -> Self {
        Self::new(&group.id, &group.user, group.password.expose())
    }

    /// From SASL PLAIN's one message, in which the name is `user-group`.
    pub fn from_token(token: &[u8]) -> Option<Self> {
        let [acting_as, name, password] = Vec::from_iter(str::from_utf8(token).ok()?.split('\0'))[..] else {
            return None;
        };
        let (user, group) = name.split_once('-').filter(|_| acting_as.is_empty() || acting_as == name)?;
        Some(Self::new(group, user, password))
    }
}
