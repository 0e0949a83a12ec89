//! Timestamp differentials: a table's first rows come by a full copy, and later ones by their timestamps.

use std::collections::BTreeMap;
use std::sync::Arc;

use jiff::Timestamp;
use penstock_core::{
    DestinationSession, ErrorKind, Key, KeyPart, Occupancy, Result, Since, Slice, SourceSession, Survey, Table,
    TableName, Write, checksum, failpoint, same_identifier,
};
use penstock_model::{EventLevel, ExistingTables, Stage, TableStage};
use penstock_transform::shape::Shape;
use tokio::sync::mpsc;

use super::ledger::{Copy, Watermark};
use super::steps::{Steps, source_name};
use super::timestamps::{REMEDY, safe_moment, timestamp_column};
use crate::begin::may_own;
use crate::copy::{as_copied, paced};
use crate::monitor::now_ms;
use crate::pace::Limit;
use crate::side_by_side::Queue;
use crate::{Task, refusals};

/// A table, with the place of its timestamp column.
type Followed<'a> = (&'a Arc<Table>, usize);

impl Steps<'_> {
    fn followed<'s>(&self, survey: &'s Survey) -> Result<Vec<Followed<'s>>> {
        let follow = |layout: &'s Arc<Table>| match timestamp_column(self.method, layout) {
            Ok(column) => Ok((layout, column)),
            Err(fault) => Err(ErrorKind::SettingsMismatch.because(fault).with_remedy(REMEDY)),
        };
        survey.tables.iter().map(|(definition, _)| follow(&definition.layout)).collect()
    }

    pub async fn plan_first_rows(&mut self) -> Result<()> {
        let (survey, task) = (self.survey().await?, self.attempt.task.clone());
        let (mut marks, mut absent) = (BTreeMap::from_iter(self.ledger.watermarks.clone()), Vec::new());
        for table @ (layout, _) in self.followed(&survey)? {
            let name = task.rules.destination(&layout.name);
            let is_known = marks.get(&layout.name).is_some_and(|mark| mark.destination == name);
            let is_being_copied = matches!(&self.ledger.copy, Some(Copy::FirstRows { tables, .. }) if tables.contains(&source_name(layout)));
            match self.destination.occupancy(&layout.name).await? {
                Occupancy::Absent if !is_being_copied => {
                    may_own(&task, &layout.name, Occupancy::Absent)?;
                    marks.remove(&layout.name);
                    absent.push(table);
                }
                Occupancy::Filled if is_known => {}
                Occupancy::Filled if task.definition.existing_tables == ExistingTables::Report => {
                    return Err(ErrorKind::TableExists.because(format!("The destination already has table {name}")));
                }
                _ => drop(marks.insert(layout.name.clone(), self.blank_mark(table)?)),
            }
        }
        self.create_databases(&survey).await?;
        if self.ledger.copy.is_none() && !absent.is_empty() {
            let offset = self.attempt.source().await?.utc_offset_minutes().await?;
            marks.extend(self.take_marks(&absent, offset).await?);
            let tables = absent.iter().map(|(layout, _)| source_name(layout)).collect();
            self.ledger.copy = Some(Copy::FirstRows { tables, key: self.round.key.clone() });
        }
        self.ledger.watermarks = marks.into_iter().collect();
        Ok(())
    }

    fn blank_mark(&self, (layout, column): Followed<'_>) -> Result<Watermark> {
        let rules = &self.attempt.task.rules;
        let shape = rules.shape(layout)?;
        let columns = Vec::from_iter(shape.layout.columns.iter().map(|it| (&it.name, &it.declared)));
        let filter = shape.filter.as_ref().map(|filter| filter.spell(|place| layout.columns[place].name.clone()));
        let shape = serde_json::json!([layout.columns[column].name, columns, filter, rules.settings.etl]);
        let (destination, shape) = (rules.destination(&layout.name), checksum(&shape.to_string()));
        Ok(Watermark { moment: None, taken_at_ms: now_ms(), utc_offset_minutes: 0, destination, shape })
    }

    /// They hold once the tables have been read, if that begins after this has returned.
    async fn take_marks(
        &mut self,
        tables: &[Followed<'_>],
        utc_offset_minutes: i64,
    ) -> Result<Vec<(TableName, Watermark)>> {
        let (mut source, mut marks) = (self.attempt.source().await?, Vec::new());
        for &(layout, column) in tables {
            let latest = source.latest(layout, column).await?;
            marks.push((
                layout.name.clone(),
                Watermark { moment: latest, utc_offset_minutes, ..self.blank_mark((layout, column))? },
            ));
        }
        let open = source.oldest_open().await?.unwrap_or_else(|| {
            let message = "The source does not show its open transactions, so only the overlap covers late commits.";
            self.attempt.task.monitor.event(EventLevel::Warning, message);
            Default::default()
        });
        for (_, mark) in &mut marks {
            mark.moment = mark.moment.and_then(|latest| safe_moment(latest, open, self.method));
        }
        Ok(marks)
    }

    /// Returns those that have been emptied. That is committed now, because it no longer shows once a row is written.
    async fn blank_emptied(&mut self, tables: &[Followed<'_>]) -> Result<Vec<TableName>> {
        let mut emptied = Vec::new();
        for (name, mark) in &mut self.ledger.watermarks {
            if tables.iter().any(|(layout, _)| layout.name == *name)
                && self.destination.occupancy(name).await? != Occupancy::Filled
            {
                mark.moment = None;
                emptied.push(name.clone());
            }
        }
        self.commit().await.map(|()| emptied)
    }

    /// A row is written over any that shares a unique key with it, which must then be the same row at the source too.
    async fn require_no_other_keys(&mut self, tables: &[Followed<'_>]) -> Result<()> {
        let task = &self.attempt.task;
        let mut inspector = task.destination.inspect(task.definition.id()).await?;
        for (layout, _) in tables {
            let (shape, name) = (task.rules.shape(layout)?, task.rules.destination(&layout.name));
            let missing = || ErrorKind::ObjectMissing.because(format!("The destination has no table {name}"));
            let actual = inspector.layout(&name).await?.ok_or_else(missing)?;
            let is_implied = |key: &Key| shape.layout.keys.iter().any(|it| it.is_unique() && is_within(it, key));
            if let Some(Key { name: key, .. }) = actual.keys.iter().find(|key| key.is_unique() && !is_implied(key)) {
                return Err(ErrorKind::TableMismatch
                    .because(format!(
                        "Table {name} at the destination: it has the unique key {key}, which the source lacks"
                    ))
                    .with_remedy("Drop it at the destination, then run the task again."));
            }
        }
        Ok(())
    }

    /// The watermarks advance in memory only, for the commit that ends the run.
    pub async fn bring_differences(&mut self, survey: &Survey) -> Result<()> {
        let followed = self.followed(survey)?;
        let emptied = self.blank_emptied(&followed).await?;
        let (task, mut marks) = (self.attempt.task.clone(), BTreeMap::from_iter(self.ledger.watermarks.clone()));
        let just_copied = match &self.ledger.copy {
            Some(Copy::FirstRows { tables, key }) if *key == self.round.key => &tables[..],
            _ => &[],
        };
        let (mut tables, mut starts) = (Vec::new(), Vec::new());
        let (offset, zone) = (self.attempt.source().await?.utc_offset_minutes().await?, self.round.at.time_zone());
        for table @ (layout, column) in followed {
            if just_copied.contains(&source_name(layout)) && !emptied.contains(&layout.name) {
                continue;
            }
            let (Some(mark), blank) = (marks.get(&layout.name), self.blank_mark(table)?) else {
                task.monitor
                    .event(EventLevel::Warning, format!("{} is new, and arrives with the next run.", layout.name));
                continue;
            };
            let moment = mark.read_from(&layout.columns[column].kind, offset, zone, Timestamp::now());
            starts.push(moment.filter(|_| mark.shape == blank.shape).map(|moment| Since { column, moment }));
            tables.push(table);
            task.monitor.show_waiting(&layout.name);
        }
        self.require_no_other_keys(&tables).await?;
        task.monitor.enter(Stage::Copy);
        let (next_marks, queue) = (self.take_marks(&tables, offset).await?, Queue::of_long_jobs(tables.len()));
        let attempt = &self.attempt;
        let worker = || async {
            let (mut source, mut destination) = tokio::try_join!(attempt.source(), attempt.destination())?;
            let mut counts = Vec::new();
            while let Some(place) = queue.take() {
                let shape = task.rules.shape(tables[place].0)?;
                counts.push(transfer(&task, &shape, starts[place], &mut *source, &mut *destination).await?);
            }
            Ok(counts)
        };
        self.ledger.tally.rows += queue.serve(&task, worker).await?.into_iter().sum::<u64>();
        failpoint("differences-written");
        marks.extend(next_marks);
        marks.retain(|name, _| survey.catalog.tables.contains_key(name));
        self.ledger.watermarks = marks.into_iter().collect();
        Ok(())
    }
}

fn is_within(key: &Key, wider: &Key) -> bool {
    let is_same = |a: &KeyPart, b: &KeyPart| match (&a.column, &b.column) {
        (Some(a), Some(b)) => same_identifier(a, b),
        (a, b) => a == b,
    };
    key.parts.iter().all(|part| wider.parts.iter().any(|it| is_same(part, it)))
}

/// Returns the rows written. Each replaces the row with its key, so a run can be repeated.
async fn transfer(
    task: &Task,
    shape: &Shape,
    since: Option<Since>,
    source: &mut dyn SourceSession,
    destination: &mut dyn DestinationSession,
) -> Result<u64> {
    let (monitor, table, filter) = (&task.monitor, &*shape.source, shape.filter.as_ref());
    while !monitor.is_time_to_copy() {
        monitor.pace.time_to_copy().await;
    }
    monitor.pace.take(Limit::CopyQueries, 1).await;
    monitor.table(&table.name, |progress| progress.stage = TableStage::Copying);
    let (batches, mut queue) = mpsc::channel(2);
    let reading = async {
        let read = match since {
            Some(since) => source.read_since(table, since, filter, batches).await,
            None => source.read(table, &Slice::default(), filter, batches).await,
        };
        read.map_err(|error| error.context(format_args!("Reading {}", table.name)))
    };
    let writing = async {
        let mut total = 0;
        while let Some(mut left) = queue.recv().await.map(Vec::into_iter) {
            while left.len() > 0 {
                let rows = as_copied(shape, paced(&monitor.pace, &mut left, usize::MAX).await.0, None)?;
                let count = rows.len() as u64;
                refusals::write(task, destination, &[(shape.target(false), Write::Upsert(rows))]).await?;
                destination.commit(&[]).await?;
                failpoint("difference-committed");
                monitor.wrote(count);
                monitor.table(&table.name, |progress| progress.rows_copied += count);
                total += count;
            }
        }
        Ok(total)
    };
    let ((), total) = tokio::try_join!(reading, writing)?;
    monitor.table(&table.name, |progress| progress.stage = TableStage::Ready);
    Ok(total)
}
