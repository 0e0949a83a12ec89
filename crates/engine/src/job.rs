//! A batch job: parts of the reader's rows go to the writer over several channels. It has no checkpoint.

mod channel;
mod plan;
mod stream;

use std::sync::Mutex;

use futures::future::join_all;
use penstock_core::{Column, ErrorKind, JobDestination, JobSource, Result, Row, TableName};
use penstock_model::job::{ErrorLimit, Job, Writer};
use penstock_model::{Check, EventLevel, Finding, Stage, TableStage, Tally};
pub use stream::Printer;

use self::channel::Flow;
use crate::{Ending, Monitor};

pub struct DirtyRow<'a> {
    pub columns: &'a [Column],
    pub row: &'a Row,
    pub reason: &'a str,
}

pub struct BatchJob {
    pub job: Job,
    /// For each of the reader's connections, its candidates.
    pub sources: Vec<Vec<Box<dyn JobSource>>>,
    pub destination: Box<dyn JobDestination>,
}

impl BatchJob {
    pub const CHECKS: [Check; 3] = [Check::JobReader, Check::JobWriter, Check::JobColumns];

    /// Reports [`Self::CHECKS`] up to the first that fails. It reads no row and changes nothing.
    pub async fn check(&self, report: &mut (dyn FnMut(Finding) + Send)) {
        drop(self.plan(false, report).await);
    }

    /// `tally` counts what is safely written, however it ends. `keep` takes each dirty row.
    pub async fn run(
        &self,
        monitor: &Monitor,
        tally: &Mutex<Tally>,
        keep: &mut (dyn FnMut(DirtyRow<'_>) -> Result<()> + Send),
    ) -> Result<Ending> {
        let ending = self.move_rows(monitor, tally, keep).await;
        monitor.ended();
        ending
    }

    async fn move_rows(
        &self,
        monitor: &Monitor,
        tally: &Mutex<Tally>,
        keep: &mut (dyn FnMut(DirtyRow<'_>) -> Result<()> + Send),
    ) -> Result<Ending> {
        let preparing = async {
            let plan = self.plan(true, &mut |_| {}).await?;
            for notice in self.job.notices.iter().chain(&plan.notices) {
                monitor.event(EventLevel::Warning, notice);
            }
            self.destination.before().await.map(|()| plan)
        };
        let Some(plan) = monitor.stopping.run_until_cancelled(preparing).await.transpose()? else {
            return Ok(Ending::Stopped);
        };
        let name = match &self.job.writer {
            Writer::Server(writer) => TableName::new(&writer.database, &writer.table),
            Writer::Stream { .. } => TableName::new("stream", "rows"),
        };
        monitor.pace.begin_job(self.job.rows_per_second, self.job.bytes_per_second);
        monitor.show_waiting(&name);
        monitor.table(&name, |progress| progress.stage = TableStage::Copying);
        monitor.enter(Stage::Copy);
        let flow = Flow::new(self, &plan.parts, &name, monitor, tally, keep);
        let channels = (0..self.job.channels.min(plan.parts.len())).map(|_| flow.serve());
        join_all(channels).await.into_iter().collect::<Result<()>>()?;
        let Tally { rows, dirty_rows, .. } = flow.tally();
        if let ErrorLimit::Share(most) = self.job.error_limit
            && dirty_rows as f64 > most * (rows + dirty_rows) as f64
        {
            let all = rows + dirty_rows;
            let cause = format!("{dirty_rows} of {all} rows are dirty, and errorLimit.percentage is {most}");
            return Err(ErrorKind::TooManyDirtyRows.because(cause));
        }
        // A stop that has cut the rows short must not be followed by the statements.
        if monitor.stopping.is_cancelled()
            || monitor.stopping.run_until_cancelled(self.destination.after()).await.transpose()?.is_none()
        {
            return Ok(Ending::Stopped);
        }
        monitor.table(&name, |progress| progress.stage = TableStage::Ready);
        monitor.enter(Stage::Done);
        Ok(Ending::Finished)
    }
}
