//! Serves each view as a page and as JSON, and describes the JSON from the view's own types.

use std::sync::Arc;

use axum::extract::FromRequestParts;
use axum::http::header;
use axum::response::Html;
use axum::routing::{MethodRouter, get};
use axum::{Json, Router};
use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, SchemaGenerator};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};

use super::access::Viewer;
use super::request::{Choice, Place};
use super::{Problem, Result, Site};

/// What a page shows. The type's comment is its route's summary in the API.
pub(super) trait View: Serialize + JsonSchema + Send + Sized + 'static {
    type At: FromRequestParts<Arc<Site>> + AsRef<Viewer> + Send + Sync + 'static;
    type Query: DeserializeOwned + JsonSchema + Send;

    fn load(at: &Self::At, query: Self::Query) -> impl Future<Output = Result<Self>> + Send;
    fn page(&self, at: &Self::At) -> Html<String>;
}

#[derive(serde::Deserialize, JsonSchema)]
pub struct NoQuery {}

impl AsRef<Viewer> for Viewer {
    fn as_ref(&self) -> &Viewer {
        self
    }
}

impl AsRef<Viewer> for Place {
    fn as_ref(&self) -> &Viewer {
        &self.viewer
    }
}

pub(super) struct Api {
    router: Router<Arc<Site>>,
    paths: Map<String, Value>,
    schemas: SchemaGenerator,
}

impl Api {
    pub fn new() -> Self {
        let settings = SchemaSettings::draft2020_12().for_serialize();
        let schemas = settings.with(|it| it.definitions_path = "/components/schemas".into()).into_generator();
        Self { router: Router::new(), paths: Map::new(), schemas }
    }

    /// The page is at `path`, and the JSON under `/api`.
    pub fn view<V: View>(mut self, path: &str) -> Self {
        let page = |at: V::At| async move { Ok::<_, Problem>(V::load(&at, at.as_ref().query()?).await?.page(&at)) };
        let data = |at: V::At| async move { V::load(&at, at.as_ref().query()?).await.map(Json) };
        self.router = self.router.route(path, get(page));
        let content = json!({ "application/json": { "schema": self.schemas.subschema_for::<V>() } });
        let summary = self.schemas.definitions()[&*V::schema_name()]["description"].clone();
        self.describe::<V::Query>(if path == "/" { "/repositories" } else { path }, get(data), summary, content)
    }

    pub fn csv<Query: JsonSchema>(self, path: &str, handler: MethodRouter<Arc<Site>>, summary: &str) -> Self {
        self.describe::<Query>(path, handler, summary.into(), json!({ "text/csv": { "schema": { "type": "string" } } }))
    }

    fn describe<Query: JsonSchema>(
        mut self,
        path: &str,
        handler: MethodRouter<Arc<Site>>,
        summary: Value,
        content: Value,
    ) -> Self {
        let in_path = path.split('/').filter_map(|part| part.strip_prefix('{')?.strip_suffix('}')).map(|name| {
            let kind = if name == "name" { "string" } else { "integer" };
            json!({ "name": name, "in": "path", "required": true, "schema": { "type": kind } })
        });
        let choice = if path.starts_with("/repositories/") { parameters::<Choice>() } else { Vec::new() };
        let problem = json!({ "application/json": { "schema": self.schemas.subschema_for::<Problem>() } });
        let operation = json!({
            "summary": summary,
            "parameters": in_path.chain(choice).chain(parameters::<Query>()).collect::<Vec<_>>(),
            "responses": {
                "200": { "description": "Success", "content": content },
                "default": { "description": "What is private is a 404, like what does not exist", "content": problem },
            },
        });
        self.paths.insert(format!("/api{path}"), json!({ "get": operation }));
        Self { router: self.router.route(&format!("/api{path}"), handler), ..self }
    }

    pub fn finish(mut self) -> Router<Arc<Site>> {
        let cookie = json!({
            "type": "apiKey", "in": "cookie", "name": "__Host-cmedic-session",
            "description": "Needed for private repositories only. Without HTTPS, its name is `cmedic-session`.",
        });
        let document = json!({
            "openapi": "3.1.0",
            "info": { "title": "cmedic", "version": env!("CARGO_PKG_VERSION"), "description": "What the dashboard shows." },
            "security": [{}, { "session": [] }],
            "paths": self.paths,
            "components": { "schemas": self.schemas.take_definitions(true), "securitySchemes": { "session": cookie } },
        });
        let document = ([(header::CONTENT_TYPE, "application/json")], document.to_string());
        self.router.route("/api/openapi.json", get(move || std::future::ready(document.clone())))
    }
}

fn parameters<Query: JsonSchema>() -> Vec<Value> {
    let settings = SchemaSettings::draft2020_12().with(|it| it.inline_subschemas = true);
    let schema = settings.into_generator().into_root_schema_for::<Query>();
    let fields = schema.get("properties").and_then(Value::as_object).into_iter().flatten();
    let parameter = |(name, schema): (&String, &Value)| {
        let description = schema["description"].as_str().unwrap_or(name);
        json!({ "name": name, "in": "query", "description": description, "schema": schema })
    };
    fields.map(parameter).collect()
}
