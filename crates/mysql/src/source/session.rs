use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use async_trait::async_trait;
use penstock_core::{
    Bookmark, Bound, Catalog, ColumnType, DateTime, Error, ErrorKind, Head, History, Objects, Position, Result, Row,
    RowFilter, Selection, Since, Slice, SourceSession, Survey, Table, TableDefinition, TableName,
};
use penstock_model::Endpoint;
use penstock_sql::{quote, quote_table};
use tokio::sync::mpsc;

use super::start::Start;
use super::{Resume, slices};
use crate::connection::Connection;
use crate::dictionary::Listed;
use crate::errors::Side;

/// Writers queue behind a lock that is being waited for, so it is asked for briefly, with pauses in between.
const LOCK_WAIT_SECONDS: u32 = 1;
const LOCK_PAUSE: Duration = Duration::from_secs(3);
const LOCK_ATTEMPTS: u32 = 5;
const LOCK_NOT_GRANTED: &[u16] = &[1205, 1213];
const DESCRIBE_ATTEMPTS: u32 = 5;

pub(crate) struct Session {
    endpoint: Endpoint,
    expected: Option<Bookmark>,
    pub connection: Connection,
    pub start: Option<Start>,
    /// The server's time in milliseconds, and when it was read.
    clock: Option<(i64, Instant)>,
}

impl Session {
    pub async fn open(endpoint: &Endpoint, expected: Option<&Bookmark>) -> Result<Self> {
        let mut connection = Connection::open(endpoint, Side::Source).await?;
        connection.keep_text_as_stored().await?;
        connection.run("SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ").await?;
        if let Some(bookmark) = expected {
            let (resume, found) = (Resume::of(bookmark)?, connection.identity().await?);
            if resume.server != found {
                let moved = |error: Error| ErrorKind::SourceMoved.because(error.to_string());
                return Err(match resume.gtids {
                    Some(_) => moved(resume.other_server(endpoint, &found, "the task has yet to find its place there")),
                    None => resume.other_server(endpoint, &found, Resume::NO_GTIDS),
                });
            }
            connection.generation = bookmark.position.generation();
        }
        Ok(Self { endpoint: endpoint.clone(), expected: expected.cloned(), connection, start: None, clock: None })
    }

    /// Where capture begins, given where the tables were described.
    async fn first_bookmark(&mut self, described: &Bookmark) -> Result<Bookmark> {
        let (mut resume, mut position) = (Resume::of(described)?, described.position);
        if let Some(start) = &self.start {
            let chosen = start.locate(&mut self.connection, &self.endpoint, &resume, position).await?;
            (resume.described_at, position) = (Some(position), chosen);
        }
        resume.gtids = self.connection.gtids_at(&self.endpoint, &resume, position).await?;
        Ok(resume.at(position))
    }

    /// Describes the selected tables for which `wanted` holds, at a position where the definitions are sure to hold:
    /// they are read before it and after it, until both readings agree.
    pub async fn describe_at_position(
        &mut self,
        selection: &Selection,
        wanted: &(dyn Fn(&TableName) -> bool + Sync),
    ) -> Result<(Vec<(TableDefinition, u64)>, Bookmark)> {
        let mut before = self.describe_all(selection, wanted).await?;
        for _ in 0..DESCRIBE_ATTEMPTS {
            let connection = &mut self.connection;
            let mariadb = connection.server.dialect.mariadb;
            let (base, position) =
                if mariadb { connection.visible_position().await } else { connection.complete_binlog_end().await }?;
            let after = self.describe_all(selection, wanted).await?;
            if before.iter().map(|(it, _)| &it.create).eq(after.iter().map(|(it, _)| &it.create)) {
                let resume = Resume { server: self.connection.identity().await?, base, ..Resume::default() };
                return Ok((after, resume.at(position)));
            }
            before = after;
        }
        Err(ErrorKind::SourceRefused.because("The selected tables kept changing while their definitions were read"))
    }

    async fn describe_all(
        &mut self,
        selection: &Selection,
        wanted: &(dyn Fn(&TableName) -> bool + Sync),
    ) -> Result<Vec<(TableDefinition, u64)>> {
        let mut tables = Vec::new();
        for database in selection.databases() {
            let mut listed = self.connection.list(database, None).await?;
            listed.retain(|it| selection.contains(&it.name) && wanted(&it.name));
            tables.extend(self.describe_listed(listed).await?);
        }
        Ok(tables)
    }

    async fn describe_listed(&mut self, mut listed: Vec<Listed>) -> Result<Vec<(TableDefinition, u64)>> {
        listed.retain(Listed::is_table);
        let mut tables = Vec::new();
        for (definition, listed) in self.connection.definitions(&listed).await?.into_iter().zip(listed) {
            let Some(definition) = definition? else { continue };
            if let Some(column) = definition.layout.columns.iter().find(|it| it.kind == ColumnType::Unsupported) {
                let (name, column, declared) = (&listed.name, &column.name, &column.declared);
                let cause = format!("Column {name}.{column} has the unsupported type {declared}");
                return Err(ErrorKind::Unsupported.because(cause));
            }
            tables.push((definition, listed.rows));
        }
        Ok(tables)
    }

