//! What an Oracle source's tables become, and the overrides of their columns' types.

use std::collections::BTreeSet;
use std::sync::Arc;

use penstock_model::console::{Command, MappingForm, SourceTable, WizardStep};
use penstock_model::{ColumnOverride, DatabaseKind, EventLevel, Phase, Problem, TableMapping, TaskDefinition};

use crate::store::TaskRecord;
use crate::{Control, Error, runtime};

const CANNOT_COPY: &str = "Another type needs the table copied again, and this task has no full copy. Allow rounding \
                           instead, or create a new task.";

/// The tables that a task selects now. The source is asked only about schemas that are selected whole.
pub async fn selected_tables(task: &TaskDefinition) -> Result<Vec<SourceTable>, Problem> {
    require_oracle(task)?;
    let has_whole = task.objects.iter().any(|selection| selection.is_whole());
    let catalog = if has_whole { runtime::browse(&task.source).await? } else { Vec::new() };
    let mut selected = Vec::new();
    for selection in &task.objects {
        let names: Vec<_> = match (selection.only_tables(), catalog.iter().find(|it| it.name == selection.database)) {
            (Some(listed), _) => listed.iter().map(|table| &table.name).collect(),
            (None, Some(schema)) => schema.tables.iter().map(|table| &table.name).collect(),
            (None, None) => return Err(Error::NoSuchSchema(selection.database.clone()).into()),
        };
        selected.extend(names.into_iter().map(|name| (selection.database.clone(), name.clone())));
    }
    // An override with a misspelt table shows up as a table that the source lacks.
    let mut unlisted = tables_of(&task.oracle.column_types);
    for table in &selected {
        unlisted.remove(table);
    }
    selected.extend(unlisted);
    Ok(selected)
}

/// Gives a table a fault for each override that names no column of it, as a misspelt one does.
pub fn mark_stray_overrides(tables: &mut [TableMapping], overrides: &[ColumnOverride]) {
    for table in tables.iter_mut().filter(|table| table.fault.is_none()) {
        let ours = overrides.iter().filter(|it| it.database == table.database && it.table == table.table);
        let strays = ours.map(|it| it.column.as_str()).filter(|name| table.columns.iter().all(|it| it.name != *name));
        let strays = strays.collect::<Vec<_>>().join(", ");
        if !strays.is_empty() {
            let remedy = "Write its name as Oracle stores it, usually in capitals, or remove the override.";
            table.fault = Some(format!("An override names a column that the table lacks: {strays}. {remedy}"));
        }
    }
}

fn tables_of(overrides: &[ColumnOverride]) -> BTreeSet<SourceTable> {
    overrides.iter().map(|it| (it.database.clone(), it.table.clone())).collect()
}

fn types_of(overrides: &[ColumnOverride]) -> BTreeSet<(String, &String)> {
    overrides.iter().filter_map(|it| Some((name(it), it.destination_type.as_ref()?))).collect()
}

fn require_oracle(task: &TaskDefinition) -> Result<(), Error> {
    if task.source.kind == DatabaseKind::Oracle { Ok(()) } else { Err(Error::NoMapping) }
}

impl Control {
    pub async fn mapped_tables(&self, id: &str) -> Result<Vec<SourceTable>, Error> {
        Ok(selected_tables(&self.oracle_definition(&self.task(id).await?)?).await?)
    }

    /// What a page of `tables` would become under `form`, which need not have been saved.
    pub async fn preview_mapping(
        &self,
        id: &str,
        form: MappingForm,
        mut tables: Vec<SourceTable>,
    ) -> Result<Vec<TableMapping>, Error> {
        let mut task = self.task(id).await?;
        task.form.mapping = form;
        tables.truncate(MappingForm::PAGE_SIZE);
        Ok(runtime::mapping(&self.oracle_definition(&task)?, &tables).await?)
    }

    /// Gives a paused or failed task other overrides, if those that changed can be used.
    pub async fn set_overrides(self: &Arc<Self>, id: &str, overrides: Vec<ColumnOverride>) -> Result<(), Error> {
        self.change(id, |control, mut task| async move {
            if !Command::Resume.applies_to(task.state) {
                return Err(Error::NotStopped);
            }
            let before = task.form.oracle_settings().column_types;
            task.form.mapping.column_types = overrides;
            task.form.tidy();
            let after = task.form.oracle_settings().column_types;
            let has = |phase| task.form.objects.phases.contains(&phase);
            if has(Phase::Schema) && !has(Phase::Full) && types_of(&before) != types_of(&after) {
                return Err(Error::field(MappingForm::OVERRIDES_FIELD, CANNOT_COPY));
            }
            let added: Vec<_> = after.iter().filter(|it| !before.contains(it)).cloned().collect();
            control.check_overrides(&task, &added).await?;
            control.store.put_task(&task).await?;
            for old in before.iter().filter(|old| after.iter().all(|new| name(new) != name(old))) {
                control.note(&task.id, EventLevel::Info, format!("Removed the override of {}.", name(old))).await;
            }
            for new in &added {
                let to = new.destination_type.as_deref().unwrap_or("its usual type");
                let rounding = if new.round { ", with rounding" } else { "" };
                control.note(&task.id, EventLevel::Info, format!("Set {} to {to}{rounding}.", name(new))).await;
            }
            Ok(())
        })
        .await
    }

    /// Refuses the first of `overrides` that cannot be used, wherever in the list of tables it hides.
    pub(crate) async fn check_overrides(&self, task: &TaskRecord, overrides: &[ColumnOverride]) -> Result<(), Error> {
        let tables = tables_of(overrides);
        if !tables.is_empty() {
            let mappings = runtime::mapping(&self.oracle_definition(task)?, &Vec::from_iter(tables)).await?;
            for chosen in overrides {
                let table = mappings.iter().find(|it| it.database == chosen.database && it.table == chosen.table);
                let column = table.and_then(|table| table.columns.iter().find(|it| it.name == chosen.column));
                let gone = "The source no longer has this column. Remove the override.";
                if let Some(fault) = column.map_or(Some(gone), |column| column.fault.as_deref()) {
                    return Err(Error::field(MappingForm::OVERRIDES_FIELD, format!("{}: {fault}", name(chosen))));
                }
            }
            // Types that are each sound can still make a row or a key too wide.
            if let Some(TableMapping { database, table, fault: Some(fault), .. }) =
                mappings.iter().find(|it| it.fault.is_some())
            {
                return Err(Error::field(MappingForm::OVERRIDES_FIELD, format!("{database}.{table}: {fault}")));
            }
        }
        Error::unless_empty(task.form.errors_at(WizardStep::Mapping))
    }

    fn oracle_definition(&self, task: &TaskRecord) -> Result<TaskDefinition, Error> {
        Error::unless_empty(task.form.errors_at(WizardStep::Connections))?;
        let task = self.definition(task)?;
        require_oracle(&task)?;
        Ok(task)
    }
}

fn name(ColumnOverride { database, table, column, .. }: &ColumnOverride) -> String {
    format!("{database}.{table}.{column}")
}
