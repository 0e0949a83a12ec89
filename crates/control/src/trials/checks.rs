//! The precheck's items for filters and the ETL script.

use std::collections::{BTreeMap, BTreeSet};

use penstock_core::{Error, Result, TableName};
use penstock_model::stray::revealed;
use penstock_model::{Check, DatabaseSelection, Finding, Problem, TableSelection, TaskDefinition};
use penstock_transform::etl::{Program, Script};
use penstock_transform::filter;
use penstock_transform::names::SourceNames;

use super::{judge, layouts, source};

const MEND_SCRIPT: &str = "Mend the script. e_if(op_eq(__TB__, 'name'), …) keeps a statement to one table.";

/// Those that the task has a use for.
pub fn planned_checks(task: &TaskDefinition) -> impl Iterator<Item = Check> {
    let items = [(Check::RowFilters, !filters(task).is_empty()), (Check::EtlScript, task.etl.is_some())];
    items.into_iter().filter_map(|(check, applies)| applies.then_some(check))
}

fn filters(task: &TaskDefinition) -> BTreeMap<TableName, &str> {
    let tables = task.objects.iter().flat_map(|object| object.tables.iter().flatten().map(move |it| (object, it)));
    let filters = tables
        .filter_map(|(object, table)| Some((TableName::new(&object.database, &table.name), table.filter.as_deref()?)));
    filters.collect()
}

pub async fn check_filters(task: &TaskDefinition) -> Finding {
    let check = Check::RowFilters;
    match filter_faults(task).await {
        Ok(faults) if faults.is_empty() => {
            Finding::passed(check, "The source accepts each filter, and the stream can evaluate it.")
        }
        Ok(faults) => {
            Finding::failed(check, "A filter cannot be used.", "Mend or remove the filter.").with_details(faults)
        }
        Err(error) => failure(check, error),
    }
}

async fn filter_faults(task: &TaskDefinition) -> Result<Vec<String>> {
    let (filters, source) = (filters(task), source(task));
    let filtered = |object: &DatabaseSelection| {
        let tables: Vec<TableSelection> =
            object.tables.iter().flatten().filter(|table| table.filter.is_some()).cloned().collect();
        (!tables.is_empty())
            .then(|| DatabaseSelection { tables: Some(tables), ..DatabaseSelection::whole(&object.database) })
    };
    let objects: Vec<_> = task.objects.iter().filter_map(filtered).collect();
    let (mut session, mut faults) = (source.connect(None).await?, Vec::new());
    for table in layouts(&mut *session, &objects).await? {
        let names = SourceNames::of(&table);
        let Some(text) = filters.get(&names.table) else { continue };
        let read = filter::read(text, task.source.kind, &table, &|name| names.find(name));
        match read {
            Err(mistake) => faults.push(format!("{}, {mistake}", names.table)),
            Ok(filter) => {
                if let Err(mistake) = judge(&mut *session, &table, &filter, &[]).await? {
                    faults.push(format!("{}: {}", names.table, mistake.message));
                    session = source.connect(None).await?;
                }
            }
        }
    }
    Ok(faults)
}

pub async fn check_script(task: &TaskDefinition) -> Finding {
    match Script::parse(task.etl.as_deref().unwrap_or("KEEP")) {
        Ok(script) => script_finding(task, &script).await.unwrap_or_else(|error| failure(Check::EtlScript, error)),
        Err(mistake) => Finding::failed(Check::EtlScript, "The script cannot be read.", "Mend the script.")
            .with_details(vec![mistake.to_string()]),
    }
}

async fn script_finding(task: &TaskDefinition, script: &Script) -> Result<Finding> {
    let check = Check::EtlScript;
    let mut session = source(task).connect(None).await?;
    let (mut faults, mut changes, mut found, mut lacking) = (Vec::new(), Vec::new(), BTreeSet::new(), BTreeSet::new());
    for table in layouts(&mut *session, &task.objects).await? {
        let names = SourceNames::of(&table);
        match script.bind(&names.table, &table, &|name| names.find(name)) {
            Ok(program) => {
                changes
                    .extend((!program.is_empty()).then(|| format!("{}: {}", names.table, effects(&program, &names))));
                found.extend(program.found);
                lacking.extend(program.lacking);
            }
            Err(mistake) => faults.push(format!("{}, {mistake}", names.table)),
        }
    }
    if !faults.is_empty() {
        return Ok(Finding::failed(check, "The script does not suit a table.", MEND_SCRIPT).with_details(faults));
    }
    lacking.retain(|column| !found.contains(column));
    let risk = "Rows arrive without the change that was meant, such as a mask.";
    let finding = if !lacking.is_empty() {
        let found = format!(
            "No table that the script reaches has the column {}.",
            revealed(&Vec::from_iter(lacking).join(" or "))
        );
        Finding::alert(check, found, "Spell the columns in the script as the source does.", risk)
    } else if changes.is_empty() {
        let remedy = "Check its conditions: __TB__ and __DB__ are the source's names, in their own letter case.";
        Finding::alert(check, "The script changes none of the selected tables.", remedy, risk)
    } else {
        Finding::passed(check, format!("The script changes {} of the selected tables.", changes.len()))
    };
    Ok(finding.with_details(changes))
}

/// Such as "sets phone; adds synced_at (datetime)".
fn effects(program: &Program, names: &SourceNames) -> String {
    let name = |&index: &usize| names.columns[index].clone();
    let lists: [(_, Vec<_>); 4] = [
        ("sets", program.assigned.iter().map(name).collect()),
        ("adds", program.added.iter().map(|column| format!("{} ({})", column.name, column.declared)).collect()),
        ("renames", program.renamed.iter().map(|(index, new)| format!("{} to {new}", name(index))).collect()),
        ("leaves out", program.dropped.iter().map(name).collect()),
    ];
    let lists = lists.into_iter().filter(|(_, list)| !list.is_empty());
    let effects = lists.map(|(verb, list)| format!("{verb} {}", list.join(", ")));
    effects.chain(program.drops_rows.then(|| "drops rows".into())).collect::<Vec<_>>().join("; ")
}

fn failure(check: Check, error: Error) -> Finding {
    let Problem { message, remedy, .. } = error.into();
    Finding::failed(check, message, remedy)
}
