//! Named places at which tests have the process die, or take a rare path. A release build has none.

use std::sync::LazyLock;
use std::sync::atomic::{AtomicU64, Ordering};

/// From `PENSTOCK_FAILPOINT=name:3`, which means the third time that it is passed.
static ARMED: LazyLock<Option<(String, AtomicU64)>> = LazyLock::new(|| {
    let setting = std::env::var("PENSTOCK_FAILPOINT").ok()?;
    let (name, passes) = setting.split_once(':')?;
    Some((name.into(), AtomicU64::new(passes.parse().ok()?)))
});

const EXIT_CODE: i32 = 86;

/// No destructor runs, as after `kill -9`.
pub fn failpoint(name: &str) {
    if cfg!(debug_assertions)
        && let Some((_, passes)) = ARMED.as_ref().filter(|(armed, _)| armed == name)
        && passes.fetch_sub(1, Ordering::Relaxed) == 1
    {
        std::process::exit(EXIT_CODE);
    }
}

/// Whether tests ask, with `PENSTOCK_FORCE=name`, for a path that only a large load would take.
pub fn is_forced(name: &str) -> bool {
    static FORCED: LazyLock<Option<String>> = LazyLock::new(|| std::env::var("PENSTOCK_FORCE").ok());
    cfg!(debug_assertions) && FORCED.as_deref() == Some(name)
}
