//! Reserve, DTS's object of further settings.

use std::collections::BTreeSet;

use penstock_model::console::ConnectionForm;
use penstock_model::{
    DatabaseKind, DatabaseSelection, Endpoint, ExistingTables, Instance, NameCase, TaskDefinition, Throttle, TlsMode,
};
use serde_json::{Map, Value, json};

use super::describing::without_nulls;
use super::parameters::Parameters;
use super::{db_list, invalid, unsupported};
use crate::Error;

pub(super) const QUERIES: &str = "dts.datamove.blaster.qps.max";
pub(super) const ROWS: &str = "dts.datamove.source.rps.max";
pub(super) const BYTES: &str = "dts.datamove.source.bps.max";
const MEGABYTE: i64 = 1_000_000;
/// They describe Alibaba's instances and callers, or choose a way to an end that Penstock reaches by its own.
const PASSED_OVER: &str = "a2aFlag channelInfo useJobTask srcMySQLType destMySQLType destOracleType SourceEngineVersion \
    srcNetType destNetType srcVpcNetMappingInst destVpcNetMappingInst triggerMode vpcId vswitchId srcInstanceId destInstanceId \
    whitelist.dms.online.ddl.enable sqlparser.dms.original.ddl whitelist.ghost.online.ddl.enable sqlparser.ghost.original.ddl";
const ONLY_AS: [(&str, &str); 8] = [
    ("conflict", "overwrite"),
    ("syncArchitecture", "oneway"),
    ("definer", "false"),
    ("eventMove", "false"),
    ("isAnalyzer", "false"),
    ("tableAnalyze", "false"),
    ("privilegeMigration", "false"),
    ("privilegeDbList", "[]"),
];
const CASES: [(&str, NameCase); 4] = [
    ("default", NameCase::Keep),
    ("source", NameCase::Keep),
    ("dest_lower", NameCase::Lower),
    ("dest_upper", NameCase::Upper),
];

/// Gives the task what `fields` say, and leaves the rest. Returns whether it may go on without StartDtsJob.
pub(super) fn apply(name: &str, fields: Map<String, Value>, task: &mut TaskDefinition) -> Result<bool, Error> {
    let mut reserve = Parameters::of_object(name, fields);
    reserve.pass_over(PASSED_OVER);
    reserve.only_as(&ONLY_AS)?;
    let modes = [("0", ExistingTables::Report), ("2", ExistingTables::Proceed)];
    task.existing_tables = reserve.choice("targetTableMode", &modes)?.unwrap_or(task.existing_tables);
    let retry = &mut task.retry;
    for (key, minutes) in
        [("maxRetryTime", &mut retry.connection_minutes), ("retry.blind.seconds", &mut retry.other_minutes)]
    {
        *minutes = reserve.number::<u32>(key)?.map_or(*minutes, |seconds| seconds.div_ceil(60));
    }
    for (key, end) in [("srcSSL", &mut task.source), ("destSSL", &mut task.destination)] {
        if reserve.choice(key, &[("0", false), ("1", true)])? == Some(true) {
            require_tls(end);
        }
    }
    let is_sid = reserve.choice("srcOracleType", &[("sid", true), ("serviceName", false)])?;
    if let Some((is_sid, instance)) = is_sid.zip(task.source.instance.as_mut()) {
        *instance = if is_sid { Instance::Sid } else { Instance::Service }(instance.name().to_owned());
    }
    match reserve.choice("dbListCaseChangeMode", &CASES)? {
        Some(case) if task.source.kind == DatabaseKind::Oracle => task.oracle.name_case = case,
        Some(NameCase::Keep) | None => {}
        Some(_) => {
            return Err(unsupported(
                &reserve.path("dbListCaseChangeMode"),
                "Only an Oracle source's names change their case.",
            ));
        }
    }
    if reserve.flag("filterDDL")? == Some(true) {
        filter_ddl(&mut task.objects);
    }
    let is_on = reserve.choice("etlOperatorCtl", &[("Y", true), ("N", false), ("true", true), ("false", false)])?;
    match (is_on, reserve.text("etlOperatorSetting")) {
        (Some(false), _) => task.etl = None,
        (Some(true), None) if task.etl.is_none() => {
            return Err(super::parameters::missing(&reserve.path("etlOperatorSetting")));
        }
        (_, script) => task.etl = script.or(task.etl.take()),
    }
    refuse_data_checks(&mut reserve, "dataCheckConfigure")?;
    throttle_copy(&mut reserve, &mut task.throttle)?;
    for (key, throttle) in [("fullDynamicConfig", throttle_copy as Throttling), ("incDynamicConfig", throttle_stream)] {
        if let Some(mut limits) = reserve.nested(key)? {
            throttle(&mut limits, &mut task.throttle)?;
            limits.finish()?;
        }
    }
    let goes_on = reserve.choice("autoStartModulesAfterConfig", &[("none", false), ("auto", true), ("all", true)])?;
    reserve.finish().map(|()| goes_on.unwrap_or(true))
}

