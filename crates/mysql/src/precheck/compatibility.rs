//! Whether these two servers, and the types and collations in use, go together.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use penstock_core::{Charset, Column, ColumnType, Result, TableDefinition, same_identifier};
use penstock_model::{Check, Finding, Phase, TaskDefinition};
use penstock_sql::adapt::collation::{Likeness, substitute};
use penstock_sql::{quote, quote_table};

use super::counted;
use super::objects::Inventory;
use crate::connection::{Connection, Server};

const CHARSETS_WITH_EMOJI: &[&str] = &["utf8mb4", "utf16", "utf16le", "utf32", "gb18030"];

pub(super) fn version(check: Check, server: &Server) -> Finding {
    let remedy = "Use MySQL 5.7 or later, MariaDB 10.3 or later, or PolarDB-X 2.0.";
    if ["TiDB", "OceanBase"].iter().any(|product| server.version.contains(product)) {
        Finding::failed(check, format!("{} is not MySQL or MariaDB.", server.version), remedy)
    } else if server.is_at_least(50_700, 100_300) {
        Finding::passed(check, format!("{}.", server.product()))
    } else {
        Finding::failed(check, format!("{} is too old.", server.product()), remedy)
    }
}

/// Addresses and server ids can mislead; a named lock is seen only on the server that holds it.
pub(super) async fn distinct_databases(
    source: &mut Connection,
    destination: &mut Connection,
    task: &TaskDefinition,
) -> Result<Finding> {
    let name = format!("'penstock:precheck:{:016x}'", fastrand::u64(..));
    source.run(&format!("SELECT GET_LOCK({name}, 0)")).await?;
    let same = destination.row(&format!("SELECT IS_USED_LOCK({name}) IS NOT NULL")).await?.number(0) == Some(1);
    source.run(&format!("SELECT RELEASE_LOCK({name})")).await?;
    let is_read = |name: &str| task.objects.iter().any(|it| same_identifier(&it.database, name));
    Ok(if !same {
        Finding::passed(Check::SameDatabase, "They are different servers.")
    } else if let Some(object) = task.objects.iter().find(|it| it.rename.as_deref().is_none_or(is_read)) {
        let name = object.rename.as_ref().unwrap_or(&object.database);
        let found = format!("Both addresses lead to the same server, so the task would write to its source {name}.");
        Finding::failed(Check::SameDatabase, found, "Choose another server as the destination, or rename the database.")
    } else {
        Finding::passed(Check::SameDatabase, "It is one server, and the task writes to other databases than it reads.")
    })
}

/// The line of SHOW CREATE TABLE that defines the column.
pub(super) fn clause<'a>(definition: &'a TableDefinition, column: &Column) -> &'a str {
    let start = format!("  {} ", quote(&column.name));
    definition.create.lines().find(|line| line.starts_with(&start)).unwrap_or_default()
}

fn before_comment(clause: &str) -> &str {
    clause.split(" COMMENT '").next().unwrap_or(clause)
}

pub(super) fn types(inventory: &Inventory, task: &TaskDefinition) -> Finding {
    let check = Check::ColumnTypes;
    let (mut faults, mut rebuilds, mut doubts) = (Vec::new(), Vec::new(), Vec::new());
    for (_, definition) in &inventory.tables {
        for column in &definition.layout.columns {
            let (table, clause) = (&definition.layout.name, clause(definition, column));
            let named = |cause: &str| format!("{table}.{} ({}): {cause}", column.name, column.declared);
            match &column.kind {
                ColumnType::Unsupported => faults.push(named("this type is not supported")),
                ColumnType::Time { precision: 1.. }
                | ColumnType::DateTime { precision: 1.. }
                | ColumnType::Timestamp { precision: 1.. }
                    if task.has(Phase::Incremental) && clause.contains("/* mariadb-5.3 */") =>
                {
                    faults.push(named("it has an old format, which the binlog does not describe"));
                    rebuilds.push(format!("ALTER TABLE {} FORCE;", quote_table(table)));
                }
                ColumnType::Enum { labels } | ColumnType::Set { labels } if task.subscription.is_some() => {
                    let may_be_emoji = column.charset_name().is_some_and(|name| CHARSETS_WITH_EMOJI.contains(&name));
                    let is_unsure = (may_be_emoji && labels.iter().any(|label| label.contains('?')))
                        || column.charset_name() == Some("binary");
                    doubts.extend(is_unsure.then(|| named("the server may not show its labels as they are")));
                }
                _ if task.subscription.is_some() => {}
                _ if column.zone_dependent => doubts.push(named("it is worked out again at the destination, in UTC")),
                _ if column.charset_name().is_some_and(|name| CHARSETS_WITH_EMOJI.contains(&name))
                    && before_comment(clause).contains('?') =>
                {
                    doubts.push(named("a label or the default holds ?, which is also how the server shows an emoji"));
                }
                _ => {}
            }
        }
    }
    if !faults.is_empty() {
        rebuilds.dedup();
        let remedy =
            "Change the columns' types at the source, rebuild tables of an old format, or leave the tables out.";
        let found = format!("{} cannot be carried.", counted(faults.len(), "column"));
        return Finding::failed(check, found, remedy).with_details(faults).with_sql(rebuilds.join("\n"));
    }
    let found = format!("{} may arrive with other values.", counted(doubts.len(), "column"));
    if task.subscription.is_some() && !doubts.is_empty() {
        let risk = "Consumers would get ? for an emoji in a label, and other text for a binary label. A real question mark is safe.";
        return Finding::alert(check, found, "Make such columns VARCHAR or VARBINARY at the source.", risk)
            .with_details(doubts);
    } else if doubts.is_empty() || !task.has(Phase::Schema) {
        return Finding::passed(check, "Every column's type is supported.");
    }
    Finding::alert(
        check,
        found,
        "Create these tables at the destination yourself, with the real emoji and with plain columns in place \
         of the generated ones, and proceed with existing tables.",
        "An emoji in a label or default would arrive as ?, and a generated value would differ unless the source \
         wrote it in UTC. A real question mark is safe.",
    )
    .with_details(doubts)
}