    fn query<'a>(&self, table: &'a Table, filter: Option<&RowFilter>) -> slices::Query<'a> {
        let condition = filter.map(|it| super::filter::condition(table, it, |at| quote(&table.columns[at].name)));
        slices::Query { condition, ..slices::Query::of(table, &self.connection.server) }
    }

    /// The dictionary is slow, so it is asked only about what cannot be read as a table, such as a view.
    async fn definition(&mut self, table: &TableName) -> Result<Option<TableDefinition>> {
        match self.connection.definition(table).await {
            Err(error) if error.kind() != ErrorKind::Connection => Ok(self.describe(table).await?.map(|(it, _)| it)),
            found => found,
        }
    }
}

impl Connection {
    /// Whether a position that was just read can be ahead of what readers see. MySQL writes its binlog before the
    /// commit, and so does MariaDB for XA. Only a lock then waits for such commits.
    pub async fn logs_ahead_of_readers(&mut self) -> Result<bool> {
        if self.server.is_polardbx() {
            return Ok(false);
        }
        Ok(!self.server.dialect.mariadb
            || self.row("SHOW GLOBAL STATUS LIKE 'Com\\_xa\\_commit'").await?.number(1) != Some(0u64))
    }

    /// Ends a snapshot or a lock.
    async fn release(&mut self) -> Result<()> {
        self.run("COMMIT").await?;
        if self.server.is_polardbx() {
            return Ok(());
        }
        self.run("UNLOCK TABLES").await?;
        self.run("SET autocommit = 1, lock_wait_timeout = DEFAULT").await
    }

    /// Returns once every transaction that wrote to the tables has ended, and holds back new ones.
    async fn lock_for_reading(&mut self, tables: &[&TableName]) -> Result<()> {
        let locks: Vec<_> = tables.iter().map(|name| format!("{} READ", quote_table(name))).collect();
        // Only without autocommit does the lock also wait for a prepared XA transaction whose client has left.
        let wait = LOCK_WAIT_SECONDS;
        self.run(&format!("SET autocommit = 0, lock_wait_timeout = {wait}, innodb_lock_wait_timeout = {wait}")).await?;
        for _ in 0..LOCK_ATTEMPTS {
            if self.rows_unless(&format!("LOCK TABLES {}", locks.join(", ")), LOCK_NOT_GRANTED).await?.is_some() {
                return Ok(());
            }
            self.run("ROLLBACK").await?;
            tokio::time::sleep(LOCK_PAUSE).await;
        }
        let names = tables.iter().map(ToString::to_string).collect::<Vec<_>>().join(", ");
        Err(ErrorKind::SourceRefused
            .because(format!("A long transaction at the source keeps {names} from a brief read lock")))
    }
}

#[async_trait]
impl SourceSession for Session {
    async fn survey(&mut self, selection: &Selection, with_start: bool) -> Result<Survey> {
        let mut databases: BTreeMap<_, _> = self.connection.databases().await?.into_iter().collect();
        databases.retain(|name, _| selection.touches(name));
        if let Some(name) = selection.databases().find(|&name| !databases.contains_key(name)) {
            return Err(ErrorKind::ObjectMissing.because(format!("The source has no database {name}")));
        }
        let (tables, start) = if with_start {
            let (tables, described) = self.describe_at_position(selection, &|_| true).await?;
            (tables, Some(self.first_bookmark(&described).await?))
        } else {
            (self.describe_all(selection, &|_| true).await?, None)
        };
        if with_start && self.connection.server.is_polardbx() {
            tables.iter().try_for_each(|(definition, _)| crate::binlog::refuse_cascades(&definition.layout))?;
        }
        let layouts = tables.iter().map(|(it, _)| (it.layout.name.clone(), Some(it.layout.clone())));
        let catalog = Catalog { databases, tables: layouts.collect() };
        if let Some(name) = selection.named_tables().find(|name| !catalog.tables.contains_key(name)) {
            return Err(ErrorKind::ObjectMissing.because(format!("The source has no table {name}")));
        }
        Ok(Survey { start, catalog, tables })
    }

    async fn describe(&mut self, table: &TableName) -> Result<Option<(TableDefinition, u64)>> {
        let mut listed = self.connection.list(&table.database, Some(&table.table)).await?;
        listed.retain(|listed| listed.name == *table);
        Ok(self.describe_listed(listed).await?.pop())
    }

    async fn objects(&mut self, selection: &Selection) -> Result<Objects> {
        self.connection.objects(selection).await
    }

    async fn is_intact(&mut self, definition: &TableDefinition) -> Result<bool> {
        Ok(self.definition(&definition.layout.name).await?.is_some_and(|now| now.create == definition.create))
    }

    async fn counter(&mut self, table: &TableName) -> Result<Option<u64>> {
        Ok(self.definition(table).await?.and_then(|definition| definition.auto_increment))
    }

