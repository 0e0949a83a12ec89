//! Users, the audit trail and alert contacts.
