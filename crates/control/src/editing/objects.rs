//! Another selection for a started task: what it would do, its precheck, and saving it.

use std::sync::Arc;

use penstock_model::console::TaskForm;
use penstock_model::console::editing::{Consequence, ObjectChange, ObjectsPlan};
use penstock_model::{Check, DatabaseSelection, EventLevel, Finding, Outcome, Phase, Problem, TaskDefinition};

use super::{changes, require_sound, wrong_state};
use crate::store::TaskRecord;
use crate::{Control, Error, runtime};

/// These judge tables by their settings, or by the others beside them, so the added ones alone would mislead them.
const OF_THE_WHOLE_SELECTION: [Check; 7] = [
    Check::SelectedObjects,
    Check::ForeignKeyParents,
    Check::ObjectSettings,
    Check::RowFilters,
    Check::EtlScript,
    Check::BinlogRowImage,
    Check::SupplementalLogging,
];
const TABLES_NAMED: usize = 10;

impl Control {
    /// Writes nothing, here or to either server.
    pub async fn precheck_objects(&self, id: &str, selection: Vec<DatabaseSelection>) -> Result<ObjectsPlan, Error> {
        self.plan_objects(&mut self.task(id).await?, selection).await
    }

    /// Stores the selection if its precheck has no failure, and no alert but those `accepted`.
    pub async fn set_objects(
        self: &Arc<Self>,
        id: &str,
        selection: Vec<DatabaseSelection>,
        accepted: Vec<Check>,
    ) -> Result<(), Error> {
        self.change(id, |control, mut task| async move {
            if selection == task.form.objects.selection {
                return Ok(());
            }
            let mut plan = control.plan_objects(&mut task, selection).await?;
            // Another task may have started during the precheck, and none may until this is stored.
            let starting = control.starting.lock().await;
            if let Some(topology) = plan.findings.iter_mut().find(|finding| finding.check == Check::Topology) {
                *topology = control.check_topology(&control.definition(&task)?).await?;
            }
            let obstacles: Vec<_> = plan.obstacles(&accepted).into_iter().map(Check::title).collect();
            if !obstacles.is_empty() {
                return Err(Error::from(Problem {
                    code: "precheck-blocks".into(),
                    message: format!("The precheck blocks the change: {}.", obstacles.join(", ")),
                    remedy: "Check again, mend the failures, then mend or accept the alerts.".into(),
                }));
            }
            // The form alone, since a run may be storing how it ended.
            control.store.put_form(&task.id, &task.form).await?;
            drop(starting);
            for alert in plan.findings.iter().filter(|finding| finding.outcome == Outcome::Alert) {
                let message = format!("Ignored the alert \"{}\": {}", alert.check.title(), alert.found);
                control.note(&task.id, EventLevel::Warning, message).await;
            }
            control.note(&task.id, EventLevel::Info, event(&plan.changes)).await;
            control.restart_run(&task.id).await
        })
        .await
    }

    /// Leaves `task` with the new selection.
    async fn plan_objects(
        &self,
        task: &mut TaskRecord,
        selection: Vec<DatabaseSelection>,
    ) -> Result<ObjectsPlan, Error> {
        self.require_sync(&task.id).await?;
        if !ObjectsPlan::applies_to(task.state) {
            let message = "The objects can be changed only while the task is running, is paused or has failed.";
            return Err(wrong_state(message, "Look at its state again."));
        }
        let before = std::mem::take(&mut task.form.objects.selection);
        select(&mut task.form, selection);
        require_sound(&task.form)?;
        let whole = self.definition(task)?;
        let catalog = runtime::browse(&whole.source).await?;
        let mut changes = changes::between(&before, &whole.objects, &catalog, whole.oracle.name_case);
        changes::mark_restored(&mut changes, &self.progress(&task.id).await?.tables);
        require_possible(&whole, &changes)?;

        let mut findings = Vec::new();
        let mut added = task.form.clone();
        select(&mut added, changes::newcomers(&whole.objects, &changes));
        if !added.objects.selection.is_empty() {
            let added = added.definition(&task.id, whole.source.password.clone(), whole.destination.password.clone());
            findings = self.findings_of(added).await;
            findings.retain(|it| match it.check {
                Check::ChangeLogDisk => false,
                // Its failure is why the later items were not checked.
                Check::SelectedObjects => it.outcome == Outcome::Failed,
                check => !OF_THE_WHOLE_SELECTION.contains(&check),
            });
        }
        if !changes.is_empty() && findings.iter().all(|it| it.outcome != Outcome::Failed) {
            findings.push(self.check_topology(&whole).await?);
            findings.extend(self.findings_of_settings(whole).await);
        }
        Ok(ObjectsPlan { changes, findings })
    }

    /// The items that bear on the whole selection, or why a server could not be asked.
    pub(super) async fn findings_of_settings(&self, mut task: TaskDefinition) -> Vec<Finding> {
        task.oracle.scan_values = false;
        let is_wanted = |finding: &Finding| match finding.check {
            Check::SourceConnection | Check::DestinationConnection | Check::SourcePrivileges => {
                finding.outcome == Outcome::Failed
            }
            check => OF_THE_WHOLE_SELECTION.contains(&check),
        };
        self.findings_of(task).await.into_iter().filter(is_wanted).collect()
    }

    async fn findings_of(&self, mut task: TaskDefinition) -> Vec<Finding> {
        // The stream has long left its start behind.
        (task.oracle.start, task.binlog_time) = (None, None);
        let mut findings = Vec::new();
        runtime::precheck(&task, self.data_dir.path(), |finding| findings.push(finding)).await;
        findings
    }
}

/// Drops the settings of tables that are no longer selected.
fn select(form: &mut TaskForm, selection: Vec<DatabaseSelection>) {
    form.settings.polardbx.tables.retain(|choice| selection.iter().any(|object| choice.is_of(object)));
    form.objects.selection = selection;
    form.tidy();
}

/// Refuses here what would fail the task at its restart.
fn require_possible(task: &TaskDefinition, changes: &[ObjectChange]) -> Result<(), Error> {
    let obstacle = |change: &ObjectChange| {
        let table = change.source();
        Some(match change.consequence {
            Consequence::MergedInPlace => format!(
                "{table} cannot begin or cease to merge in the table that it has. Give it another name as well."
            ),
            Consequence::Added | Consequence::Renamed | Consequence::CopiedAgain if !task.has(Phase::Full) => {
                format!("{table} would have to be copied, and this task has no full copy. Create another task for it.")
            }
            _ => return None,
        })
    };
    changes.iter().find_map(obstacle).map_or(Ok(()), |message| Err(Error::field("objects", message)))
}

fn event(changes: &[ObjectChange]) -> String {
    let mut message = String::from("Changed the objects.");
    for alike in changes.chunk_by(|one, other| one.consequence == other.consequence) {
        let heading = match alike[0].consequence {
            Consequence::Added | Consequence::Restored => "Added",
            Consequence::Renamed => "Renamed",
            Consequence::CopiedAgain | Consequence::MergedInPlace => "To be copied again",
            Consequence::OtherOperations => "With other operations",
            Consequence::Removed => "Removed",
            Consequence::Whole => "Now selected whole",
            Consequence::NoLongerWhole => "No longer selected whole",
        };
        let names = alike.iter().take(TABLES_NAMED).map(ObjectChange::source).collect::<Vec<_>>().join(", ");
        message += &match alike.len().saturating_sub(TABLES_NAMED) {
            0 => format!(" {heading}: {names}."),
            rest => format!(" {heading}: {names} and {rest} more."),
        };
    }
    message
}
