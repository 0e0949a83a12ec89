//! Validates the whole job against both servers, and cuts its reading into parts.

use std::ops::RangeInclusive;
use std::sync::Arc;

use penstock_core::{Column, Error, ErrorKind, JobSource, KeyRange, QuerySession, ReplicaDelay, Result};
use penstock_model::job::{Query, Reader, ServerReader, StreamColumn};
use penstock_model::{Check, Finding, Problem};

use super::{BatchJob, stream};

/// Keys are seldom spread evenly, so there are more ranges than channels.
const RANGES_PER_CHANNEL: usize = 5;

#[derive(Clone)]
pub(super) enum Rows<'a> {
    Query { source: &'a dyn JobSource, connection: usize, query: &'a Query, condition: Option<String> },
    Stream { columns: &'a [StreamColumn], count: u64 },
}

#[derive(Clone)]
pub(super) struct Part<'a> {
    pub rows: Rows<'a>,
    pub columns: Arc<[Column]>,
    pub instants: Vec<usize>,
}

#[derive(Default)]
pub(super) struct Plan<'a> {
    pub parts: Vec<Part<'a>>,
    pub notices: Vec<String>,
}

impl Plan<'_> {
    fn note(&mut self, notice: String) {
        if !self.notices.contains(&notice) {
            self.notices.push(notice);
        }
    }
}

pub(super) fn reading(query: &Query) -> String {
    match query {
        Query::Table { table, .. } => format!("Reading {table}"),
        Query::Sql(_) => "Reading querySql".into(),
    }
}

/// Together they hold every row once, whatever happens to the keys meanwhile.
fn conditions(key: &str, keys: RangeInclusive<i128>, count: usize) -> Vec<String> {
    let step = (keys.end().saturating_sub(*keys.start()) / count as i128).saturating_add(1);
    let cuts = (1..count as i128).map(|place| keys.start().saturating_add(step.saturating_mul(place)));
    let cuts: Vec<_> = cuts.filter(|cut| cut <= keys.end()).collect();
    let (Some(first), Some(last)) = (cuts.first(), cuts.last()) else { return Vec::new() };
    let inner = cuts.windows(2).map(|pair| format!("{key} >= {} AND {key} < {}", pair[0], pair[1]));
    let outer = [format!("{key} >= {last}"), format!("{key} IS NULL")];
    [format!("{key} < {first}")].into_iter().chain(inner).chain(outer).collect()
}

async fn first_to_answer(candidates: &[Box<dyn JobSource>]) -> Result<(&dyn JobSource, Box<dyn QuerySession>)> {
    let mut failure = ErrorKind::JobInvalid.because("The reader has no connection");
    for source in candidates {
        match source.connect().await {
            Ok(session) => return Ok((&**source, session)),
            Err(error) => failure = error,
        }
    }
    Err(failure)
}

