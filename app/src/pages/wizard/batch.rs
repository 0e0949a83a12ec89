//! One change, made to many objects.

use super::selection::{Object, Operations, Selection};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Action {
    #[default]
    AddPrefix,
    ReplacePrefix,
    RemovePrefix,
    AddSuffix,
    ReplaceSuffix,
    RemoveSuffix,
    LowerCase,
    UpperCase,
    RestoreNames,
    Merge,
    StopMerging,
    SetOperations,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Batch {
    pub action: Action,
    /// What is replaced or removed.
    pub old: String,
    pub new: String,
    pub operations: Operations,
}

impl Batch {
    /// It starts from the name that the object has been given so far, so batches add up.
    pub fn apply(&self, selection: &mut Selection, object: &Object) {
        let (old, new, name) = (self.old.as_str(), self.new.as_str(), selection.new_name(object));
        let renamed = match self.action {
            Action::AddPrefix => Some(format!("{new}{name}")),
            Action::ReplacePrefix => name.strip_prefix(old).map(|rest| format!("{new}{rest}")),
            Action::RemovePrefix => name.strip_prefix(old).map(String::from),
            Action::AddSuffix => Some(format!("{name}{new}")),
            Action::ReplaceSuffix => name.strip_suffix(old).map(|rest| format!("{rest}{new}")),
            Action::RemoveSuffix => name.strip_suffix(old).map(String::from),
            Action::LowerCase => Some(name.to_lowercase()),
            Action::UpperCase => Some(name.to_uppercase()),
            Action::RestoreNames => return selection.edit(object, |settings| settings.rename = None),
            Action::Merge => {
                selection.edit(object, |settings| settings.merge = true);
                (!new.is_empty()).then(|| new.into())
            }
            Action::StopMerging => return selection.edit(object, |settings| settings.merge = false),
            Action::SetOperations => return selection.set_operations(object, self.operations.clone()),
        };
        if let Some(renamed) = renamed.filter(|renamed| *renamed != name) {
            selection.rename(object, renamed);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn batches_add_up_and_pass_over_names_that_lack_the_old_text() {
        let (mut selection, tables) = (Selection::default(), ["t_Users_01", "log"].map(|it| Object::table("db", it)));
        for (action, old, new, expected) in [
            (Action::ReplacePrefix, "t_", "v_", ["v_Users_01", "log"]),
            (Action::RemoveSuffix, "_01", "unused", ["v_Users", "log"]),
            (Action::AddSuffix, "unused", "_a", ["v_Users_a", "log_a"]),
            (Action::ReplaceSuffix, "s_a", "s", ["v_Users", "log_a"]),
            (Action::RemovePrefix, "v_", "", ["Users", "log_a"]),
            (Action::UpperCase, "", "", ["USERS", "LOG_A"]),
            (Action::AddPrefix, "", "X", ["XUSERS", "XLOG_A"]),
            (Action::LowerCase, "", "", ["xusers", "xlog_a"]),
            (Action::Merge, "", "all", ["all", "all"]),
            (Action::RestoreNames, "", "", ["t_Users_01", "log"]),
        ] {
            let batch = Batch { action, old: old.into(), new: new.into(), ..Batch::default() };
            tables.iter().for_each(|table| batch.apply(&mut selection, table));
            assert_eq!(tables.each_ref().map(|table| selection.new_name(table)), expected, "{action:?}");
        }
        assert!(tables.iter().all(|table| selection.is_merged(table)));
    }
}
