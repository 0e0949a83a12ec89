//! Capture. The driver only frames the events: its own decoding is wrong for several types and drops MariaDB's events.

mod adoption;
mod cursor;
mod decimal;
mod event;
mod failover;
mod follower;
#[cfg(test)]
mod fuzz;
mod json;
mod json_diff;
mod polardbx;
mod query;
mod rows;
mod seeking;
mod statements;
mod stretch;
mod table_map;
mod temporal;
mod transactions;
mod value;

use std::convert::Infallible;
use std::time::Duration;

use futures::FutureExt;
use penstock_core::{Bookmark, Catalog, ChangeSink, ErrorKind, Result, Selection};
use penstock_model::Endpoint;
use tokio::time::Instant;

use self::follower::Follower;
pub(crate) use self::polardbx::refuse_cascades;
use self::statements::StatementReader;
use crate::source::{Resume, Session};

const TICK: Duration = Duration::from_millis(100);
/// Events that have already arrived are taken without a look at the clock, and share a write to the change log.
const EVENTS_PER_TURN: usize = 1000;
const HEARTBEAT: Duration = Duration::from_secs(2);
const LONGEST_SILENCE: Duration = Duration::from_secs(60);
/// The first event of every file.
const FILE_START: u64 = 4;

pub(crate) async fn capture(
    endpoint: &Endpoint,
    selection: &Selection,
    mut from: Bookmark,
    catalog: Catalog,
    sink: &mut dyn ChangeSink,
) -> Result<Infallible> {
    let (mut connection, resume) = (Session::open(endpoint, None).await?.connection, Resume::of(&from)?);
    if connection.identity().await? != resume.server {
        from = failover::follow(&mut connection, endpoint, selection, &from, &catalog).await?;
        sink.advance(from.clone());
        sink.tick()?;
    } else if resume.gtids.is_none() {
        connection.generation = from.position.generation();
        let gtids = connection.gtids_at(endpoint, &resume, from.position).await?;
        from = Resume { gtids, ..resume }.at(from.position);
    }
    let server = connection.server.clone();
    let statements = StatementReader::new(&mut connection, endpoint, selection).await?;
    let mut follower = Follower::new(statements, &from, catalog, sink)?;
    let (file, offset) = follower.start();
    let mut events = event::open_stream(connection, &file, offset).await?;
    let failed = |failure| server.error(&failure).context(format_args!("Reading the binlog from {file}"));

    let lost = |how: &str| ErrorKind::Connection.because(format!("The source at {} {how}", endpoint.address()));
    let (mut heard_at, mut ticked_at, mut has_answered) = (Instant::now(), Instant::now(), false);
    loop {
        // An idle source wakes its tasks only with its heartbeats.
        let rest = if heard_at >= ticked_at { TICK } else { HEARTBEAT + HEARTBEAT / 2 };
        tokio::select! {
            biased;
            () = tokio::time::sleep_until(ticked_at + rest) => {
                if heard_at.elapsed() > LONGEST_SILENCE {
                    return Err(lost("has gone silent"));
                }
                if has_answered {
                    follower.tick()?;
                }
                ticked_at = Instant::now();
            }
            event = event::next(&mut events) => {
                let mut arrived = Some(event);
                for taken in 1.. {
                    let Some(event) = arrived else { break };
                    follower.take(&event?.ok_or_else(|| lost("ended the binlog stream"))?.map_err(failed)?).await?;
                    arrived = if taken < EVENTS_PER_TURN { event::next(&mut events).now_or_never() } else { None };
                }
                follower.flush()?;
                (heard_at, has_answered) = (Instant::now(), true);
            }
        }
    }
}
