//! What a scheduled migration's method needs of the destination.

use std::collections::BTreeSet;

use penstock_core::{Result, Swap, TableName};
use penstock_model::{Check, Finding, MethodKind, TaskDefinition};
use penstock_transform::shape::placing::{swap_fault, swap_of};

use super::Arrivals;
use crate::connection::Connection;
use crate::dictionary::SYSTEM_DATABASES;

const POLARDBX_DATABASES: usize = 32;
const POLARDBX_NAME_CHARS: usize = 32;
const NAME_CHARS: usize = 64;
/// `_yyyymmdd_HH_mm_ss`.
const STAMP_CHARS: usize = 18;
/// `_new_` and a checksum.
const SWAP_SUFFIX_CHARS: usize = 13;

/// The item that the task's method adds, if any.
pub fn planned(task: &TaskDefinition) -> Option<Check> {
    let method = task.method.as_ref()?;
    (method.kind == MethodKind::NewDatabase).then_some(Check::RunDatabases).or(method.swap.then_some(Check::Swap))
}

pub(super) async fn judge(
    check: Check,
    arrivals: &Arrivals,
    destination: &mut Connection,
    task: &TaskDefinition,
) -> Result<Finding> {
    if check == Check::Swap { swap(arrivals, destination).await } else { databases(arrivals, destination, task).await }
}

/// Each database that a run makes under a name of its own, with how all such names begin.
pub(super) fn own_databases(task: &TaskDefinition, database: &str, in_place: bool) -> Vec<(String, String)> {
    let cut = |name: &str, suffix: usize| name.chars().take(name.chars().count().saturating_sub(suffix)).collect();
    match planned(task) {
        Some(Check::RunDatabases) => vec![(database.into(), cut(database, STAMP_CHARS))],
        Some(_) if !in_place => {
            let Swap { loaded, retired, .. } = swap_of(&task.checkpoint_ids()[0], TableName::new(database, ""), false);
            [loaded.database, retired.database].map(|name| (name.clone(), cut(&name, SWAP_SUFFIX_CHARS))).into()
        }
        _ => Vec::new(),
    }
}

/// The task's databases have their stamps.
async fn databases(arrivals: &Arrivals, destination: &mut Connection, task: &TaskDefinition) -> Result<Finding> {
    let (check, is_polardbx) = (Check::RunDatabases, destination.server.is_polardbx());
    let names = BTreeSet::from_iter(arrivals.objects.iter().map(|object| object.database.clone()));
    let most = if is_polardbx { POLARDBX_NAME_CHARS } else { NAME_CHARS };
    let long = Vec::from_iter(names.iter().filter(|name| name.chars().count() > most).cloned());
    if !long.is_empty() {
        let found = format!("With its time, a database's name is longer than {most} characters.");
        let remedy = format!("Rename the database in the task, to at most {} characters.", most - STAMP_CHARS);
        return Ok(Finding::failed(check, found, remedy).with_details(long));
    }
    let copies = task.method.as_ref().and_then(|method| method.most_copies()).map(|copies| copies as usize);
    let found = format!("A run now would make {}.", Vec::from_iter(names.iter().cloned()).join(", "));
    if !is_polardbx {
        return Ok(Finding::passed(check, found));
    }
    let present = destination.databases().await?;
    let is_other = |name: &String| !SYSTEM_DATABASES.contains(&name.as_str()) && *name != task.meta_database;
    let free = POLARDBX_DATABASES.saturating_sub(present.iter().filter(|(name, _)| is_other(name)).count() + 1);
    let room = free / names.len().max(1);
    let full = format!("PolarDB-X allows {POLARDBX_DATABASES} databases, which leaves room for those of {room} runs.");
    let remedy = "Keep fewer runs' databases, or drop others. A run needs room for one more than are kept.";
    Ok(match copies {
        _ if room < copies.unwrap_or(1) => Finding::failed(check, full, remedy),
        Some(_) => Finding::passed(check, found),
        None => Finding::alert(check, full, remedy, "Every run fails once the limit is reached."),
    })
}

async fn swap(arrivals: &Arrivals, destination: &mut Connection) -> Result<Finding> {
    let tables: Vec<&TableName> = arrivals.layouts().map(|table| &table.name).collect();
    let in_place = destination.server.is_polardbx();
    let mut faults =
        Vec::from_iter(arrivals.layouts().filter_map(|it| swap_fault(it, &|name| tables.contains(&name), in_place)));
    faults.extend(destination.ties_of(&tables).await?);
    Ok(match faults.is_empty() {
        true => Finding::passed(Check::Swap, "Nothing is tied to the tables that each run replaces."),
        false => {
            let remedy =
                "Select both tables of each foreign key, and drop the triggers at the destination. Or do not swap.";
            Finding::failed(Check::Swap, "A swap would break a foreign key or lose a trigger.", remedy)
                .with_details(faults)
        }
    })
}
