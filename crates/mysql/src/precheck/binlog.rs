use penstock_core::{Result, Selection};
use penstock_model::{Check, Finding, Phase, TaskDefinition};

use super::polardbx;
use crate::connection::Connection;
use crate::errors::DENIED;

const HOUR: u64 = 3600;
const UNFILTER: &str = "Remove binlog_do_db and binlog_ignore_db from the source's option file and restart the server.";
const KEEP_IT: &str = "and put the same setting in the server's option file so that it survives a restart.";

pub(super) async fn all(
    source: &mut Connection,
    selection: &Selection,
    task: &TaskDefinition,
    report: &mut impl FnMut(Check, Result<Finding>),
) {
    if source.server.is_polardbx() {
        report(Check::BinlogEnabled, polardbx::binlog(source).await);
        for finding in polardbx::binlog_settings() {
            let reach =
                if finding.check == Check::BinlogRetention { require_start(source, task).await } else { Ok(()) };
            report(finding.check, reach.map(|()| finding));
        }
        return;
    }
    report(Check::BinlogEnabled, enabled(source, selection).await);
    report(Check::BinlogFormat, format(source).await);
    report(Check::BinlogRowImage, row_image(source).await);
    report(Check::BinlogRetention, retention(source, task).await);
}

async fn require_start(source: &mut Connection, task: &TaskDefinition) -> Result<()> {
    match task.binlog_time {
        Some(time) => source.binlog_file_at(&task.source, time).await.map(drop),
        None => Ok(()),
    }
}

async fn enabled(source: &mut Connection, selection: &Selection) -> Result<Finding> {
    let check = Check::BinlogEnabled;
    let restart = "Add this to the source's option file and restart the server.";
    if source.global("log_bin").await?.as_deref() != Some("ON") {
        let settings = "[mysqld]\nlog_bin = binlog\nbinlog_format = ROW\nserver_id = 1";
        return Ok(Finding::failed(check, "log_bin is OFF.", restart).with_sql(settings));
    }
    // A missing privilege is another item's finding.
    let status = source.rows_unless(source.binlog_status_query(), DENIED).await?.unwrap_or_default();
    let (only, ignored) = status.first().map(|row| (row.text(2), row.text(3))).unwrap_or_default();
    let listed = |list: &str, database: &str| list.split(',').any(|name| name == database);
    let unlogged =
        |database: &&str| if only.is_empty() { listed(&ignored, database) } else { !listed(&only, database) };
    let unlogged: Vec<_> = selection.databases().filter(unlogged).map(String::from).collect();
    if !unlogged.is_empty() {
        return Ok(Finding::failed(check, "The binlog leaves out selected databases.", UNFILTER).with_details(unlogged));
    }
    let query = if source.server.is_at_least(80_022, u32::MAX) { "SHOW REPLICA STATUS" } else { "SHOW SLAVE STATUS" };
    let is_replica = source.rows_unless(query, DENIED).await?.is_some_and(|channels| !channels.is_empty());
    if is_replica && source.global("log_slave_updates").await?.as_deref() == Some("OFF") {
        let found = "The source is a replica, and does not log the changes that it receives.";
        return Ok(Finding::failed(check, found, restart).with_sql("[mysqld]\nlog_slave_updates = ON"));
    }
    if only.is_empty() && ignored.is_empty() {
        return Ok(Finding::passed(check, "log_bin is ON."));
    }
    let risk = "The filter judges DDL by its session's default database, so a TRUNCATE or ALTER of a selected \
        table can go unlogged.";
    Ok(Finding::alert(check, "The binlog is filtered by database.", UNFILTER, risk))
}

async fn require(source: &mut Connection, check: Check, variable: &str, wanted: &str) -> Result<Finding> {
    let value = source.global(variable).await?.unwrap_or_else(|| wanted.into());
    let found = format!("{variable} is {value}.");
    if value == wanted {
        return Ok(Finding::passed(check, found));
    }
    let remedy = format!("Run this at the source, reconnect the sessions that write, {KEEP_IT}");
    Ok(Finding::failed(check, found, remedy).with_sql(format!("SET GLOBAL {variable} = '{wanted}';")))
}

async fn format(source: &mut Connection) -> Result<Finding> {
    require(source, Check::BinlogFormat, "binlog_format", "ROW").await
}

async fn row_image(source: &mut Connection) -> Result<Finding> {
    require(source, Check::BinlogRowImage, "binlog_row_image", "FULL").await
}

async fn retention(source: &mut Connection, task: &TaskDefinition) -> Result<Finding> {
    require_start(source, task).await?;
    let check = Check::BinlogRetention;
    let (needed, needed_text) =
        if task.has(Phase::Full) { (7 * 24 * HOUR, "7 days with a full copy") } else { (24 * HOUR, "24 hours") };
    let number = |value: Option<String>| value.and_then(|text| text.parse::<f64>().ok());
    let seconds = number(source.global("binlog_expire_logs_seconds").await?);
    let days = number(source.global("expire_logs_days").await?);
    let purges = source.global("binlog_expire_logs_auto_purge").await?.as_deref() != Some("OFF");
    let kept = seconds.filter(|&seconds| seconds > 0.0).or(days.map(|days| days * 86_400.0)).unwrap_or(0.0) as u64;
    if kept == 0 || !purges {
        return Ok(Finding::passed(check, "The source does not purge its binlogs by age."));
    }
    let found = format!("Binlogs are kept for {} hours; a task needs {needed_text}.", (kept * 10 / HOUR) as f64 / 10.0);
    if kept >= needed {
        return Ok(Finding::passed(check, found));
    }
    let sql = match seconds {
        Some(_) => format!("SET GLOBAL binlog_expire_logs_seconds = {needed};"),
        None => format!("SET GLOBAL expire_logs_days = {};", needed / (24 * HOUR)),
    };
    let risk =
        "If capture is stopped for longer than binlogs are kept, the task cannot go on and must copy everything again.";
    Ok(Finding::alert(check, found, format!("Run this at the source, {KEEP_IT}"), risk).with_sql(sql))
}
