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
mod statements;
mod table_map;
mod temporal;
mod transactions;
mod value;

use std::convert::Infallible;
use std::time::Duration;

use penstock_core::{Bookmark, Catalog, ChangeSink, ErrorKind, Result, Selection};
use penstock_model::Endpoint;
use tokio::time::{Instant, MissedTickBehavior};

use self::follower::Follower;
pub(crate) use self::polardbx::refuse_cascades;
use self::statements::StatementReader;
use crate::source::{Resume, Session};

const TICK: Duration = Duration::from_millis(100);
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

    let mut ticks = tokio::time::interval_at(Instant::now() + TICK, TICK);
    ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);
    let lost = |how: &str| ErrorKind::Connection.because(format!("The source at {} {how}", endpoint.address()));
    let (mut heard_at, mut has_answered) = (Instant::now(), false);
    loop {
        tokio::select! {
            biased;
            _ = ticks.tick() => {
                if heard_at.elapsed() > LONGEST_SILENCE {
                    return Err(lost("has gone silent"));
                }
                if has_answered {
                    follower.tick()?;
                }
            }
            event = event::next(&mut events) => {
                follower.take(&event?.ok_or_else(|| lost("ended the binlog stream"))?.map_err(failed)?).await?;
                (heard_at, has_answered) = (Instant::now(), true);
            }
        }
    }
}
