use penstock_core::{Result, TableName};
use penstock_model::{Check, DatabaseSelection, Finding, Phase, TaskDefinition};
use penstock_sql::{Grants, quote, quote_table, string_literal};

use super::objects::Inventory;
use super::runs::{self, own_databases};
use crate::connection::Connection;

/// Collects the GRANT statements that an account still needs.
struct Audit {
    grants: Grants,
    account: String,
    missing: Vec<(String, String)>,
}

impl Audit {
    async fn begin(connection: &mut Connection) -> Result<Self> {
        let lines: Vec<_> = connection.rows("SHOW GRANTS").await?.iter().map(|row| row.text(0)).collect();
        let current = connection.row("SELECT CURRENT_USER()").await?.text(0);
        let (user, host) = current.rsplit_once('@').unwrap_or((&current, "%"));
        let account = format!("{}@{}", string_literal(user), string_literal(host));
        Ok(Self { grants: Grants::new(lines.iter().map(String::as_str)), account, missing: Vec::new() })
    }

    fn require(&mut self, privileges: &[&str], database: Option<&str>, table: Option<&str>) {
        let lacking: Vec<_> = privileges.iter().copied().filter(|it| !self.grants.allow(it, database, table)).collect();
        let level = match (database, table) {
            (Some(database), Some(table)) => quote_table(&TableName::new(database, table)),
            (Some(database), None) => format!("{}.*", quote(database)),
            _ => "*.*".into(),
        };
        if !lacking.is_empty() {
            self.missing.push((lacking.join(", "), level));
        }
    }

    /// On every database whose name is `start`, an underscore, and more.
    fn require_on_family(&mut self, privileges: &[&str], sample: &str, start: &str) {
        let lacking: Vec<_> =
            privileges.iter().copied().filter(|it| !self.grants.allow(it, Some(sample), None)).collect();
        let pattern = format!("{start}_").replace('\\', "\\\\").replace('_', "\\_").replace('%', "\\%") + "%";
        let grant = (lacking.join(", "), format!("{}.*", quote(&pattern)));
        if !lacking.is_empty() && !self.missing.contains(&grant) {
            self.missing.push(grant);
        }
    }

    fn require_on_objects(&mut self, privileges: &[&str], objects: &[DatabaseSelection]) {
        for object in objects {
            match object.only_tables() {
                Some(tables) => {
                    tables.iter().for_each(|it| self.require(privileges, Some(&object.database), Some(&it.name)))
                }
                None => self.require(privileges, Some(&object.database), None),
            }
        }
    }

    fn finding(self, check: Check, side: &str) -> Finding {
        let account = &self.account;
        if self.missing.is_empty() {
            return Finding::passed(check, format!("{account} has every privilege that the task needs."));
        }
        let grants =
            self.missing.iter().map(|(privileges, level)| format!("GRANT {privileges} ON {level} TO {account};"));
        Finding::failed(
            check,
            format!("{account} lacks privileges."),
            format!("Run this at the {side} as an administrator."),
        )
        .with_sql(grants.collect::<Vec<_>>().join("\n"))
        .with_details(self.missing.iter().map(|(privileges, level)| format!("{privileges} on {level}")).collect())
    }
}

pub(super) async fn source(source: &mut Connection, task: &TaskDefinition, inventory: &Inventory) -> Result<Finding> {
    let mut audit = Audit::begin(source).await?;
    audit.require_on_objects(&["SELECT"], &task.objects);
    if task.has(Phase::Incremental) {
        let position =
            if source.server.is_at_least(u32::MAX, 100_502) { "BINLOG MONITOR" } else { "REPLICATION CLIENT" };
        audit.require(&["REPLICATION SLAVE", position], None, None);
    }

    let locks_briefly = task.has(Phase::Incremental) && source.logs_ahead_of_readers().await?;
    for object in task.objects.iter().filter(|_| task.has(Phase::Full)) {
        if locks_briefly
            || inventory.layouts().any(|table| !table.transactional && table.name.database == object.database)
        {
            audit.require(&["LOCK TABLES"], Some(&object.database), None);
        }
    }
    Ok(audit.finding(Check::SourcePrivileges, "source"))
}

pub(super) async fn destination(
    destination: &mut Connection,
    task: &TaskDefinition,
    objects: &[DatabaseSelection],
) -> Result<Finding> {
    const ROWS: &[&str] = &["SELECT", "INSERT", "UPDATE", "DELETE"];
    let check = Check::DestinationPrivileges;
    let mut audit = Audit::begin(destination).await?;
    let overrides =
        ["SUPER", "READ_ONLY ADMIN", "CONNECTION_ADMIN"].iter().any(|it| audit.grants.allow(it, None, None));
    let is_on = |value: Option<String>| value.is_some_and(|value| value != "OFF");
    if is_on(destination.global("super_read_only").await?)
        || (!overrides && is_on(destination.global("read_only").await?))
    {
        let remedy = "Use the writable server of the destination, or run this there.";
        return Ok(
            Finding::failed(check, "The destination is read-only.", remedy).with_sql("SET GLOBAL read_only = OFF;")
        );
    }
    let mut privileges = ROWS.to_vec();
    if task.has(Phase::Schema) || task.has(Phase::Incremental) {
        privileges.extend(["CREATE", "ALTER", "DROP", "INDEX"]);
        privileges.extend((!destination.server.is_polardbx()).then_some("REFERENCES"));
    }
    for object in objects {
        for (name, start) in own_databases(task, &object.database, destination.server.is_polardbx()) {
            audit.require_on_family(&privileges, &name, &start);
        }
    }
    // Under a name that changes with each run, a grant would serve only this one.
    let objects = if runs::planned(task) == Some(Check::RunDatabases) { &[] } else { objects };
    audit.require_on_objects(&privileges, objects);
    let present = destination.databases().await?;
    for object in objects.iter().filter(|object| !object.is_whole() && task.has(Phase::Schema)) {
        if !present.iter().any(|(name, _)| *name == object.database) {
            audit.require(&["CREATE"], Some(&object.database), None);
        }
    }
    audit.require(&[ROWS, &["CREATE"]].concat(), Some(&task.meta_database), None);
    Ok(audit.finding(check, "destination"))
}
