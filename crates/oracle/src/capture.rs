//! Mines the redo in passes, and hands over the transactions that commit in each.
//!
//! A pass keeps nothing of an open transaction but where it began. When that commits, it is mined again from there,
//! so each transaction is decoded from one LogMiner session that shows all of it.

mod coverage;
mod ddl;
mod delivery;
mod followed;
mod handover;
mod harvest;
mod heartbeat;
mod ledger;
mod listing;
mod miner;
mod pass;
mod rehearsal;
mod rereads;
mod side_effects;
mod stash;

use std::convert::Infallible;
use std::sync::Arc;
use std::time::{Duration, Instant};

pub(crate) use coverage::Listing;
use penstock_core::{Bookmark, Catalog, ChangeSink, ErrorKind, Result, Selection};
use penstock_model::{EventLevel, NeededLogs};
use tokio_util::task::AbortOnDropHandle;

use self::handover::Handover;
use self::ledger::Ledger;
use self::miner::Miner;
use self::pass::Outcome;
use crate::database::Database;
use crate::source::{Context, Session, through_scn};

/// Each pass scans the current log from its beginning, so the source gets as long to rest as a pass took.
const SHORTEST_REST: Duration = Duration::from_millis(200);
const LONGEST_REST: Duration = Duration::from_secs(2);
/// A log can be missing from the views for a moment after a switch. The pauses double.
const FAULT_PAUSE: Duration = Duration::from_millis(250);
const FAULTS_BORNE: u32 = 5;

struct Capture<'a> {
    handover: Handover<'a>,
    miner: Miner,
    database: Database,
    /// The database's and the national one.
    charsets: [String; 2],
    ledger: Ledger,
    needed: Option<NeededLogs>,
    /// How many finished logs of a thread the next pass may take on.
    pass_logs: usize,
}

pub(crate) async fn run(
    context: &Arc<Context>,
    selection: &Selection,
    from: Bookmark,
    catalog: Catalog,
    sink: &mut dyn ChangeSink,
) -> Result<Infallible> {
    let mut session = Session::open(context, Some(&from)).await?;
    let database = session.connection.database().await?;
    let charsets = session.connection.charsets().await?;
    let miner = Miner::open(&context.task.source, &database).await?;
    let handover = Handover::new(session, selection, &from, &catalog, sink)?;
    let ledger = Ledger::new(handover.resume.restart, from.position.offset);
    let heartbeat = || AbortOnDropHandle::new(tokio::spawn(heartbeat::run(context.clone())));
    let _heartbeat = context.task.oracle.heartbeat.then(heartbeat);
    let pass_logs = pass::FEWEST_LOGS;
    Capture { handover, miner, database, charsets, ledger, needed: None, pass_logs }.follow(&catalog).await
}

impl Capture<'_> {
    fn context(&self) -> Arc<Context> {
        self.handover.session.context.clone()
    }

    async fn follow(&mut self, catalog: &Catalog) -> Result<Infallible> {
        self.handover.follow_overrides().await?;
        self.handover.adopt(catalog).await?;
        let mut faults = 0;
        loop {
            let began = Instant::now();
            self.check_database().await?;
            self.show_needs().await?;
            let rest = match self.pass().await? {
                Outcome::Faulted(error) if faults == FAULTS_BORNE => return Err(error),
                Outcome::Faulted(_) => {
                    tokio::time::sleep(FAULT_PAUSE * 2u32.pow(faults)).await;
                    faults += 1;
                    continue;
                }
                Outcome::Behind => Duration::ZERO,
                Outcome::CaughtUp => began.elapsed().clamp(SHORTEST_REST, LONGEST_REST),
            };
            faults = 0;
            self.handover.tick()?;
            tokio::time::sleep(rest).await;
        }
    }

    async fn check_database(&mut self) -> Result<()> {
        let context = self.context();
        if self.miner.is_worn() {
            self.miner = Miner::open(&context.task.source, &self.database).await?;
        }
        self.database = self.handover.session.connection.database().await?;
        self.handover.resume.check(&self.database, &context.task.source.address())?;
        if !self.database.supplemental.minimal {
            self.handover.note_unlogged()?;
            let remedy = "Run ALTER DATABASE ADD SUPPLEMENTAL LOG DATA (PRIMARY KEY, UNIQUE) COLUMNS and resume. The \
                          tables are then copied again, because the redo in between may lack changes.";
            return Err(ErrorKind::Unsupported
                .because("Supplemental logging is off at the source")
                .with_remedy(remedy));
        }
        self.handover.recover_from_unlogged().await
    }

    async fn list(&mut self, from: u64) -> Result<Listing> {
        let mines_online = !self.context().task.oracle.archived_logs_only;
        Listing::read(&mut self.miner.connection, &self.database, from, mines_online).await
    }

    async fn show_needs(&mut self) -> Result<()> {
        let (scn, holder) = self.ledger.restart();
        let sequences = match self.needed.take().filter(|needed| needed.scn == scn) {
            Some(needed) => needed.sequences,
            None => self.list(scn).await?.sequences(scn),
        };
        let needed = NeededLogs { scn, sequences, transaction: holder.map(|xid| xid.to_string()) };
        self.context().observer.needs(self.needed.insert(needed).clone());
        Ok(())
    }

    async fn pass(&mut self) -> Result<Outcome> {
        let plan = match self.plan().await? {
            Ok(plan) => plan,
            Err(outcome) => return Ok(outcome),
        };
        let mut harvest = match self.mine_whole(&plan).await? {
            Ok(harvest) => harvest,
            Err(outcome) => return Ok(outcome),
        };
        if harvest.late_commits > 0 {
            let message = format!("Commits that reached the redo after later ones: {}.", harvest.late_commits);
            self.context().observer.tell(EventLevel::Warning, message);
        }
        harvest.record_in(&mut self.ledger);
        self.handover.deliver(*harvest, &self.charsets).await?;
        self.ledger.passed(plan.end, plan.next_horizon, plan.sample);
        let resume = &mut self.handover.resume;
        resume.restart = self.ledger.restart().0;
        resume.unproven_until.take_if(|until| *until <= plan.end);
        self.handover.advance(through_scn(plan.end));
        Ok(if plan.is_behind { Outcome::Behind } else { Outcome::CaughtUp })
    }
}
