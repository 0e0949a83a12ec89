//! Capture. The driver only frames the events: its own decoding is wrong for several types and drops MariaDB's events.

mod adoption;
mod cursor;
mod decimal;
mod follower;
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

use futures::StreamExt;
use mysql_async::BinlogStreamRequest;
use penstock_core::{Bookmark, Catalog, ChangeSink, ErrorKind, Result, Selection};
use penstock_model::Endpoint;
use tokio::time::{Instant, MissedTickBehavior};

use self::follower::Follower;
pub(crate) use self::polardbx::refuse_cascades;
use self::statements::StatementReader;
use crate::source::Session;

const TICK: Duration = Duration::from_millis(100);
const HEARTBEAT: Duration = Duration::from_secs(2);
const LONGEST_SILENCE: Duration = Duration::from_secs(60);
/// The first event of every file.
const FILE_START: u64 = 4;

pub(crate) async fn capture(
    endpoint: &Endpoint,
    selection: &Selection,
    from: Bookmark,
    catalog: Catalog,
    sink: &mut dyn ChangeSink,
) -> Result<Infallible> {
    let mut connection = Session::open(endpoint, Some(&from)).await?.connection;
    let server = connection.server.clone();
    let statements = StatementReader::new(&mut connection, endpoint, selection).await?;
    let mut follower = Follower::new(statements, &from, catalog, sink)?;
    let (file, offset) = follower.start();

    // Without the capability, MariaDB rewrites its own events for old replicas and cannot send XA at all.
    let nanoseconds = HEARTBEAT.as_nanos();
    let setup = format!(
        "SET @mariadb_slave_capability = 4, @master_heartbeat_period = {nanoseconds}, @source_heartbeat_period \
         = {nanoseconds}"
    );
    connection.run(&setup).await?;
    // A second reader with the same id would end the first one's stream.
    let request = BinlogStreamRequest::new(fastrand::u32(1 << 31..)).with_filename(file.as_bytes()).with_pos(offset);
    let failed = |failure| server.error(&failure).context(format_args!("Reading the binlog from {file}"));
    let mut events = connection.into_driver()?.get_binlog_stream(request).await.map_err(failed)?;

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
            event = events.next() => {
                follower.take(&event.ok_or_else(|| lost("ended the binlog stream"))?.map_err(failed)?).await?;
                (heard_at, has_answered) = (Instant::now(), true);
            }
        }
    }
}
