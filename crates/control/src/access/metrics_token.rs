//! The bearer token with which Prometheus reads `/metrics`. It opens nothing else.

use penstock_model::Secret;
use sqlx::{query, query_scalar};

use super::passwords::{new_token, token_hash};
use crate::{Control, Error, now_ms};

impl Control {
    /// Takes the place of the last one. Only its hash is kept.
    pub async fn make_metrics_token(&self) -> Result<Secret, Error> {
        let token = new_token()?;
        let update = query("UPDATE installation SET metrics_token_hash = ?, metrics_token_at_ms = ?");
        update.bind(token_hash(token.expose())).bind(now_ms()).execute(&self.store.0).await?;
        Ok(token)
    }

    pub async fn revoke_metrics_token(&self) -> Result<(), Error> {
        let update = query("UPDATE installation SET metrics_token_hash = NULL, metrics_token_at_ms = NULL");
        Ok(update.execute(&self.store.0).await.map(drop)?)
    }

    pub(crate) async fn metrics_token_hash(&self) -> Result<Option<Vec<u8>>, Error> {
        Ok(query_scalar("SELECT metrics_token_hash FROM installation").fetch_one(&self.store.0).await?)
    }

    pub async fn is_metrics_token(&self, token: &str) -> Result<bool, Error> {
        let select = query_scalar("SELECT metrics_token_hash IS ? FROM installation").bind(token_hash(token));
        Ok(select.fetch_one(&self.store.0).await?)
    }
}
