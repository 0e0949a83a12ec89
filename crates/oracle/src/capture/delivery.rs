//! Decodes a pass's rows, and hands over its transactions in the order of their commits.

mod transaction;

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use penstock_core::{ErrorKind, Position, Result, TableName};

use self::transaction::Committed;
use super::ddl::Ddl;
use super::followed::{Followed, NAMELESS};
use super::handover::{Handover, Moment};
use super::harvest::{Harvest, STEPS_PER_COMMIT};
use super::side_effects::Subject;
use super::stash::{Commit, Mined, Stashed};
use crate::mined::Operation;
use crate::{Decoder, MinedRow, TableId, Xid};

const OPEN_TRANSACTION_BYTES: usize = 32 << 20;
const START: u16 = 6;
const COMMIT: u16 = 7;
const ROLLBACK: u16 = 36;

#[derive(Clone)]
enum Owner {
    Nobody,
    Table(TableId),
    /// Another table has this one's name, as after a swap.
    Impostor(Arc<Followed>),
}

/// What a transaction holds besides the rows that the decoder has.
#[derive(Default)]
struct Extras {
    ddl: Vec<Ddl>,
    /// One for each of them.
    subjects: Vec<Subject>,
    impersonated: Vec<Arc<Followed>>,
}

struct Delivery<'h, 'a> {
    handover: &'h mut Handover<'a>,
    decoder: Decoder,
    /// By [`TableId`].
    decoded_tables: Vec<Arc<Followed>>,
    /// How many of them were decoded by layouts from before the last DDL.
    earlier_tables: usize,
    owners: HashMap<u64, Owner>,
    extras: HashMap<Xid, Extras>,
}

fn control(operation_code: u16, xid: Xid, scn: u64) -> MinedRow<'static> {
    let (rollback, continued, status, info, table, row_id, sql_redo) = Default::default();
    MinedRow { scn, container: 0, xid, operation_code, rollback, continued, status, info, table, row_id, sql_redo }
}

impl Handover<'_> {
    pub async fn deliver(&mut self, harvest: Harvest, [database, national]: &[String; 2]) -> Result<()> {
        let decoder = Decoder::new(self.session.context.folder.clone(), OPEN_TRANSACTION_BYTES);
        let decoder = decoder.with_charsets(database, national);
        let (decoded_tables, owners, extras) = Default::default();
        self.passed_over.clear();
        let mut delivery = Delivery { handover: self, decoder, decoded_tables, earlier_tables: 0, owners, extras };
        let (mut stash, mut stragglers, mut held) = (harvest.stash.into_reader()?, harvest.stragglers, BTreeSet::new());
        while let Some(entry) = stash.read()? {
            match entry {
                Stashed::Start(xid, scn) => delivery.feed(&control(START, xid, scn))?,
                Stashed::Row(row) => delivery.add(&row).await?,
                Stashed::Discard(xid) => {
                    delivery.extras.remove(&xid);
                    delivery.feed(&control(ROLLBACK, xid, 0))?;
                }
                Stashed::Commit(commit) => {
                    stragglers.remove(&commit);
                    held.insert(commit);
                    while let Some(&first) =
                        held.first().filter(|&first| stragglers.first().is_none_or(|it| first < it))
                    {
                        held.remove(&first);
                        delivery.commit(first).await?;
                    }
                }
            }
        }
        Ok(())
    }
}

impl Delivery<'_, '_> {
    /// For any row but a commit, which alone gives changes.
    fn feed(&mut self, row: &MinedRow<'_>) -> Result<()> {
        self.decoder.push(row, |_| Ok(()))
    }

    async fn add(&mut self, row: &Mined<'_>) -> Result<()> {
        let operation = Operation::of(row.operation_code);
        if operation == Operation::Ddl {
            return self.add_ddl(row);
        }
        let owner = self.owner(row, operation).await?;
        if !matches!(owner, Owner::Table(_)) && operation != Operation::Internal {
            self.handover.passed_over.insert(row.object);
        }
        match owner {
            Owner::Table(table) => self.feed(&MinedRow {
                rollback: row.rollback,
                continued: row.continued,
                status: row.status,
                info: row.info,
                table: Some(table),
                row_id: row.row_id,
                sql_redo: row.text.as_bytes(),
                ..control(row.operation_code, row.xid, row.scn)
            }),
            Owner::Impostor(table) => {
                let impersonated = &mut self.extras.entry(row.xid).or_default().impersonated;
                if !impersonated.iter().any(|known| Arc::ptr_eq(known, &table)) {
                    impersonated.push(table);
                }
                Ok(())
            }
            Owner::Nobody => Ok(()),
        }
    }

