use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use penstock_core::{
    Bookmark, Bound, Catalog, DateTime, Error, ErrorKind, Head, History, Objects, Position, Result, Row, RowFilter,
    Selection, Since, Slice, SourceSession, Survey, Table, TableDefinition, TableName,
};
use penstock_model::{NameCase, Phase, StartPoint};
use tokio::sync::mpsc;

use super::{Context, Reading, Resume, key_condition, through_scn};
use crate::capture::Listing;
use crate::connection::Connection;
use crate::dictionary::Described;
use crate::source_table::SourceTable;

const KEYS_PER_QUERY: usize = 250;

pub(crate) struct Session {
    pub context: Arc<Context>,
    pub connection: Connection,
    /// Those of the table that is being cut.
    pub(super) cuts: Option<(TableName, Vec<u128>)>,
    snapshot: Option<u64>,
}

pub(crate) fn twins(one: &TableName, other: &TableName, name: &TableName) -> Error {
    let remedy = "Rename one of them at the source, leave one out, or keep the letter case of names.";
    ErrorKind::Unsupported.because(format!("{one} and {other} would both be {name}")).with_remedy(remedy)
}

impl Session {
    pub async fn open(context: &Arc<Context>, expected: Option<&Bookmark>) -> Result<Self> {
        let mut connection = Connection::open(&context.task.source).await?;
        if let Some(bookmark) = expected {
            Resume::of(bookmark)?.check(&connection.database().await?, &context.task.source.address())?;
        }
        Ok(Self { context: context.clone(), connection, cuts: None, snapshot: None })
    }

    pub async fn look_up(&mut self, owner: &str, table: &str) -> Result<Option<Described>> {
        Ok(self.connection.describe_tables(owner, Some(&[table.into()])).await?.pop())
    }

    pub async fn describe_selected(&mut self, owner: &str, selection: &Selection) -> Result<Vec<Described>> {
        let named: Vec<_> = selection.named_tables().filter(|it| it.database == owner).map(|it| it.table).collect();
        self.connection.describe_tables(owner, (!selection.has_whole(owner)).then_some(&named[..])).await
    }

    /// By its OBJECT_ID, under whatever name it has now.
    pub async fn look_up_object(&mut self, owner: &str, object: u64) -> Result<Option<Described>> {
        let sql = format!("SELECT OBJECT_NAME FROM DBA_OBJECTS WHERE OWNER = :1 AND OBJECT_ID = {object}");
        let Some(row) = self.connection.rows(&sql, &[owner]).await?.pop() else { return Ok(None) };
        Ok(self.look_up(owner, row.text(0)).await?.filter(|found| found.objects.table == object))
    }

    pub async fn has_changed(&mut self, table: &SourceTable) -> Result<bool> {
        let now = self.look_up(&table.schema.owner, &table.schema.name).await?;
        Ok(now.is_none_or(|now| now.schema != table.schema || now.objects.table != table.objects.table))
    }

    /// By the source's names, as it is now.
    pub async fn define(&mut self, owner: &str, table: &str) -> Result<Option<(TableDefinition, u64)>> {
        let Some(found) = self.look_up(owner, table).await? else { return Ok(None) };
        Ok(Some((self.context.mapper().await?.define_counting(&found)?, found.rows)))
    }

    /// Taken before the tables are described: DDL in between then shows in the stream.
    async fn start(&mut self) -> Result<Bookmark> {
        let (context, connection) = (&self.context, &mut self.connection);
        // In this order, a transaction that commits after `now` either is listed or begins after `before`.
        let (database, before) = (connection.database().await?, connection.current_scn().await?);
        let oldest = connection.open_transactions().await?.into_iter().map(|(_, start)| start).fold(before, u64::min);
        let (mut resume, now) = (Resume::new(&database, &context.task, oldest), connection.current_scn().await?);
        resume.check(&database, &context.task.source.address())?;
        let scn = match context.task.oracle.start {
            None => now,
            Some(StartPoint::Scn(scn)) => scn,
            Some(StartPoint::Time(time)) => connection.scn_at(time).await?,
        };
        if scn > now {
            let cause = format!("The task is to start at SCN {scn}, and the source is only at SCN {now}");
            return Err(ErrorKind::Unsupported.because(cause).with_remedy("Choose an earlier start."));
        } else if scn < now {
            (resume.restart, resume.unproven_until) = (resume.restart.min(scn), Some(now));
        }
        // Once the checkpoint is written, the start can no longer be changed.
        let listing = Listing::read(connection, &database, resume.restart, true).await?;
        if let Some(gap) = listing.reach(resume.restart).gap {
            return Err(gap.error(format_args!("to start at SCN {scn}")));
        }
        Ok(resume.at(through_scn(scn)))
    }

