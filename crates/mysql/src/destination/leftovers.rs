//! Ends the sessions that an earlier runner has left. One whose machine has vanished keeps its transaction's locks
//! for as long as the server keeps the connection, and the next runner would wait for them.

use penstock_core::Result;

use crate::connection::Connection;

/// More than a task ever opens at once.
const SEATS: usize = 160;
/// It has ended by itself, or is another account's.
const CANNOT_KILL: &[u16] = &[1094, 1095];

/// The names of the locks by which a task's sessions can be found. PolarDB-X's numbers for sessions hold for one
/// compute node only, so there it has none.
fn seats(connection: &Connection, prefix: &str) -> Option<impl Iterator<Item = String>> {
    let prefix = prefix.to_owned();
    (!connection.server.is_polardbx()).then(|| (0..SEATS).map(move |seat| format!("'{prefix}:seat {seat}'")))
}

pub(super) async fn take_seat(connection: &mut Connection, prefix: &str) -> Result<()> {
    let Some(seats) = seats(connection, prefix) else { return Ok(()) };
    let first_free: String = seats.map(|seat| format!("WHEN GET_LOCK({seat}, 0) THEN 1 ")).collect();
    connection.run(&format!("SELECT CASE {first_free}END")).await
}

/// A session that is at work, as on DDL, is left to end its statement.
pub(super) async fn end_idle_sessions(connection: &mut Connection, prefix: &str) -> Result<()> {
    let Some(seats) = seats(connection, prefix) else { return Ok(()) };
    let holders = seats.map(|seat| format!("IS_USED_LOCK({seat})")).collect::<Vec<_>>().join(", ");
    let holders = connection.row(&format!("SELECT CONCAT_WS(',', 0, {holders})")).await?.text(0);
    if holders == "0" {
        return Ok(());
    }
    let idle = format!("SELECT id FROM information_schema.processlist WHERE command = 'Sleep' AND id IN ({holders})");
    for session in connection.rows(&idle).await?.iter().filter_map(|row| row.number::<u64>(0)).collect::<Vec<_>>() {
        connection.rows_unless(&format!("KILL {session}"), CANNOT_KILL).await?;
    }
    Ok(())
}