pub(super) async fn collations(
    inventory: &Inventory,
    destination: &mut Connection,
    task: &TaskDefinition,
) -> Result<Finding> {
    let check = Check::Collations;
    if let Some(charset) = &task.charset {
        return Ok(Finding::passed(check, format!("Text is written in {charset}.")));
    }
    let profile = destination.profile().await?;
    let present: HashSet<_> = destination.databases().await?.into_iter().map(|(name, _)| name).collect();
    let foreign = |charset: &Charset| charset.collation.clone().filter(|name| !profile.has_collation(name));
    let lacks = |charset: &Charset| foreign(charset).filter(|name| substitute(name, &profile).is_none());
    let mut mapped = BTreeSet::new();
    // By collation: the objects that use it, and the statement that would convert each.
    let mut missing: BTreeMap<String, Vec<(String, String)>> = BTreeMap::new();
    let convert = "CHARACTER SET utf8mb4 COLLATE utf8mb4_unicode_520_ci;";
    for (name, charset) in inventory.databases.iter().filter(|(name, _)| !present.contains(name)) {
        if let Some(collation) = lacks(charset) {
            missing
                .entry(collation)
                .or_default()
                .push((name.clone(), format!("ALTER DATABASE {} {convert}", quote(name))));
        }
    }
    for table in inventory.layouts() {
        let charsets = || table.columns.iter().filter_map(|column| column.charset.as_ref()).chain([&table.charset]);
        if charsets().find_map(foreign).is_none()
            || !destination.list(&table.name.database, Some(&table.name.table)).await?.is_empty()
        {
            continue;
        }
        mapped.extend(charsets().filter_map(foreign).filter_map(|name| Some((substitute(&name, &profile)?, name))));
        // A cascade is repeated at the destination, where it has to find the same children.
        let cascading = table.unlogged_cascades().filter(|_| task.has(Phase::Incremental)).flat_map(|key| &key.columns);
        let mut cascading =
            cascading.filter_map(|name| foreign(table.columns[table.column_index(name)?].charset.as_ref()?));
        let too_loose = cascading.find(|name| matches!(substitute(name, &profile), Some((_, Likeness::Loose))));
        if let Some(collation) = charsets().find_map(lacks).or(too_loose) {
            let sql = format!("ALTER TABLE {} CONVERT TO {convert}", quote_table(&table.name));
            missing.entry(collation).or_default().push((table.name.to_string(), sql));
        }
    }
    if missing.is_empty() && !mapped.is_empty() && task.has(Phase::Schema) {
        return Ok(substitutes(&mapped));
    }
    if missing.is_empty() || !task.has(Phase::Schema) {
        return Ok(Finding::passed(check, "The destination has the collation of everything that the task creates."));
    }
    let found = format!("The destination lacks {}.", missing.keys().cloned().collect::<Vec<_>>().join(", "));
    let remedy = "Use a destination of the source's product and version; or create these objects there yourself \
        and proceed with \
                  existing tables; or convert them at the source, which changes how their text compares:";
    let details =
        missing.iter().flat_map(|(collation, users)| users.iter().map(move |(name, _)| format!("{name}: {collation}")));
    let sql: Vec<_> = missing.values().flatten().map(|(_, sql)| sql.as_str()).collect();
    Ok(Finding::failed(check, found, remedy).with_details(details.collect()).with_sql(sql.join("\n")))
}

fn substitutes(mapped: &BTreeSet<((String, Likeness), String)>) -> Finding {
    let found = format!("{} will be replaced by the destination's nearest.", counted(mapped.len(), "collation"));
    let line = |((to, likeness), from): &((String, Likeness), String)| match likeness {
        Likeness::Exact => format!("{from} becomes {to}, which compares alike"),
        Likeness::Close => format!("{from} becomes {to}, which differs in rare characters"),
        Likeness::Loose => format!("{from} becomes {to}, which differs in trailing blanks or in order"),
    };
    let finding = if mapped.iter().all(|((_, likeness), _)| *likeness == Likeness::Exact) {
        Finding::passed(Check::Collations, found)
    } else {
        Finding::alert(
            Check::Collations,
            found,
            "For other collations, create the tables at the destination yourself and proceed with existing tables.",
            "Text arrives unchanged, and may sort in another order. Two unique values that the destination takes \
             for one stop the task.",
        )
    };
    finding.with_details(mapped.iter().map(line).collect())
}
