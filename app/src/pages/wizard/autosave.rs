//! Stores a step on every change, so that a reload loses nothing.

use std::sync::Arc;

use futures::lock::Mutex;
use leptos::prelude::*;
use leptos::task::spawn_local;
use penstock_model::console::{FormPart, Refusal};

use crate::api;
use crate::remote::ask;

/// Reference-counted, so that a save goes on after the page has closed.
#[derive(Clone)]
pub struct Autosave {
    id: String,
    /// The latest change, until the server has it.
    unsaved: ArcRwSignal<Option<Arc<FormPart>>>,
    refusal: ArcRwSignal<Option<Refusal>>,
    /// Saves take turns, so an older one never lands after a newer, and changes made meanwhile travel as one.
    turn: Arc<Mutex<()>>,
}

impl Autosave {
    pub fn watch(id: &str, part: impl Fn() -> FormPart + 'static) -> Self {
        let autosave =
            Self { id: id.into(), unsaved: Default::default(), refusal: Default::default(), turn: Arc::default() };
        let watcher = autosave.clone();
        let save = move |part: &Arc<FormPart>, _: Option<&Arc<FormPart>>, _| {
            watcher.unsaved.set(Some(part.clone()));
            let watcher = watcher.clone();
            spawn_local(async move { watcher.flush().await.unwrap_or_default() });
        };
        Effect::watch(move || Arc::new(part()), save, false);
        autosave
    }

    /// Returns once the server has every change made so far.
    pub async fn flush(&self) -> Result<(), Refusal> {
        let _turn = self.turn.lock().await;
        let Some(part) = self.unsaved.get_untracked() else { return Ok(()) };
        let outcome = ask(api::save_draft(self.id.clone(), FormPart::clone(&part))).await;
        self.refusal.set(outcome.clone().err());
        outcome?;
        self.unsaved.update(|unsaved| drop(unsaved.take_if(|latest| Arc::ptr_eq(latest, &part))));
        Ok(())
    }

    pub fn is_saving(&self) -> bool {
        self.unsaved.read().is_some()
    }

    pub fn refusal(&self) -> Option<Refusal> {
        self.refusal.get()
    }
}
