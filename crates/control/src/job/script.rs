//! The frames of DataWorks's and DataX's scripts, and the settings that they share.

use std::io;
use std::path::Path;

use jsonc_parser::common::Range;
use penstock_model::console::JobMistake;
use penstock_model::job::{ErrorLimit, Job};

use super::document::{Checked, Document, Fields, Node};
use super::{Datasources, Parameters, plugins};
use crate::task_file::read_at_most;

const MAX_BYTES: usize = 1 << 20;
const MOST_CHANNELS: usize = 64;
const USUAL_MEGABYTES_PER_SECOND: f64 = 12.0;
const MEGABYTE: f64 = 1e6;

#[derive(Debug, thiserror::Error)]
pub enum JobFileError {
    #[error("cannot be read: {0}")]
    Unreadable(#[from] io::Error),
    #[error("is larger than {} MiB, the limit for a job", MAX_BYTES >> 20)]
    TooLarge,
    #[error("is not UTF-8 text ({0}); save it as UTF-8")]
    NotUtf8(#[from] std::string::FromUtf8Error),
    #[error("is not a valid job, at {0}")]
    Mistaken(#[from] JobMistake),
}

pub fn read_file(path: &Path) -> Result<String, JobFileError> {
    Ok(String::from_utf8(read_at_most(path, MAX_BYTES as u64)?.ok_or(JobFileError::TooLarge)?)?)
}

/// As opposed to a task file. It need not be sound.
pub(crate) fn is_script(text: &str) -> bool {
    let parsed = Some(text).filter(|text| text.len() <= MAX_BYTES).and_then(|text| {
        jsonc_parser::parse_to_ast(text.trim_start_matches('\u{feff}'), &Default::default(), &Default::default())
            .ok()?
            .value
    });
    let root = parsed.as_ref().and_then(|value| value.as_object());
    root.is_some_and(|root| ["steps", "job", "configuration"].iter().any(|key| root.get(key).is_some()))
}

/// A plugin's name and its parameters.
pub(super) struct Step<'a> {
    pub plugin: Node<'a>,
    pub parameters: Option<Node<'a>>,
}

struct Frame<'a> {
    reader: Step<'a>,
    writer: Step<'a>,
    setting: Option<Node<'a>>,
    is_datax: bool,
}

/// With the names of the datasources that its reader and its writer use.
pub fn parse(
    text: &str,
    parameters: &Parameters,
    datasources: &Datasources,
) -> Result<(Job, [Vec<String>; 2]), JobMistake> {
    let document = Document::new(text.trim_start_matches('\u{feff}'), parameters);
    if text.len() > MAX_BYTES {
        return Err(document.mistake(Range::new(0, 0), "", format!("Use at most {MAX_BYTES} bytes.")));
    }
    let value = document.parse()?;
    let root = document.root(&value).fields("")?;
    let frame = match (root.get("steps"), root.get("job"), root.get("configuration")) {
        (Some(steps), None, None) => dataworks(&root, &steps)?,
        (None, Some(job), None) => datax(&job.fields("job")?)?,
        (None, None, Some(old)) => pair(&old.fields("configuration")?, "plugin", None, false)?,
        _ => return Err(root.node.fault("A job has either \"steps\", as in DataWorks, or \"job\", as in DataX.")),
    };
    root.finish(&["type", "version", "order", "extend", "core", "entry", "common", "traceId"])?;
    let mut names = [Vec::new(), Vec::new()];
    let mut job = Job {
        reader: plugins::reader(&frame.reader, datasources, &mut names[0])?,
        writer: plugins::writer(&frame.writer, datasources, &mut names[1])?,
        channels: 1,
        bytes_per_second: (!frame.is_datax).then_some(USUAL_MEGABYTES_PER_SECOND * MEGABYTE),
        rows_per_second: None,
        error_limit: ErrorLimit::Rows(0),
        notices: Vec::new(),
    };
    if let Some(setting) = frame.setting {
        let setting = setting.fields("setting")?;
        if let Some(speed) = setting.get("speed") {
            read_speed(&speed.fields("speed")?, &mut job)?;
        }
        if let Some(limit) = setting.get("errorLimit") {
            job.error_limit = error_limit(&limit.fields("errorLimit")?)?;
        }
        if setting.flag("dryRun")? == Some(true) {
            setting.refuse(&["dryRun"])?;
        }
        setting.finish(&["jvmOption", "executeMode", "locale", "keyVersion"])?;
    }
    job.notices = document.notices.take();
    Ok((job, names))
}

fn dataworks<'a>(root: &Fields<'a>, steps: &Node<'a>) -> Checked<Frame<'a>> {
    let (mut reader, mut writer) = (None, None);
    for step in steps.list() {
        let fields = step.fields("steps")?;
        let (category, parameters) = (fields.require("category")?, fields.get("parameter"));
        let (role, place) = match category.text()?.to_lowercase().as_str() {
            "reader" => ("reader", &mut reader),
            "writer" => ("writer", &mut writer),
            // DataWorks's editor adds one that does nothing.
            "filter" if parameters.as_ref().is_none_or(does_nothing) => continue,
            _ => return Err(category.fault("Penstock has only the steps reader and writer.")),
        };
        if place.replace(Step { plugin: step.fields(role)?.require("stepType")?, parameters }).is_some() {
            return Err(category.fault(format_args!("A job has only one {role}.")));
        }
        fields.finish(&["stepType", "name", "copies", "gui"])?;
    }
    let (reader, writer) = reader.zip(writer).ok_or_else(|| steps.fault("A job needs a reader and a writer."))?;
    Ok(Frame { reader, writer, setting: root.get("setting"), is_datax: false })
}

fn does_nothing(parameters: &Node<'_>) -> bool {
    parameters.fields("steps").is_ok_and(|it| it.is_blank_but(&["version", "groups", "edges"]))
}

fn datax<'a>(job: &Fields<'a>) -> Checked<Frame<'a>> {
    let content = job.require("content")?;
    let [only] = &content.list()[..] else { return Err(content.fault("A job has one reader and one writer.")) };
    job.refuse(&["preHandler", "postHandler"])?;
    let frame = pair(&only.fields("content")?, "name", job.get("setting"), true)?;
    job.finish(&[]).map(|()| frame)
}

