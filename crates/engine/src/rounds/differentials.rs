//! Timestamp differentials: a table's first rows come by a full copy, and later ones by their timestamps.

use std::collections::BTreeMap;
use std::sync::Arc;

use jiff::Timestamp;
use penstock_core::{
    DestinationSession, ErrorKind, Occupancy, Result, Since, Slice, SourceSession, Survey, Table, TableName, Write,
    checksum, failpoint,
};
use penstock_model::{EventLevel, ExistingTables, Stage, TableStage};
use penstock_transform::shape::Shape;
use tokio::sync::mpsc;

use super::ledger::{Copy, Step, Watermark};
use super::steps::{Steps, source_name};
use super::timestamps::{REMEDY, safe_moment, timestamp_column};
use crate::copy::{as_copied, paced};
use crate::monitor::now_ms;
use crate::pace::Limit;
use crate::side_by_side::Queue;
use crate::{Task, refusals};

/// A table, with the place of its timestamp column.
type Followed<'a> = (&'a Arc<Table>, usize);

impl Steps<'_> {
    /// Whether an earlier run has left a first copy unfinished, with all its tables still there.
    pub async fn can_go_on_copying(&mut self) -> Result<bool> {
        let (Some(Copy::FirstRows { tables, .. }), Step::Copying) = (&self.ledger.copy, self.ledger.step) else {
            return Ok(false);
        };
        let rules = &self.attempt.task.rules;
        for name in tables.iter().map(|it| rules.name(&it.database, &it.table)) {
            if self.destination.occupancy(&name).await? == Occupancy::Absent {
                return Ok(false);
            }
        }
        Ok(true)
    }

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
                Occupancy::Absent => {
                    marks.remove(&layout.name);
                    absent.push(table);
                }
                Occupancy::Filled if is_known => {}
                Occupancy::Filled if task.definition.existing_tables == ExistingTables::Report => {
                    return Err(ErrorKind::TableExists.because(format!("The destination already has table {name}")));
                }
                Occupancy::Empty if is_known && is_being_copied => {}
                _ => drop(marks.insert(layout.name.clone(), self.blank_mark(table)?)),
            }
        }
        self.create_databases(&survey).await?;
        if self.ledger.copy.is_none() && !absent.is_empty() {
            marks.extend(self.take_marks(&absent).await?);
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
        Ok(Watermark { moment: None, taken_at_ms: now_ms(), destination, shape })
    }

    /// They hold once the tables have been read, if that begins after this has returned.
    async fn take_marks(&mut self, tables: &[Followed<'_>]) -> Result<Vec<(TableName, Watermark)>> {
        let (mut source, mut marks) = (self.attempt.source().await?, Vec::new());
        for &(layout, column) in tables {
            let latest = source.latest(layout, column).await?;
            marks.push((layout.name.clone(), Watermark { moment: latest, ..self.blank_mark((layout, column))? }));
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

    /// The watermarks move in memory only, for the commit that ends the run.
    pub async fn bring_differences(&mut self, survey: &Survey) -> Result<()> {
        let (task, mut marks) = (self.attempt.task.clone(), BTreeMap::from_iter(self.ledger.watermarks.clone()));
        let just_copied = match &self.ledger.copy {
            Some(Copy::FirstRows { tables, key }) if *key == self.round.key => &tables[..],
            _ => &[],
        };
        let (mut tables, mut starts) = (Vec::new(), Vec::new());
        for table @ (layout, column) in self.followed(survey)? {
            if just_copied.contains(&source_name(layout)) {
                continue;
            }
            let (Some(mark), blank) = (marks.get(&layout.name), self.blank_mark(table)?) else {
                task.monitor
                    .event(EventLevel::Warning, format!("{} is new, and arrives with the next run.", layout.name));
                continue;
            };
            let moment = mark.read_from(&layout.columns[column].kind, self.round.at.time_zone(), Timestamp::now());
            starts.push(moment.filter(|_| mark.shape == blank.shape).map(|moment| Since { column, moment }));
            tables.push(table);
            task.monitor.show_waiting(&layout.name);
        }
        task.monitor.enter(Stage::Copy);
        let (next_marks, queue) = (self.take_marks(&tables).await?, Queue::of_long_jobs(tables.len()));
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
