//! Tries filters and ETL scripts on the first rows of a source's table. It writes nothing.

mod checks;

use std::sync::Arc;
use std::time::Duration;

use penstock_core::{ErrorKind, Result, Row, RowFilter, Selection, Slice, Source, SourceSession, Table, Value};
use penstock_model::console::WizardStep;
use penstock_model::console::preview::{ColumnSummary, FilterTrial, Mistake, RowOutcome, ScriptTrial};
use penstock_model::{DatabaseSelection, Operation, TableSelection, TaskDefinition};
use penstock_transform::etl::{Context, Program, Script, show};
use penstock_transform::filter::{self, oracle_columns};
use penstock_transform::names::SourceNames;
use penstock_transform::shape::Rules;
use tokio::sync::mpsc;

pub use self::checks::{check_filters, check_script, planned_checks};
use crate::{Control, Error, now_ms, runtime};

const FILTER_ROWS: usize = 1000;
const SCRIPT_ROWS: usize = 10;
const PATIENCE: Duration = Duration::from_secs(30);

/// One table of a task's source, whether or not the task selects it.
struct Subject {
    task: TaskDefinition,
    session: Box<dyn SourceSession>,
    table: Arc<Table>,
    names: SourceNames,
}

impl Control {
    pub async fn columns(&self, id: &str, database: &str, table: &str) -> Result<Vec<ColumnSummary>, Error> {
        let task = self.for_trial(id, database, table).await?;
        let Subject { table, names, .. } = in_time(Subject::open(task)).await?;
        let (identity, at_oracle) = (table.identity_columns().unwrap_or_default(), oracle_columns(&table));
        let summary = |(index, name): (usize, String)| {
            let own_type = at_oracle.get(index).map(|column| column.schema.data_type.to_string());
            let declared = own_type.unwrap_or_else(|| table.columns[index].declared.clone());
            ColumnSummary { name, declared, is_identity: identity.contains(&index) }
        };
        Ok(names.columns.into_iter().enumerate().map(summary).collect())
    }

    /// The rows are judged as the stream would judge them.
    pub async fn try_filter(
        &self,
        id: &str,
        database: &str,
        table: &str,
        text: &str,
    ) -> Result<Result<FilterTrial, Mistake>, Error> {
        let task = self.for_trial(id, database, table).await?;
        if let Err(mistake) = filter::check(text, task.source.kind) {
            return Ok(Err(mistake));
        }
        in_time(async {
            let Subject { task, mut session, table, names } = Subject::open(task).await?;
            let filter = match filter::read(text, task.source.kind, &table, &|name| names.find(name)) {
                Ok(filter) => filter,
                Err(mistake) => return Ok(Err(mistake)),
            };
            let rows = first_rows(source(&task).connect(None).await?, &table, FILTER_ROWS).await?;
            let verdicts = judge(&mut *session, &table, &filter, &rows).await?;
            Ok(verdicts.map(|matching| FilterTrial { sampled: rows.len(), matching }))
        })
        .await
    }

    pub async fn try_script(
        &self,
        id: &str,
        database: &str,
        table: &str,
        text: &str,
    ) -> Result<Result<ScriptTrial, Mistake>, Error> {
        let task = self.for_trial(id, database, table).await?;
        let script = match Script::parse(text) {
            Ok(script) => script,
            Err(mistake) => return Ok(Err(mistake)),
        };
        in_time(async {
            let Subject { task, session, table, names } = Subject::open(task).await?;
            let program = match script.bind(&names.table, &table, &|name| names.find(name)) {
                Ok(program) => program,
                Err(mistake) => return Ok(Err(mistake)),
            };
            if let Err(refusal) = Rules::new(&TaskDefinition { etl: Some(text.into()), ..task }).shape(&table) {
                return Ok(Err(unplaced(&refusal)));
            }
            let rows = first_rows(session, &table, SCRIPT_ROWS).await?;
            Ok(Ok(tokio::task::spawn_blocking(move || before_and_after(&program, &table, names, rows)).await?))
        })
        .await
    }

    /// The task, with only this table selected.
    async fn for_trial(&self, id: &str, database: &str, table: &str) -> Result<TaskDefinition, Error> {
        let task = self.task(id).await?;
        Error::unless_empty(task.form.errors_at(WizardStep::Connections))?;
        let tables = Some(vec![TableSelection::named(table)]);
        let objects = vec![DatabaseSelection { tables, ..DatabaseSelection::whole(database) }];
        Ok(TaskDefinition { objects, ..self.definition(&task)? })
    }
}