    async fn head(&mut self) -> Result<Head> {
        let (_, position) = self.connection.complete_binlog_end().await?;
        let (read_ms, read_at) = match self.clock {
            Some(clock) => clock,
            None => {
                let now = self.connection.row("SELECT FLOOR(UNIX_TIMESTAMP(NOW(3)) * 1000)").await?;
                *self.clock.insert((now.number(0).unwrap_or(0), Instant::now()))
            }
        };
        let now_ms = read_ms + read_at.elapsed().as_millis() as i64;
        Ok(Head { position, logged: position, now_ms })
    }

    async fn floor(&mut self, table: &TableName) -> Result<Position> {
        let connection = &mut self.connection;
        if connection.server.is_polardbx() {
            // Its binlog trails what readers see.
            return Ok(connection.binlog_end().await?.1);
        }
        if connection.server.dialect.mariadb {
            let (_, position) = connection.visible_position().await?;
            if !connection.logs_ahead_of_readers().await? {
                return Ok(position);
            }
        }
        connection.lock_for_reading(&[table]).await?;
        let (_, position) = connection.binlog_end().await?;
        connection.release().await?;
        Ok(position)
    }

    fn can_slice(&self, table: &Table) -> bool {
        table.transactional && table.identity().is_some()
    }

    async fn next_bound(&mut self, table: &Table, after: Option<&Bound>, rows: u64) -> Result<Option<Bound>> {
        slices::next_bound(&mut self.connection, table, after, rows).await
    }

    async fn open_snapshot(&mut self, tables: &[&Table], locate: bool) -> Result<Option<Position>> {
        const SNAPSHOT: &str = "START TRANSACTION WITH CONSISTENT SNAPSHOT, READ ONLY";
        let names: Vec<_> = tables.iter().map(|table| &table.name).collect();
        let connection = &mut self.connection;
        if connection.server.is_polardbx() && locate {
            let names = names.iter().map(ToString::to_string).collect::<Vec<_>>().join(", ");
            let cause = format!("{names} can only be copied at a known binlog position, which PolarDB-X does not give");
            return Err(ErrorKind::Unsupported
                .because(cause)
                .with_remedy("Give the table a primary key, or leave it out."));
        }
        if tables.iter().any(|table| !table.transactional) && !connection.server.is_polardbx() {
            // These engines have no snapshots, so the lock is held for the whole read.
            connection.lock_for_reading(&names).await?;
            return if locate { Ok(Some(connection.binlog_end().await?.1)) } else { Ok(None) };
        }
        if !locate {
            return connection.run(SNAPSHOT).await.map(|()| None);
        }
        if connection.server.dialect.mariadb {
            connection.run(SNAPSHOT).await?;
            let (_, position) = connection.visible_position().await?;
            if !connection.logs_ahead_of_readers().await? {
                return Ok(Some(position));
            }
        }
        let mut locker = Self::open(&self.endpoint, self.expected.as_ref()).await?.connection;
        locker.lock_for_reading(&names).await?;
        connection.run(SNAPSHOT).await?;
        let (_, position) = locker.binlog_end().await?;
        locker.release().await?;
        Ok(Some(position))
    }

    async fn close_snapshot(&mut self) -> Result<()> {
        self.connection.release().await
    }

    async fn matches(&mut self, table: &Table, filter: &RowFilter, rows: &[&Row]) -> Result<Vec<bool>> {
        super::filter::matches(&mut self.connection, table, filter, rows).await
    }

    async fn read(
        &mut self,
        table: &Table,
        slice: &Slice,
        filter: Option<&RowFilter>,
        batches: mpsc::Sender<Vec<Row>>,
    ) -> Result<()> {
        self.query(table, filter).slice(&mut self.connection, slice, &batches).await
    }

    async fn read_since(
        &mut self,
        table: &Table,
        since: Since,
        filter: Option<&RowFilter>,
        batches: mpsc::Sender<Vec<Row>>,
    ) -> Result<()> {
        let mut query = self.query(table, filter);
        let conditions = [super::timestamps::condition(table, since)].into_iter().chain(query.condition);
        query.condition = Some(Vec::from_iter(conditions).join(" AND "));
        query.slice(&mut self.connection, &Slice::default(), &batches).await
    }

    async fn latest(&mut self, table: &Table, column: usize) -> Result<Option<DateTime>> {
        self.connection.latest(table, column).await
    }

    async fn utc_offset_minutes(&mut self) -> Result<i64> {
        self.connection.utc_offset_minutes().await
    }

    async fn oldest_open(&mut self) -> Result<Option<Duration>> {
        self.connection.oldest_open().await
    }

    async fn read_keys(&mut self, table: &Table, keys: &[Row], batches: mpsc::Sender<Vec<Row>>) -> Result<()> {
        slices::Query::of(table, &self.connection.server).by_keys(&mut self.connection, table, keys, &batches).await
    }

    fn history(&mut self) -> Option<&mut dyn History> {
        None
    }
}
