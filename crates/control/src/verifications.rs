//! The console's verifications: one at a time for each task, and the latest is kept.

use std::fs::{DirBuilder, File};
use std::os::unix::fs::DirBuilderExt;
use std::path::PathBuf;
use std::sync::Arc;

use penstock_core::ErrorKind;
use penstock_model::console::VerificationView;
use penstock_model::{EventLevel, Problem, TaskState, Verdict, Verification};
use tokio_util::sync::CancellationToken;

use crate::runtime::{self, Verifier, Wishes};
use crate::store::TaskRecord;
use crate::{Control, Error};

#[derive(Clone)]
pub(crate) struct Verifying {
    pub verifier: Arc<Verifier>,
    pub stop: CancellationToken,
    ended: CancellationToken,
}

impl Control {
    pub async fn verification(&self, id: &str) -> Result<VerificationView, Error> {
        let task = self.head(id).await?;
        let (found, has_script) = match self.verifications.get(id) {
            // It has not ended before its outcome is stored.
            Some(running) => (Some(Verification { ended_at_ms: None, ..running.verifier.found() }), false),
            None => (self.store.proof(id).await?, self.script_path(&task.id).exists()),
        };
        let can_repair = task.state != TaskState::Finished || !task.form.objects.streams();
        Ok(VerificationView::new(task.form.connections.name.clone(), found, has_script, can_repair))
    }

    pub async fn start_verification(self: &Arc<Self>, id: &str, repair: bool) -> Result<(), Error> {
        self.require_sync(id).await?;
        self.change(id, move |control, task| async move {
            control.verify(&task, move |verifier, script| async move {
                verifier.run(Wishes { repair, script: Some(script), only: None }).await;
            })
        })
        .await
    }

    /// One that has told its outcome needs a moment more to store it.
    pub(crate) async fn let_verification_end(&self, id: &str) {
        if let Some(running) = self.verifications.get(id) {
            tokio::time::timeout(std::time::Duration::from_secs(5), running.ended.cancelled()).await.ok();
        }
    }

    pub async fn stop_verification(&self, id: &str) {
        if let Some(running) = self.verifications.get(id) {
            running.stop.cancel();
            running.ended.cancelled().await;
        }
    }

    /// The task's name, and the SQL of its latest verification.
    pub async fn repair_script(&self, id: &str) -> Result<(String, tokio::fs::File), Error> {
        let task = self.head(id).await?;
        let file = tokio::fs::File::open(self.script_path(&task.id)).await.map_err(|_| Error::NotVerified)?;
        Ok((task.form.connections.name.clone(), file))
    }

    pub(crate) async fn forget_verification(&self, id: &str) {
        self.stop_verification(id).await;
        // Most tasks have none.
        let _ = tokio::fs::remove_file(self.script_path(id)).await;
    }

    fn verification_folder(&self) -> PathBuf {
        self.data_dir.path().join("verification")
    }

    /// For an id that the console has given, which is a safe name.
    fn script_path(&self, id: &str) -> PathBuf {
        self.verification_folder().join(format!("{id}.sql"))
    }

    /// Starts `work`, which is given a verifier to run and a file for its script. To be called in the task's turn.
    pub(crate) fn verify<Work: Future<Output = ()> + Send + 'static>(
        self: &Arc<Self>,
        task: &TaskRecord,
        work: impl FnOnce(Arc<Verifier>, File) -> Work,
    ) -> Result<(), Error> {
        if task.state == TaskState::Draft {
            return Err(Error::NotStarted);
        }
        if self.verifications.get(&task.id).is_some() {
            return Err(Error::Verifying);
        }
        let folder = self.verification_folder();
        let disk = |error| Problem::from(ErrorKind::Disk.because(format!("{}: {error}", folder.display())));
        DirBuilder::new().recursive(true).mode(0o700).create(&folder).map_err(disk)?;
        let (script, draft) = tempfile::NamedTempFile::new_in(&folder).map_err(disk)?.into_parts();
        let verifier = Arc::new(runtime::verifier(&self.definition(task)?, &folder));
        let running =
            Verifying { verifier: verifier.clone(), stop: CancellationToken::new(), ended: CancellationToken::new() };
        self.verifications.lock().insert(task.id.clone(), running.clone());
        // Spawned apart, so that a panic ends nothing else.
        let work = tokio::spawn(running.stop.clone().run_until_cancelled_owned(work(verifier, script)));
        let (control, id) = (self.clone(), task.id.clone());
        tokio::spawn(async move {
            let _ended = running.ended.drop_guard();
            let (outcome, mut found) = (work.await, running.verifier.found());
            if let Err(panic) = outcome {
                (found.problem, found.verdict) = (Some(Error::from(panic).into()), Verdict::Unknown);
                found.ended_at_ms = Some(crate::now_ms());
            }
            if found.ended_at_ms.is_some() {
                let path = control.script_path(&id);
                if found.problem.is_some() || draft.persist(&path).is_err() {
                    let _ = std::fs::remove_file(path);
                }
                control.keep_verification(&id, &found).await;
            }
            control.verifications.lock().remove(&id);
        });
        Ok(())
    }

    async fn keep_verification(&self, id: &str, found: &Verification) {
        let (level, message) = match (found.verdict, found.repaired_rows()) {
            (Verdict::Equal, 0) => (EventLevel::Info, "Verified: both ends are equal.".into()),
            (Verdict::Equal, rows) => {
                (EventLevel::Warning, format!("Verified: both ends are equal now. Rows repaired: {rows}."))
            }
            (Verdict::Different, _) => (EventLevel::Warning, "Verified: the two ends differ.".into()),
            (Verdict::Unknown, _) => {
                (EventLevel::Warning, "The verification could not tell whether both ends are equal.".into())
            }
        };
        self.note(id, level, message).await;
        if let Err(error) = self.store.put_proof(id, found).await {
            tracing::error!(task = id, "cannot store the verification: {error}");
        }
    }
}