impl Subject {
    async fn open(task: TaskDefinition) -> Result<Self> {
        let mut session = source(&task).connect(None).await?;
        let table = layouts(&mut *session, &task.objects).await?.pop();
        let table = table.ok_or_else(|| ErrorKind::ObjectMissing.because("The source has no such table"))?;
        Ok(Self { names: SourceNames::of(&table), task, session, table })
    }
}

fn source(task: &TaskDefinition) -> Box<dyn Source> {
    runtime::source(task, &std::env::temp_dir(), &runtime::Handle::new().0)
}

async fn in_time<T>(trial: impl Future<Output = Result<T>>) -> Result<T, Error> {
    let late = || {
        ErrorKind::SourceRefused
            .because(format!("The source did not answer in {} s", PATIENCE.as_secs()))
            .with_remedy("Check whether the table is locked, and try again.")
    };
    let outcome = tokio::time::timeout(PATIENCE, trial).await.unwrap_or_else(|_| Err(late()));
    outcome.map_err(|error| Error::Database(error.into()))
}

async fn layouts(session: &mut dyn SourceSession, objects: &[DatabaseSelection]) -> Result<Vec<Arc<Table>>> {
    let survey = session.survey(&Selection::new(objects), false).await?;
    Ok(survey.tables.into_iter().map(|(definition, _)| definition.layout).collect())
}

/// Fewer if they are large. It uses the session up, which is left in the middle of the table.
async fn first_rows(mut session: Box<dyn SourceSession>, table: &Table, most: usize) -> Result<Vec<Row>> {
    let ((batches, mut queue), whole) = (mpsc::channel(1), Slice::default());
    let first = async move { Ok(queue.recv().await.unwrap_or_default()) };
    let ((), mut rows) = tokio::try_join!(session.read(table, &whole, None, batches), first)?;
    rows.truncate(most);
    Ok(rows)
}

/// How many of the rows match. With a row of NULLs besides, the source sees the filter even if there are none.
/// After a mistake, the session must be dropped.
async fn judge(
    session: &mut dyn SourceSession,
    table: &Table,
    filter: &RowFilter,
    rows: &[Row],
) -> Result<Result<usize, Mistake>> {
    let nulls = vec![Value::Null; table.columns.len()];
    let rows: Vec<_> = [&nulls].into_iter().chain(rows).collect();
    match session.matches(table, filter, &rows).await {
        Ok(verdicts) => Ok(Ok(verdicts.into_iter().skip(1).filter(|&matches| matches).count())),
        Err(error) if error.kind() == ErrorKind::SourceRefused => Ok(Err(unplaced(&error))),
        Err(error) => Err(error),
    }
}

fn unplaced(refusal: &penstock_core::Error) -> Mistake {
    Mistake { message: refusal.to_string(), line: 1, column: 1, length: 1 }
}

fn before_and_after(program: &Program, table: &Table, names: SourceNames, rows: Vec<Row>) -> ScriptTrial {
    let own = names.columns.iter().enumerate().filter(|(index, _)| !program.dropped.contains(index));
    let own = own.map(|(index, name)| {
        let renamed = program.renamed.iter().find(|(renamed, _)| *renamed == index);
        (index, renamed.map_or(name, |(_, name)| name), &table.columns[index])
    });
    let added = program.added.iter().zip(table.columns.len()..).map(|(column, index)| (index, &column.name, column));
    let after: Vec<_> = own.chain(added).collect();
    let context = Context { operation: Operation::Insert, committed_at_ms: now_ms(), scn: None, address: None };
    let trial = |mut row: Row| {
        let before = row.iter().zip(&table.columns).take(names.columns.len());
        let before = before.map(|(value, column)| show(value, column)).collect();
        let outcome = match program.run(&mut row, &context) {
            Ok(true) => {
                RowOutcome::Written(after.iter().map(|(index, _, column)| show(&row[*index], column)).collect())
            }
            Ok(false) => RowOutcome::Dropped,
            Err(error) => RowOutcome::Failed(error.to_string()),
        };
        (before, outcome)
    };
    ScriptTrial {
        rows: rows.into_iter().map(trial).collect(),
        columns_before: names.columns.clone(),
        columns_after: after.iter().map(|(_, name, _)| (*name).clone()).collect(),
        notes: program.notes.clone(),
    }
}