    fn add_ddl(&mut self, row: &Mined<'_>) -> Result<()> {
        if row.xid == Xid::ZERO && self.handover.tables.with_object(row.object).is_some() {
            let cause = format!("DDL on {}.{} at SCN {} belongs to no transaction", row.owner, row.table, row.scn);
            return Err(ErrorKind::DdlNotUnderstood.because(cause));
        }
        let Extras { ddl: statements, subjects, .. } = self.extras.entry(row.xid).or_default();
        match statements.last_mut().filter(|last| last.is_continued) {
            Some(last) => {
                last.text.push_str(row.text);
                last.is_continued = row.continued;
            }
            None => {
                statements.push(Ddl::new(row));
                subjects.push(Subject { object: row.object, name: TableName::new(row.owner, row.table) });
            }
        }
        Ok(())
    }

    async fn owner(&mut self, row: &Mined<'_>, operation: Operation) -> Result<Owner> {
        if let Some(owner) = self.owners.get(&row.object) {
            return Ok(owner.clone());
        }
        let Handover { tables, session, resume, .. } = &mut *self.handover;
        let mut table = tables.with_object(row.object).cloned();
        if table.is_none() && ["", NAMELESS].contains(&row.owner) {
            resume.nameless_object = resume.nameless_object.max(row.object);
        }
        let mut owner = Owner::Nobody;
        if let Some(named) = tables.named(&TableName::new(row.owner, row.table)).filter(|_| table.is_none()).cloned() {
            // Work on the table's indexes and LOB segments bears its name too.
            let may_be_a_partition = named.source.objects.partitioned && operation != Operation::Internal;
            if matches!(operation, Operation::Internal | Operation::Unsupported(_))
                && row.object != 0
                && !may_be_a_partition
            {
                return Ok(Owner::Nobody);
            }
            // The names are those of today's dictionary, so that is where to ask whose they are.
            let sql =
                "SELECT OBJECT_ID FROM DBA_OBJECTS WHERE OWNER = :1 AND OBJECT_NAME = :2 AND OBJECT_TYPE = 'TABLE'";
            if session.connection.row(sql, &[row.owner, row.table]).await?.number(0) == Some(named.source.objects.table)
            {
                table = Some(named);
            } else {
                owner = Owner::Impostor(named);
            }
        }
        if let Some(table) = table {
            if row.object != 0 {
                tables.add_object(row.object, &table);
            }
            owner = Owner::Table(self.decoded(table)?);
        }
        self.owners.extend((row.object != 0).then(|| (row.object, owner.clone())));
        Ok(owner)
    }

    fn decoded(&mut self, table: Arc<Followed>) -> Result<TableId> {
        let mut places = self.earlier_tables..self.decoded_tables.len();
        if let Some(place) = places.find(|&place| Arc::ptr_eq(&self.decoded_tables[place], &table)) {
            return Ok(TableId(place));
        }
        let id = self.decoder.follow(table.source.layout()?);
        self.decoded_tables.push(table);
        Ok(id)
    }

    /// Its schema changes go first, so that a task which cannot follow them stops before any of its rows.
    async fn commit(&mut self, Commit { position, xid, scn, at_ms }: Commit) -> Result<()> {
        let mut committed = Committed::new(self.handover, &self.decoded_tables, scn);
        self.decoder.push_tolerantly(&control(COMMIT, xid, scn), |decoded| committed.take(decoded))?;
        let lost = committed.finish().await?;

        let handover = &mut *self.handover;
        let ahead = Moment { position: Position { step: position.step - (STEPS_PER_COMMIT - 1), ..position }, at_ms };
        let Extras { ddl, subjects, impersonated } = self.extras.remove(&xid).unwrap_or_default();
        for (table, cause) in lost {
            handover.lose(&table, cause, ahead).await?;
        }
        for table in impersonated {
            if handover.tables.takes(&table, scn) {
                let reason = "another table that has taken its name";
                handover.leave_out(&table.layout.name, reason)?;
                handover.copy_again(&[table.source_name()], reason.into(), ahead).await?;
            }
        }
        for (ddl, subject) in ddl.iter().zip(&subjects) {
            handover.follow_side_effect(&ddl.text, subject, scn, ahead).await?;
            handover.follow_ddl(ddl, scn, ahead).await?;
        }
        handover.commit(Moment { position, at_ms }).await?;
        if !ddl.is_empty() {
            self.follow_layouts();
        }
        Ok(())
    }

    /// Rows that are still to be committed go to their table's successor, if its columns are as theirs were.
    fn follow_layouts(&mut self) {
        self.owners.clear();
        let mut has_changed = false;
        for table in &mut self.decoded_tables {
            let Some(now) = self.handover.tables.with_object(table.source.objects.table) else { continue };
            if !Arc::ptr_eq(now, table) && now.takes_rows_of(table) {
                (*table, has_changed) = (now.clone(), true);
            }
        }
        if has_changed {
            self.earlier_tables = self.decoded_tables.len();
        }
    }
}
