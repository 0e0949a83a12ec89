//! The consumer's side of the Kafka protocol, served straight from tracking tasks' change logs.
//!
//! A [`Broker`] opens a port for its first [`Topic`] there, and closes it with the last. It acts as a cluster of one node.

mod api;
mod connection;
mod coordinator;
mod credential;
mod listener;
mod offsets;
mod records;
mod topic;
mod wire;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use listener::{Broker, Publication};
pub use topic::{Origin, Topic};

/// What these mutexes guard is whole after any panic.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
