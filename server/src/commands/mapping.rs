use std::io::{self, Write};
use std::path::Path;

use penstock_control::{mapping, runtime};
use penstock_model::{ColumnMapping, DatabaseKind, Problem, TableMapping};
use serde_json::json;

use super::read_copying_task;
use crate::failure::Failure;

pub async fn mapping(file: &Path, as_json: bool) -> Result<(), Failure> {
    let task = read_copying_task(file)?;
    if task.source.kind != DatabaseKind::Oracle {
        return Err(Failure::WrongTask(Problem::from(penstock_control::Error::NoMapping)));
    }
    let mut tables = runtime::mapping(&task, &mapping::selected_tables(&task).await?).await?;
    mapping::mark_stray_overrides(&mut tables, &task.oracle.column_types);
    let faulty = tables.iter().filter(|table| has_fault(table)).count();
    let report = match as_json {
        true => format!("{:#}\n", json!({"task": task.name, "tables": tables})),
        false => {
            let total = penstock_app::format::counted(tables.len(), "table");
            format!("{}{total}, {faulty} with a fault\n", tables.iter().map(describe).collect::<String>())
        }
    };
    match io::stdout().write_all(report.as_bytes()) {
        // The report is long, and `head` a natural reader of it.
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.into()),
        _ if faulty > 0 => Err(Failure::MappingFaults),
        _ => Ok(()),
    }
}

fn has_fault(table: &TableMapping) -> bool {
    table.fault.is_some() || table.columns.iter().any(|column| column.fault.is_some())
}

fn describe(table: &TableMapping) -> String {
    let width = |cell: fn(&ColumnMapping) -> &String| {
        table.columns.iter().map(|column| cell(column).chars().count()).max().unwrap_or(0)
    };
    let (names, types, new_names) =
        (width(|it| &it.name), width(|it| &it.source_type), width(|it| &it.destination_name));
    let mut lines = vec![format!("{}.{} -> {}", table.database, table.table, table.destination)];
    for column in &table.columns {
        let ColumnMapping { name, source_type, destination_name, .. } = column;
        let becomes = match (&column.destination_type, &column.usual_type) {
            (Some(chosen), Some(usual)) if chosen != usual => {
                format!("{destination_name:new_names$}  {chosen} (usually {usual})")
            }
            (Some(usual), _) => format!("{destination_name:new_names$}  {usual}"),
            (None, _) if column.fault.is_some() => destination_name.clone(),
            (None, _) => "(left out)".into(),
        };
        lines.push(format!("  {name:names$}  {source_type:types$}  ->  {becomes}"));
        lines.extend(column.note.iter().map(|note| format!("      Note: {note}")));
        lines.extend(column.fault.iter().map(|fault| format!("      FAULT: {fault}")));
    }
    lines.extend(table.notes.iter().map(|note| format!("  Note: {note}")));
    lines.extend(table.fault.iter().map(|fault| format!("  FAULT: {fault}")));
    lines.join("\n") + "\n\n"
}
