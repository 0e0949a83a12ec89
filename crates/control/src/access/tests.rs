use penstock_model::console::access::{AuditOutcome, AuditQuery, Role};
use serde_json::{Value, json};
use sqlx::migrate::Migrator;
use tempfile::TempDir;

use super::*;
use crate::{Control, now_ms};

const PASSWORD: &str = "correct horse";
const HOUR_MS: i64 = 3_600_000;

async fn arrive(control: &Control, session: Option<&Secret>) -> Visit {
    control.visit([127, 0, 0, 1].into(), session.cloned(), Exposure::Loopback).await.unwrap()
}

async fn session_of(control: &Control, name: &str) -> Secret {
    let visit = arrive(control, None).await;
    control.sign_in(&visit, name, PASSWORD).await.unwrap();
    let Some(CookieChange::Set(token)) = visit.cookie_change() else { panic!("no session") };
    token.clone()
}

async fn with_an_admin() -> (TempDir, Arc<Control>) {
    let folder = tempfile::tempdir().unwrap();
    let control = Control::open(folder.path()).await.unwrap();
    control.provide_first_admin(&Secret::new(PASSWORD)).await.unwrap();
    (folder, control)
}

async fn record(control: &Control, visit: &Visit, function: &str, arguments: Value, answer: Value) {
    control.end_call(control.begin_call(visit, function, &arguments).await.unwrap(), &answer).await;
}

#[tokio::test]
async fn only_a_store_from_before_sign_in_is_open_and_only_on_loopback() {
    let (new, old, first) = (TempDir::new().unwrap(), TempDir::new().unwrap(), TempDir::new().unwrap());
    let migration = include_str!("../../migrations/0001_tasks_and_connections.sql");
    std::fs::write(first.path().join("0001_tasks_and_connections.sql"), migration).unwrap();
    let file = sqlx::SqlitePool::connect(&format!("{}/penstock.db?mode=rwc", old.path().display())).await.unwrap();
    Migrator::new(first.path()).await.unwrap().run(&file).await.unwrap();
    file.close().await;

    let fresh = Control::open(new.path()).await.unwrap();
    assert_eq!(fresh.stranger(Exposure::Loopback).await.unwrap(), Viewer::FirstVisitor);
    let control = Control::open(old.path()).await.unwrap();
    assert_eq!(control.stranger(Exposure::Loopback).await.unwrap(), Viewer::BeforeSignIn);
    assert_eq!(control.stranger(Exposure::Network).await.unwrap(), Viewer::Stranger);
    let (one, another) = (arrive(&control, None).await, arrive(&control, None).await);
    control.set_first_password(&one, PASSWORD).await.unwrap();
    assert!(control.set_first_password(&another, "a moment later").await.is_err());
    assert_eq!(control.stranger(Exposure::Loopback).await.unwrap(), Viewer::Stranger);
}

#[tokio::test]
async fn a_session_ends_when_it_is_idle_or_old() {
    let (_folder, control) = with_an_admin().await;
    let (idle, busy, start) = (session_of(&control, "admin").await, session_of(&control, "ADMIN").await, now_ms());
    assert_eq!(control.user_of_session(&idle, start + 13 * HOUR_MS).await.unwrap(), None);
    for hour in (0..200).step_by(10) {
        let user = control.user_of_session(&busy, start + hour * HOUR_MS).await.unwrap();
        assert_eq!(user.is_some(), hour < 7 * 24, "{hour}");
    }
}

#[tokio::test]
async fn a_change_of_a_user_ends_their_sessions_and_an_admin_remains() {
    let (_folder, control) = with_an_admin().await;
    control.add_user("kim", Role::ReadOnly, PASSWORD).await.unwrap();
    assert!(control.add_user("KIM", Role::Admin, PASSWORD).await.is_err());
    assert!(control.delete_user("admin").await.is_err());
    assert!(control.set_user_role("admin", Role::ReadOnly).await.is_err());
    let admin = session_of(&control, "admin").await;
    for change in 0..4 {
        let session = session_of(&control, "kim").await;
        let elsewhere = arrive(&control, Some(&session_of(&control, "kim").await)).await;
        assert_eq!(arrive(&control, Some(&session)).await.viewer.name(), Some("kim"));
        match change {
            0 => control.set_user_role("kim", Role::Admin).await.unwrap(),
            1 => control.reset_user_password("kim", PASSWORD).await.unwrap(),
            2 => control.change_own_password(&elsewhere, PASSWORD, PASSWORD).await.unwrap(),
            _ => control.delete_user("kim").await.unwrap(),
        }
        assert_eq!(arrive(&control, Some(&session)).await.viewer, Viewer::Stranger, "{change}");
    }
    assert!(arrive(&control, Some(&admin)).await.viewer.may_change());
}

#[tokio::test]
async fn the_trail_joins_autosaves_and_covers_functions_that_it_does_not_know() {
    let (_folder, control) = with_an_admin().await;
    let visit = arrive(&control, Some(&session_of(&control, "admin").await)).await;
    let (id, other) = (control.create_draft().await.unwrap(), control.create_draft().await.unwrap());
    for _ in 0..3 {
        record(&control, &visit, "save_draft", json!({"id": id, "part": {"objects": {}}}), json!({"Ok": null})).await;
    }
    let one_refused = json!({"Ok": [[other, {"problem": {"code": "wrong-state"}}]]});
    record(&control, &visit, "polish_tasks", json!({"ids": [id, other], "password": "hunter2"}), one_refused).await;

    let page = control.audit_page(&AuditQuery { search: "SYNC-".into(), page: 0 }).await.unwrap();
    let entries: Vec<_> = page.entries.iter().map(|it| (it.action.as_str(), it.outcome, it.times)).collect();
    let (done, failed) = (AuditOutcome::Done, AuditOutcome::Failed);
    assert_eq!(entries, [("Polish tasks", failed, 1), ("Polish tasks", done, 1), ("Changed the objects", done, 3)]);
    assert!(!format!("{page:?}").contains("hunter2"));
}

#[tokio::test]
async fn strangers_cannot_push_an_admins_entries_out_of_the_trail() {
    let (_folder, control) = with_an_admin().await;
    let flood = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 10100)
                 INSERT INTO audit SELECT NULL, 0, '', i, 'Signed in', '', '', '', '\"denied\"', '', 1, 0 FROM n";
    sqlx::query(flood).execute(&control.store.0).await.unwrap();
    record(&control, &arrive(&control, None).await, "sign_in", json!({"name": "hunter2"}), Value::Null).await;
    let last = control.audit_page(&AuditQuery { search: String::new(), page: 200 }).await.unwrap();
    assert_eq!((last.matching, last.entries[0].action.as_str()), (10_001, "Set the first admin password"));
    assert_eq!(control.audit_page(&AuditQuery { search: "hunter2".into(), page: 0 }).await.unwrap().matching, 0);
}
