//! A table's first rows, before and after a script.

use leptos::prelude::*;
use penstock_model::console::preview::{RowOutcome, ScriptTrial};

use super::super::selection::Object;
use crate::components::{Notice, Tone};
use crate::language::{t, tf, told};

/// A column's places in a row before and after the script. It lacks one if the script adds or removes it.
#[derive(Debug, PartialEq, Eq)]
struct Column {
    name: String,
    before: Option<usize>,
    after: Option<usize>,
}

fn columns(before: &[String], after: &[String]) -> Vec<Column> {
    let place = |names: &[String], name: &String| names.iter().position(|other| other == name);
    let names = before.iter().chain(after.iter().filter(|name| !before.contains(name)));
    names.map(|name| Column { name: name.clone(), before: place(before, name), after: place(after, name) }).collect()
}

pub fn view(table: &Object, trial: ScriptTrial, is_current: Memo<bool>) -> AnyView {
    let ScriptTrial { columns_before, columns_after, rows, notes } = trial;
    let columns = columns(&columns_before, &columns_after);
    let notes = (!notes.is_empty()).then(move || {
        let notes = notes.iter().map(|note| view! { <p>{told(note)}</p> }).collect_view();
        view! { <Notice tone=Tone::Warn>{notes}</Notice> }
    });
    let empty =
        rows.is_empty().then(|| view! { <p class="p-4 text-muted">{t("The table has no rows to try it on.")}</p> });
    let heads = columns.iter().map(head).collect_view();
    let rows = rows.iter().map(|(before, outcome)| row(&columns, before, outcome)).collect_view();
    let caption = tf!("{table}, before and after", table = table);
    view! {
        {notes}
        <div class="flex flex-wrap items-baseline justify-between gap-x-4">
            <h3 class="font-medium wrap-anywhere">{caption}</h3>
            <p class="text-xs font-medium text-warn" role="status">
                {move || (!is_current.get()).then(|| t("Out of date. Preview again."))}
            </p>
        </div>
        <div class="trial" role="group" aria-label=t("Before and after") tabindex="0">
            <table class="data dense">
                <thead><tr><th>{t("Row")}</th>{heads}</tr></thead>
                <tbody>{rows}</tbody>
            </table>
            {empty}
        </div>
    }
    .into_any()
}

fn head(column: &Column) -> AnyView {
    let remark = match (column.before, column.after) {
        (None, _) => Some(("ml-1.5 text-good", t("added"))),
        (_, None) => Some(("ml-1.5 text-bad", t("removed"))),
        _ => None,
    };
    let remark = remark.map(|(colour, word)| view! { " " <span class=colour>{word}</span> });
    view! { <th>{column.name.clone()}{remark}</th> }.into_any()
}

fn row(columns: &[Column], before: &[Option<String>], outcome: &RowOutcome) -> AnyView {
    let values = |column: &Column| {
        let old = column.before.and_then(|place| before.get(place));
        match outcome {
            RowOutcome::Written(after) => (old, column.after.and_then(|place| after.get(place))),
            RowOutcome::Dropped => (old, None),
            RowOutcome::Failed(_) => (old, old),
        }
    };
    let values: Vec<_> = columns.iter().map(values).collect();
    let (tone, word, cause) = match outcome {
        RowOutcome::Written(_) if values.iter().all(|(old, new)| old == new) => (Tone::Neutral, t("Unchanged"), None),
        RowOutcome::Written(_) => (Tone::Accent, t("Changed"), None),
        RowOutcome::Dropped => (Tone::Warn, t("Dropped"), None),
        RowOutcome::Failed(cause) => (Tone::Bad, t("Stops the task"), Some(told(cause))),
    };
    let cell = |(old, new): (Option<&Option<String>>, Option<&Option<String>>)| match old == new {
        true => view! { <td>{old.map(value)}</td> }.into_any(),
        false => {
            let old = old.map(|old| view! { <del>{value(old)}</del> });
            let new = new.map(|new| view! { <ins>{value(new)}</ins> });
            view! { <td>{old}{new}</td> }.into_any()
        }
    };
    let (cells, width) = (values.into_iter().map(cell).collect_view(), columns.len());
    let cause =
        cause.map(|cause| view! { <tr class="remark"><td /><td class="text-bad" colspan=width>{cause}</td></tr> });
    view! {
        <tr><td class=format!("font-medium whitespace-nowrap {}", tone.text())>{word}</td>{cells}</tr>
        {cause}
    }
    .into_any()
}

fn value(value: &Option<String>) -> AnyView {
    match value.as_deref() {
        None => view! { <i>"NULL"</i> }.into_any(),
        Some("") => view! { <i>{t("empty")}</i> }.into_any(),
        Some(text) => view! { <code title=text.to_owned()>{text.to_owned()}</code> }.into_any(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn columns_are_paired_by_name_with_the_added_ones_last() {
        let paired = columns(&["id", "card", "note"].map(String::from), &["id", "note", "day"].map(String::from));
        let places: Vec<_> = paired.iter().map(|it| (it.name.as_str(), it.before, it.after)).collect();
        let (kept, moved) = (("id", Some(0), Some(0)), ("note", Some(2), Some(1)));
        assert_eq!(places, [kept, ("card", Some(1), None), moved, ("day", None, Some(2))]);
    }
}
