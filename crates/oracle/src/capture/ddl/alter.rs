//! Follows a change to a table: the saved description is altered, and the difference of its translations is run.

use std::sync::Arc;

use penstock_core::{Result, SchemaChange, SchemaChangeKind, TableFate, TableName};
use penstock_model::EventLevel;
use penstock_sql::oracle::translate::{Version, alter_table};
use penstock_sql::oracle::{Alteration, ConstraintKind, Generation, Statement, Surroundings, TableSchema};

use super::{Step, replayed};
use crate::capture::followed::Followed;
use crate::capture::handover::Handover;
use crate::mapper::Mapper;

/// A commit has room for so many changes before its own position.
pub(super) const MOST_CHANGES: usize = 50;

/// The error says why the table has to be copied instead.
pub(super) type Planned<T> = std::result::Result<T, String>;

pub(super) struct Plan {
    pub change: SchemaChange,
    /// What the translation newly leaves out or changes.
    pub notes: Vec<String>,
}

/// `referred` are the table's columns that foreign keys at the destination refer to.
pub(super) fn plan(
    mapper: &Mapper,
    table: &Followed,
    after: &TableSchema,
    alterations: &[Alteration],
    referred: &[String],
) -> Planned<Plan> {
    let before = &table.source.schema;
    let (old, new) = (mapper.translate(before), mapper.translate(after));
    let is_as_saved = |it: &penstock_core::TableDefinition| it.layout.columns == table.layout.columns;
    if !old.definition.as_ref().is_some_and(is_as_saved) {
        return Err("the table was made under other rules".into());
    }
    let versions = [Version { schema: before, translation: &old }, Version { schema: after, translation: &new }];
    let sql = match mapper.rules().for_subscribers {
        true => None,
        false => alter_table(versions, alterations, referred, mapper.rules())?,
    };
    let definition = mapper.define(after, &table.source.objects).map_err(|error| error.to_string())?;
    let (name, new_name) = (table.layout.name.clone(), definition.layout.name.clone());
    let looks_alike = old.definition.as_ref().is_some_and(|it| it.create == definition.create);
    let mut change = SchemaChange {
        kind: if looks_alike && sql.is_some() { SchemaChangeKind::Swap } else { SchemaChangeKind::Define },
        statement: sql.map(replayed),
        involved: vec![new_name.clone()],
        tables: vec![(new_name.clone(), TableFate::Known(definition.layout))],
        ..SchemaChange::default()
    };
    if name != new_name {
        change.involved.insert(0, name.clone());
        change.tables.insert(0, (name.clone(), TableFate::Gone));
        change.renames.push((name, new_name));
    }
    let known = old.all_notes(before);
    Ok(Plan { change, notes: new.all_notes(after).into_iter().filter(|it| !known.contains(it)).collect() })
}

fn link_count(change: &SchemaChange) -> usize {
    let count = |(_, fate): &(_, TableFate)| if let TableFate::Known(it) = fate { it.foreign_keys.len() } else { 0 };
    change.tables.iter().map(count).sum()
}

