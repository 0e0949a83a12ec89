//! A draft's precheck, and the alerts that the user has chosen to ignore.

use std::sync::Arc;

use penstock_model::console::{PrecheckReport, TaskKind};
use penstock_model::{Check, EventLevel, Finding, Outcome, Problem};
use tokio::sync::{MutexGuard, watch};
use tokio_util::task::AbortOnDropHandle;

use crate::drafts::require_sound;
use crate::store::TaskRecord;
use crate::{Control, Error, job, now_ms, runtime, tracking};

/// A precheck under way. Dropping it calls it off.
pub(crate) struct LivePrecheck {
    report: watch::Sender<PrecheckReport>,
    _work: AbortOnDropHandle<()>,
}

impl LivePrecheck {
    pub fn report(&self) -> PrecheckReport {
        self.report.borrow().clone()
    }
}

impl Control {
    /// Returns at once; [`Control::setup`] shows the findings as they arrive.
    pub async fn start_precheck(self: &Arc<Self>, id: &str) -> Result<(), Error> {
        self.change(id, |control, mut task| async move {
            task.require_draft()?;
            require_sound(&task.form)?;
            let planned = match task.form.kind {
                TaskKind::Job => job::planned_checks(),
                TaskKind::Tracking => tracking::planned_checks(&control.definition(&task)?),
                _ => [runtime::planned_checks(&control.definition(&task)?), vec![Check::Topology]].concat(),
            };
            task.precheck = None;
            control.forget_assessment(&task.id);
            control.store.put_task(&task).await?;
            let (id, report) =
                (task.id.clone(), watch::Sender::new(PrecheckReport { planned, ..PrecheckReport::default() }));
            let work = AbortOnDropHandle::new(tokio::spawn(control.clone().run_precheck(task, report.clone())));
            control.prechecks.lock().insert(id, LivePrecheck { report, _work: work });
            Ok(())
        })
        .await
    }

    /// Returns once the precheck that is under way has been stored, or called off.
    pub(crate) async fn precheck_ended(&self, id: &str) {
        let Some(mut report) = self.prechecks.lock().get(id).map(|live| live.report.subscribe()) else { return };
        while report.changed().await.is_ok() {}
    }

    async fn run_precheck(self: Arc<Self>, task: TaskRecord, report: watch::Sender<PrecheckReport>) {
        let (id, control, live) = (task.id.clone(), self.clone(), report.clone());
        let checking = AbortOnDropHandle::new(tokio::spawn(async move {
            let show = |finding: Finding| live.send_modify(|live| live.findings.push(finding));
            if task.form.kind == TaskKind::Job {
                job::check(control.present_job(&task.id, &task.form).await, false, show).await;
                return Ok(());
            }
            let task = control.definition(&task)?;
            if task.subscription.is_some() {
                tracking::precheck(&task, control.data_dir.path(), &control.broker, show).await;
                return Ok(());
            }
            runtime::precheck(&task, control.data_dir.path(), show).await;
            control.check_topology(&task).await.map(show)
        }));
        if let Err(error) = checking.await.unwrap_or_else(|panic| Err(panic.into())) {
            report.send_modify(|report| fail_the_rest(report, &error.into()));
        }
        let stored = self.change(&id, |control, mut task| async move {
            // The form may have changed, or another precheck begun, while this waited for its turn.
            let is_current =
                control.prechecks.lock().get(&task.id).is_some_and(|live| live.report.same_channel(&report));
            if is_current {
                task.precheck = Some(PrecheckReport { ended_at_ms: Some(now_ms()), ..report.borrow().clone() });
                let stored = control.store.put_task(&task).await;
                control.prechecks.lock().remove(&task.id);
                stored.inspect_err(|error| tracing::error!(task = task.id, "cannot store the precheck: {error}"))?;
            }
            Ok(())
        });
        // A failure is logged above, and the page offers to precheck again.
        stored.await.ok();
    }

    /// Other tasks may have started since the precheck, so the topology is checked again. No other starts while the
    /// guard is held.
    pub(crate) async fn clear_for_start(&self, task: &mut TaskRecord) -> Result<MutexGuard<'_, ()>, Error> {
        let mut report = task.precheck.clone().ok_or(Error::NoPrecheck)?;
        self.require_means(&task.form).await?;
        let starting = self.starting.lock().await;
        match task.form.kind {
            TaskKind::Job => {}
            TaskKind::Tracking => report.replace(tracking::listener_finding(&self.definition(task)?, &self.broker)),
            TaskKind::Sync | TaskKind::Scheduled => report.replace(self.check_topology(&self.definition(task)?).await?),
        }
        if report.allows_start(&task.ignored) {
            return Ok(starting);
        }
        let obstacles = report.obstacles(&task.ignored);
        task.precheck = Some(report);
        self.store.put_task(task).await?;
        Err(Error::Blocked(obstacles))
    }

    /// Ignores an alert of the latest precheck, or undoes that.
    pub async fn set_ignored(self: &Arc<Self>, id: &str, check: Check, ignored: bool) -> Result<(), Error> {
        let live = self.prechecks.lock().get(id).map(LivePrecheck::report);
        self.change(id, move |control, mut task| async move {
            task.require_draft()?;
            task.ignored.retain(|other| *other != check);
            let message = if ignored {
                let finding = task.precheck.as_ref().or(live.as_ref()).and_then(|report| report.finding(check));
                let alert = finding.filter(|f| f.outcome == Outcome::Alert).ok_or(Error::NotAnAlert(check))?;
                task.ignored.push(check);
                format!("Ignored the alert \"{}\": {}", check.title(), alert.found)
            } else {
                format!("No longer ignoring the alert \"{}\".", check.title())
            };
            control.store.put_task(&task).await?;
            control.note(&task.id, if ignored { EventLevel::Warning } else { EventLevel::Info }, message).await;
            Ok(())
        })
        .await
    }
}

fn fail_the_rest(report: &mut PrecheckReport, problem: &Problem) {
    for check in report.planned.clone() {
        if report.finding(check).is_none() {
            report.findings.push(Finding::failed(check, &problem.message, &problem.remedy));
        }
    }
}
