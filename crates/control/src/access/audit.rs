//! Who did what. Every call that may change something passes through here, whatever its function.

use penstock_model::console::access::{AuditEntry, AuditOutcome, AuditPage, AuditQuery, FIRST_ADMIN};
use serde_json::{Value, json};
use sqlx::types::Json;
use sqlx::{FromRow, query, query_as, query_scalar};

use super::wording::{self, Wording};
use super::{Right, Visit};
use crate::store::Store;
use crate::{Control, Error, now_ms};

const KEPT_OF_ADMINS: u32 = 50_000;
const KEPT_OF_OTHERS: u32 = 10_000;
const REPEATS_WITHIN_MS: i64 = 10 * 60_000;
const MAX_TEXT_CHARS: usize = 200;
const MAX_TASKS_A_CALL: usize = 1000;
const DENIALS: [&str; 3] = ["read-only", "wrong-password", "too-many-attempts"];

#[derive(Clone, FromRow)]
struct Record {
    at_ms: i64,
    user: String,
    address: String,
    action: String,
    detail: String,
    task_id: String,
    task_name: String,
    #[sqlx(json)]
    outcome: AuditOutcome,
    reason: String,
    times: u32,
    by_admin: bool,
}

impl Record {
    fn done(user: &str, address: &str, action: &str, detail: &str) -> Self {
        Self {
            at_ms: now_ms(),
            user: user.into(),
            address: address.into(),
            action: clipped(action),
            detail: clipped(detail),
            task_id: String::new(),
            task_name: String::new(),
            outcome: AuditOutcome::Done,
            reason: String::new(),
            times: 1,
            by_admin: true,
        }
    }
}

fn clipped(text: &str) -> String {
    text.chars().filter(|it| !it.is_control()).take(MAX_TEXT_CHARS).collect()
}

/// A call that is under way. It holds none of the arguments but what their wording takes from them.
pub struct Call {
    record: Record,
    repeats: bool,
    /// By id, with their names from before the call, which may delete them.
    tasks: Vec<(String, String)>,
}

impl Control {
    /// Does `work` if the visitor may call `function`, and notes it in the trail unless it only reads. `made` finds
    /// the id of a task that it has made.
    pub async fn audited<T>(
        &self,
        (visit, function, arguments): (&Visit, &str, &Value),
        work: impl Future<Output = Result<T, Error>>,
        made: impl FnOnce(&T) -> Option<&str>,
    ) -> Result<T, Error> {
        let right = Right::to_call(function);
        let work = async {
            right.check(&visit.viewer)?;
            work.await
        };
        if right == Right::Read {
            return work.await;
        }
        let (call, outcome) = (self.begin_call(visit, function, arguments).await?, work.await);
        let answer = match &outcome {
            Ok(answer) => json!({"Ok": made(answer)}),
            Err(error) => json!({"Err": {"code": error.code()}}),
        };
        self.end_call(call, &answer).await;
        outcome
    }

    pub async fn begin_call(&self, visit: &Visit, function: &str, arguments: &Value) -> Result<Call, Error> {
        let Wording { action, detail, repeats } = wording::of(function, arguments);
        let user = match function {
            "set_first_password" => FIRST_ADMIN.into(),
            // Only a name that exists: what else is typed there is often a password.
            "sign_in" => {
                let name = arguments["name"].as_str().unwrap_or_default().trim();
                let select = query_scalar::<_, String>("SELECT name FROM users WHERE name = ?").bind(name);
                select.fetch_optional(&self.store.0).await?.unwrap_or_default()
            }
            _ => visit.viewer.name().unwrap_or_default().to_owned(),
        };
        let record = Record::done(&user, &visit.address.to_string(), &action, &detail);
        let mut call =
            Call { record: Record { by_admin: visit.viewer.may_change(), ..record }, repeats, tasks: Vec::new() };
        if Right::to_call(function) == Right::Change {
            let listed = arguments["ids"].as_array().map_or(&[][..], Vec::as_slice);
            let ids: Vec<&str> = listed.iter().chain([&arguments["id"]]).filter_map(Value::as_str).collect();
            for id in ids.into_iter().take(MAX_TASKS_A_CALL) {
                call.tasks.extend(self.store.task_name(id).await?.map(|name| (id.to_owned(), name)));
            }
            if matches!(function, "delete_connection" | "test_connection") {
                let select = query_scalar::<_, String>("SELECT name FROM connections WHERE id = ?");
                let name = select.bind(arguments["id"].as_i64()).fetch_optional(&self.store.0).await?;
                call.record.detail = name.unwrap_or_default();
            } else if function == "revoke_credential" {
                let select = query_scalar::<_, String>("SELECT name FROM credentials WHERE id = ?");
                let name = select.bind(arguments["credential"].as_str()).fetch_optional(&self.store.0).await?;
                call.record.detail = name.unwrap_or_default();
            }
        }
        Ok(call)
    }

