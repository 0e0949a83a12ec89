//! Users, their sessions and the audit trail.

#[derive(Default)]
pub(crate) struct Access {}
