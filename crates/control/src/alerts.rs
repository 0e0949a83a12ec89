//! Alerts and their contacts.
