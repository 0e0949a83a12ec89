//! Users, tokens, keys and the audit trail.

use axum::Json;
use penstock_model::console::access::{AuditQuery, CredentialKind, Role};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::operation::{Api, Call};
use super::schema::Search;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct NewUser {
    name: String,
    role: Role,
    password: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct NewRole {
    role: Role,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NewPassword {
    pub password: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct WantedCredential {
    kind: CredentialKind,
    /// What it is for. The audit trail shows it.
    name: String,
    role: Role,
}

#[derive(Serialize, JsonSchema)]
struct MetricsToken {
    token: String,
}

pub fn add(api: &mut Api) {
    api.tag = "Access";
    api.add(("GET /credentials", "list_credentials"), "List the tokens and access keys", async |it: Call| {
        Ok(it.paging.of(it.control.credentials().await?))
    });
    let summary = "Make a token or an access key. Its secret is not shown again.";
    api.add(("POST /credentials", "make_credential"), summary, async |it: Call<WantedCredential>| {
        it.control.make_credential(&it.visit, it.input.kind, &it.input.name, it.input.role).await.map(Json)
    });
    api.add(
        ("DELETE /credentials/{credential}", "revoke_credential"),
        "Revoke a token or an access key",
        async |it: Call| it.control.revoke_credential(&it.path.credential).await,
    );
    api.add(("GET /users", "list_users"), "List the users", async |it: Call| {
        Ok(it.paging.of(it.control.users().await?.users))
    });
    api.add(("POST /users", "add_user"), "Add a user", async |it: Call<NewUser>| {
        it.control.add_user(&it.input.name, it.input.role, &it.input.password).await
    });
    api.add(("PUT /users/{name}/role", "set_user_role"), "Give a user another role", async |it: Call<NewRole>| {
        it.control.set_user_role(&it.path.name, it.input.role).await
    });
    api.add(
        ("PUT /users/{name}/password", "reset_user_password"),
        "Reset a user's password",
        async |it: Call<NewPassword>| it.control.reset_user_password(&it.path.name, &it.input.password).await,
    );
    api.add(("DELETE /users/{name}", "delete_user"), "Delete a user, with their tokens and keys", async |it: Call| {
        it.control.delete_user(&it.path.name).await
    });
    let summary = "Make the token for /metrics, in place of the last one";
    api.add(("POST /metrics-token", "make_metrics_token"), summary, async |it: Call| {
        Ok(Json(MetricsToken { token: it.control.make_metrics_token().await?.expose().into() }))
    });
    api.add(("DELETE /metrics-token", "revoke_metrics_token"), "Revoke the token for /metrics", async |it: Call| {
        it.control.revoke_metrics_token().await
    });
    api.add(("GET /audit", "read_audit"), "List the audit trail, newest first", async |it: Call<Search>| {
        let read = async |page| {
            let query = AuditQuery { search: it.input.search.clone(), page };
            it.control.audit_page(&query).await.map(|found| (found.entries, found.matching))
        };
        it.paging.gather(AuditQuery::PAGE_SIZE, read).await
    });
}
