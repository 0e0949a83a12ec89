//! When a task raises an alert, and who hears of it.

mod contact;

use std::fmt;

pub use contact::{Contact, ContactKind, MailTls};
use schemars::JsonSchema;
use serde::de::value::MapAccessDeserializer;
use serde::de::{self, MapAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::FieldError;

const MAX_CONTACTS: usize = 20;

/// Without contacts, nothing is watched.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default, expecting = "an object such as {\"contacts\": [], \"lag_seconds\": 300}")]
pub struct AlertSettings {
    pub contacts: Vec<AlertContact>,
    /// The task has failed, or keeps retrying.
    pub on_failure: bool,
    pub lag_seconds: Option<u32>,
    /// Of the change log's cap.
    pub change_log_percent: Option<u32>,
    pub on_recovery: bool,
    /// How long a trouble must last to be told, and be gone to count as over. A failure is told at once.
    pub hold_seconds: u32,
}

impl Default for AlertSettings {
    fn default() -> Self {
        Self {
            contacts: Vec::new(),
            on_failure: true,
            lag_seconds: Some(Self::USUAL_LAG_SECONDS),
            change_log_percent: Some(Self::USUAL_CHANGE_LOG_PERCENT),
            on_recovery: true,
            hold_seconds: 30,
        }
    }
}

impl AlertSettings {
    pub const USUAL_LAG_SECONDS: u32 = 300;
    pub const USUAL_CHANGE_LOG_PERCENT: u32 = 80;

    pub fn field_errors(&self) -> Vec<FieldError> {
        let mut errors = Vec::new();
        let mut fault = |field: &str, message| errors.push(FieldError { field: format!("alerts.{field}"), message });
        for (field, value, least, most) in [
            ("lag_seconds", self.lag_seconds, 1, 86_400),
            ("change_log_percent", self.change_log_percent, 1, 100),
            ("hold_seconds", Some(self.hold_seconds), 0, 3600),
        ] {
            if value.is_some_and(|value| !(least..=most).contains(&value)) {
                fault(field, format!("Enter a number from {least} to {most}."));
            }
        }
        if self.contacts.len() > MAX_CONTACTS {
            fault("contacts", format!("Use at most {MAX_CONTACTS} contacts."));
        }
        for (index, contact) in self.contacts.iter().enumerate().take(MAX_CONTACTS) {
            if self.contacts[..index].iter().any(|earlier| earlier.name() == contact.name()) {
                fault(&format!("contacts[{index}].name"), "Another contact has this name.".into());
            }
            let faults = match contact {
                AlertContact::Saved(name) => Contact::name_error(name).into_iter().collect(),
                AlertContact::Inline(contact) => {
                    // It is checked again once its variables are filled in.
                    let waits = |error: &FieldError| error.field == "url" && contact.url.contains("${");
                    contact.field_errors().into_iter().filter(|error| !waits(error)).collect::<Vec<_>>()
                }
            };
            for FieldError { field, message } in faults {
                fault(&format!("contacts[{index}].{field}"), message);
            }
        }
        errors
    }
}

/// Either kind is serialized as its name alone, so that no stored form, page or export can hold a secret.
#[derive(Clone, Debug, PartialEq, Eq, JsonSchema)]
#[schemars(untagged)]
pub enum AlertContact {
    /// One of the console's contacts.
    Saved(String),
    /// Spelled out in a task file.
    Inline(Box<Contact>),
}

impl AlertContact {
    pub fn name(&self) -> &str {
        match self {
            Self::Saved(name) => name,
            Self::Inline(contact) => &contact.name,
        }
    }
}

impl Serialize for AlertContact {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

impl<'de> Deserialize<'de> for AlertContact {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(NameOrContact)
    }
}

/// Unlike an untagged enum, it keeps the field and the line of a mistake inside a contact.
struct NameOrContact;

impl<'de> Visitor<'de> for NameOrContact {
    type Value = AlertContact;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a saved contact's name, or an object with \"name\" and \"type\"")
    }

    fn visit_str<E: de::Error>(self, name: &str) -> Result<AlertContact, E> {
        Ok(AlertContact::Saved(name.into()))
    }

    fn visit_map<A: MapAccess<'de>>(self, fields: A) -> Result<AlertContact, A::Error> {
        Ok(AlertContact::Inline(Box::new(Contact::deserialize(MapAccessDeserializer::new(fields))?)))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn faulty_fields(settings: Value) -> Vec<String> {
        let settings: AlertSettings = serde_json::from_value(settings).unwrap();
        settings.field_errors().into_iter().map(|error| error.field.replace("alerts.", "")).collect()
    }

    #[test]
    fn an_inline_contact_is_written_as_its_name() {
        let inline = json!({"name": "ops", "type": "dingtalk", "url": "https://a.test/hunter2", "secret": "hunter2"});
        let settings: AlertSettings = serde_json::from_value(json!({"contacts": ["dba", inline]})).unwrap();
        assert_eq!(settings.field_errors(), []);
        assert_eq!(serde_json::to_value(&settings).unwrap()["contacts"], json!(["dba", "ops"]));
        assert!(!format!("{settings:?}").contains("hunter2"));
    }

    #[test]
    fn thresholds_have_ranges_and_can_be_off() {
        assert!(faulty_fields(json!({"lag_seconds": null, "change_log_percent": null, "hold_seconds": 0})).is_empty());
        let faulty = json!({"lag_seconds": 0, "change_log_percent": 101, "contacts": ["a", "a", "https://a.test/x"]});
        assert_eq!(
            faulty_fields(faulty),
            ["lag_seconds", "change_log_percent", "contacts[1].name", "contacts[2].name"]
        );
    }

    #[test]
    fn a_contact_has_the_fields_of_its_type() {
        let of = |contact: Value| faulty_fields(json!({"contacts": [contact]})).join(" ").replace("contacts[0].", "");
        assert_eq!(of(json!({"name": "a", "type": "slack", "url": "file:///a", "secret": "b"})), "url secret");
        assert_eq!(of(json!({"name": "a", "type": "email", "url": "https://a.test"})), "host from to url");
        let mail = |tls, to| {
            let (host, from) = ("mail.test", "a@a.test");
            of(json!({"name": "a", "type": "email", "host": host, "tls": tls, "user": "u", "password": "p",
                      "from": from, "to": [to]}))
        };
        assert_eq!(mail("starttls", "b+c@a.test"), "");
        assert_eq!(mail("none", "b@a.test\r\nBcc: c@a.test"), "tls to");
    }
}
