//! What a task makes of its Oracle tables.

use std::collections::BTreeMap;
use std::sync::Arc;

use penstock_core::{Charset, DestinationTraits, ErrorKind, Result, TableDefinition, TableName};
use penstock_model::{ColumnMapping, ExistingTables, Phase, TableMapping, TaskDefinition};
use penstock_sql::oracle::translate::{ColumnPlan, Fault, Rules, Translation, translate};
use penstock_sql::oracle::{ColumnSchema, TableSchema};

use crate::connection::Connection;
use crate::dictionary::{Described, Objects};
use crate::source_table;

#[derive(Clone, Debug)]
pub(crate) struct Mapper {
    rules: Rules,
}

/// The fault as a sentence that names its table and column.
pub(crate) fn fault_text(schema: &TableSchema, fault: &Fault) -> String {
    let column = fault.column.as_ref().map(|name| format!(".{name}")).unwrap_or_default();
    format!("{}.{}{column}: {}", schema.owner, schema.name, fault.cause)
}

impl Mapper {
    pub fn new(task: &TaskDefinition, traits: DestinationTraits) -> Self {
        // Only a table that the task creates and fills can have a column for ROWIDs, and only a stream needs one.
        let has_all_phases = Phase::ALL.into_iter().all(|phase| task.has(phase));
        let rules = Rules {
            name_case: task.oracle.name_case,
            overrides: task.oracle.column_types.clone(),
            traits,
            may_add_address: has_all_phases && task.existing_tables == ExistingTables::Report,
            streams: task.has(Phase::Incremental) && task.subscription.is_none(),
            is_script: false,
            for_subscribers: task.subscription.is_some(),
        };
        Self { rules }
    }

    /// They compare nothing, so text stays text even in a key.
    pub fn subscribers_traits() -> DestinationTraits {
        DestinationTraits { exact_collation: Some("utf8mb4_0900_bin".into()), ..DestinationTraits::default() }
    }

    pub fn table_name(&self, owner: &str, table: &str) -> TableName {
        self.rules.table_name(owner, table)
    }

    pub fn rules(&self) -> &Rules {
        &self.rules
    }

    /// For databases.
    pub fn charset(&self) -> Charset {
        self.rules.charset()
    }

    /// Everything that precheck lists: faults, notes, what finds a row, and each column's `misfits` and
    /// `is_binary_key`.
    pub fn translate(&self, schema: &TableSchema) -> Translation {
        translate(schema, &self.rules)
    }

    /// Its layout can be given to [`source_table::SourceTable::of`].
    pub fn define(&self, schema: &TableSchema, objects: &Objects) -> Result<TableDefinition> {
        let Translation { columns, faults, definition, .. } = self.translate(schema);
        let Some(mut definition) = definition else {
            let causes: Vec<_> = faults.iter().map(|fault| fault_text(schema, fault)).collect();
            let remedy = faults.first().map(|fault| fault.remedy.clone()).unwrap_or_default();
            return Err(ErrorKind::Unsupported.because(causes.join(" ")).with_remedy(remedy));
        };
        let origin = Arc::make_mut(&mut definition.layout).origin.get_or_insert_default();
        origin.notes = source_table::notes(schema, objects, &columns)?;
        Ok(definition)
    }

    /// With the next value of its counter, if the destination gets one that can hold it.
    pub fn define_counting(&self, table: &Described) -> Result<TableDefinition> {
        let auto_increment = table.next_value.and_then(|next| self.translate(&table.schema).counter_start(next.into()));
        Ok(TableDefinition { auto_increment, ..self.define(&table.schema, &table.objects)? })
    }

    pub fn explain(&self, schema: &TableSchema) -> TableMapping {
        let Translation { name, columns, notes, faults, definition, .. } = self.translate(schema);
        let columns = schema.columns.iter().zip(columns).map(|(column, plan)| explain_column(column, plan, &faults));
        let fault = |fault: &Fault| {
            let column = fault.column.as_ref().map(|name| format!("Column {name}: ")).unwrap_or_default();
            format!("{column}{} {}", fault.cause, fault.remedy)
        };
        TableMapping {
            database: schema.owner.clone(),
            table: schema.name.clone(),
            destination: name.to_string(),
            columns: columns.collect(),
            notes,
            create: definition.map(|definition| definition.create),
            fault: faults.iter().find(|it| it.column.is_none()).or(faults.first()).map(fault),
        }
    }
}

fn explain_column(column: &ColumnSchema, plan: ColumnPlan, faults: &[Fault]) -> ColumnMapping {
    let misfits = plan.misfits.map(|values| format!("The task stops at {values}."));
    let rounding = plan.round.then(|| "Digits that do not fit are dropped, and such values counted.".into());
    let notes: Vec<_> = misfits.into_iter().chain(rounding).chain(plan.notes).collect();
    ColumnMapping {
        name: column.name.clone(),
        source_type: column.data_type.to_string(),
        destination_name: plan.name,
        destination_type: plan.target.map(|target| target.to_string()),
        usual_type: plan.usual.map(|target| target.to_string()),
        can_round: plan.can_round,
        note: (!notes.is_empty()).then(|| notes.join(" ")),
        fault: faults.iter().find(|fault| fault.column.as_ref() == Some(&column.name)).map(|it| it.cause.clone()),
    }
}

/// One for each of `tables`, which are owners and names at the source.
pub async fn mapping(
    task: &TaskDefinition,
    traits: DestinationTraits,
    tables: &[(String, String)],
) -> Result<Vec<TableMapping>> {
    let (mapper, mut connection) = (Mapper::new(task, traits), Connection::open(&task.source).await?);
    let mut by_owner = BTreeMap::<_, Vec<_>>::new();
    for (owner, table) in tables {
        by_owner.entry(owner).or_default().push(table.clone());
    }
    let mut schemas = BTreeMap::new();
    for (owner, names) in by_owner {
        let described = connection.describe_tables(owner, Some(&names)).await?;
        schemas.extend(described.into_iter().map(|it| ((owner.clone(), it.schema.name.clone()), it.schema)));
    }
    let explained = tables.iter().map(|name @ (owner, table)| match schemas.get(name) {
        Some(schema) => mapper.explain(schema),
        None => TableMapping {
            database: owner.clone(),
            table: table.clone(),
            destination: mapper.table_name(owner, table).to_string(),
            fault: Some("The source has no such table. Check the name and its letter case.".into()),
            ..TableMapping::default()
        },
    });
    Ok(explained.collect())
}
