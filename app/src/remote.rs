//! How pages wait for the server: one request at a time, or a value kept fresh.

use std::time::Duration;

use leptos::prelude::*;
use leptos::task::spawn_local;
use leptos_router::hooks::use_navigate;
use penstock_model::Problem;
use penstock_model::console::Refusal;
use penstock_model::console::access::{SIGNED_OUT, sign_in_path};

use crate::api::Reply;
use crate::components::reveal_first_error;

pub async fn ask<T>(request: impl Future<Output = Reply<T>>) -> Result<T, Refusal> {
    request.await.unwrap_or_else(|cause| Err(Refusal::Problem(problem_of(cause))))
}

fn problem_of(cause: ServerFnError) -> Problem {
    if let ServerFnError::ServerError(text) = &cause
        && let Ok(refusal) = serde_json::from_str::<Problem>(text)
    {
        if refusal.code == SIGNED_OUT && !cfg!(feature = "ssr") {
            let here = [location().pathname(), location().search()].into_iter().flatten().collect::<String>();
            load_anew(&sign_in_path(&here));
        }
        return refusal;
    }
    Problem {
        code: "no-answer".into(),
        message: format!("The Penstock server did not answer ({cause})."),
        remedy: "Check that it is running, then try again.".into(),
    }
}

/// For when the user changes, which only a whole page from the server takes in.
pub fn load_anew(path: &str) {
    location().replace(path).ok();
}

/// Opens a path, unless the user has left the page meanwhile.
pub fn navigator() -> impl Fn(String) + Copy + Send + Sync {
    let navigate = use_navigate();
    let open = Callback::new(move |path: String| navigate(&path, Default::default()));
    move |path| {
        open.try_run(path);
    }
}

/// The state of a form's or a button's request.
#[derive(Clone, Copy, Default)]
pub struct Request {
    pending: RwSignal<bool>,
    refusal: RwSignal<Option<Refusal>>,
}

impl Request {
    /// Does nothing while an earlier request is under way.
    pub fn send(self, work: impl Future<Output = Result<(), Refusal>> + 'static) {
        if self.pending.get_untracked() {
            return;
        }
        self.pending.set(true);
        self.refusal.set(None);
        spawn_local(async move {
            let refusal = work.await.err();
            if matches!(refusal, Some(Refusal::Fields(_))) {
                reveal_first_error();
            }
            self.refusal.try_set(refusal);
            self.pending.try_set(false);
        });
    }

    pub fn pending(self) -> bool {
        self.pending.get()
    }

    pub fn refusal(self) -> Option<Refusal> {
        self.refusal.get()
    }

    /// The first error of a field or of anything inside it.
    pub fn field_error(self, field: &str) -> Option<String> {
        let Some(Refusal::Fields(errors)) = self.refusal.get() else { return None };
        errors.into_iter().find(|error| error.field.starts_with(field)).map(|error| error.message)
    }

    pub fn clear_field_error(self, field: &str) {
        self.refusal.update(|refusal| {
            if let Some(Refusal::Fields(errors)) = refusal {
                errors.retain(|error| !error.field.starts_with(field));
            }
        });
    }
}

/// A value that is read again and again while its page is open.
pub struct Live<T: 'static> {
    pub value: RwSignal<T>,
    /// Why the value is out of date.
    pub stale: RwSignal<Option<Refusal>>,
    pub refresh: Callback<()>,
}

impl<T> Clone for Live<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Live<T> {}

impl<T: PartialEq + Send + Sync> Live<T> {
    /// `read` runs each `period`, on `refresh`, and when a signal that it reads changes.
    pub fn new<Reading>(first: T, period: Duration, read: impl Fn() -> Reading + 'static) -> Self
    where
        Reading: Future<Output = Reply<T>> + 'static,
    {
        let (value, stale, due) = (RwSignal::new(first), RwSignal::new(None), Trigger::new());
        let latest = StoredValue::new(0_u64);
        Effect::new(move || {
            due.track();
            latest.update_value(|turn| *turn += 1);
            let (turn, reading) = (latest.get_value(), read());
            // False once a later reading has begun, or the page has closed.
            let is_latest = move || latest.try_get_value() == Some(turn);
            spawn_local(async move {
                let answer = ask(reading).await;
                if !is_latest() {
                    return;
                }
                stale.set(answer.as_ref().err().cloned());
                if let Ok(fresh) = answer
                    && value.with_untracked(|old| *old != fresh)
                {
                    value.set(fresh);
                }
                let again = move || {
                    if is_latest() {
                        due.notify();
                    }
                };
                set_timeout(again, period);
            });
        });
        Self { value, stale, refresh: Callback::new(move |()| due.notify()) }
    }

    /// Reads the value now, unless the page has closed.
    pub fn refresh(self) {
        self.refresh.try_run(());
    }
}