impl BatchJob {
    /// Without `will_run`, it does not look for the ranges of keys.
    pub(super) async fn plan(&self, will_run: bool, report: &mut (dyn FnMut(Finding) + Send)) -> Result<Plan<'_>> {
        let (mut plan, mut sessions, mut told) = (Plan::default(), Vec::new(), 0);
        let mut judge = |check, outcome: Result<String>, notices: &[String]| {
            report(match outcome.clone().map_err(Problem::from) {
                Ok(found) => Finding::passed(check, found).with_details(notices[told..].into()),
                Err(problem) => Finding::failed(check, problem.message, problem.remedy),
            });
            told = notices.len();
            outcome.map(drop)
        };
        let read = match &self.job.reader {
            Reader::Server(reader) => self.plan_queries(reader, will_run, &mut plan, &mut sessions).await,
            Reader::Stream { columns, rows_per_channel } => {
                let rows = Rows::Stream { columns, count: *rows_per_channel };
                plan.parts =
                    vec![Part { rows, columns: stream::layout(columns), instants: Vec::new() }; self.job.channels];
                Ok(())
            }
        };
        judge(Check::JobReader, read.map(|()| "The reader accepts what the job asks of it.".into()), &plan.notices)?;
        let written = self.destination.check().await;
        let found = "The writer accepts what the job asks of it.";
        judge(Check::JobWriter, written.clone().map(|_| found.into()), &plan.notices)?;
        let fitted = self.fit_columns(written?, &mut plan, &mut sessions).await;
        judge(Check::JobColumns, fitted, &plan.notices)?;
        Ok(plan)
    }

    async fn plan_queries<'a>(
        &'a self,
        reader: &'a ServerReader,
        will_run: bool,
        plan: &mut Plan<'a>,
        sessions: &mut Vec<Box<dyn QuerySession>>,
    ) -> Result<()> {
        let all_queries: usize = reader.connections.iter().map(|it| it.queries.len()).sum();
        let channels_each = self.job.channels.div_ceil(all_queries.max(1));
        for (connection, (wanted, candidates)) in reader.connections.iter().zip(&self.sources).enumerate() {
            let (source, mut session) = first_to_answer(candidates).await?;
            if let Some(most) = reader.most_replica_delay_seconds {
                require_current(&mut *session, most, plan).await?;
            }
            for query in &wanted.queries {
                let in_context = |error: Error| error.context(reading(query));
                let columns: Arc<[Column]> = session.describe(query, &[]).await.map_err(in_context)?.into();
                let mut split = Vec::new();
                if let (Some(key), Query::Table { .. }) = (&reader.split_key, query) {
                    let range =
                        session.key_range(query, key, will_run && channels_each > 1).await.map_err(in_context)?;
                    if channels_each > 1 && range.1 != KeyRange::NotInteger {
                        require_splittable(&mut *session, query).await.map_err(in_context)?;
                    }
                    match range {
                        (_, KeyRange::NotInteger) => {
                            plan.note(format!("splitPk {key} is no integer, so each table is read by one channel."));
                        }
                        (_, KeyRange::Empty) => {}
                        (key, KeyRange::Spans(keys)) => {
                            split = conditions(&key, keys, channels_each * RANGES_PER_CHANNEL)
                        }
                    }
                }
                let whole = split.is_empty().then_some(None);
                for condition in split.into_iter().map(Some).chain(whole) {
                    let rows = Rows::Query { source, connection, query, condition };
                    plan.parts.push(Part { rows, columns: columns.clone(), instants: Vec::new() });
                }
            }
            sessions.push(session);
        }
        Ok(())
    }

    /// Tables that are read by one job may differ in their types.
    async fn fit_columns(
        &self,
        written: Option<Vec<String>>,
        plan: &mut Plan<'_>,
        sessions: &mut [Box<dyn QuerySession>],
    ) -> Result<String> {
        let names = |columns: &[Column]| Vec::from_iter(columns.iter().map(|it| it.name.as_str())).join(", ");
        for place in 0..plan.parts.len() {
            let Part { rows, columns, .. } = plan.parts[place].clone();
            if let Some(earlier) = plan.parts[..place].last().filter(|earlier| earlier.columns == columns) {
                plan.parts[place].instants = earlier.instants.clone();
                continue;
            }
            if let Some(written) = written.as_ref().filter(|written| written.len() != columns.len()) {
                return Err(ErrorKind::JobInvalid.because(format!(
                    "The reader's column count is {} ({}), and the writer's is {} ({})",
                    columns.len(),
                    names(&columns),
                    written.len(),
                    written.join(", ")
                )));
            }
            let reception = self.destination.receive(&columns).await?;
            if let Rows::Query { connection, query, .. } = rows {
                sessions[connection]
                    .describe(query, &reception.instants)
                    .await
                    .map_err(|it| it.context(reading(query)))?;
            }
            plan.parts[place].instants = reception.instants;
            reception.notices.into_iter().for_each(|notice| plan.note(notice));
        }
        let read = plan.parts.first().map(|part| names(&part.columns)).unwrap_or_default();
        Ok(format!("({read}) → ({})", written.map_or(read.clone(), |written| written.join(", "))))
    }
}

/// Beside a range of keys, the filter stands in parentheses.
async fn require_splittable(session: &mut dyn QuerySession, query: &Query) -> Result<()> {
    let Query::Table { table, columns, filter: Some(filter) } = query else { return Ok(()) };
    let enclosed = Query::Table { table: table.clone(), columns: columns.clone(), filter: Some(format!("({filter})")) };
    session.describe(&enclosed, &[]).await.map(drop).map_err(|error| match error.kind() {
        ErrorKind::SourceRefused => error.with_remedy("Take ORDER BY and GROUP BY out of where, or remove splitPk."),
        _ => error,
    })
}

async fn require_current(session: &mut dyn QuerySession, most: u64, plan: &mut Plan<'_>) -> Result<()> {
    let cause = match session.replica_delay().await? {
        ReplicaDelay::Seconds(seconds) if seconds > most => {
            format!("The reader is a replica that lags by {seconds} s, and slaveDelayLimit is {most} s")
        }
        ReplicaDelay::Stopped => "The reader is a replica whose replication has stopped".into(),
        ReplicaDelay::Unknown(reason) => {
            plan.note(format!("checkSlave could not ask whether the reader is a replica that lags: {reason}"));
            return Ok(());
        }
        ReplicaDelay::NoReplica | ReplicaDelay::Seconds(_) => return Ok(()),
    };
    Err(ErrorKind::ReplicaBehind.because(cause))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranges_meet_and_are_open_at_both_ends() {
        assert_eq!(conditions("k", -1..=7, 3), ["k < 2", "k >= 2 AND k < 5", "k >= 5", "k IS NULL"]);
        assert_eq!(conditions("k", 4..=5, 9), ["k < 5", "k >= 5", "k IS NULL"]);
        assert!(conditions("k", 4..=4, 9).is_empty());
        assert_eq!(conditions("k", i128::MIN..=i128::MAX, 4).len(), 5);
    }
}
