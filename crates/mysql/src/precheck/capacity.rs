//! Packets and disks.

use bytesize::ByteSize;
use penstock_core::Result;
use penstock_model::{Check, DatabaseKind, Finding, Method, TaskDefinition};

use super::Arrivals;
use crate::connection::{Connection, Server};

const SMALLEST_PACKET: usize = 1 << 20;
/// Slices are written side by side, which leaves pages less full than at the source, and indexes are sorted on disk.
const FRAGMENTATION: f64 = 1.5;

fn size(bytes: u64) -> ByteSize {
    ByteSize::b(bytes)
}

pub(super) fn packet_size(arrivals: &Arrivals, destination: &Server, task: &TaskDefinition) -> Finding {
    let check = Check::PacketSize;
    let (ours, theirs) = (destination.max_packet, arrivals.largest_value);
    let at_source = match task.source.kind {
        DatabaseKind::Mysql => format!(" and {} at the source", size(theirs as u64)),
        DatabaseKind::Oracle => format!("; LOBs of up to {} are carried", size(theirs as u64)),
    };
    let found = format!("max_allowed_packet is {} at the destination{at_source}.", size(ours as u64));
    let can_outgrow = |declared: &str| match declared {
        "longtext" | "longblob" | "json" => true,
        "mediumtext" | "mediumblob" => ours < 16 << 20,
        _ => false,
    };
    let columns = arrivals.layouts().flat_map(|table| table.columns.iter().map(move |column| (table, column)));
    let large = columns.filter(|(_, column)| can_outgrow(&column.declared));
    let large: Vec<_> =
        large.map(|(table, column)| format!("{}.{} ({})", table.name, column.name, column.declared)).collect();
    let remedy = "Run this at the destination, and put the same setting in its option file.";
    let finding = if ours < SMALLEST_PACKET {
        Finding::failed(check, found, remedy)
    } else if ours < theirs && !large.is_empty() {
        Finding::alert(
            check,
            found,
            remedy,
            "A larger value in one of these columns stops the task until the setting is raised.",
        )
    } else {
        return Finding::passed(check, found);
    };
    finding.with_details(large).with_sql(format!("SET GLOBAL max_allowed_packet = {};", theirs.max(16 << 20)))
}

pub(super) async fn destination_space(
    arrivals: &Arrivals,
    destination: &mut Connection,
    task: &TaskDefinition,
) -> Result<Finding> {
    let check = Check::DestinationSpace;
    let stored: u64 = arrivals.tables.iter().map(|(_, bytes)| bytes).sum();
    let copies = task.method.as_ref().map_or(Some(1), Method::most_copies);
    let needed = (stored as f64 * FRAGMENTATION * f64::from(copies.unwrap_or(1))) as u64;
    let (stored, room) = (size(stored), size(needed));
    let need = match copies {
        Some(1) => format!("The tables take {stored} at the source and need about {room} with fragmentation"),
        Some(copies) => format!("The tables take {stored} at the source, and {copies} copies need about {room}"),
        None => format!("The tables take {stored} at the source, and each run adds about {room} that stays"),
    };
    let Some(free) = free_space(destination).await? else {
        return Ok(Finding::passed(
            check,
            format!("{need}. The destination does not tell its free space; make sure that it has as much."),
        ));
    };
    let found = format!("{need}; {} is free at the destination.", size(free));
    let remedy = "Free or add space at the destination, or select fewer tables.";
    Ok(if free >= needed {
        Finding::passed(check, found)
    } else {
        Finding::alert(
            check,
            found,
            remedy,
            "The destination's disk may fill, which stops the task and every other writer there.",
        )
    })
}

/// From MariaDB's DISKS plugin, or from the file system when the server runs on this machine.
async fn free_space(destination: &mut Connection) -> Result<Option<u64>> {
    const NO_PLUGIN: &[u16] = &[1044, 1109, 1142, 1146];
    if destination.server.is_polardbx() {
        return Ok(None);
    }
    let query = "SELECT available * 1024 FROM information_schema.disks WHERE LOCATE(path, @@datadir) = 1 ORDER \
        BY LENGTH(path) DESC";
    let reported = destination.rows_unless(query, NO_PLUGIN).await?.and_then(|rows| rows.first()?.number(0));
    let place = destination.row("SELECT @@hostname, @@datadir").await?;
    let is_here = gethostname::gethostname() == place.text(0).as_str();
    Ok(reported.or_else(|| fs4::available_space(place.text(1)).ok().filter(|_| is_here)))
}