    /// The user may have allowed rounding since the layout was made.
    pub(super) async fn reader_of(&self, layout: &Table) -> Result<Arc<SourceTable>> {
        let then = SourceTable::of(layout)?;
        let now = self.context.mapper().await?.define(&then.schema, &then.objects).map(|now| now.layout);
        Ok(Arc::new(
            now.ok().filter(|now| now.columns == layout.columns).map_or(Ok(then), |now| SourceTable::of(&now))?,
        ))
    }

    async fn send_keyed(
        &mut self,
        layout: &Table,
        keys: &[Row],
        scn: Option<u64>,
        to: mpsc::Sender<Vec<Row>>,
    ) -> Result<()> {
        let table = &self.reader_of(layout).await?;
        for keys in keys.chunks(KEYS_PER_QUERY) {
            self.send_rows(Reading { table, scn, condition: &key_condition(table, keys)? }, &to).await?;
        }
        Ok(())
    }

    async fn send_slice(
        &mut self,
        layout: &Table,
        slice: &Slice,
        filter: Option<&RowFilter>,
        scn: Option<u64>,
        batches: mpsc::Sender<Vec<Row>>,
    ) -> Result<()> {
        let table = &self.reader_of(layout).await?;
        let filter = filter.map(|filter| table.condition(filter));
        for range in self.slice_conditions(table, slice).await? {
            let parts = Some(range).filter(|range| !range.is_empty()).into_iter().chain(filter.clone());
            let condition = &parts.collect::<Vec<_>>().join(" AND ");
            self.send_rows(Reading { table, scn, condition }, &batches).await?;
        }
        Ok(())
    }
}

#[async_trait]
impl SourceSession for Session {
    async fn survey(&mut self, selection: &Selection, with_start: bool) -> Result<Survey> {
        let context = self.context.clone();
        let mapper = context.mapper().await?;
        let mut start = if with_start { Some(self.start().await?) } else { None };
        let (mut catalog, mut tables, mut source_names) = (Catalog::default(), Vec::new(), BTreeMap::new());
        for owner in selection.databases() {
            if !self.connection.has_owner(owner).await? {
                return Err(ErrorKind::ObjectMissing.because(format!("The source has no schema {owner}")));
            }
            catalog.databases.insert(context.destination_name(owner, "").database, mapper.charset());
            for found in self.describe_selected(owner, selection).await? {
                let (definition, source_name) =
                    (mapper.define_counting(&found)?, TableName::new(owner, found.schema.name));
                let name = &definition.layout.name;
                if let Some(twin) = source_names.insert(name.clone(), source_name.clone()) {
                    return Err(twins(&twin, &source_name, name));
                }
                catalog.tables.insert(name.clone(), Some(definition.layout.clone()));
                tables.push((definition, found.rows));
            }
        }
        let is_found =
            |it: &TableName| source_names.get(&context.destination_name(&it.database, &it.table)) == Some(it);
        if let Some(name) = selection.named_tables().find(|name| !is_found(name)) {
            return Err(ErrorKind::ObjectMissing.because(format!("The source has no table {name}")));
        }
        if let Some(start) = &mut start {
            let mut resume = Resume::of(start)?;
            resume.described_until = self.connection.current_scn().await?;
            *start = resume.at(start.position);
        }
        Ok(Survey { start, catalog, tables })
    }

    async fn describe(&mut self, name: &TableName) -> Result<Option<(TableDefinition, u64)>> {
        let context = self.context.clone();
        let (case, selection) = (context.task.oracle.name_case, Selection::new(&context.task.objects));
        for owner in selection.databases().filter(|owner| case.apply(owner) == name.database) {
            let is_it =
                |table: &String| case.apply(table) == name.table && selection.contains(&TableName::new(owner, table));
            let usual = if case == NameCase::Keep { name.table.clone() } else { name.table.to_uppercase() };
            if is_it(&usual)
                && let Some(found) = self.define(owner, &usual).await?
            {
                return Ok(Some(found));
            }
            let listed = if case == NameCase::Keep { Vec::new() } else { self.connection.list_tables(owner).await? };
            if let Some(table) = listed.into_iter().map(|listed| listed.name).find(is_it) {
                return self.define(owner, &table).await;
            }
        }
        Ok(None)
    }

