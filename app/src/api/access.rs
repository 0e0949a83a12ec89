//! Sign-in, users, the audit trail and alert contacts.
