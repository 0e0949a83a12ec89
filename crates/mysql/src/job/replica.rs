//! How far a server is behind its primary.

use penstock_core::{ErrorKind, ReplicaDelay, Result};

use crate::connection::{Connection, Fields};

impl Connection {
    pub async fn replica_delay(&mut self) -> Result<ReplicaDelay> {
        let query = match () {
            () if self.server.dialect.mariadb => "SHOW ALL SLAVES STATUS",
            () if !self.server.is_polardbx() && self.server.is_at_least(80_022, 0) => "SHOW REPLICA STATUS",
            () => "SHOW SLAVE STATUS",
        };
        let channels = match self.query(query.as_bytes()).await?.map_err(|failure| self.server.error(&failure)) {
            Err(error) if error.kind() != ErrorKind::Connection => return Ok(ReplicaDelay::Unknown(error.to_string())),
            channels => channels?,
        };
        let delay = |channel: mysql_async::Row| {
            let place = channel.columns_ref().iter().position(|it| it.name_str().starts_with("Seconds_Behind_"))?;
            Fields::new(channel).number::<u64>(place)
        };
        Ok(match channels.into_iter().map(delay).collect::<Option<Vec<_>>>() {
            Some(delays) => delays.into_iter().max().map_or(ReplicaDelay::NoReplica, ReplicaDelay::Seconds),
            None => ReplicaDelay::Stopped,
        })
    }
}