    async fn counter(&mut self, table: &TableName) -> Result<Option<u64>> {
        Ok(self.describe(table).await?.and_then(|(definition, _)| definition.auto_increment))
    }

    async fn objects(&mut self, selection: &Selection) -> Result<Objects> {
        self.read_objects(selection).await
    }

    async fn is_intact(&mut self, definition: &TableDefinition) -> Result<bool> {
        let then = SourceTable::of(&definition.layout)?;
        let Some(now) = self.look_up(&then.schema.owner, &then.schema.name).await? else { return Ok(false) };
        // MOVE and TRUNCATE give a segment a new number, and ranges with the old one find nothing.
        let has_its_segments = then.objects.segments.iter().all(|it| now.objects.segments.binary_search(it).is_ok());
        Ok(has_its_segments
            && now.objects.table == then.objects.table
            && self
                .context
                .mapper()
                .await?
                .define(&now.schema, &then.objects)
                .is_ok_and(|now| now.create == definition.create))
    }

    async fn head(&mut self) -> Result<Head> {
        let scn = self.connection.current_scn().await?;
        let logged = self.connection.flushed_scn().await?.unwrap_or(scn);
        let now_ms = self.connection.clock().await?.0.as_millisecond();
        Ok(Head { position: through_scn(scn), logged: through_scn(logged), now_ms })
    }

    async fn floor(&mut self, _: &TableName) -> Result<Position> {
        self.connection.current_scn().await.map(through_scn)
    }

    /// Without a stream, nothing is replayed by key.
    fn can_slice(&self, table: &Table) -> bool {
        table.identity().is_some() || !self.context.task.has(Phase::Incremental)
    }

    async fn next_bound(&mut self, table: &Table, after: Option<&Bound>, rows: u64) -> Result<Option<Bound>> {
        self.bound_after(table, after, rows).await
    }

    async fn open_snapshot(&mut self, _: &[&Table], locate: bool) -> Result<Option<Position>> {
        self.snapshot = Some(self.connection.current_scn().await?);
        Ok(self.snapshot.filter(|_| locate).map(through_scn))
    }

    async fn close_snapshot(&mut self) -> Result<()> {
        self.snapshot = None;
        Ok(())
    }

    async fn matches(&mut self, table: &Table, filter: &RowFilter, rows: &[&Row]) -> Result<Vec<bool>> {
        self.judge(table, filter, rows).await
    }

    async fn read(
        &mut self,
        table: &Table,
        slice: &Slice,
        filter: Option<&RowFilter>,
        batches: mpsc::Sender<Vec<Row>>,
    ) -> Result<()> {
        self.send_slice(table, slice, filter, self.snapshot, batches).await
    }

    async fn read_since(
        &mut self,
        table: &Table,
        since: Since,
        filter: Option<&RowFilter>,
        batches: mpsc::Sender<Vec<Row>>,
    ) -> Result<()> {
        self.send_since(table, since, filter, batches).await
    }

    async fn latest(&mut self, table: &Table, column: usize) -> Result<Option<DateTime>> {
        self.latest_of(table, column).await
    }

    async fn utc_offset_minutes(&mut self) -> Result<i64> {
        self.minutes_ahead_of_utc().await
    }

    async fn oldest_open(&mut self) -> Result<Option<Duration>> {
        self.oldest_transaction().await
    }

    async fn read_keys(&mut self, table: &Table, keys: &[Row], batches: mpsc::Sender<Vec<Row>>) -> Result<()> {
        self.send_keyed(table, keys, self.snapshot, batches).await
    }

    fn history(&mut self) -> Option<&mut dyn History> {
        Some(self)
    }
}

#[async_trait]
impl History for Session {
    async fn read_at(
        &mut self,
        table: &Table,
        slice: &Slice,
        filter: Option<&RowFilter>,
        at: Position,
        to: mpsc::Sender<Vec<Row>>,
    ) -> Result<()> {
        self.send_slice(table, slice, filter, Some(at.offset), to).await
    }

    async fn rows_at(&mut self, table: &Table, keys: &[Row], at: Position, to: mpsc::Sender<Vec<Row>>) -> Result<()> {
        self.send_keyed(table, keys, Some(at.offset), to).await
    }
}
