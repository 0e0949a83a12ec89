//! Timestamp differentials: which tables can have them, and from where each is read.

use std::time::Duration;

use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};
use penstock_core::{ColumnType, DateTime, Result, Selection, Source, Table};
use penstock_model::{Check, Finding, Method, Problem, TaskDefinition};
use penstock_transform::names::SourceNames;

use super::ledger::Watermark;

pub(super) const REMEDY: &str = "Give each table a key and a DATETIME or TIMESTAMP column that every write sets, \
    and no foreign key. Or leave it out, or choose another method.";

/// The column's place in the layout, or why the table cannot have differentials.
pub(super) fn timestamp_column(method: &Method, table: &Table) -> Result<usize, String> {
    let names = SourceNames::of(table);
    let name = &names.table;
    if table.identity().is_none() || table.address_column().is_some() {
        return Err(format!("{name} has no primary key, and no unique key on NOT NULL columns"));
    } else if let Some(key) = table.foreign_keys.first() {
        return Err(format!("{name} has the foreign key {}", key.name));
    }
    let wanted = method.column_of(&name.database, &name.table).ok_or(format!("No column is chosen for {name}"))?;
    let place = names.find(wanted.trim()).ok_or(format!("{name} has no column {wanted}"))?;
    match table.columns[place].kind {
        ColumnType::DateTime { .. } | ColumnType::Timestamp { .. } => Ok(place),
        _ => Err(format!("{name}.{wanted} is {}, and no timestamp", table.columns[place].declared)),
    }
}

/// No row that has yet to commit has an earlier timestamp: its transaction began at most `open` before `latest` was
/// read, whatever the time zone of the column.
pub(super) fn safe_moment(latest: DateTime, open: Duration, method: &Method) -> Option<DateTime> {
    // Ages and timestamps may each be cut to the second.
    let overlap = u64::from(method.overlap_seconds.unwrap_or(Method::USUAL_OVERLAP_SECONDS)) + 2;
    DateTime::of_civil(latest.civil()?.checked_sub(open + Duration::from_secs(overlap)).ok()?)
}

impl Watermark {
    /// A column in local time goes back with the clocks, so it is read from that much earlier around such a night.
    /// The source's offset shows a fall. The schedule's zone also shows one that a rise has since undone.
    pub fn read_from(
        &self,
        kind: &ColumnType,
        utc_offset_minutes: i64,
        zone: &TimeZone,
        now: Timestamp,
    ) -> Option<DateTime> {
        let from =
            Timestamp::from_millisecond(self.taken_at_ms).ok()?.checked_sub(SignedDuration::from_hours(24)).ok()?;
        let later_offsets = zone.following(from).take_while(|it| it.timestamp() <= now).map(|it| it.offset());
        let offsets: Vec<_> = [zone.to_offset(from)].into_iter().chain(later_offsets).collect();
        let fall = offsets.windows(2).map(|pair| pair[0].duration_since(pair[1])).max().unwrap_or_default();
        let fall = fall.max(SignedDuration::from_mins(self.utc_offset_minutes - utc_offset_minutes));
        match kind {
            ColumnType::DateTime { .. } if fall.is_positive() => {
                DateTime::of_civil(self.moment?.civil()?.checked_sub(fall).ok()?)
            }
            _ => self.moment,
        }
    }
}

/// The findings for [`Check::TimestampColumns`] and [`Check::LateCommits`].
pub async fn check_timestamps(task: &TaskDefinition, method: &Method, source: &dyn Source) -> [Finding; 2] {
    let looking = async {
        let mut session = source.connect(None).await?;
        Result::<_>::Ok((session.survey(&Selection::new(&task.objects), false).await?, session.oldest_open().await?))
    };
    let (survey, oldest) = match looking.await.map_err(Problem::from) {
        Ok(found) => found,
        Err(it) => {
            return [Check::TimestampColumns, Check::LateCommits]
                .map(|check| Finding::failed(check, &it.message, &it.remedy));
        }
    };
    let (mut faults, mut unindexed) = (Vec::new(), Vec::new());
    for table in survey.tables.iter().map(|(definition, _)| &definition.layout) {
        match timestamp_column(method, table) {
            Ok(place)
                if table.keys.iter().filter_map(|key| table.key_columns(key)).any(|it| it.first() == Some(&place)) => {}
            Ok(place) => unindexed.push(format!(
                "{}.{} has no index, so each run scans the table",
                table.name, table.columns[place].name
            )),
            Err(fault) => faults.push(fault),
        }
    }
    let columns = match faults.is_empty() {
        true => {
            Finding::passed(Check::TimestampColumns, "Each table has its timestamp column, a key, and no foreign key.")
                .with_details(unindexed)
        }
        false => Finding::failed(Check::TimestampColumns, "Not every table can be followed by its timestamp.", REMEDY)
            .with_details(faults),
    };
    let late = match oldest {
        Some(_) => Finding::passed(
            Check::LateCommits,
            "The source shows its open transactions, so later runs bring their rows.",
        ),
        None => Finding::alert(
            Check::LateCommits,
            "The source does not show this account its open transactions.",
            "Grant PROCESS on MySQL and MariaDB, or SELECT on GV$TRANSACTION on Oracle. Or set an overlap that is \
             longer than any transaction.",
            "Rows of a transaction that stays open for longer than the overlap can be missed.",
        ),
    };
    [columns, late]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn local_times_are_read_again_after_the_clocks_have_gone_back() {
        let (zone, at) = (TimeZone::get("Europe/Berlin").unwrap(), |text: &str| text.parse::<Timestamp>().unwrap());
        let moment = DateTime::of_civil(jiff::civil::datetime(2031, 10, 26, 2, 50, 0, 0));
        let taken_at_ms = at("2031-10-26T00:51:00Z").as_millisecond();
        let mark = Watermark {
            moment,
            taken_at_ms,
            utc_offset_minutes: 120,
            destination: Default::default(),
            shape: String::new(),
        };
        let hour = |kind, now| mark.read_from(&kind, 120, &zone, at(now)).unwrap().hour;
        assert_eq!(hour(ColumnType::DateTime { precision: 0 }, "2031-10-26T00:59:00Z"), 2);
        assert_eq!(hour(ColumnType::DateTime { precision: 0 }, "2032-06-01T00:00:00Z"), 1);
        assert_eq!(hour(ColumnType::Timestamp { precision: 0 }, "2031-10-26T01:30:00Z"), 2);
    }
}
