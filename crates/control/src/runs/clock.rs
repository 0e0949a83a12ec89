//! The clock that schedules go by. In a debug build, tests can put a file with a time in its place.

use std::path::PathBuf;
use std::sync::LazyLock;
use std::time::Duration;

use jiff::Timestamp;

static INJECTED: LazyLock<Option<PathBuf>> =
    LazyLock::new(|| std::env::var_os("PENSTOCK_CLOCK").filter(|_| cfg!(debug_assertions)).map(PathBuf::from));

pub fn now() -> Timestamp {
    let injected = INJECTED.as_ref().and_then(|file| std::fs::read_to_string(file).ok()?.parse().ok());
    injected.unwrap_or_else(Timestamp::now)
}

pub(super) fn look_every() -> Duration {
    Duration::from_millis(if INJECTED.is_some() { 50 } else { 1000 })
}
