//! Passes over rows that are given instead of mined, so that capture can be timed without the server.

use penstock_core::{Bookmark, Catalog, ChangeSink, ErrorKind, Result, Selection};

use super::handover::Handover;
use super::harvest::{Harvest, Request};
use super::ledger::Ledger;
use super::stash::Mined;
use crate::source::Session;
use crate::{MinedRow, OracleSource};

impl OracleSource {
    /// Like [`penstock_core::Source::capture`], up to the last pass. All rows belong to the catalog's first table.
    pub async fn rehearse<'a>(
        &self,
        selection: &Selection,
        (from, catalog): (Bookmark, Catalog),
        passes: impl Iterator<Item = &'a [MinedRow<'a>]>,
        sink: &mut dyn ChangeSink,
    ) -> Result<()> {
        let mut session = Session::open(&self.0, Some(&from)).await?;
        let charsets = session.connection.charsets().await?;
        let mut handover = Handover::new(session, selection, &from, &catalog, sink)?;
        let object = handover.tables.all().next().map_or(0, |table| table.source.objects.table);
        for rows in passes {
            let (position, scn) = (handover.position, handover.position.offset);
            let request =
                Request { from: scn, through: u64::MAX, starts_from: scn, rows_from: scn, slots: Default::default() };
            let mut harvest = Harvest::new(request, position, &Ledger::new(scn, scn), u64::MAX, &self.0.folder);
            for &MinedRow { scn, xid, operation_code, rollback, continued, status, info, row_id, sql_redo, .. } in rows
            {
                let text = str::from_utf8(sql_redo).map_err(|error| ErrorKind::Internal.because(error.to_string()))?;
                let (owner, table, at_ms) = Default::default();
                harvest.take(Mined {
                    scn,
                    xid,
                    operation_code,
                    rollback,
                    continued,
                    status,
                    info,
                    object,
                    owner,
                    table,
                    row_id,
                    text,
                    at_ms,
                })?;
            }
            handover.deliver(harvest, &charsets).await?;
            handover.tick()?;
        }
        Ok(())
    }
}
