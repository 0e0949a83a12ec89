use super::*;

#[tokio::test]
async fn a_panic_fails_its_own_task_and_no_other() {
    let folder = tempfile::tempdir().unwrap();
    let control = Control::open(folder.path()).await.unwrap();
    let (sound, broken) = (control.create_draft().await.unwrap(), control.create_draft().await.unwrap());
    let (release, released) = tokio::sync::oneshot::channel();
    let (handle, events) = Handle::new();
    control.supervise(sound.clone(), handle, events, false, async { Ok(released.await.unwrap()) });
    let (handle, events) = Handle::new();
    control.supervise(broken.clone(), handle, events, false, async { panic!("a bug") });

    control.run(&broken).unwrap().ended.cancelled().await;
    let task = control.task(&broken).await.unwrap();
    assert_eq!((task.state, task.problem.unwrap().code.as_str()), (TaskState::Failed, "internal"));

    release.send(Ending::Finished).unwrap();
    control.run(&sound).unwrap().ended.cancelled().await;
    assert_eq!(control.task(&sound).await.unwrap().state, TaskState::Finished);
}

#[tokio::test]
async fn a_failure_is_shown_even_when_the_store_cannot_take_it() {
    let folder = tempfile::tempdir().unwrap();
    let control = Control::open(folder.path()).await.unwrap();
    let id = control.create_draft().await.unwrap();
    let file = sqlx::SqlitePool::connect(folder.path().join("penstock.db").to_str().unwrap()).await.unwrap();
    let refuse = "CREATE TRIGGER no_room BEFORE UPDATE ON tasks BEGIN SELECT RAISE(FAIL, 'disk full'); END";
    sqlx::query(refuse).execute(&file).await.unwrap();
    let (handle, events) = Handle::new();
    control.supervise(id.clone(), handle, events, false, async { Err(Error::Unsealable.into()) });
    control.run(&id).unwrap().ended.cancelled().await;
    assert_eq!(control.summaries().await.unwrap()[0].state, TaskState::Failed);

    sqlx::query("DROP TRIGGER no_room").execute(&file).await.unwrap();
    control.task(&id).await.unwrap();
    assert_eq!(control.store.task(&id).await.unwrap().unwrap().state, TaskState::Failed);
}
