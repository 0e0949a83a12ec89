//! What a task would do to the destination's schema. It writes nothing.

use std::collections::HashSet;

use penstock_core::{Destination, Result, Selection, Source, SourceObject, TableDefinition};
use penstock_model::{Assessment, DdlItem, DdlState, ObjectKind, Phase, TaskDefinition};
use penstock_transform::shape::Rules;

/// Under the destination's name. A decision on it lapses when the table's settings change.
pub(crate) fn item(source: &TableDefinition, arriving: &TableDefinition) -> DdlItem {
    DdlItem { original: source.item().original, ..arriving.item() }
}

pub async fn assess(task: &TaskDefinition, source: &dyn Source, destination: &dyn Destination) -> Result<Assessment> {
    let (selection, mut session) = (Selection::new(&task.objects), source.connect(None).await?);
    let mut objects = session.objects(&selection).await?;
    let mut assessment = Assessment { items: Vec::new(), left_behind: objects.left_behind };
    if !task.has(Phase::Schema) {
        return Ok(assessment);
    }
    let (rules, mut tables) = (Rules::new(task), session.survey(&selection, false).await?.tables);
    rules.reshape_objects(&mut objects.carried, tables.iter().map(|(it, _)| &it.layout));
    // The first of several merged tables creates it.
    let mut names = HashSet::new();
    tables.retain(|(it, _)| names.insert(rules.destination(&it.layout.name)));
    let arriving = tables.iter().map(|(it, _)| rules.definition(it)).collect::<Result<Vec<_>>>()?;
    let items = tables.iter().zip(&arriving).map(|((source, _), arriving)| item(source, arriving));
    let tables = items.zip(destination.preview(&arriving).await?);
    let tables = tables.map(|(item, (translation, notes))| (DdlItem { translation, notes, ..item }, false));
    let others = objects.carried.iter().map(|it: &SourceObject| (it.item(), it.kind == ObjectKind::Trigger));
    for (mut item, is_trigger) in tables.chain(others) {
        item.state = match task.ddl.iter().find(|decision| decision.is_about(&item)) {
            Some(decision) if decision.skip => DdlState::Skipped,
            None if !item.obstacles.is_empty() => DdlState::Failed,
            _ if is_trigger => DdlState::Stored,
            _ => DdlState::Planned,
        };
        assessment.items.push(item);
    }
    Ok(assessment)
}
