//! A call's parameters. Each is taken as it is used, and one that is left over is refused by name.

use std::collections::BTreeMap;

use penstock_model::stray::explain_json;
use serde_json::{Map, Value};

use super::{invalid, unsupported};
use crate::Error;
use crate::error::problem;

/// They are about Alibaba's accounts, regions, networks and bills, and say nothing of what a task does.
const PASSED_OVER: &str = "RegionId ResourceGroupId OwnerId ClientToken Region DtsRegion SourceRegion DestinationRegion \
    PayType Period UsedTime AutoPay FeeType Du MinDu MaxDu ComputeUnit DatabaseCount InsightModule \
    SourceEndpointVSwitchID SrcPrimaryVswId SrcSecondaryVswId DestPrimaryVswId DestSecondaryVswId \
    SourceEndpointOwnerID SourceEndpointRole DestinationEndpointOwnerID DestinationEndpointRole \
    SubscriptionInstanceNetworkType SubscriptionInstanceVPCId SubscriptionInstanceVSwitchId";
/// Each with the one value at which it asks for nothing.
const ONLY_AS: [(&str, &str); 7] = [
    ("SynchronizationDirection", "Forward"),
    ("SyncArchitecture", "oneway"),
    ("Quantity", "1"),
    ("ZeroEtlJob", "false"),
    ("DisasterRecoveryJob", "false"),
    ("SyncSubJobHistory", "false"),
    ("FilterTableName", "false"),
];

/// By name, without those that are empty. It serves for a JSON object's fields too.
#[derive(Clone, Default)]
pub(super) struct Parameters {
    /// Such as `Reserve.`, for messages.
    within: String,
    values: BTreeMap<String, String>,
}

pub(super) fn missing(name: &str) -> Error {
    problem("MissingParameter", format!("{name} is missing."), "This action needs it.").into()
}

pub(super) fn object(name: &str, text: &str) -> Result<Map<String, Value>, Error> {
    let text = text.trim_start_matches('\u{feff}');
    match serde_json::from_str(text).map_err(|error| explain_json(text, error)) {
        Ok(Value::Object(fields)) => Ok(fields),
        Ok(_) => Err(invalid(name, "Give a JSON object.")),
        Err(cause) => Err(invalid(name, format_args!("It is not JSON: {cause}."))),
    }
}

impl Parameters {
    pub fn new(values: impl IntoIterator<Item = (String, String)>) -> Self {
        Self { within: String::new(), values: values.into_iter().filter(|(_, value)| !value.is_empty()).collect() }
    }

    /// Numbers and booleans come quoted or bare, and objects as they are or as text.
    pub fn of_object(name: &str, fields: Map<String, Value>) -> Self {
        let as_text = |(key, value)| match value {
            Value::String(text) => (key, text),
            Value::Null => (key, String::new()),
            other => (key, other.to_string()),
        };
        Self { within: format!("{name}."), ..Self::new(fields.into_iter().map(as_text)) }
    }

    pub fn path(&self, name: &str) -> String {
        format!("{}{name}", self.within)
    }

    pub fn peek(&self, name: &str) -> Option<&str> {
        self.values.get(name).map(String::as_str)
    }

    pub fn text(&mut self, name: &str) -> Option<String> {
        self.values.remove(name)
    }

    pub fn required(&mut self, name: &str) -> Result<String, Error> {
        self.text(name).ok_or_else(|| missing(&self.path(name)))
    }

    /// In any letter case.
    pub fn choice<T: Clone>(&mut self, name: &str, choices: &[(&str, T)]) -> Result<Option<T>, Error> {
        let Some(text) = self.text(name) else { return Ok(None) };
        let chosen = choices.iter().find(|(word, _)| word.eq_ignore_ascii_case(text.trim()));
        let words = || choices.iter().map(|(word, _)| *word).collect::<Vec<_>>().join(", ");
        let refused = || invalid(&self.path(name), format_args!("Penstock takes one of these: {}.", words()));
        chosen.map(|(_, value)| Some(value.clone())).ok_or_else(refused)
    }

    pub fn flag(&mut self, name: &str) -> Result<Option<bool>, Error> {
        self.choice(name, &[("true", true), ("false", false)])
    }

    pub fn number<T: std::str::FromStr>(&mut self, name: &str) -> Result<Option<T>, Error> {
        let number = self.text(name).map(|text| text.trim().parse()).transpose();
        number.map_err(|_| invalid(&self.path(name), "Give a whole number within its range."))
    }

    pub fn object(&mut self, name: &str) -> Result<Option<Map<String, Value>>, Error> {
        self.text(name).map(|text| object(&self.path(name), &text)).transpose()
    }

    pub fn nested(&mut self, name: &str) -> Result<Option<Self>, Error> {
        Ok(self.object(name)?.map(|fields| Self::of_object(&self.path(name), fields)))
    }

    /// The page that the two parameters ask for, with DTS's three counts.
    pub fn page<T>(&mut self, number: &str, most: usize, items: Vec<T>) -> Result<(Vec<T>, Value), Error> {
        let (page, size) = (self.number(number)?.unwrap_or(1_usize), self.number("PageSize")?.unwrap_or(20_usize));
        if page == 0 {
            return Err(invalid(number, "Pages count from 1."));
        } else if !(1..=most).contains(&size) {
            return Err(invalid("PageSize", format_args!("Give a number from 1 to {most}.")));
        }
        let total = items.len();
        let items: Vec<T> = items.into_iter().skip((page - 1).saturating_mul(size)).take(size).collect();
        let counts = serde_json::json!({"PageNumber": page, "PageRecordCount": items.len(), "TotalRecordCount": total});
        Ok((items, counts))
    }

    pub fn pass_over(&mut self, names: &str) {
        names.split_whitespace().for_each(|name| drop(self.text(name)));
    }

    pub fn only_as(&mut self, settings: &[(&str, &str)]) -> Result<(), Error> {
        for (name, value) in settings {
            if self.text(name).is_some_and(|given| !given.trim().eq_ignore_ascii_case(value)) {
                return Err(unsupported(&self.path(name), &format!("Leave it out, or give {value}.")));
            }
        }
        Ok(())
    }

    /// To be called before anything is changed.
    pub fn finish(mut self) -> Result<(), Error> {
        if self.within.is_empty() {
            self.pass_over(PASSED_OVER);
            self.only_as(&ONLY_AS)?;
        }
        let left: Vec<String> = self.values.keys().map(|name| self.path(name)).collect();
        if left.is_empty() { Ok(()) } else { Err(unsupported(&left.join(", "), "Leave it out.")) }
    }
}
