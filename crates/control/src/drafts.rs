//! A task while the wizard builds it.

use std::sync::Arc;

use jiff::Timestamp;
use penstock_model::console::editing::Labels;
use penstock_model::console::preview::Mistake;
use penstock_model::console::{Connectivity, FormPart, SettingsForm, TaskForm, TaskKind, TaskSetup, WizardStep};
use penstock_model::{DatabaseSummary, FieldError, Subscription, TaskState};
use penstock_transform::etl::Script;

use crate::runs::Timetable;
use crate::store::TaskRecord;
use crate::{Control, Error, now_ms, runtime};

impl TaskRecord {
    pub fn draft(form: TaskForm) -> Self {
        Self {
            id: uuid::Uuid::new_v4().to_string(),
            created_at_ms: now_ms(),
            state: TaskState::Draft,
            form,
            source_password: None,
            destination_password: None,
            reached: WizardStep::Connections,
            precheck: None,
            ignored: Vec::new(),
            problem: None,
        }
    }

    /// The wizard begins again, and a name that nobody chose follows the kind.
    pub fn set_kind(&mut self, kind: TaskKind) {
        if kind != self.form.kind {
            let name = &mut self.form.connections.name;
            let is_time = |rest: &&str| rest.len() == 15 && rest.bytes().all(|it| it.is_ascii_digit() || it == b'-');
            if let Some(time) = name.strip_prefix(name_prefix(self.form.kind)).filter(is_time) {
                *name = format!("{}{time}", name_prefix(kind));
            }
            self.form.set_kind(kind);
            self.reached = kind.first_step();
        }
    }

    pub fn require_draft(&self) -> Result<(), Error> {
        if self.state == TaskState::Draft { Ok(()) } else { Err(Error::NotADraft) }
    }
}

fn name_prefix(kind: TaskKind) -> &'static str {
    match kind {
        TaskKind::Sync => "sync-",
        TaskKind::Scheduled => "migration-",
        TaskKind::Job => "job-",
        TaskKind::Tracking => "tracking-",
    }
}

/// Every fault with its step, those included that the browser lacks the means to find.
pub(crate) fn field_errors(form: &TaskForm) -> Vec<(WizardStep, FieldError)> {
    let script = Control::script_mistake(&form.settings.etl)
        .map(|mistake| FieldError { field: "etl".into(), message: format!("Mend the script at {mistake}") });
    let zone = runtime::check_time_zone(&form.settings.throttle_for(&form.objects.phases));
    let mut errors = form.field_errors();
    let times = match form.schedule() {
        Some(schedule) => Timetable::new(schedule).err(),
        None => Timetable::zone_of(&form.schedule.schedule).err().filter(|_| form.kind.has_runs()),
    };
    let is_new = |error: &FieldError| errors.iter().all(|(_, known)| known.field != error.field);
    errors.extend(times.filter(is_new).map(|error| (WizardStep::Schedule, error)));
    let settings = zone.into_iter().chain(script).filter(|_| matches!(form.kind, TaskKind::Sync | TaskKind::Scheduled));
    errors.extend(settings.map(|error| (WizardStep::Settings, error)));
    errors
}

pub(crate) fn require_sound(form: &TaskForm) -> Result<(), Error> {
    Error::unless_empty(field_errors(form).into_iter().map(|(_, error)| error).collect())
}

/// The labels are the review's. Settings that bring none leave them as they are.
fn set_settings(form: &mut TaskForm, mut settings: SettingsForm) {
    let labels = Some(settings.labels()).filter(|labels| *labels != Labels::default());
    settings.set_labels(labels.unwrap_or_else(|| form.settings.labels()));
    form.settings = settings;
}

impl Control {
    /// A blank script is none, and so has no mistake.
    pub fn script_mistake(script: &str) -> Option<Mistake> {
        if script.trim().is_empty() { None } else { Script::parse(script).err() }
    }

    /// Returns the new task's id.
    pub async fn create_draft(&self) -> Result<String, Error> {
        let mut form = TaskForm::default();
        form.connections.name = format!("{}{}", name_prefix(form.kind), Timestamp::now().strftime("%Y%m%d-%H%M%S"));
        let task = TaskRecord::draft(form);
        self.store.put_task(&task).await?;
        Ok(task.id)
    }

