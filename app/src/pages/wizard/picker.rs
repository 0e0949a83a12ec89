//! Two panes: what the source has, and what is selected and becomes of it.

mod available;
mod batch_edit;
mod columns;
mod filter;
mod menu;
mod naming;
mod operations;
mod selected;

use leptos::prelude::*;
use leptos::wasm_bindgen::JsCast;
use penstock_model::console::{Refusal, TaskSetup};
use penstock_model::{DatabaseKind, FieldError};
use web_sys::HtmlDialogElement;

use self::menu::{Menu, MenuAt};
use self::selected::Shown;
use super::faults::{Faults, faults, refused};
use super::selection::{Catalog, Object, Selection};
use crate::components::Icon;
use crate::language::{t, told};
use crate::remote::Request;

const UNDO_STEPS: usize = 20;
const FIELD: &str = "objects";

#[derive(Clone, PartialEq)]
enum Editing {
    /// With `true`, it offers to merge.
    Name(Object, bool),
    Columns(Object),
    Filter(Object),
    Operations(Object),
    Batch,
}

#[derive(Clone, Copy)]
pub struct PickerState {
    pub selection: RwSignal<Selection>,
    task: StoredValue<String>,
    source: DatabaseKind,
    /// A tracking task takes its objects as they are.
    has_settings: bool,
    /// The page's, whose errors are shown by their objects.
    request: Request,
    catalog: RwSignal<Catalog>,
    is_loaded: RwSignal<bool>,
    /// Each selected database, followed by its selected tables.
    list: Memo<Vec<Object>>,
    faults: Memo<Faults>,
    earlier: RwSignal<Vec<Selection>>,
    shown: RwSignal<Shown>,
    menu: RwSignal<Option<MenuAt>>,
    editing: RwSignal<Option<Editing>>,
}

impl PickerState {
    pub fn new(setup: &TaskSetup, request: Request) -> Self {
        let case = setup.form.oracle_settings().name_case;
        let selection = RwSignal::new(Selection::new(setup.form.objects.selection.clone(), case));
        let catalog = RwSignal::<Catalog>::default();
        Effect::watch(move || selection.track(), move |(), _, _| request.clear_field_error(FIELD), false);
        let found = Memo::new(move |_| faults(&selection.read(), &catalog.read()));
        let errors = Memo::new(move |_| match request.refusal() {
            Some(Refusal::Fields(errors)) => errors,
            _ => Vec::new(),
        });
        let faults = Memo::new(move |_| {
            let mut faults = found.get();
            if !errors.read().is_empty() {
                faults.extend(refused(&selection.read_untracked(), &errors.read()));
            }
            faults
        });
        let shown = RwSignal::new(Shown::All);
        // A refusal brings the faulty objects into view, until the last is mended.
        Effect::new(move || match faults.read().is_empty() {
            false if !errors.read().is_empty() => shown.set(Shown::Faulty),
            true if shown.get_untracked() == Shown::Faulty => shown.set(Shown::All),
            _ => {}
        });
        Self {
            selection,
            task: StoredValue::new(setup.id.clone()),
            source: setup.form.source_kind(),
            has_settings: setup.form.subscription().is_none(),
            request,
            catalog,
            is_loaded: RwSignal::new(false),
            list: Memo::new(move |_| selection.read().list(&catalog.read())),
            faults,
            earlier: RwSignal::default(),
            shown,
            menu: RwSignal::default(),
            editing: RwSignal::default(),
        }
    }

    /// Refuses in the server's stead while an object has a fault, since the server does not find them all.
    pub fn unless_faulty(self, proceed: impl FnOnce()) {
        if self.faults.read_untracked().is_empty() {
            return proceed();
        }
        refuse(self.request, FIELD, t("Mend the marked objects."));
    }

    /// Every change goes through here, so that it can be undone.
    fn change(self, change: impl FnOnce(&mut Selection)) {
        self.earlier.update(|earlier| {
            earlier.drain(..earlier.len().saturating_sub(UNDO_STEPS - 1));
            earlier.push(self.selection.get_untracked());
        });
        self.selection.update(change);
    }

    fn undo(self) {
        if let Some(selection) = self.earlier.try_update(Vec::pop).flatten() {
            self.selection.set(selection);
        }
    }

    fn set_selected(self, object: &Object, is_selected: bool) {
        self.change(|selection| match is_selected {
            true => selection.add(object),
            false => selection.remove(object, &self.catalog.read_untracked()),
        });
    }

    /// A table can leave a whole database only once the others are known.
    fn can_remove(self, object: &Object) -> bool {
        !object.is_table() || self.is_loaded.get() || !self.selection.read().has(&Object::database(&object.database))
    }

    /// Closing the element itself gives the focus back to where it came from.
    fn close(self) {
        if let Ok(Some(dialog)) = document().query_selector("dialog[open]") {
            dialog.unchecked_into::<HtmlDialogElement>().close();
        }
        self.menu.set(None);
        self.editing.set(None);
    }

    fn on_close(self) -> Callback<()> {
        Callback::new(move |()| self.editing.set(None))
    }

    fn save(self, change: impl FnOnce(&mut Selection)) {
        self.change(change);
        self.close();
    }

    fn by_source(self, mysql: &'static str, oracle: &'static str) -> &'static str {
        if self.source == DatabaseKind::Oracle { oracle } else { mysql }
    }
}

/// Shows an error that was found without the server.
fn refuse(request: Request, field: &str, message: &str) {
    let error = FieldError { field: field.into(), message: message.into() };
    request.send(async move { Err(Refusal::Fields(vec![error])) });
}

fn advice(text: &'static str) -> AnyView {
    view! { <p class="px-6 py-10 text-center text-muted">{text}</p> }.into_any()
}

fn icon(object: &Object) -> AnyView {
    let icon = if object.is_table() { Icon::Table } else { Icon::Database };
    view! { <span class="text-muted">{icon.view()}</span> }.into_any()
}

#[component]
pub fn Picker(state: PickerState) -> impl IntoView {
    let dialog = move |editing| match editing {
        Editing::Name(object, merges) => view! { <naming::NameDialog state object merges /> }.into_any(),
        Editing::Columns(object) => view! { <columns::ColumnsDialog state object /> }.into_any(),
        Editing::Filter(object) => view! { <filter::FilterDialog state object /> }.into_any(),
        Editing::Operations(object) => view! { <operations::OperationsDialog state object /> }.into_any(),
        Editing::Batch => view! { <batch_edit::BatchDialog state /> }.into_any(),
    };
    // The errors of single objects stand in the list.
    let error = move || {
        let Some(Refusal::Fields(errors)) = state.request.refusal() else { return None };
        let message = told(&errors.iter().find(|error| error.field == FIELD)?.message);
        Some(view! { <p class="text-xs font-medium wrap-anywhere text-bad" data-error>{message}</p> })
    };
    view! {
        {error}
        <div class="grid gap-3 md:grid-cols-[2fr_3fr]">
            <available::Available state />
            <selected::Selected state />
        </div>
        <p class="text-xs text-muted" hidden=!state.has_settings>
            {t("Right-click an object, or use its ⋯ button, for its name, columns, rows and operations. Arrow keys move, and F2 renames.")}
        </p>
        {move || state.menu.get().map(|at| view! { <Menu state at /> })}
        {move || state.editing.get().map(dialog)}
    }
}
