use penstock_model::{Schedule, Trigger};
use serde_json::{Value, json};

use super::*;

fn schedule(mut fields: Value, zone: &str) -> Schedule {
    fields["time_zone"] = zone.into();
    serde_json::from_value(fields).unwrap()
}

fn at(text: &str) -> Timestamp {
    text.parse().unwrap()
}

/// Without the year.
fn next(fields: Value, zone: &str, from: &str, count: usize) -> Vec<String> {
    let schedule = schedule(fields, zone);
    let (timetable, zone) = (Timetable::new(&schedule).unwrap(), Timetable::zone_of(&schedule).unwrap());
    timetable.upcoming(at(from)).take(count).map(|instant| Timetable::write(instant, &zone)[5..].into()).collect()
}

#[test]
fn a_time_of_day_comes_once_when_the_clocks_change() {
    let daily = |from| next(json!({"every": "day", "at": "02:30"}), "Europe/Berlin", from, 2);
    assert_eq!(daily("2031-03-29T12:00Z"), ["03-30 03:00 +02:00", "03-31 02:30 +02:00"]);
    assert_eq!(daily("2031-10-25T12:00Z"), ["10-26 02:30 +02:00", "10-27 02:30 +01:00"]);
    assert_eq!(daily("2031-10-26T01:10Z")[0], "10-27 02:30 +01:00");
    let twice = next(json!({"cron": "0,30 2,3 * * *"}), "Europe/Berlin", "2031-03-29T12:00Z", 3);
    assert_eq!(twice, ["03-30 03:00 +02:00", "03-30 03:30 +02:00", "03-31 02:00 +02:00"]);
}

#[test]
fn an_hourly_schedule_keeps_its_pace() {
    let hourly = |minute: u32, from| next(json!({"every": "hour", "minute": minute}), "Europe/Berlin", from, 3);
    assert_eq!(hourly(15, "2031-03-29T23:30Z"), ["03-30 01:15 +01:00", "03-30 03:15 +02:00", "03-30 04:15 +02:00"]);
    assert_eq!(hourly(0, "2031-10-25T23:59:59.5Z"), ["10-26 02:00 +02:00", "10-26 02:00 +01:00", "10-26 03:00 +01:00"]);
}

#[test]
fn the_31st_is_a_short_months_last_day_but_not_in_cron() {
    let days = |fields| Vec::from_iter(next(fields, "UTC", "2032-01-30T12:00Z", 4).iter().map(|it| it[..5].to_owned()));
    assert_eq!(days(json!({"every": "month", "at": "1:00", "days": [30, 31]})), ["01-31", "02-29", "03-30", "03-31"]);
    assert_eq!(days(json!({"cron": "0 1 31 * *"})), ["01-31", "03-31", "05-31", "07-31"]);
    assert_eq!(days(json!({"cron": "00 00 1 L * ?"})), ["01-31", "02-29", "03-31", "04-30"]);
    let weekly = json!({"every": "week", "at": "1:00", "weekdays": ["sun", "mon"]});
    assert_eq!(days(weekly), ["02-01", "02-02", "02-08", "02-09"]);
}

#[test]
fn a_schedule_that_cannot_be_kept_names_its_field() {
    let field = |cron: &str, zone| Timetable::new(&schedule(json!({"cron": cron}), zone)).unwrap_err().field;
    for cron in ["* * * * * *", "61 * * * *", "0 0 30 2 *", "daily", "1 2 3", "é é é é é", "*/0 * * * *"] {
        assert_eq!(field(cron, "UTC"), "schedule.cron", "{cron}");
    }
    assert_eq!(field("0 * * * *", "Mars/Olympus"), "schedule.time_zone");
}

struct Bench(tempfile::TempDir, Schedule);

impl Bench {
    fn hourly(missed: &str) -> Self {
        let bench = Self(tempfile::tempdir().unwrap(), schedule(json!({"every": "hour", "missed": missed}), "UTC"));
        bench.restart_at("00:30");
        bench
    }

    fn restart_at(&self, time: &str) -> Journal {
        let (journal, now) = (Journal::open(self.0.path()).unwrap(), at(&format!("2031-05-09T{time}Z")));
        journal.follow(&self.1, true, now).unwrap();
        journal.take_due(now).unwrap();
        journal
    }

    /// Oldest first, each with its hour.
    fn runs_at(&self, time: &str) -> String {
        let word = |(run, at): &(RunRecord, String)| match (&run.outcome, run.trigger) {
            (RunOutcome::Missed, _) => format!("{} missed", &at[11..13]),
            (_, Trigger::MadeUp) => format!("{} made up", &at[11..13]),
            _ => at[11..13].to_owned(),
        };
        Vec::from_iter(self.restart_at(time).page(0).runs.iter().rev().map(word)).join(", ")
    }

    fn end_run_at(&self, time: &str) {
        let journal = self.restart_at(time);
        let run = RunRecord { outcome: RunOutcome::Succeeded, ..journal.summary().open.unwrap() };
        journal.update(run, at(&format!("2031-05-09T{time}Z"))).unwrap();
    }
}

#[test]
fn missed_times_are_made_up_once_or_skipped() {
    assert_eq!(Bench::hourly("run_once").runs_at("03:20"), "01 missed, 02 missed, 03 made up");
    assert_eq!(Bench::hourly("skip").runs_at("02:20"), "01 missed, 02 missed");
    assert_eq!(Bench::hourly("skip").runs_at("02:00:30"), "01 missed, 02");
}

#[test]
fn a_time_that_passes_during_a_run_is_missed_and_none_comes_twice() {
    for (missed, expected) in [("run_once", "01, 02 made up"), ("skip", "01, 02 missed")] {
        let bench = Bench::hourly(missed);
        assert_eq!([bench.runs_at("01:00"), bench.runs_at("02:00")], ["01", "01"]);
        assert!(!bench.restart_at("02:00").request(Timestamp::UNIX_EPOCH, Timestamp::UNIX_EPOCH).unwrap());
        bench.end_run_at("02:00:10");
        assert_eq!([bench.runs_at("02:00:11"), bench.runs_at("00:59"), bench.runs_at("01:00")], [expected; 3]);
    }
}

#[test]
fn other_times_begin_when_they_are_set() {
    let mut bench = Bench::hourly("run_once");
    bench.1.minute = Some(10);
    assert_eq!([bench.runs_at("05:20"), bench.runs_at("06:10")], ["", "06"]);
}

#[test]
fn the_first_format_opens_and_a_later_one_is_refused() {
    let (folder, first) = (tempfile::tempdir().unwrap(), include_str!("../../fixtures/runs-1.json"));
    std::fs::write(folder.path().join("runs.json"), first).unwrap();
    let summary = Journal::open(folder.path()).unwrap().summary();
    assert_eq!(
        (summary.last_problem().unwrap().code.as_str(), summary.open.as_ref().unwrap().number),
        ("dirty-rows", 4)
    );
    std::fs::write(folder.path().join("runs.json"), first.replace("\"version\": 1", "\"version\": 2")).unwrap();
    assert_eq!(Journal::open(folder.path()).err().unwrap().code, "journal-unusable");
}
