//! The OpenAPI document, and the page that shows it.

use axum::http::header::{CONTENT_SECURITY_POLICY, CONTENT_TYPE};
use axum::http::{HeaderValue, Method};
use axum::response::Html;
use axum::routing::{get, get_service};
use axum::{Json, Router};
use penstock_control::access::Right;
use penstock_control::task_file;
use schemars::generate::SchemaSettings;
use schemars::transform::{RecursiveTransform, Transform};
use schemars::{JsonSchema, SchemaGenerator};
use serde_json::{Map, Value, json};
use swagger_ui_dist::{ApiDefinition, OpenApiSource};
use tower_http::set_header::SetResponseHeaderLayer;

use super::ROOT;
use super::answer::{Answer, json_content};
use super::operation::Names;
use super::paging::Paging;
use super::problems::{ApiError, PROBLEM_JSON};

pub const PAGE: &str = "/api/v1/docs";
const DOCUMENT: &str = "/api/v1/openapi.json";
const POLICY: &str =
    "default-src 'self'; img-src 'self' data:; style-src 'self' 'unsafe-inline'; frame-ancestors 'none'";
const ABOUT: &str = "All that the console does. A new task is a draft: precheck it, then start it. \
    Send a token as `Authorization: Bearer …`; on this page your session will do. \
    Fields may be added to answers, and values to their choices.";

pub struct Entry<'a> {
    pub method: &'a Method,
    pub path: &'a str,
    pub name: &'a str,
    pub summary: &'a str,
    pub tag: &'static str,
    pub has_body: bool,
}

pub struct Document {
    generator: SchemaGenerator,
    paths: Value,
    tags: Vec<&'static str>,
}

impl Default for Document {
    fn default() -> Self {
        let settings = SchemaSettings::draft2020_12().with(|it| it.definitions_path = "/components/schemas".into());
        let generator = settings.with_transform(RecursiveTransform(task_file::in_plain_words)).into_generator();
        Self { generator, paths: json!({}), tags: Vec::new() }
    }
}

/// A type's fields, each with its schema and whether it is required.
type Fields = Vec<(String, Value, bool)>;

impl Document {
    fn fields<T: JsonSchema>(&mut self) -> Fields {
        let mut schema = T::json_schema(&mut self.generator);
        RecursiveTransform(task_file::in_plain_words).transform(&mut schema);
        let schema = schema.as_value();
        let is_required = |name: &str| schema["required"].as_array().is_some_and(|all| all.contains(&name.into()));
        let fields = schema["properties"].as_object().into_iter().flatten();
        fields.map(|(name, field)| (name.clone(), field.clone(), is_required(name))).collect()
    }

    pub fn add<Input: JsonSchema, Output: Answer>(&mut self, entry: Entry) {
        let mut input = self.fields::<Input>();
        let body = (entry.has_body && !input.is_empty()).then(|| {
            let is_required = std::mem::take(&mut input).iter().any(|(.., is_required)| *is_required);
            json!({"required": is_required, "content": json_content::<Input>(&mut self.generator)})
        });
        if Output::IS_PAGED {
            input.extend(self.fields::<Paging>());
        }
        let answer = (Output::STATUS.as_u16(), Output::content(&mut self.generator));
        self.add_operation(entry, input, body, answer);
    }

    fn add_operation(&mut self, entry: Entry, query: Fields, body: Option<Value>, (status, content): (u16, Value)) {
        let mut in_path = self.fields::<Names>();
        in_path.retain(|(name, ..)| entry.path.contains(&format!("{{{name}}}")));
        let parameter = |place: &str, (name, mut schema, is_required): (String, Value, bool)| {
            if let Some(schema) =
                schema.as_object_mut().filter(|it| place == "path" || it.get("default") == Some(&Value::Null))
            {
                schema.remove("default");
            }
            let description = schema["description"].as_str().unwrap_or_default().to_owned();
            json!({"name": name, "in": place, "required": is_required || place == "path", "description": description, "schema": schema})
        };
        let parameters = in_path
            .into_iter()
            .map(|it| parameter("path", it))
            .chain(query.into_iter().map(|it| parameter("query", it)));
        let mut done = Map::from_iter([("description".into(), "Done.".into())]);
        done.extend((!content.is_null()).then(|| ("content".into(), content)));
        let refused = json!({"$ref": "#/components/responses/Refused"});
        let (summary, more) = entry.summary.split_once(". ").unwrap_or((entry.summary, ""));
        let right = if Right::to_call(entry.name) == Right::Change { "It needs an admin's token." } else { "" };
        let mut operation = json!({
            "operationId": entry.name,
            "summary": summary,
            "description": format!("{more} {right}").trim(),
            "tags": [entry.tag],
            "parameters": Value::from_iter(parameters),
            "responses": {status.to_string(): done, "4XX": refused, "5XX": refused},
        });
        if let Some(body) = body {
            operation["requestBody"] = body;
        }
        self.paths[format!("{ROOT}{}", entry.path)][entry.method.as_str().to_lowercase()] = operation;
        if !self.tags.contains(&entry.tag) {
            self.tags.push(entry.tag);
        }
    }

    pub fn finish(mut self) -> Value {
        let refused = json!({
            "description": "A problem. 401 without a token, 403 without the right, 404, 409 in the wrong state, 422 for faulty \
                fields, and 424 when a database, a contact or the cluster refuses or is out of reach. 5XX is a fault of the server itself.",
            "content": {PROBLEM_JSON: {"schema": self.generator.subschema_for::<ApiError>()}},
        });
        json!({
            "openapi": "3.1.0",
            "info": {"title": "Penstock", "version": env!("CARGO_PKG_VERSION"), "description": ABOUT},
            "security": [{"token": []}],
            "tags": Value::from_iter(self.tags.iter().map(|name| json!({"name": name}))),
            "paths": self.paths,
            "components": {
                "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
                "responses": {"Refused": refused},
                "schemas": self.generator.take_definitions(true),
            },
        })
    }
}

pub fn routes(document: Value) -> Router {
    let (document, api_definition) = (document.to_string(), OpenApiSource::Uri(DOCUMENT));
    let script = (
        [(CONTENT_TYPE, "text/javascript")],
        format!("SwaggerUIBundle({{url: '{DOCUMENT}', dom_id: '#api', deepLinking: true}});"),
    );
    let ui = ApiDefinition { uri_prefix: "/api/v1/docs/ui", api_definition, title: None };
    // Only the crate's files: its own page has an inline script, which the policy forbids.
    Router::new()
        .route("/api/v1/docs/ui/{file}", get_service(swagger_ui_dist::generate_routes(ui)))
        .route(PAGE, get(async || Html(include_str!("../../../../public/api-docs.html"))))
        .route("/api/v1/docs/start.js", get(async move || script))
        .route(DOCUMENT, get(async move || ([(CONTENT_TYPE, super::answer::JSON)], document)))
        .route("/api/v1/task.schema.json", get(async || Json(task_file::schema())))
        .layer(SetResponseHeaderLayer::overriding(CONTENT_SECURITY_POLICY, HeaderValue::from_static(POLICY)))
}
