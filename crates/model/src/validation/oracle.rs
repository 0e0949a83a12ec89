//! The checks that only an Oracle connection or task needs.

use std::collections::HashSet;
use std::net::Ipv6Addr;

use super::{Errors, MAX_NAME_CHARS};
use crate::{DatabaseKind, Endpoint, OracleDriver, StartPoint, TaskDefinition, TlsMode};

const MAX_INSTANCE_CHARS: usize = 255;

fn is_plain(name: &str, also: &str) -> bool {
    name.chars().all(|it| it.is_ascii_alphanumeric() || also.contains(it))
}

impl Endpoint {
    /// What no Oracle driver can be given, each with the name of its field.
    pub fn oracle_faults(&self) -> Vec<(&'static str, String)> {
        let (instance, tls) = (self.instance.as_ref().map_or("", |it| it.name()), &self.tls);
        let has_files = tls.ca_file.is_some() || tls.cert_file.is_some();
        let rules = [
            (
                is_plain(&self.host, "-_.") || self.host.parse::<Ipv6Addr>().is_ok(),
                "host",
                "Enter only the host name or address, without a scheme, port or blank.",
            ),
            (!instance.is_empty(), "instance", "Enter the SID or the service name."),
            (
                is_plain(instance, "-_.$#") && instance.len() <= MAX_INSTANCE_CHARS,
                "instance",
                "Use at most 255 letters, digits and the characters - _ . $ #",
            ),
            (
                matches!(tls.mode, TlsMode::Disabled | TlsMode::VerifyIdentity),
                "ssl-mode",
                "Choose disabled or verify-identity: Oracle's drivers always check the certificate and its name.",
            ),
            (
                !has_files || self.driver == OracleDriver::Auto,
                if tls.ca_file.is_some() { "ssl-ca" } else { "ssl-cert" },
                "Instant Client reads no PEM files. Remove the file, and name a wallet in sqlnet.ora.",
            ),
            (
                tls.ca_file.is_none() || tls.cert_file.is_none(),
                "ssl-cert",
                "The built-in driver takes a CA file or a client certificate, not both. For both, use Instant Client \
                 with a wallet.",
            ),
        ];
        rules.into_iter().filter(|(holds, ..)| !holds).map(|(_, field, message)| (field, message.into())).collect()
    }
}

pub(super) fn check_settings(task: &TaskDefinition, errors: &mut Errors) {
    let settings = &task.oracle;
    if task.source.kind != DatabaseKind::Oracle {
        return errors.require(settings.is_default(), "oracle", "These settings need an Oracle source; remove them.");
    }
    if let Some(start) = settings.start {
        errors.require(
            task.can_choose_start(),
            "oracle.start",
            "A start point needs the incremental phase without the full one, whose copy sets the start itself.",
        );
        errors.require(start != StartPoint::Scn(0), "oracle.start", "Enter an SCN above 0.");
    }
    let mut seen = HashSet::new();
    for (index, it) in settings.column_types.iter().enumerate() {
        let field = |name: &str| format!("oracle.column_types[{index}].{name}");
        let (database, table, column) = (&it.database, &it.table, &it.column);
        let before = errors.0.len();
        for (name, value) in [("database", database), ("table", table), ("column", column)] {
            errors.text(field(name), value, MAX_NAME_CHARS);
        }
        if errors.0.len() == before {
            let selection = task.objects.iter().find(|selection| selection.database == *database);
            errors.require(selection.is_some(), field("database"), format_args!("{database} is not selected."));
            let listed = selection.and_then(|selection| selection.only_tables());
            let is_selected = listed.is_none_or(|tables| tables.iter().any(|it| it.name == *table));
            errors.require(is_selected, field("table"), format_args!("{database}.{table} is not selected."));
            let is_first = seen.insert((database, table, column));
            errors.require(is_first, field("column"), format_args!("{database}.{table}.{column} is listed twice."));
        }
        match &it.destination_type {
            Some(destination_type) => errors.text(field("type"), destination_type, MAX_NAME_CHARS),
            None => errors.require(it.round, field("type"), "Enter a type, allow rounding, or remove the entry."),
        }
    }
}
