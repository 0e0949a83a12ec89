//! What a self-test has found. It is meant to be passed on, so it names no host.

use std::fmt;
use std::time::Duration;

use penstock_model::Problem;

use super::Setup;

pub struct Report {
    lines: Vec<String>,
    remarks: Vec<String>,
    hosts: Vec<String>,
    has_passed: bool,
}

impl Report {
    pub(super) fn new(setup: &Setup, source: String, destination: String) -> Self {
        let (version, time) = (env!("CARGO_PKG_VERSION"), jiff::Timestamp::now().strftime("%Y-%m-%d %H:%M UTC"));
        let heading =
            format!("Penstock {version} self-test, {time}\nSource:      {source}\nDestination: {destination}\n");
        let hosts = [&setup.source, &setup.writer, &setup.destination].map(|end| end.address()).into();
        Self { lines: vec![heading], remarks: Vec::new(), hosts, has_passed: true }
    }

    pub fn has_passed(&self) -> bool {
        self.has_passed
    }

    /// `outcome` is `None` for a step that was not tried.
    pub(super) fn add(&mut self, title: &str, took: Duration, outcome: Option<Result<(), Problem>>) {
        self.has_passed &= !matches!(outcome, Some(Err(_)));
        let seconds = took.as_secs_f64();
        self.lines.push(match outcome {
            None => format!("not run  {title}"),
            Some(Ok(())) => format!("passed   {title} ({seconds:.1} s)"),
            Some(Err(it)) => {
                format!("FAILED   {title} ({seconds:.1} s)\n         {} {}", it.message, it.remedy).trim_end().into()
            }
        });
    }

    pub(super) fn remark(&mut self, text: String) {
        self.remarks.push(format!("- {}", text.trim_end()));
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let remarks = (!self.remarks.is_empty()).then(|| format!("\nRemarks:\n{}", self.remarks.join("\n")));
        let verdict = if self.has_passed { "\nThe self-test passed." } else { "\nThe self-test FAILED." };
        let text = self.lines.iter().cloned().chain(remarks).chain([verdict.into()]).collect::<Vec<_>>().join("\n");
        writeln!(f, "{}", self.hosts.iter().fold(text, |text, address| text.replace(address, "(address)")))
    }
}
