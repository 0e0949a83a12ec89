//! Figures and names as the console and the progress bars write them.

mod runs;

use bytesize::ByteSize;
use jiff::Timestamp;
use penstock_model::{
    ColumnOverride, Consistency, DatabaseKind, Distribution, Environment, ExistingTables, Instance, NameCase,
    OracleDriver, Phase, ServerSummary, TlsMode,
};
use thousands::Separable;

pub use self::runs::{kind, method, method_kind, missed, schedule, weekday};
use crate::language::{Language, fill, t, tf};

pub const NOTHING: &str = "–";

pub fn count(number: u64) -> String {
    number.separate_with_commas()
}

/// `1 table`, `2 tables`. The catalogs hold it as `{count} table`.
pub fn counted(number: usize, noun: &str) -> String {
    let english = format!("{{count}} {noun}");
    let template = t(&english);
    let ending = if number != 1 && template == english { "s" } else { "" };
    fill(template, &[("count", count(number as u64))]) + ending
}

pub fn bytes(number: u64) -> String {
    ByteSize(number).to_string()
}

pub fn rate(per_second: Option<f64>) -> String {
    per_second.map_or(NOTHING.into(), |rate| count(rate.round() as u64))
}

/// Rounded down, so that 100% means complete.
pub fn percent(share: f64) -> String {
    format!("{}%", (share * 100.0) as u32)
}

pub fn lag(milliseconds: Option<u64>) -> String {
    let Some(ms) = milliseconds else { return NOTHING.into() };
    match ms / 1000 {
        0 => format!("{ms} ms"),
        s @ 1..60 => format!("{s}.{} s", ms % 1000 / 100),
        s @ 60..3600 => format!("{} min {} s", s / 60, s % 60),
        s => format!("{} h {} min", s / 3600, s % 3600 / 60),
    }
}

/// An estimate, and so no finer than it can be trusted.
pub fn time_left(seconds: u64) -> String {
    match seconds.div_ceil(60) {
        _ if seconds < 60 => tf!("About {seconds} s left", seconds = seconds.next_multiple_of(5)),
        minutes @ ..60 => tf!("About {minutes} min left", minutes = minutes),
        minutes => tf!("About {hours} h {minutes} min left", hours = count(minutes / 60), minutes = minutes % 60),
    }
}

/// A draft may have no name yet.
pub fn task_name(name: &str) -> String {
    if name.trim().is_empty() { t("Unnamed").into() } else { name.into() }
}

/// Always UTC, so that the page, the server's log and a colleague's screen agree.
pub fn time(at_ms: i64) -> String {
    Timestamp::from_millisecond(at_ms).map_or(NOTHING.into(), |at| at.strftime("%Y-%m-%d %H:%M:%S UTC").to_string())
}

pub fn phase(phase: Phase) -> &'static str {
    match phase {
        Phase::Schema => t("Schema"),
        // As a key, this word is the clipboard's verb.
        Phase::Full if Language::current() == Language::English => "Copy",
        Phase::Full => t("Full copy"),
        Phase::Incremental => t("Stream"),
    }
}

pub fn phase_title(phase: Phase) -> &'static str {
    match phase {
        Phase::Schema => t("Schema"),
        Phase::Full => t("Full copy"),
        Phase::Incremental => t("Incremental stream"),
    }
}

pub fn consistency(choice: Consistency) -> &'static str {
    match choice {
        Consistency::Transaction => t("Whole transactions"),
        Consistency::Row => t("Rows, in parallel"),
    }
}

pub fn existing_tables(choice: ExistingTables) -> &'static str {
    match choice {
        ExistingTables::Report => t("Precheck and report errors"),
        ExistingTables::Proceed => t("Ignore errors and proceed"),
    }
}

pub fn environment(environment: Environment) -> &'static str {
    match environment {
        Environment::Production => t("Production"),
        Environment::Staging => t("Staging"),
        Environment::Test => t("Test"),
        Environment::Development => t("Development"),
    }
}

pub fn tls(mode: TlsMode) -> &'static str {
    match mode {
        TlsMode::Disabled => t("Off"),
        TlsMode::Preferred => t("If the server offers it"),
        TlsMode::Required => t("Required"),
        TlsMode::VerifyCa => t("Required, verify the certificate"),
        TlsMode::VerifyIdentity => t("Required, verify the certificate and host name"),
    }
}

pub fn distribution(distribution: Distribution) -> &'static str {
    match distribution {
        Distribution::Single => t("Single"),
        Distribution::Broadcast => t("Broadcast"),
        Distribution::Key => t("Partitioned by key"),
    }
}

pub fn database_type(kind: DatabaseKind, polardbx: bool) -> &'static str {
    match kind {
        DatabaseKind::Mysql if polardbx => ServerSummary::POLARDBX,
        DatabaseKind::Mysql => t("MySQL or MariaDB"),
        DatabaseKind::Oracle => "Oracle",
    }
}

/// What the server calls the thing that holds tables.
pub fn container(kind: DatabaseKind) -> &'static str {
    match kind {
        DatabaseKind::Mysql => t("database"),
        DatabaseKind::Oracle => t("schema"),
    }
}

pub fn instance(instance: &Instance) -> String {
    match instance {
        Instance::Sid(name) => format!("SID {}", name.trim()),
        Instance::Service(name) => tf!("service {name}", name = name.trim()),
    }
}

pub fn driver(driver: OracleDriver) -> &'static str {
    match driver {
        OracleDriver::Auto => t("Automatic"),
        OracleDriver::InstantClient => t("Instant Client"),
    }
}

pub fn name_case(case: NameCase) -> &'static str {
    match case {
        NameCase::Keep => t("As in Oracle"),
        NameCase::Lower => t("Lower case"),
        NameCase::Upper => t("Upper case"),
    }
}

/// `DECIMAL(12,2), rounded`.
pub fn overridden_type(column: &ColumnOverride) -> String {
    let name = column.destination_type.as_deref().unwrap_or(t("Usual type"));
    if column.round { tf!("{name}, rounded", name = name) } else { name.into() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lag_takes_the_unit_that_fits() {
        let written = [0, 999, 59_999, 60_000, 7_260_000].map(|ms| lag(Some(ms)));
        assert_eq!(written, ["0 ms", "999 ms", "59.9 s", "1 min 0 s", "2 h 1 min"]);
    }
}
