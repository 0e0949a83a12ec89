//! Where a task file differs from a [`TaskDefinition`]'s own serde form.

use std::fmt;

use penstock_model::{Endpoint, Phase, Secret, Subscription, TaskDefinition};
use serde::de::value::MapAccessDeserializer;
use serde::de::{self, Deserialize, DeserializeSeed, Deserializer, IntoDeserializer, MapAccess, Visitor};

use super::urls::{Variables, expand, filled_secret};

/// Where an editor finds the JSON Schema. Penstock passes over it.
pub(super) const SCHEMA_FIELD: &str = "$schema";

/// Expands the URLs while the task is parsed, so that every error keeps its field and its line.
pub(super) struct TaskVisitor<'a>(pub Variables<'a>);

impl<'de> Visitor<'de> for TaskVisitor<'_> {
    type Value = TaskDefinition;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object with name, source, destination and objects")
    }

    fn visit_map<A: MapAccess<'de>>(self, fields: A) -> Result<TaskDefinition, A::Error> {
        let mut fields =
            TaskFields { fields, variables: self.0, key: String::new(), has_phases: false, subscription: None };
        let mut task = TaskDefinition::deserialize(MapAccessDeserializer::new(&mut fields))?;
        if task.method.is_some() && !fields.has_phases {
            task.phases = Phase::WITHOUT_STREAM.into();
        }
        task.subscription = fields.subscription;
        if task.subscription.is_some() && !fields.has_phases {
            task.phases = vec![Phase::Incremental];
        }
        Ok(task)
    }
}

struct TaskFields<'a, A> {
    fields: A,
    variables: Variables<'a>,
    key: String,
    has_phases: bool,
    subscription: Option<Subscription>,
}

impl<'de, A: MapAccess<'de>> MapAccess<'de> for TaskFields<'_, A> {
    type Error = A::Error;

    fn next_key_seed<K: DeserializeSeed<'de>>(&mut self, seed: K) -> Result<Option<K::Value>, A::Error> {
        let mut key = self.fields.next_key::<String>()?;
        while key.as_deref() == Some(SCHEMA_FIELD) {
            self.fields.next_value::<String>()?;
            key = self.fields.next_key()?;
        }
        let Some(key) = key else { return Ok(None) };
        self.has_phases |= key == "phases";
        self.key.clone_from(&key);
        seed.deserialize(key.into_deserializer()).map(Some)
    }

    fn next_value_seed<V: DeserializeSeed<'de>>(&mut self, seed: V) -> Result<V::Value, A::Error> {
        if self.key == "destination" {
            let url;
            (url, self.subscription) = self.fields.next_value_seed(DestinationSeed(self.variables))?;
            seed.deserialize(url.into_deserializer())
        } else if self.key == "source" {
            seed.deserialize(self.fields.next_value_seed(UrlSeed(self.variables))?.into_deserializer())
        } else {
            self.fields.next_value_seed(seed)
        }
    }
}

struct UrlSeed<'a>(Variables<'a>);

impl<'de> DeserializeSeed<'de> for UrlSeed<'_> {
    type Value = String;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<String, D::Error> {
        expand(&String::deserialize(deserializer)?, self.0).map_err(de::Error::custom)
    }
}

/// The destination of a task that tracks changes.
#[derive(serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Subscribed {
    pub subscription: Subscription,
}

struct DestinationSeed<'a>(Variables<'a>);

impl<'de> DeserializeSeed<'de> for DestinationSeed<'_> {
    type Value = (String, Option<Subscription>);

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Self::Value, D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for DestinationSeed<'_> {
    type Value = (String, Option<Subscription>);

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a URL in quotes, or an object with a subscription")
    }

    fn visit_str<E: de::Error>(self, url: &str) -> Result<Self::Value, E> {
        Ok((expand(url, self.0).map_err(E::custom)?, None))
    }

    fn visit_map<A: MapAccess<'de>>(self, fields: A) -> Result<Self::Value, A::Error> {
        let Subscribed { mut subscription } = Subscribed::deserialize(MapAccessDeserializer::new(fields))?;
        for group in &mut subscription.groups {
            let refused = |cause| de::Error::custom(format_args!("the password of group {}: {cause}", group.id));
            group.password = Secret::new(filled_secret(group.password.expose(), self.0).map_err(refused)?);
        }
        Ok((Endpoint::nowhere().to_string(), Some(subscription)))
    }
}
