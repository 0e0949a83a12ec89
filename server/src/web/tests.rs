use std::net::SocketAddr;

use axum::body::Body;
use axum::extract::{ConnectInfo, Request};
use axum::http::header::{LOCATION, SET_COOKIE};
use axum::http::{Method, StatusCode};
use axum::response::Response;
use leptos::server_fn::axum::server_fn_paths;
use penstock_model::Secret;
use penstock_model::console::access::{AuditQuery, Role};
use serde_json::json;
use tower::ServiceExt;

use super::*;

const PASSWORD: &str = "correct horse";
const READING: [&str; 4] = ["list_", "read_", "browse_", "preview_"];

async fn send(router: &Router, method: Method, path: &str, cookie: &str, body: String) -> Response {
    let request = Request::builder().method(method).uri(path).header("host", "localhost").header("cookie", cookie);
    let peer = ConnectInfo(SocketAddr::from(([127, 0, 0, 1], 1)));
    let request = request.header("content-type", "application/json").extension(peer).body(Body::from(body));
    router.clone().oneshot(request.unwrap()).await.unwrap()
}

#[tokio::test]
async fn every_registered_function_and_page_is_behind_the_gate() {
    let folder = tempfile::tempdir().unwrap();
    let control = Control::open(folder.path()).await.unwrap();
    control.provide_first_admin(&Secret::new(PASSWORD)).await.unwrap();
    control.add_user("reader", Role::ReadOnly, PASSWORD).await.unwrap();
    let (exposure, installation_id) = (Exposure::Loopback, "1".into());
    let site = Site { control: control.clone(), exposure, has_tls: false, proxies: Vec::new(), installation_id };
    let router = router(site).unwrap();
    let account = json!({"name": "reader", "password": PASSWORD}).to_string();
    let signed_in = send(&router, Method::POST, "/console/sign_in", "", account).await;
    let reader = signed_in.headers()[SET_COOKIE].to_str().unwrap().split(';').next().unwrap();

    let (mut for_anyone, mut for_any_user, mut for_admins) = (Vec::new(), Vec::new(), 0);
    let mut functions: Vec<_> = server_fn_paths().collect();
    // Signing out ends the session that the others need.
    functions.sort_by_key(|(path, _)| (path.ends_with("/sign_out"), *path));
    for (path, method) in functions {
        let name = path.strip_prefix("/console/").unwrap();
        let status = async |cookie: &str| send(&router, method.clone(), path, cookie, "{}".into()).await.status();
        let is_reading = READING.iter().any(|verb| name.starts_with(verb));
        match (status("penstock-session-1=stale").await, status(reader).await) {
            (StatusCode::UNAUTHORIZED, StatusCode::UNAUTHORIZED) => panic!("{name} does not know the session"),
            (StatusCode::UNAUTHORIZED, StatusCode::FORBIDDEN) if !is_reading => for_admins += 1,
            (StatusCode::UNAUTHORIZED, status) if is_reading => assert_ne!(status, StatusCode::FORBIDDEN, "{name}"),
            (StatusCode::UNAUTHORIZED, _) => for_any_user.push(name),
            _ => for_anyone.push(name),
        }
    }
    assert_eq!(for_anyone, ["set_first_password", "sign_in"]);
    assert_eq!(for_any_user, ["change_own_password", "sign_out"]);
    let denied = control.audit_page(&AuditQuery { search: "\"denied\" read-only".into(), page: 0 }).await.unwrap();
    assert!(for_admins > 20 && denied.matching == for_admins, "{} of {for_admins} in the trail", denied.matching);
    assert!(control.summaries().await.unwrap().is_empty());

    let pages = generate_route_list(App).into_iter().map(|page| page.path().replace("{id}", "1"));
    for path in pages.chain([penstock_app::assessment_script("1"), "/nothing".into()]).filter(|it| it != "/sign-in") {
        let answer = send(&router, Method::GET, &path, reader, String::new()).await;
        assert_eq!(answer.status(), StatusCode::SEE_OTHER, "{path}");
        assert!(answer.headers()[LOCATION].to_str().unwrap().starts_with("/sign-in"), "{path}");
    }
    for path in [&penstock_app::task_file("1"), "/metrics"] {
        assert_eq!(send(&router, Method::GET, path, "", String::new()).await.status(), StatusCode::UNAUTHORIZED);
    }
}
