//! A database's or a table's name at the destination, and whether others share it.

use leptos::prelude::*;
use leptos::wasm_bindgen::JsCast;
use web_sys::HtmlInputElement;

use super::super::binding::binding;
use super::super::faults::name_fault;
use super::super::selection::Object;
use super::{PickerState, refuse};
use crate::components::{Choice, Dialog, TextField};
use crate::language::{t, tf};
use crate::remote::Request;

const FIELD: &str = "new-name";

#[component]
pub fn NameDialog(state: PickerState, object: Object, merges: bool) -> impl IntoView {
    let (name, is_merged, usual, database) = state.selection.with_untracked(|selection| {
        let is_merged = selection.settings(&object).is_some_and(|settings| settings.merge);
        let database = selection.new_name(&Object::database(&object.database));
        (selection.new_name(&object), is_merged, selection.usual_name(object.name()), database)
    });
    let title = if merges { tf!("Merge {name}", name = object) } else { tf!("Rename {name}", name = object) };
    let (name, is_merged, request) = (RwSignal::new(name), RwSignal::new(is_merged || merges), Request::default());
    let is_table = object.is_table();
    let chosen = Memo::new(move |_| match name.read().trim() {
        "" => usual.clone(),
        typed => typed.to_owned(),
    });
    let save = move || {
        let name = chosen.get_untracked();
        if let Some(message) = name_fault(&name) {
            return refuse(request, FIELD, message);
        }
        state.save(|selection| {
            selection.rename(&object, name);
            selection.edit(&object, |settings| settings.merge = is_merged.get_untracked());
        });
    };
    Effect::new(|| {
        request_animation_frame(|| {
            if let Some(input) = document().get_element_by_id(FIELD) {
                input.unchecked_into::<HtmlInputElement>().select();
            }
        });
    });
    let arrival = move || if is_table { format!("{database}.{}", chosen.get()) } else { chosen.get() };
    let explanation = match is_table {
        true => {
            t("Other tables, of this task or another, write to the same table. A column says where each row came from.")
        }
        false => t(
            "Each of its tables shares its destination with tables of other databases or tasks. A column says where each row came from.",
        ),
    };
    view! {
        <Dialog title action=t("Save") request on_confirm=save on_close=state.on_close()>
            <TextField
                label=t("Name at the destination")
                field=FIELD
                value=binding(name)
                request
                hint=t("It is taken as written. Leave it empty for the source's name.")
            />
            <Choice
                kind="checkbox"
                title=t("Merged")
                explanation
                checked=is_merged
                on_change=move || *is_merged.write() ^= true
            />
            <p class="rounded-md bg-sunken px-3 py-2 wrap-anywhere">
                {move || tf!("It arrives as {name}", name = arrival())}
            </p>
        </Dialog>
    }
}
