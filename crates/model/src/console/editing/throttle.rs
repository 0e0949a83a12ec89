//! The throttles as text, which may be no number yet.

use jiff::civil::Time;
use serde::{Deserialize, Serialize};

use crate::console::SettingsForm;
use crate::{FieldError, Hours, Phase, Throttle};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ThrottleField {
    CopyQueries,
    CopyRows,
    CopyMb,
    SourceSessions,
    CopyFrom,
    CopyUntil,
    StreamRows,
    StreamMb,
}

enum Place<'a> {
    Limit(&'a mut Option<u32>),
    /// `None` while the copy may run at any hour.
    Time(Option<&'a mut Time>),
}

impl ThrottleField {
    /// By which its errors are named.
    pub fn path(self) -> &'static str {
        match self {
            Self::CopyQueries => "throttle.copy_queries_per_second",
            Self::CopyRows => "throttle.copy_rows_per_second",
            Self::CopyMb => "throttle.copy_mb_per_second",
            Self::SourceSessions => "throttle.source_sessions",
            Self::CopyFrom => "throttle.copy_hours.from",
            Self::CopyUntil => "throttle.copy_hours.until",
            Self::StreamRows => "throttle.stream_rows_per_second",
            Self::StreamMb => "throttle.stream_mb_per_second",
        }
    }

    fn phase(self) -> Phase {
        if matches!(self, Self::StreamRows | Self::StreamMb) { Phase::Incremental } else { Phase::Full }
    }

    fn place(self, throttle: &mut Throttle) -> Place<'_> {
        match self {
            Self::CopyQueries => Place::Limit(&mut throttle.copy_queries_per_second),
            Self::CopyRows => Place::Limit(&mut throttle.copy_rows_per_second),
            Self::CopyMb => Place::Limit(&mut throttle.copy_mb_per_second),
            Self::SourceSessions => Place::Limit(&mut throttle.source_sessions),
            Self::CopyFrom => Place::Time(throttle.copy_hours.as_mut().map(|hours| &mut hours.from)),
            Self::CopyUntil => Place::Time(throttle.copy_hours.as_mut().map(|hours| &mut hours.until)),
            Self::StreamRows => Place::Limit(&mut throttle.stream_rows_per_second),
            Self::StreamMb => Place::Limit(&mut throttle.stream_mb_per_second),
        }
    }

    pub fn text(self, throttle: &Throttle) -> String {
        match self.place(&mut throttle.clone()) {
            Place::Limit(Some(limit)) => limit.to_string(),
            Place::Time(Some(time)) if time.second() == 0 => format!("{:02}:{:02}", time.hour(), time.minute()),
            Place::Time(Some(time)) => time.to_string(),
            Place::Limit(None) | Place::Time(None) => String::new(),
        }
    }

    fn read(self, text: &str, throttle: &mut Throttle) -> Result<(), &'static str> {
        let text = text.trim();
        match self.place(throttle) {
            Place::Limit(limit) if text.is_empty() => *limit = None,
            // Too many digits are left for the check of the range to refuse.
            Place::Limit(limit) if text.bytes().all(|it| it.is_ascii_digit()) => {
                *limit = Some(text.parse().unwrap_or(u32::MAX));
            }
            Place::Limit(_) => return Err("Enter a whole number in digits alone, or nothing for no limit."),
            Place::Time(Some(time)) => {
                let read = Time::strptime("%H:%M", text).or_else(|_| Time::strptime("%H:%M:%S", text));
                *time = read.map_err(|_| "Enter a time from 00:00 to 23:59.")?;
            }
            Place::Time(None) => {}
        }
        Ok(())
    }
}

impl SettingsForm {
    pub fn throttle_text(&self, field: ThrottleField) -> String {
        self.typed_throttle.get(&field).cloned().unwrap_or_else(|| field.text(&self.throttle))
    }

    pub fn type_throttle(&mut self, field: ThrottleField, text: String) {
        if field.read(&text, &mut self.throttle).is_ok() && field.text(&self.throttle) == text {
            self.typed_throttle.remove(&field);
        } else {
            self.typed_throttle.insert(field, text);
        }
    }

    pub fn set_copy_hours(&mut self, hours: Option<Hours>) {
        self.throttle.copy_hours = hours;
        self.typed_throttle.retain(|field, _| !matches!(field, ThrottleField::CopyFrom | ThrottleField::CopyUntil));
    }

    /// Without the throttles that the wizard hides for these phases.
    pub fn throttle_for(&self, phases: &[Phase]) -> Throttle {
        let Throttle { stream_rows_per_second, stream_mb_per_second, .. } = self.throttle;
        let copy = if phases.contains(&Phase::Full) { self.throttle.clone() } else { Throttle::default() };
        let streams = phases.contains(&Phase::Incremental);
        Throttle {
            stream_rows_per_second: stream_rows_per_second.filter(|_| streams),
            stream_mb_per_second: stream_mb_per_second.filter(|_| streams),
            ..copy
        }
    }

    /// The texts in view that are no number or no time.
    pub(crate) fn throttle_errors(&self, phases: &[Phase]) -> Vec<FieldError> {
        let error = |(field, text): (&ThrottleField, &String)| {
            let message = field.read(text, &mut self.throttle.clone()).err()?;
            Some(FieldError { field: field.path().into(), message: message.into() })
        };
        self.typed_throttle.iter().filter(|(field, _)| phases.contains(&field.phase())).filter_map(error).collect()
    }
}

#[cfg(test)]
mod tests {
    use jiff::civil::time;

    use super::*;
    use crate::console::{TaskForm, WizardStep};

    fn faulty(form: &TaskForm) -> Vec<String> {
        form.errors_at(WizardStep::Settings).into_iter().map(|error| error.field).collect()
    }

    #[test]
    fn text_is_kept_as_typed_and_refused_unless_it_is_a_limit() {
        for (text, is_sound) in [("", true), (" 050", true), ("5k", false), ("0", false), ("99999999999", false)] {
            let mut form = TaskForm::default();
            form.settings.type_throttle(ThrottleField::CopyRows, text.into());
            let stored: TaskForm = serde_json::from_str(&serde_json::to_string(&form).unwrap()).unwrap();
            assert_eq!(stored.settings.throttle_text(ThrottleField::CopyRows), text);
            assert_eq!(faulty(&stored).is_empty(), is_sound, "{text}");
        }
    }

    #[test]
    fn hidden_throttles_neither_block_nor_reach_the_task() {
        let mut form = TaskForm::default();
        form.settings.set_copy_hours(Some(Hours {
            from: time(22, 0, 0, 0),
            until: time(5, 0, 0, 0),
            time_zone: "UTC".into(),
        }));
        form.settings.type_throttle(ThrottleField::CopyUntil, "6:30".into());
        form.settings.type_throttle(ThrottleField::CopyFrom, "25:00".into());
        form.settings.type_throttle(ThrottleField::StreamMb, "7".into());
        assert_eq!(faulty(&form), [ThrottleField::CopyFrom.path()]);
        let throttle = form.settings.throttle_for(&[Phase::Full]);
        assert_eq!((throttle.stream_mb_per_second, throttle.copy_hours.unwrap().until), (None, time(6, 30, 0, 0)));

        form.objects.phases = vec![Phase::Incremental];
        assert!(faulty(&form).is_empty());
        let task = form.definition("id", Default::default(), Default::default());
        assert_eq!(task.throttle, Throttle { stream_mb_per_second: Some(7), ..Throttle::default() });
    }
}
