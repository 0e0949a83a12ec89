//! Users, the audit trail and alert contacts.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use url::form_urlencoded;

use crate::alerts::Contact;

pub const SIGN_IN_PATH: &str = "/sign-in";
/// The code of the problem that tells a page that its session has ended.
pub const SIGNED_OUT: &str = "signed-out";
/// The user whose password is set at the first start.
pub const FIRST_ADMIN: &str = "admin";

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    Admin,
    #[default]
    ReadOnly,
}

/// Who looks at a page.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Viewer {
    #[default]
    Stranger,
    /// There is no user yet, and the admin's password comes before anything else.
    FirstVisitor,
    /// The data directory is older than sign-in, and stays open until it has an admin.
    BeforeSignIn,
    /// The server runs with `--no-sign-in`.
    WithoutSignIn,
    User {
        name: String,
        role: Role,
    },
}

impl Viewer {
    pub fn may_read(&self) -> bool {
        !matches!(self, Self::Stranger | Self::FirstVisitor)
    }

    pub fn may_change(&self) -> bool {
        matches!(self, Self::BeforeSignIn | Self::WithoutSignIn | Self::User { role: Role::Admin, .. })
    }

    pub fn name(&self) -> Option<&str> {
        match self {
            Self::User { name, .. } => Some(name),
            _ => None,
        }
    }
}

/// The sign-in page, which afterwards leads to `next`.
pub fn sign_in_path(next: &str) -> String {
    match next {
        "/" => SIGN_IN_PATH.into(),
        _ => format!("{SIGN_IN_PATH}?next={}", form_urlencoded::byte_serialize(next.as_bytes()).collect::<String>()),
    }
}

/// Where the sign-in page with this query leads. It is never another site.
pub fn path_after_sign_in(query: &str) -> String {
    let is_own = |path: &String| {
        let is_plain = path.chars().all(|it| it.is_ascii_graphic() && it != '\\');
        is_plain && path.starts_with('/') && !path.starts_with("//") && !path.starts_with(SIGN_IN_PATH)
    };
    let next = form_urlencoded::parse(query.as_bytes()).find(|(name, _)| name == "next");
    next.map(|(_, path)| path.into_owned()).filter(is_own).unwrap_or_else(|| "/".into())
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct UserSummary {
    pub name: String,
    pub role: Role,
    pub created_at_ms: i64,
    pub signed_in_at_ms: Option<i64>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct UsersPage {
    pub users: Vec<UserSummary>,
    /// When the token for `/metrics` was made, if there is one.
    pub metrics_token_at_ms: Option<i64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum CredentialKind {
    /// For the REST API.
    Token,
    /// For DTS's OpenAPI.
    AccessKey,
}

/// What a program signs in with. Its secret is shown only once, as a [`NewCredential`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Credential {
    /// Of an access key, this is the AccessKeyId.
    pub id: String,
    pub kind: CredentialKind,
    pub name: String,
    pub role: Role,
    /// The user who made it. It can do no more than they can, and is deleted with them.
    pub maker: Option<String>,
    pub created_at_ms: i64,
    pub used_at_ms: Option<i64>,
}

#[derive(Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct NewCredential {
    pub id: String,
    /// The bearer token, or the AccessKeySecret.
    pub secret: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum AuditOutcome {
    Done,
    /// It was tried, and did not work.
    Failed,
    /// The user may not do it, or could not prove who they are.
    Denied,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct AuditEntry {
    /// Of the latest repetition.
    pub at_ms: i64,
    /// Empty if nobody was signed in.
    pub user: String,
    pub address: String,
    pub action: String,
    /// The alert, part, user or contact concerned.
    pub detail: String,
    /// `None` too once the task has been deleted.
    pub task_id: Option<String>,
    /// As it was then.
    pub task_name: String,
    pub outcome: AuditOutcome,
    /// The problem's code, unless it was done.
    pub reason: String,
    pub times: u32,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct AuditQuery {
    pub search: String,
    pub page: usize,
}

impl AuditQuery {
    pub const PAGE_SIZE: usize = 50;

    /// From a URL's query, in which pages count from 1.
    pub fn from_url(query: &str) -> Self {
        let value = |wanted| form_urlencoded::parse(query.as_bytes()).find(|(name, _)| name == wanted).map(|it| it.1);
        let page = value("page").and_then(|page| page.parse::<u32>().ok()).unwrap_or(1);
        Self { search: value("search").unwrap_or_default().into_owned(), page: page.saturating_sub(1) as usize }
    }

    pub fn to_url(&self) -> String {
        let page = (self.page + 1).to_string();
        form_urlencoded::Serializer::new(String::new())
            .extend_pairs([("search", &self.search), ("page", &page)])
            .finish()
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct AuditPage {
    /// Newest first.
    pub entries: Vec<AuditEntry>,
    pub matching: usize,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct SavedContact {
    /// Without its secrets.
    pub contact: Contact,
    /// Its server, and of a webhook's URL no more than that.
    pub server: String,
    pub is_signed: bool,
    /// The names of the tasks that alert it.
    pub tasks: Vec<String>,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn signing_in_leads_back_but_never_to_another_site() {
        let after = |next| path_after_sign_in(sign_in_path(next).split_once('?').unwrap_or_default().1);
        assert_eq!(after("/audit?search=a%26b&page=2"), "/audit?search=a%26b&page=2");
        for next in ["/", "", "//a.test", "/\\a.test", "/\t/a.test", "https://a.test", "/sign-in?next=/"] {
            assert_eq!(after(next), "/", "{next}");
        }
    }
}