    /// `answer` is the function's `Result`, as JSON. The call has happened, so a fault here is only logged.
    pub async fn end_call(&self, call: Call, answer: &Value) {
        let Call { record, repeats, mut tasks } = call;
        // A function that makes a task answers with its id.
        if let Some(id) = answer["Ok"].as_str().filter(|_| tasks.is_empty())
            && let Ok(Some(name)) = self.store.task_name(id).await
        {
            tasks.push((id.into(), name));
        }
        if tasks.is_empty() {
            tasks.push(Default::default());
        }
        for (task_id, task_name) in tasks {
            let reason = wording::reason(answer, &task_id);
            let outcome = match &reason {
                None => AuditOutcome::Done,
                Some(code) if DENIALS.contains(&code.as_str()) => AuditOutcome::Denied,
                Some(_) => AuditOutcome::Failed,
            };
            let (task_name, reason) = (clipped(&task_name), reason.unwrap_or_default());
            let record = Record { at_ms: now_ms(), task_id, task_name, outcome, reason, ..record.clone() };
            if let Err(error) = self.store.audit(&record, repeats || outcome != AuditOutcome::Done).await {
                let Record { user, action, task_id, .. } = &record;
                tracing::error!("cannot write the audit trail ({user}: {action} {task_id}: {outcome:?}): {error}");
            }
        }
    }

    pub async fn audit_page(&self, asked: &AuditQuery) -> Result<AuditPage, Error> {
        let search = clipped(asked.search.trim());
        let skipped = i64::try_from(asked.page.saturating_mul(AuditQuery::PAGE_SIZE)).unwrap_or(i64::MAX);
        macro_rules! matching {
            ($what:literal, $rest:literal) => {
                concat!(
                    "SELECT ",
                    $what,
                    " FROM audit WHERE ?1 = '' OR instr(
                        lower(concat_ws(' ', user, address, action, detail, task_name, task_id, outcome, reason)),
                        lower(?1)) ",
                    $rest
                )
            };
        }
        let matching: u32 = query_scalar(matching!("count(*)", "")).bind(&search).fetch_one(&self.store.0).await?;
        let select = query_as(matching!("*", "ORDER BY id DESC LIMIT ?2 OFFSET ?3")).bind(&search);
        let records: Vec<Record> =
            select.bind(AuditQuery::PAGE_SIZE as u32).bind(skipped).fetch_all(&self.store.0).await?;
        let existing: Vec<String> = query_scalar("SELECT id FROM tasks").fetch_all(&self.store.0).await?;
        let entry = |record: Record| {
            let Record { at_ms, user, address, action, detail, task_name, outcome, reason, times, .. } = record;
            let task_id = Some(record.task_id).filter(|id| existing.contains(id));
            AuditEntry { at_ms, user, address, action, detail, task_id, task_name, outcome, reason, times }
        };
        Ok(AuditPage { entries: records.into_iter().map(entry).collect(), matching: matching as usize })
    }
}

impl Store {
    /// For what is done at the server itself.
    pub(super) async fn audit_locally(&self, action: &str, detail: &str, place: &str) -> sqlx::Result<()> {
        self.audit(&Record::done("", place, action, detail), false).await
    }

    /// With `repeats`, it is counted into its author's latest entry if that says the same.
    async fn audit(&self, record: &Record, repeats: bool) -> sqlx::Result<()> {
        let mut transaction = self.0.begin().await?;
        let mut times = 1;
        if repeats {
            let same = query_scalar::<_, u32>(
                "DELETE FROM audit WHERE id = (
                     SELECT id FROM (SELECT * FROM audit ORDER BY id DESC LIMIT 100)
                     WHERE user = ? AND address = ? ORDER BY id DESC LIMIT 1
                 ) AND (action, detail, task_id, reason) = (?, ?, ?, ?) AND at_ms > ? RETURNING times",
            );
            let texts =
                [&record.user, &record.address, &record.action, &record.detail, &record.task_id, &record.reason];
            let same = texts.into_iter().fold(same, |query, text| query.bind(text));
            let earlier = same.bind(record.at_ms - REPEATS_WITHIN_MS).fetch_all(&mut *transaction).await?;
            times = earlier.into_iter().fold(times, u32::saturating_add);
        }
        query("INSERT INTO audit VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)")
            .bind(record.at_ms)
            .bind(&record.user)
            .bind(&record.address)
            .bind(&record.action)
            .bind(&record.detail)
            .bind(&record.task_id)
            .bind(&record.task_name)
            .bind(Json(record.outcome))
            .bind(&record.reason)
            .bind(times)
            .bind(record.by_admin)
            .execute(&mut *transaction)
            .await?;
        let trim = query(
            "DELETE FROM audit WHERE by_admin = ?1
             AND id <= (SELECT id FROM audit WHERE by_admin = ?1 ORDER BY id DESC LIMIT 1 OFFSET ?2)",
        );
        let kept = if record.by_admin { KEPT_OF_ADMINS } else { KEPT_OF_OTHERS };
        trim.bind(record.by_admin).bind(kept).execute(&mut *transaction).await?;
        transaction.commit().await
    }

    async fn task_name(&self, id: &str) -> sqlx::Result<Option<String>> {
        let select = query_scalar("SELECT coalesce(form ->> '$.connections.name', '') FROM tasks WHERE id = ?");
        select.bind(id).fetch_optional(&self.0).await
    }
}
