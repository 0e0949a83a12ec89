//! Notices an answer that will never come. TCP's keepalive cannot, where a proxy keeps the connection open.
//!
//! A statement may rightly take hours, so there is no time limit. The server is asked whether it is still at work.

use std::io;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use mysql_async::prelude::Queryable;
use penstock_model::Endpoint;

use super::{CONNECT_TIMEOUT, sign_in};

const ASK_EVERY: Duration = Duration::from_secs(20);

#[derive(Debug)]
pub(super) struct Watchdog {
    endpoint: Endpoint,
    session: u32,
    host: String,
    has_given_up: AtomicBool,
}

impl Watchdog {
    pub fn new(endpoint: Endpoint, session: u32, host: String) -> Self {
        Self { endpoint, session, host, has_given_up: AtomicBool::new(false) }
    }

    pub fn has_given_up(&self) -> bool {
        self.has_given_up.load(Ordering::Relaxed)
    }

    /// Returns when, twice in a row, the server has been out of reach or not at work for the session.
    pub async fn give_up(&self) -> mysql_async::Error {
        let mut misses = 0;
        while misses < 2 {
            tokio::time::sleep(ASK_EVERY).await;
            misses = match tokio::time::timeout(CONNECT_TIMEOUT, self.is_forgotten()).await {
                Ok(Ok(true) | Err(mysql_async::Error::Io(_))) | Err(_) => misses + 1,
                Ok(_) => 0,
            };
        }
        self.has_given_up.store(true, Ordering::Relaxed);
        io::Error::new(io::ErrorKind::TimedOut, "the connection has stalled").into()
    }

    async fn is_forgotten(&self) -> mysql_async::Result<bool> {
        let mut asking = sign_in(&self.endpoint).await?;
        // Behind a proxy that has its own ids, or that leads to several servers, the list says nothing of the session.
        let query = format!(
            "SELECT @@hostname, SUM(id = {} AND info LIKE '%@@hostname%'), \
             SUM(id = {} AND (command <> 'Sleep' OR state <> '')) FROM information_schema.processlist",
            asking.id(),
            self.session
        );
        let found: Option<(String, Option<u64>, Option<u64>)> = asking.query_first(query).await?;
        asking.disconnect().await?;
        Ok(found.is_some_and(|(host, own, busy)| host == self.host && own == Some(1) && busy != Some(1)))
    }
}
