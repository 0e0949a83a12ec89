//! One second's beat for every task of the process, so that many idle tasks wake it once.

use std::sync::LazyLock;
use std::time::Duration;

use tokio::time::Instant;

static FIRST: LazyLock<Instant> = LazyLock::new(Instant::now);

/// Waits for at most a second.
pub(crate) async fn next() {
    tokio::time::sleep_until(*FIRST + Duration::from_secs(FIRST.elapsed().as_secs() + 1)).await;
}