    pub async fn setup(&self, id: &str) -> Result<TaskSetup, Error> {
        // Read first: a precheck is stored before it leaves the live ones, so it is found in one place or the other.
        let live = self.prechecks.lock().get(id).map(|precheck| precheck.report());
        let mut task = self.task(id).await?;
        task.form.tidy();
        let precheck = task.precheck.or(live);
        let cleared = precheck.as_ref().is_some_and(|report| report.allows_start(&task.ignored));
        let furthest = if cleared { WizardStep::Review } else { task.reached };
        let reached = field_errors(&task.form).into_iter().map(|(step, _)| step).fold(furthest, Ord::min);
        Ok(TaskSetup {
            id: task.id,
            state: task.state,
            form: task.form,
            reached,
            precheck,
            ignored: task.ignored,
            namespace: self.namespace(),
        })
    }

    /// Stores a step as it stands, faults and all. Any change but to the labels voids the precheck.
    pub async fn save_draft(self: &Arc<Self>, id: &str, part: FormPart) -> Result<(), Error> {
        self.change(id, |control, mut task| async move {
            task.require_draft()?;
            let mut before = task.form.clone();
            let mut other_servers = false;
            match part {
                FormPart::Connections(form) => other_servers = control.set_connections(&mut task, *form).await?,
                FormPart::Objects(form) => task.form.objects = form,
                FormPart::Mapping(form) => task.form.mapping = form,
                FormPart::Settings(form) => set_settings(&mut task.form, *form),
                FormPart::Labels(labels) => task.form.settings.set_labels(labels),
                FormPart::Kind(kind) => task.set_kind(kind),
                FormPart::Schedule(form) => task.form.schedule = *form,
                FormPart::Subscription(form) => task.form.subscription = Subscription { groups: Vec::new(), ..*form },
                FormPart::Job { name, job } => {
                    (task.form.connections.name, task.form.job) = (name, control.storable_job(&task.id, *job).await?);
                }
            }
            if task.form.settings.labels() != before.settings.labels() {
                // No precheck stands between these and the start.
                Error::unless_empty(task.form.settings.labels().field_errors())?;
                before.settings.set_labels(task.form.settings.labels());
            }
            if task.form.source_kind() != before.source_kind() && task.form.kind != TaskKind::Job {
                task.form.tidy();
                task.reached = task.reached.min(WizardStep::Objects);
            }
            // A risk was accepted for certain tables and types on certain servers.
            let other_types = task.form.mapping.overrides().ne(before.mapping.overrides());
            let other_work = task.form.job != before.job || task.form.method() != before.method();
            if other_servers || other_types || other_work || task.form.objects != before.objects {
                task.ignored.clear();
            }
            if other_servers || task.form != before {
                task.precheck = None;
                control.prechecks.lock().remove(&task.id);
            }
            Ok(control.store.put_task(&task).await?)
        })
        .await
    }

    /// Signs in to both ends.
    pub async fn probe_task(&self, id: &str) -> Result<Connectivity, Error> {
        self.probe_both(&self.task(id).await?).await
    }

    /// If both ends answer, the wizard's second step opens.
    pub async fn test_connectivity(self: &Arc<Self>, id: &str) -> Result<Connectivity, Error> {
        let connectivity = self.probe_task(id).await?;
        if connectivity.holds() {
            self.complete_step(id, WizardStep::Connections).await?;
        }
        Ok(connectivity)
    }

    /// Checks a step's fields and opens the next. The review is opened by the precheck alone.
    pub async fn complete_step(self: &Arc<Self>, id: &str, step: WizardStep) -> Result<(), Error> {
        self.change(id, move |control, mut task| async move {
            task.require_draft()?;
            // Not on every save, so that a slip in the picker costs no overrides.
            task.form.tidy();
            if step == WizardStep::Mapping {
                control.check_overrides(&task, &task.form.oracle_settings().column_types).await?;
            }
            let errors = field_errors(&task.form).into_iter().filter(|(at, _)| *at == step);
            Error::unless_empty(errors.map(|(_, error)| error).collect())?;
            if step == WizardStep::Job {
                control.require_sound_job(&task.id, &task.form.job).await?;
            }
            if step == WizardStep::Settings {
                control.require_contacts(&task.form.settings).await?;
            }
            let next = task.form.kind.step_after(step, task.form.source_kind());
            task.reached = task.reached.max(next.min(WizardStep::Precheck));
            Ok(control.store.put_task(&task).await?)
        })
        .await
    }

    /// What the task's source offers.
    pub async fn browse(&self, id: &str) -> Result<Vec<DatabaseSummary>, Error> {
        let task = self.task(id).await?;
        Error::unless_empty(task.form.errors_at(WizardStep::Connections))?;
        let task = self.definition(&task)?;
        let mut databases = runtime::browse(&task.source).await?;
        databases.retain(|database| database.name != task.meta_database);
        Ok(databases)
    }
}
