//! How the tasks stand to each other: the graph, its precheck, and the retry time of tasks that share a server.

mod clashes;
mod cycles;
mod finding;
mod flow;
mod servers;
#[cfg(test)]
mod tests;

use std::collections::HashMap;

use penstock_model::console::{
    ConnectionForm, RetryTime, TaskKind, TaskSummary, Topology, TopologyServer, TopologyTask,
};
use penstock_model::{Endpoint, Finding, RetrySettings, Secret, TaskDefinition, TaskState};

use self::flow::Route;
pub(crate) use self::servers::Resolver;
use crate::store::TaskHead;
use crate::{Control, Error, runtime};

impl TaskHead {
    fn connection_minutes(&self) -> u32 {
        self.form.settings.connection_minutes.trim().parse().unwrap_or(RetrySettings::default().connection_minutes)
    }

    fn endpoints(&self) -> [Endpoint; 2] {
        self.connections().map(|form| form.endpoint(Secret::default()))
    }
}

impl Control {
    pub async fn topology(&self) -> Result<Topology, Error> {
        let heads = self.unfinished_tasks().await?;
        let ends = self.resolver.number(heads.iter().map(TaskHead::endpoints).collect()).await;
        let saved = self.store.connections().await?;
        let (mut topology, mut places) = (Topology::default(), HashMap::new());
        for (head, ends) in heads.into_iter().zip(ends) {
            let [source, destination] = [0, 1].map(|side| {
                let form = head.connections()[side];
                let (address, kind, polardbx) = (location(form), form.kind, form.polardbx);
                let name = saved.iter().find(|it| location(&it.form) == address).map(|it| it.name.clone());
                let place = *places.entry(ends[side]).or_insert_with(|| {
                    topology.servers.push(TopologyServer { name: None, address, kind, polardbx });
                    topology.servers.len() - 1
                });
                let server = &mut topology.servers[place];
                server.name = server.name.take().or(name);
                place
            });
            topology.tasks.push(self.topology_task(head, source, destination).await?);
        }
        Ok(topology)
    }

    async fn topology_task(&self, head: TaskHead, source: usize, destination: usize) -> Result<TopologyTask, Error> {
        let selection = &head.form.objects.selection;
        let databases = selection.iter().map(|it| (it.database.clone(), it.rename.clone())).collect();
        let merges = selection.iter().any(|it| it.merge || it.tables.iter().flatten().any(|table| table.merge));
        let connection_retry = self.connection_retry(&head);
        let TaskSummary { id, name, state, lag_ms, .. } = self.summary(head).await?;
        Ok(TopologyTask { id, name, state, lag_ms, databases, merges, connection_retry, source, destination })
    }

    /// The time that applies now: the task's own, or a shorter one of a task on the same server.
    pub(crate) fn connection_retry(&self, task: &TaskHead) -> RetryTime {
        let shared = self.run(&task.id).and_then(|run| run.notes().connection_retry.clone());
        shared.unwrap_or(RetryTime { minutes: task.connection_minutes(), set_by: None })
    }

    /// How the task would stand to the others that have started and not finished.
    pub(crate) async fn check_topology(&self, task: &TaskDefinition) -> Result<Finding, Error> {
        let mut others = self.unfinished_tasks().await?;
        others.retain(|other| other.id != task.id());
        let own = [task.source.clone(), task.destination.clone()];
        let ends =
            self.resolver.number(std::iter::once(own).chain(others.iter().map(TaskHead::endpoints)).collect()).await;
        let mut own = Route { task: runtime::as_of_now(task), ends: ends[0], known_tables: Vec::new() };
        if ends[1..].iter().any(|other| other[1] == own.ends[1]) && task.objects.iter().any(|it| it.is_whole()) {
            // A source that does not answer fails its own item, and leaves an alert here.
            for database in runtime::browse(&task.source).await.unwrap_or_default() {
                own.known_tables.extend(database.tables.into_iter().map(|table| (database.name.clone(), table.name)));
            }
        }
        let mut routes = Vec::new();
        for (other, &ends) in others.iter().zip(&ends[1..]) {
            let tables = if ends[1] == own.ends[1] { self.progress(&other.id).await?.tables } else { Vec::new() };
            routes.push(Route {
                task: runtime::as_of_now(&other.form.definition(&other.id, Secret::default(), Secret::default())),
                ends,
                known_tables: tables.into_iter().map(|it| (it.database, it.table)).collect(),
            });
        }
        Ok(tokio::task::spawn_blocking(move || finding::judge(&own, &routes)).await?)
    }

    /// Gives each run the shortest connection retry time among the runs with which it shares a server.
    pub(crate) async fn share_retry_times(&self) -> Result<(), Error> {
        // In turns, so that the last to speak has seen the latest runs.
        let _turn = self.sharing_retry_times.lock().await;
        let mut heads = self.unfinished_tasks().await?;
        heads.retain(|head| self.run(&head.id).is_some());
        let ends = self.resolver.number(heads.iter().map(TaskHead::endpoints).collect()).await;
        let minutes: Vec<_> = heads.iter().map(TaskHead::connection_minutes).collect();
        for (place, head) in heads.iter().enumerate() {
            let strictest = strictest_neighbour(place, &ends, &minutes);
            let set_by = (strictest != place).then(|| heads[strictest].link());
            if let Some(run) = self.run(&head.id) {
                run.limit_retry(RetryTime { minutes: minutes[strictest], set_by });
            }
        }
        Ok(())
    }

    /// Oldest first, so that a new task leaves the others' places in the graph alone. A batch job has no
    /// servers of its own.
    async fn unfinished_tasks(&self) -> Result<Vec<TaskHead>, Error> {
        let heads = self.heads(None).await?.into_iter().rev();
        let is_under_way = |head: &TaskHead| !matches!(head.state, TaskState::Draft | TaskState::Finished);
        Ok(heads
            .filter(|head| is_under_way(head) && matches!(head.form.kind, TaskKind::Sync | TaskKind::Scheduled))
            .collect())
    }
}

/// `host:port`, and Oracle's instance.
pub(crate) fn location(form: &ConnectionForm) -> String {
    let endpoint = form.endpoint(Secret::default());
    let instance = endpoint.instance.as_ref().map(|instance| format!("/{}", instance.name()));
    endpoint.address() + &instance.unwrap_or_default()
}

fn share_a_server(one: [usize; 2], other: [usize; 2]) -> bool {
    one.iter().any(|server| other.contains(server))
}

/// The task itself, unless another's time is shorter.
fn strictest_neighbour(task: usize, ends: &[[usize; 2]], minutes: &[u32]) -> usize {
    let neighbours = (0..ends.len()).filter(|other| share_a_server(ends[task], ends[*other]));
    neighbours.min_by_key(|other| (minutes[*other], *other != task)).unwrap_or(task)
}
