use penstock_model::{CutoverChecks, Verification};
use serde::Serialize;
use serde::de::DeserializeOwned;
use sqlx::types::Json;
use sqlx::{Result, query, query_scalar};

use super::Store;

pub(crate) trait Proof: Serialize + DeserializeOwned + Send + Sync + Unpin + 'static {
    const KIND: &str;
}

impl Proof for Verification {
    const KIND: &str = "verification";
}

impl Proof for CutoverChecks {
    const KIND: &str = "cutover";
}

impl Store {
    pub async fn proof<T: Proof>(&self, id: &str) -> Result<Option<T>> {
        let found = query_scalar("SELECT proof FROM proofs WHERE task_id = ? AND kind = ?").bind(id).bind(T::KIND);
        Ok(found.fetch_optional(&self.0).await?.map(|Json(proof)| proof))
    }

    pub async fn put_proof<T: Proof>(&self, id: &str, proof: &T) -> Result<()> {
        query("REPLACE INTO proofs VALUES (?, ?, ?)")
            .bind(id)
            .bind(T::KIND)
            .bind(Json(proof))
            .execute(&self.0)
            .await
            .map(drop)
    }
}