/// The task's settings, for a job that is to wait for its start.
pub(super) fn write(task: &TaskDefinition) -> Map<String, Value> {
    let encrypts = |end: &Endpoint| (!matches!(end.tls.mode, TlsMode::Disabled | TlsMode::Preferred)).then_some("1");
    let (throttle, bytes) = (&task.throttle, |megabytes: Option<u32>| megabytes.map(|it| i64::from(it) * MEGABYTE));
    let case = CASES.iter().find(|(_, case)| *case == task.oracle.name_case);
    let fields = json!({
        "autoStartModulesAfterConfig": "none",
        "targetTableMode": task.subscription.is_none().then_some(if task.existing_tables == ExistingTables::Report { "0" } else { "2" }),
        "maxRetryTime": u64::from(task.retry.connection_minutes) * 60,
        "retry.blind.seconds": u64::from(task.retry.other_minutes) * 60,
        "srcSSL": encrypts(&task.source),
        "destSSL": encrypts(&task.destination),
        "srcOracleType": task.source.instance.as_ref().map(|it| if matches!(it, Instance::Sid(_)) { "sid" } else { "serviceName" }),
        "dbListCaseChangeMode": case.filter(|_| task.source.kind == DatabaseKind::Oracle).map(|(word, _)| word),
        "etlOperatorCtl": task.etl.as_ref().map(|_| "Y"),
        "etlOperatorSetting": task.etl,
        "fullDynamicConfig": without_nulls(json!({
            QUERIES: throttle.copy_queries_per_second, ROWS: throttle.copy_rows_per_second, BYTES: bytes(throttle.copy_mb_per_second),
        })),
        "incDynamicConfig": without_nulls(json!({ROWS: throttle.stream_rows_per_second, BYTES: bytes(throttle.stream_mb_per_second)})),
    });
    without_nulls(fields)
}

/// What was `given`, with the present value of each setting that has changed since. Callers send it back.
pub(super) fn as_it_stands(given: &Map<String, Value>, task: &TaskDefinition) -> Map<String, Value> {
    let mut present = write(task);
    let standing = |(key, value): (String, Value)| {
        let mut again = task.clone();
        let holds =
            apply("Reserve", Map::from_iter([(key.clone(), value.clone())]), &mut again).is_ok() && again == *task;
        if holds { Some((key, value)) } else { present.remove_entry(&key) }
    };
    given.clone().into_iter().filter_map(standing).collect()
}

pub(super) const VERIFY_ELSEWHERE: &str =
    "Verify the task in the console, or with POST /api/v1/tasks/{id}/verification.";

/// The object's other keys only tune the checks that its switches turn on.
pub(super) fn refuse_data_checks(parameters: &mut Parameters, name: &str) -> Result<(), Error> {
    let is_on = |(key, value): (String, Value)| key.ends_with("DataCheck") && value != false && value != "false";
    match parameters.object(name)?.into_iter().flatten().any(is_on) {
        true => Err(unsupported(&parameters.path(name), VERIFY_ELSEWHERE)),
        false => Ok(()),
    }
}

/// Whether `key` is there, and turns something on.
pub(super) fn is_on(fields: &Map<String, Value>, key: &str) -> bool {
    let word = fields.get(key).map(|value| value.to_string().to_lowercase());
    word.is_some_and(|word| matches!(word.trim_matches(['"', ' ']), "true" | "1"))
}

/// A DbList's objects, under the one setting that lives in them.
pub(super) fn objects(db_list: &str, fields: &Map<String, Value>) -> Result<Vec<DatabaseSelection>, Error> {
    let mut objects = db_list::read(db_list)?;
    if is_on(fields, "filterDDL") {
        filter_ddl(&mut objects);
    }
    Ok(objects)
}

fn filter_ddl(objects: &mut [DatabaseSelection]) {
    for database in objects {
        database.ddl_operations = Some(BTreeSet::new());
        database.tables.iter_mut().flatten().for_each(|table| table.ddl_operations = None);
    }
}

fn require_tls(end: &mut Endpoint) {
    if matches!(end.tls.mode, TlsMode::Disabled | TlsMode::Preferred) {
        let mildest = ConnectionForm::tls_modes(end.kind)
            .into_iter()
            .find(|mode| !matches!(mode, TlsMode::Disabled | TlsMode::Preferred));
        end.tls.mode = mildest.unwrap_or(TlsMode::VerifyIdentity);
    }
}

pub(super) type Throttling = fn(&mut Parameters, &mut Throttle) -> Result<(), Error>;

pub(super) fn throttle_copy(limits: &mut Parameters, throttle: &mut Throttle) -> Result<(), Error> {
    limit(limits, QUERIES, 1, &mut throttle.copy_queries_per_second)?;
    limit(limits, ROWS, 1, &mut throttle.copy_rows_per_second)?;
    limit(limits, BYTES, MEGABYTE, &mut throttle.copy_mb_per_second)
}

pub(super) fn throttle_stream(limits: &mut Parameters, throttle: &mut Throttle) -> Result<(), Error> {
    limit(limits, ROWS, 1, &mut throttle.stream_rows_per_second)?;
    limit(limits, BYTES, MEGABYTE, &mut throttle.stream_mb_per_second)
}

/// It is rounded down to whole units, so that the limit is never passed.
fn limit(limits: &mut Parameters, key: &str, unit: i64, setting: &mut Option<u32>) -> Result<(), Error> {
    match limits.number::<i64>(key)? {
        None => {}
        Some(-1 | 0) => *setting = None,
        Some(given) => {
            let refused = || invalid(&limits.path(key), format_args!("Give at least {unit}, or -1 for no limit."));
            *setting = Some(u32::try_from(given / unit).ok().filter(|units| *units > 0).ok_or_else(refused)?);
        }
    }
    Ok(())
}