impl Handover<'_> {
    pub(super) async fn alter(&mut self, table: &Arc<Followed>, statement: &Statement, step: &Step<'_>) -> Result<()> {
        let mut names = vec![table.source_name()];
        let alterations = match statement {
            Statement::AlterTable { alterations, .. } => alterations.as_slice(),
            _ => &[],
        };
        if let [Alteration::RenameTable(name)] = alterations {
            names.push(TableName::new(&table.source.schema.owner, name));
        }
        let planned = match self.altered(table, statement, alterations, step).await? {
            Ok(after) => self.plan_family(table, &after, alterations, step).await?,
            Err(reason) => Err(reason),
        };
        match planned {
            Ok(plans) => self.hand_over(plans, step).await,
            Err(reason) => self.copy_tables(names, Some(&reason), step).await,
        }
    }

    /// The statement counts as followed with the last change. Those before it do no harm if they are planned again.
    pub(super) async fn hand_over(&mut self, mut plans: Vec<Plan>, step: &Step<'_>) -> Result<()> {
        let last = plans.pop();
        for plan in plans {
            self.hand_over_one(plan, step).await?;
        }
        self.resume.note_followed(step.scn, step.ddl.sql());
        match last {
            Some(plan) => self.hand_over_one(plan, step).await,
            None => Ok(()),
        }
    }

    pub(super) async fn hand_over_one(&mut self, Plan { change, notes }: Plan, step: &Step<'_>) -> Result<()> {
        if let Some(name) = change.involved.last().filter(|_| !notes.is_empty() && !self.is_for_subscribers()) {
            self.session.context.observer.tell(EventLevel::Warning, format!("{name}: {}", notes.join(" ")));
        }
        let change = SchemaChange { summary: step.ddl.summary(), original: Some(step.ddl.original()), ..change };
        self.change_schema(change, step.moment, 0).await
    }

    async fn altered(
        &mut self,
        table: &Followed,
        statement: &Statement,
        alterations: &[Alteration],
        step: &Step<'_>,
    ) -> Result<Planned<TableSchema>> {
        let (before, name_stem) = (&table.source.schema, &step.name_stem());
        if let Some(reason) = self.obstacle(table, alterations, step).await? {
            return Ok(Err(reason.into()));
        }
        let constraints = || alterations.iter().flat_map(Alteration::constraints);
        let parents = self.parents(&before.owner, constraints().map(|it| &it.kind).collect()).await?;
        let mut after = before.clone();
        let find = |owner: &str, name: &str| parents.iter().find(|it| it.owner == owner && it.name == name).cloned();
        if let Err(error) = after.apply(statement, &Surroundings { name_stem, table: &find }) {
            return Ok(Err(error.to_string()));
        }
        parents.iter().for_each(|parent| _ = after.link(parent));
        after.follow(before, &[], &after.clone());
        if constraints().any(|constraint| constraint.name.is_none())
            && let Some(now) = self.session.look_up_object(&before.owner, table.source.objects.table).await?
        {
            after.adopt_names(name_stem, &now.schema);
        }
        Ok(Ok(after))
    }

    async fn obstacle(
        &mut self,
        table: &Followed,
        alterations: &[Alteration],
        step: &Step<'_>,
    ) -> Result<Option<&'static str>> {
        let (schema, objects) = (&table.source.schema, &table.source.objects);
        if self.resume.may_include(objects.table, step.scn) {
            return Ok(Some("the table was described at about that time"));
        }
        for alteration in alterations {
            match alteration {
                Alteration::ReplaceRows if !self.is_for_subscribers() => {
                    return Ok(Some("rows come or go without redo"));
                }
                Alteration::MoveRows if table.layout.address_column().is_some() => {
                    return Ok(Some("its rows get new ROWIDs"));
                }
                Alteration::ModifyColumn(column)
                    if matches!(column.generation, Some(Generation::Default(_)))
                        && schema.columns.iter().any(|it| it.name == column.name && it.is_identity) =>
                {
                    return Ok(Some("it may end a counter"));
                }
                Alteration::RenameTable(name) => {
                    let name = TableName::new(&schema.owner, name);
                    let arrival = self.session.context.destination_name(&name.database, &name.table);
                    let is_taken =
                        self.tables.arriving_as(&arrival).is_some_and(|it| it.layout.name != table.layout.name);
                    if is_taken || !self.selection.contains(&name) {
                        return Ok(Some("the new name is taken, or not selected"));
                    }
                    // Rows in a new partition are known by today's name alone, and may have been passed over.
                    let now = self.session.look_up_object(&schema.owner, objects.table).await?.map(|it| it.objects);
                    let is_partitioned = objects.partitioned || now.as_ref().is_some_and(|now| now.partitioned);
                    if is_partitioned && now.is_none_or(|now| now.ids != objects.ids) {
                        return Ok(Some("its partitions have changed too"));
                    }
                }
                _ => {}
            }
        }
        Ok(None)
    }

    /// The tables that new foreign keys refer to: as of this position if they are followed, and else as they are now.
    pub(super) async fn parents(&mut self, owner: &str, kinds: Vec<&ConstraintKind>) -> Result<Vec<TableSchema>> {
        let mut parents = Vec::new();
        for kind in kinds {
            let ConstraintKind::ForeignKey { parent, .. } = kind else { continue };
            let name = TableName::new(parent.schema.as_deref().unwrap_or(owner), &parent.name);
            match self.tables.named(&name) {
                Some(table) => parents.push(table.source.schema.clone()),
                None => parents.extend(self.session.look_up(&name.database, &name.table).await?.map(|it| it.schema)),
            }
        }
        Ok(parents)
    }

    /// The other followed tables with a foreign key to this one.
    pub(super) fn children(&self, parent: &TableName) -> Vec<Arc<Followed>> {
        let refers = |it: &&Arc<Followed>| {
            let mut keys = it.source.schema.foreign_keys.iter();
            it.source_name() != *parent && keys.any(|key| key.refers_to(&parent.database, &parent.table))
        };
        self.tables.all().filter(refers).cloned().collect()
    }

    /// The columns that the foreign keys of these tables refer to in `parent`.
    pub(super) fn referred<'s>(parent: &TableSchema, tables: impl Iterator<Item = &'s TableSchema>) -> Vec<String> {
        let keys = tables.flat_map(|table| &table.foreign_keys);
        let keys = keys.filter(|key| key.enabled && key.has_parent_key && key.refers_to(&parent.owner, &parent.name));
        keys.flat_map(|key| &key.parent_columns).map(|(name, _)| name.clone()).collect()
    }

    /// For a table that loses foreign keys because of what happens to their parent.
    pub(super) fn plan_child(&self, mapper: &Mapper, child: &Followed, after: &TableSchema) -> Planned<Plan> {
        let children = self.children(&child.source_name());
        let schemas = children.iter().map(|it| &it.source.schema).chain([after]);
        plan(mapper, child, after, &[], &Self::referred(after, schemas))
    }

    /// Children that lose a foreign key go first. The others' layouts change with the table's.
    pub(super) async fn plan_family(
        &mut self,
        table: &Followed,
        after: &TableSchema,
        alterations: &[Alteration],
        step: &Step<'_>,
    ) -> Result<Planned<Vec<Plan>>> {
        let (context, before) = (self.session.context.clone(), &table.source.schema);
        let mapper = context.mapper().await?;
        let renames = matches!(alterations, [Alteration::RenameTable(_) | Alteration::RenameColumn { .. }]);
        let (mut plans, mut layouts, mut linked) = (Vec::new(), Vec::new(), vec![before.clone()]);
        for child in self.children(&table.source_name()) {
            let (old, objects) = (&child.source.schema, &child.source.objects);
            let mut new = old.clone();
            new.follow(before, alterations, after);
            if new == *old {
                linked.push(new);
                continue;
            } else if self.resume.may_include(objects.table, step.scn) {
                return Ok(Err(format!("{} was described at about that time", old.name)));
            }
            let layout = mapper.define(&new, objects)?.layout;
            if renames && layout.columns == child.layout.columns {
                layouts.push((layout.name.clone(), TableFate::Known(layout)));
                linked.push(old.clone());
                continue;
            }
            match self.plan_child(mapper, &child, &new) {
                Ok(plan) if plan.change.statement.is_none() => layouts.extend(plan.change.tables),
                Ok(plan)
                    if link_count(&plan.change) < child.layout.foreign_keys.len() && plans.len() < MOST_CHANGES =>
                {
                    plans.push(plan);
                }
                _ => return Ok(Err(format!("it changes a foreign key of {}", old.name))),
            }
            linked.push(new);
        }
        Ok(plan(mapper, table, after, alterations, &Self::referred(before, linked.iter())).map(|mut plan| {
            plan.change.tables.extend(layouts);
            plans.push(plan);
            plans
        }))
    }
}