/// DataX's content, or the configuration of DataWorks's version 1.0.
fn pair<'a>(
    fields: &Fields<'a>,
    naming: &'static str,
    setting: Option<Node<'a>>,
    is_datax: bool,
) -> Checked<Frame<'a>> {
    let step = |role| {
        let step = fields.require(role)?.fields(role)?;
        let found = Step { plugin: step.require(naming)?, parameters: step.get("parameter") };
        step.finish(&[]).map(|()| found)
    };
    let frame = Frame {
        reader: step("reader")?,
        writer: step("writer")?,
        setting: setting.or(fields.get("setting")),
        is_datax,
    };
    fields.refuse(&["transformer"])?;
    fields.finish(&[]).map(|()| frame)
}

fn read_speed(speed: &Fields<'_>, job: &mut Job) -> Checked<()> {
    let channels = [speed.number("concurrent", 1..=MOST_CHANNELS)?, speed.number("channel", 1..=MOST_CHANNELS)?];
    job.channels = channels.into_iter().flatten().next().unwrap_or(1);
    // To DataX, a number that is not above zero is no limit.
    let limit = |key| Ok(speed.number(key, -1..=i64::MAX)?.filter(|it| *it > 0).map(|it| it as f64));
    let (bytes, megabytes) = (limit("byte")?, speed.get("mbps"));
    job.rows_per_second = limit("record")?;
    job.bytes_per_second = match (speed.flag("throttle")?, megabytes) {
        (Some(false), _) => bytes,
        (_, Some(megabytes)) => Some(megabytes.number(0.001..=100_000.0)? * MEGABYTE),
        (Some(true), None) => bytes.or(Some(USUAL_MEGABYTES_PER_SECOND * MEGABYTE)),
        (None, None) => bytes.or(job.bytes_per_second),
    };
    speed.finish(&["dmu", "batchSize"])
}

fn error_limit(limit: &Fields<'_>) -> Checked<ErrorLimit> {
    let found = match (limit.number("record", 0..=u64::MAX)?, limit.number("percentage", 0.0..=1.0)?) {
        (Some(rows), _) => ErrorLimit::Rows(rows),
        (None, Some(share)) => ErrorLimit::Share(share),
        // DataWorks writes it empty for no limit.
        (None, None) => ErrorLimit::Rows(if limit.find("record").is_some() { u64::MAX } else { 0 }),
    };
    limit.finish(&[]).map(|()| found)
}
