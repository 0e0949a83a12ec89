//! Which tasks the list shows, in what order, and which of them need attention.

use std::cmp::Ordering;

use url::form_urlencoded;

use super::TaskSummary;
use crate::{Environment, TaskState};

const WORRYING_LAG_MS: u64 = 60_000;
const WORRYING_BACKLOG_PERCENT: u64 = 80;

/// The gravest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Concern {
    Failed,
    RunFailed,
    BlockedByDdl,
    Retrying,
    GroupBehind,
    BacklogNearCap,
    Lagging,
    FailedObjects,
}

impl TaskSummary {
    /// The gravest thing about the task that calls for a person.
    pub fn concern(&self) -> Option<Concern> {
        let is_near_cap = self.backlog_bytes > self.backlog_cap_bytes / 100 * WORRYING_BACKLOG_PERCENT;
        match self.state {
            TaskState::Draft => None,
            TaskState::Failed => Some(Concern::Failed),
            _ if self.runs.as_ref().is_some_and(|runs| runs.last_problem().is_some()) => Some(Concern::RunFailed),
            _ if self.ddl.blocking > 0 => Some(Concern::BlockedByDdl),
            TaskState::Retrying => Some(Concern::Retrying),
            _ if !self.groups_behind.is_empty() => Some(Concern::GroupBehind),
            TaskState::Running | TaskState::Finishing if is_near_cap => Some(Concern::BacklogNearCap),
            _ if self.lag_ms.is_some_and(|lag| lag > WORRYING_LAG_MS) => Some(Concern::Lagging),
            _ => (self.ddl.failed > 0).then_some(Concern::FailedObjects),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StatusFilter {
    NeedsAttention,
    Is(TaskState),
}

impl StatusFilter {
    /// In the order of a sort by status, each with its word in a URL.
    pub const ALL: [(Self, &str); 9] = [
        (Self::NeedsAttention, "attention"),
        (Self::Is(TaskState::Failed), "failed"),
        (Self::Is(TaskState::Retrying), "retrying"),
        (Self::Is(TaskState::Running), "running"),
        (Self::Is(TaskState::Finishing), "finishing"),
        (Self::Is(TaskState::Scheduled), "scheduled"),
        (Self::Is(TaskState::Paused), "paused"),
        (Self::Is(TaskState::Draft), "draft"),
        (Self::Is(TaskState::Finished), "finished"),
    ];

    pub fn admits(self, task: &TaskSummary) -> bool {
        match self {
            Self::NeedsAttention => task.concern().is_some(),
            Self::Is(state) => task.state == state,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SortKey {
    Name,
    Status,
    Progress,
    Throughput,
    Lag,
}

impl SortKey {
    const ALL: [(Self, &str); 5] = [
        (Self::Name, "name"),
        (Self::Status, "status"),
        (Self::Progress, "progress"),
        (Self::Throughput, "rows"),
        (Self::Lag, "lag"),
    ];

    fn compare(self, one: &TaskSummary, other: &TaskSummary) -> Ordering {
        let rank = |task| StatusFilter::ALL[1..].iter().position(|(status, _)| status.admits(task));
        let rate = |task: &TaskSummary| task.rows_per_second.unwrap_or(-1.0);
        match self {
            Self::Name => one.name.to_lowercase().cmp(&other.name.to_lowercase()),
            Self::Status => rank(one).cmp(&rank(other)),
            Self::Progress => one.stage.cmp(&other.stage).then(one.copy_done.total_cmp(&other.copy_done)),
            Self::Throughput => rate(one).total_cmp(&rate(other)),
            Self::Lag => one.lag_ms.cmp(&other.lag_ms),
        }
    }
}

/// The list's state, all of which is in its URL.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Listing {
    pub search: String,
    pub status: Option<StatusFilter>,
    /// A free tag, or an environment by [`Listing::environment_tag`].
    pub tag: Option<String>,
    pub group: Option<String>,
    /// `None` is newest first.
    pub sort: Option<SortKey>,
    pub descending: bool,
}

impl Listing {
    /// What it does not know is passed over.
    pub fn from_query(query: &str) -> Self {
        let mut listing = Self::default();
        for (name, value) in form_urlencoded::parse(query.trim_start_matches('?').as_bytes()) {
            match name.as_ref() {
                _ if value.is_empty() => {}
                "search" => listing.search = value.into(),
                "status" => listing.status = StatusFilter::ALL.iter().find(|it| it.1 == value).map(|it| it.0),
                "tag" => listing.tag = Some(value.into()),
                "group" => listing.group = Some(value.into()),
                "sort" => {
                    let word = value.trim_start_matches('-');
                    listing.sort = SortKey::ALL.iter().find(|it| it.1 == word).map(|it| it.0);
                    listing.descending = listing.sort.is_some() && value.starts_with('-');
                }
                _ => {}
            }
        }
        listing
    }

    pub fn to_query(&self) -> String {
        let sign = if self.descending { "-" } else { "" };
        let sort = SortKey::ALL.iter().find(|it| Some(it.0) == self.sort).map(|it| format!("{sign}{}", it.1));
        let pairs = [
            ("search", Some(self.search.as_str()).filter(|text| !text.is_empty())),
            ("status", StatusFilter::ALL.iter().find(|it| Some(it.0) == self.status).map(|it| it.1)),
            ("tag", self.tag.as_deref()),
            ("group", self.group.as_deref()),
            ("sort", sort.as_deref()),
        ];
        let given = pairs.into_iter().filter_map(|(name, value)| Some((name, value?)));
        form_urlencoded::Serializer::new(String::new()).extend_pairs(given).finish()
    }

    pub fn environment_tag(environment: Environment) -> &'static str {
        match environment {
            Environment::Production => "production",
            Environment::Staging => "staging",
            Environment::Test => "test",
            Environment::Development => "development",
        }
    }

    pub fn is_filtered(&self) -> bool {
        !self.search.is_empty() || self.status.is_some() || self.tag.is_some() || self.group.is_some()
    }

    /// Tasks that compare equal keep their order.
    pub fn apply<'a>(&self, tasks: &'a [TaskSummary]) -> Vec<&'a TaskSummary> {
        let mut shown: Vec<_> = tasks.iter().filter(|task| self.admits(task)).collect();
        if let Some(key) = self.sort {
            shown.sort_by(|one, other| if self.descending { key.compare(other, one) } else { key.compare(one, other) });
        }
        shown
    }

    fn admits(&self, task: &TaskSummary) -> bool {
        let tags = || task.tags.iter().map(String::as_str).chain(task.environment.map(Self::environment_tag));
        let labels = [&task.source, &task.destination, &task.group].into_iter().flatten().map(String::as_str);
        let text = labels.chain([task.name.as_str()]).chain(tags()).collect::<Vec<_>>().join("\n").to_lowercase();
        self.search.to_lowercase().split_whitespace().all(|word| text.contains(word) || task.id == word)
            && self.status.is_none_or(|status| status.admits(task))
            && self.tag.as_deref().is_none_or(|wanted| tags().any(|tag| tag == wanted))
            && (self.group.is_none() || self.group == task.group)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::console::DdlCounts;

    fn task(name: &str, state: &str, rest: Value) -> TaskSummary {
        let mut task = json!({
            "id": "7", "name": name, "state": state, "source": "one:3306", "tags": [], "phases": [], "stage": "stream",
            "tables_ready": true, "schema_done": 1, "copy_done": 1, "rows_copied": 0, "changes_applied": 0,
            "changes_left_out": 0, "conflicts": 0, "backlog_bytes": 0, "backlog_cap_bytes": 1000, "values_rounded": 0,
            "waits_for_copy_hours": false, "ddl": DdlCounts::default(),
        });
        task.as_object_mut().unwrap().extend(rest.as_object().unwrap().clone());
        serde_json::from_value(task).unwrap()
    }

    #[test]
    fn the_url_filters_and_sorts() {
        let tasks = [
            task("b", "running", json!({"lag_ms": 61_000, "environment": "production", "group": "Retail"})),
            task("C", "failed", json!({"tags": ["eu", "production"]})),
            task("a", "running", json!({"lag_ms": 5, "tags": ["europe"], "group": "Retail"})),
        ];
        for (query, names) in [
            ("", "bCa"),
            ("sort=name", "abC"),
            ("sort=-lag", "baC"),
            ("sort=status", "Cba"),
            ("status=attention", "bC"),
            ("tag=production", "bC"),
            ("tag=eu", "C"),
            ("group=Retail&status=running&sort=name", "ab"),
            ("search=RETAIL+one%3A33", "ba"),
            ("status=other&sort=-size&tag=", "bCa"),
        ] {
            let shown = Listing::from_query(query).apply(&tasks);
            assert_eq!(shown.iter().map(|task| task.name.as_str()).collect::<String>(), names, "{query}");
        }
    }

    #[test]
    fn any_text_survives_the_url() {
        let listing =
            Listing { search: "100% &a=%41 订单 ".into(), ..Listing::from_query("sort=-rows&status=draft") };
        assert_eq!(Listing::from_query(&listing.to_query()), listing);
    }

    #[test]
    fn a_full_backlog_matters_while_the_task_runs() {
        let concern = |state, bytes| task("a", state, json!({"backlog_bytes": bytes})).concern();
        assert_eq!(concern("running", 801), Some(Concern::BacklogNearCap));
        assert_eq!([concern("running", 800), concern("finished", 900)], [None, None]);
    }
}
