//! The settings in words, for the wizard and for a task's summary.

use std::collections::BTreeSet;

use penstock_model::console::editing::ThrottleField;
use penstock_model::{DdlOperation, InstanceClass, Operation, Placement, TableSelection, Throttle};

use crate::format;
use crate::language::{t, tf};

pub fn tables(count: usize) -> String {
    format::counted(count, "table")
}

pub fn operation(operation: Operation) -> &'static str {
    match operation {
        Operation::Insert => "INSERT",
        Operation::Update => "UPDATE",
        Operation::Delete => "DELETE",
    }
}

pub fn ddl_operation(operation: DdlOperation) -> &'static str {
    match operation {
        DdlOperation::Create => "CREATE",
        DdlOperation::Alter => "ALTER",
        DdlOperation::Rename => "RENAME",
        DdlOperation::Truncate => "TRUNCATE",
        DdlOperation::Drop => "DROP",
    }
}

/// By those that are left out. A list that is not given leaves none out.
pub fn operations(rows: Option<&BTreeSet<Operation>>, ddl: Option<&BTreeSet<DdlOperation>>) -> String {
    let rows = Operation::ALL.into_iter().filter(|it| rows.is_some_and(|kept| !kept.contains(it))).map(operation);
    let ddl = DdlOperation::ALL.into_iter().filter(|it| ddl.is_some_and(|kept| !kept.contains(it))).map(ddl_operation);
    match rows.chain(ddl).collect::<Vec<_>>().join(", ") {
        none if none.is_empty() => t("All operations").into(),
        left_out => tf!("Without {operations}", operations = left_out),
    }
}

pub fn columns(table: &TableSelection) -> Option<String> {
    let listed = table.columns.as_ref()?.iter().map(|column| match &column.rename {
        Some(rename) => format!("{} → {rename}", column.name),
        None => column.name.clone(),
    });
    let listed = listed.collect::<Vec<_>>().join(", ");
    Some(match table.all_columns {
        true => tf!("All columns, with {columns}", columns = listed),
        false => tf!("Only the columns {columns}", columns = listed),
    })
}

pub fn class(class: InstanceClass) -> &'static str {
    match class {
        InstanceClass::Micro => t("Micro"),
        InstanceClass::Small => t("Small"),
        InstanceClass::Medium => t("Medium"),
        InstanceClass::Large => t("Large"),
        InstanceClass::Xlarge => t("Extra large"),
        InstanceClass::Unlimited => t("Unlimited"),
    }
}

pub fn placement(placement: Placement) -> &'static str {
    match placement {
        Placement::Server => t("In this server"),
        Placement::Kubernetes => t("On Kubernetes"),
    }
}

pub fn class_limits(class: InstanceClass) -> [String; 3] {
    let Some(limits) = class.limits() else {
        return [t("No cap on workers"), t("No cap on the rate"), t("Throttles still apply")].map(String::from);
    };
    [
        tf!("Copy workers: {count}", count = limits.copy_workers),
        tf!("Stream: {limit} rows/s", limit = format::count(limits.stream_rows_per_second.into())),
        tf!("Batches: {size} MB", size = limits.batch_mb),
    ]
}

/// A line for each limit that is set.
pub fn throttles(throttle: &Throttle) -> Vec<String> {
    let count = |limit: u32| format::count(limit.into());
    let [from, until] = [ThrottleField::CopyFrom, ThrottleField::CopyUntil].map(|field| field.text(throttle));
    let zone = throttle.copy_hours.as_ref().map(|hours| &hours.time_zone);
    let lines = [
        throttle.copy_queries_per_second.map(|it| tf!("Copy: {limit} queries/s", limit = count(it))),
        throttle.copy_rows_per_second.map(|it| tf!("Copy: {limit} rows/s", limit = count(it))),
        throttle.copy_mb_per_second.map(|it| tf!("Copy: {limit} MB/s", limit = count(it))),
        throttle.source_sessions.map(|it| tf!("Copy: source sessions capped at {limit}", limit = count(it))),
        zone.map(|zone| tf!("Copy: from {from} until {until}, {zone}", from = from, until = until, zone = zone)),
        throttle.stream_rows_per_second.map(|it| tf!("Stream: {limit} rows/s", limit = count(it))),
        throttle.stream_mb_per_second.map(|it| tf!("Stream: {limit} MB/s", limit = count(it))),
    ];
    lines.into_iter().flatten().collect()
}
