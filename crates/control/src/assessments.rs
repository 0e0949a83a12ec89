//! A draft's assessment. Reading a large schema takes long, so it is kept while the user pages and decides.

use std::sync::Arc;

use penstock_model::console::DdlEntry;
use penstock_model::{Assessment, DdlDecision, DdlState, InstanceClass, Secret, TaskDefinition};
use tokio::sync::OnceCell;

use crate::store::TaskRecord;
use crate::{Control, Error, now_ms, runtime, script};

pub(crate) struct Assessed {
    task: TaskDefinition,
    /// With its time. Requests that arrive meanwhile wait for the same one.
    outcome: OnceCell<(Assessment, i64)>,
}

impl Control {
    /// The assessment under the draft's present decisions, and when the source was read.
    pub(crate) async fn assessment(&self, task: &TaskRecord) -> Result<(Assessment, i64), Error> {
        task.require_draft()?;
        Error::unless_empty(task.form.field_errors().into_iter().map(|(_, error)| error).collect())?;
        // The labels are chosen beside the assessment, and have no bearing on it.
        let definition =
            TaskDefinition { class: InstanceClass::default(), group: None, tags: Vec::new(), ..self.definition(task)? };
        let assessed = {
            let mut kept = self.assessments.lock();
            let fits =
                |it: &&Arc<Assessed>| it.task == TaskDefinition { ddl: it.task.ddl.clone(), ..definition.clone() };
            let assessed = kept.get(&task.id).filter(fits).cloned();
            let assessed =
                assessed.unwrap_or_else(|| Arc::new(Assessed { task: definition, outcome: OnceCell::new() }));
            kept.insert(task.id.clone(), assessed.clone());
            assessed
        };
        let assess = || async { runtime::assess(&assessed.task).await.map(|assessment| (assessment, now_ms())) };
        let (mut assessment, at_ms) = assessed.outcome.get_or_try_init(assess).await?.clone();
        update(&mut assessment, &assessed.task.ddl, &task.form.ddl);
        Ok((assessment, at_ms))
    }

    /// Has the source read again when the assessment is next asked for.
    pub fn forget_assessment(&self, id: &str) {
        self.assessments.lock().remove(id);
    }

    /// The task's name, and its assessment as a script.
    pub async fn export_assessment(&self, id: &str) -> Result<(String, String), Error> {
        let task = self.task(id).await?;
        let (assessment, _) = self.assessment(&task).await?;
        let task = task.form.definition(id, Secret::default(), Secret::default());
        Ok((task.name.clone(), script::of_assessment(&task, &assessment)))
    }
}

/// Brings in the decisions that were made or undone since the assessment.
fn update(assessment: &mut Assessment, then: &[DdlDecision], now: &[DdlDecision]) {
    for item in &mut assessment.items {
        let [before, after] = [then, now].map(|decisions| decisions.iter().find(|it| it.is_about(item)));
        if before != after {
            let entry = DdlEntry::new(item, now);
            item.state = match after {
                Some(decision) if decision.skip => DdlState::Skipped,
                None if !item.obstacles.is_empty() => DdlState::Failed,
                _ if entry.kind_and_name().0 == "trigger" => DdlState::Stored,
                _ => DdlState::Planned,
            };
        }
    }
}

#[cfg(test)]
mod tests {
    use penstock_model::{DdlItem, Obstacle};

    use super::*;

    #[test]
    fn an_undone_decision_brings_its_problem_back() {
        let obstacles = vec![Obstacle { construct: "MODEL".into(), line: None }];
        let item = DdlItem { id: "view a.b".into(), state: DdlState::Skipped, obstacles, ..DdlItem::default() };
        let skip = [DdlDecision { id: item.id.clone(), skip: true, ..DdlDecision::default() }];
        let edit = [DdlDecision { id: item.id.clone(), sql: Some("DO 1".into()), ..DdlDecision::default() }];
        let state = |now: &[DdlDecision]| {
            let mut assessment = Assessment { items: vec![item.clone()], left_behind: Vec::new() };
            update(&mut assessment, &skip, now);
            assessment.items[0].state
        };
        assert_eq!([state(&skip), state(&edit), state(&[])], [DdlState::Skipped, DdlState::Planned, DdlState::Failed]);
    }
}
