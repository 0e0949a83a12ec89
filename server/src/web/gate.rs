//! The one check before every page, download and server function, and the one place where calls are audited.

use std::sync::Arc;

use axum::Extension;
use axum::body::{Body, to_bytes};
use axum::extract::{Request, State};
use axum::http::header::{COOKIE, SET_COOKIE};
use axum::http::{HeaderMap, HeaderValue, Method, StatusCode};
use axum::middleware::Next;
use axum::response::{IntoResponse, Redirect, Response};
use cookie::{Cookie, SameSite};
use leptos::server_fn::ServerFnError;
use leptos::server_fn::error::FromServerFnError;
use penstock_control::access::{CookieChange, LONGEST_SESSION, Right, Visit};
use penstock_control::{Error, task_file};
use penstock_model::console::access::{SIGN_IN_PATH, Viewer, path_after_sign_in, sign_in_path};
use penstock_model::{Problem, Secret};
use serde_json::{Value, json};

use super::Site;
use super::guard::Client;

const FUNCTIONS: &str = "/console/";
/// Enough for two passwords.
const MAX_SIGN_IN_BYTES: usize = 16 << 10;

pub async fn admit(
    State(site): State<Arc<Site>>,
    Extension(client): Extension<Client>,
    mut request: Request,
    next: Next,
) -> Response {
    let visit = match site.visit(client, request.headers()).await {
        Ok(visit) => visit,
        Err(error) => return broken(error),
    };
    request.extensions_mut().insert(visit.clone());
    let path = request.uri().path();
    if !path.starts_with(FUNCTIONS) && matches!(*request.method(), Method::GET | Method::HEAD) {
        return open_page(&visit.viewer, request, next).await;
    }
    // Anywhere else the whole path is the name, which no rule knows, so it needs an admin.
    let function = path.strip_prefix(FUNCTIONS).unwrap_or(path).to_owned();
    let right = Right::to_call(&function);
    match right.check(&visit.viewer) {
        Err(problem) if !visit.viewer.may_read() => refusal(StatusCode::UNAUTHORIZED, &problem),
        Ok(()) if right == Right::Read => next.run(request).await,
        verdict => {
            // Apart from the connection, so that hanging up cannot keep a call out of the trail.
            let call = tokio::spawn(async move {
                let mut response = audited(&site, &visit, &function, verdict, request, next).await;
                if let Some(cookie) = visit.cookie_change().and_then(|change| site.cookie(change, client)) {
                    response.headers_mut().append(SET_COOKIE, cookie);
                }
                response
            });
            call.await.unwrap_or_else(|panic| broken(panic.into()))
        }
    }
}

async fn open_page(viewer: &Viewer, request: Request, next: Next) -> Response {
    let address = request.uri();
    let elsewhere = match (address.path() == SIGN_IN_PATH, viewer) {
        (true, Viewer::User { .. } | Viewer::WithoutSignIn) => path_after_sign_in(address.query().unwrap_or_default()),
        (false, _) if !viewer.may_read() => sign_in_path(address.path_and_query().map_or("/", |it| it.as_str())),
        _ => return next.run(request).await,
    };
    Redirect::to(&elsewhere).into_response()
}

async fn audited(
    site: &Site,
    visit: &Visit,
    function: &str,
    verdict: Result<(), Problem>,
    request: Request,
    next: Next,
) -> Response {
    let (head, body) = request.into_parts();
    let limit = if visit.viewer.may_read() { task_file::MAX_BYTES as usize } else { MAX_SIGN_IN_BYTES };
    let Ok(body) = to_bytes(body, limit).await else { return StatusCode::PAYLOAD_TOO_LARGE.into_response() };
    // A function would take its arguments as a list too, where the trail could not find them.
    let Ok(arguments @ Value::Object(_)) = serde_json::from_slice(&body) else {
        return (StatusCode::BAD_REQUEST, "The arguments must be a JSON object.").into_response();
    };
    let call = match site.control.begin_call(visit, function, &arguments).await {
        Ok(call) => call,
        Err(error) => return broken(error),
    };
    let (answer, response) = match verdict {
        Err(problem) => (json!({"Err": problem}), refusal(StatusCode::FORBIDDEN, &problem)),
        Ok(()) => read_answer(next.run(Request::from_parts(head, body.into())).await).await,
    };
    site.control.end_call(call, &answer).await;
    response
}

async fn read_answer(response: Response) -> (Value, Response) {
    let (head, body) = response.into_parts();
    match to_bytes(body, usize::MAX).await {
        Ok(body) => (serde_json::from_slice(&body).unwrap_or_default(), Response::from_parts(head, Body::from(body))),
        Err(cause) => (Value::Null, (StatusCode::INTERNAL_SERVER_ERROR, cause.to_string()).into_response()),
    }
}

/// In the form that the pages' calls can read.
fn refusal(status: StatusCode, problem: &Problem) -> Response {
    let error: ServerFnError = ServerFnError::ServerError(json!(problem).to_string());
    (status, error.ser()).into_response()
}

pub fn broken(error: Error) -> Response {
    tracing::error!("cannot answer a request: {error}");
    refusal(StatusCode::SERVICE_UNAVAILABLE, &error.into())
}

impl Site {
    pub async fn visit(&self, client: Client, headers: &HeaderMap) -> Result<Visit, Error> {
        let name = self.cookie_name();
        // Another program on this host may have set a cookie that is not ASCII.
        let cookies = headers.get_all(COOKIE).iter().map(|header| String::from_utf8_lossy(header.as_bytes()));
        let session = cookies.flat_map(Cookie::split_parse).flatten().find(|cookie| cookie.name() == name);
        let session = session.map(|cookie| Secret::new(cookie.value()));
        self.control.visit(client.address, session, self.exposure).await
    }

    fn cookie_name(&self) -> String {
        format!("penstock-session-{}", self.installation_id)
    }

    fn cookie(&self, change: &CookieChange, client: Client) -> Option<HeaderValue> {
        let cookie = Cookie::build(self.cookie_name()).path("/").http_only(true).same_site(SameSite::Lax);
        let mut cookie = cookie.secure(client.uses_https).max_age(LONGEST_SESSION.try_into().ok()?).build();
        match change {
            CookieChange::Set(token) => cookie.set_value(token.expose().to_owned()),
            CookieChange::Remove => cookie.make_removal(),
        }
        cookie.to_string().try_into().ok()
    }
}
