//! The way of one request: faults, routing, the check against GitHub's description, and the events that it causes.

use axum::body::{Body, Bytes};
use axum::extract::Request;
use axum::http::HeaderMap;
use axum::response::Response;
use serde_json::{Value, json};

use crate::{Fault, GitHub, auth, graphql, openapi, rest};

pub struct Call {
    pub method: String,
    pub path: String,
    pub query: String,
    pub bytes: Bytes,
    pub json: Value,
    headers: HeaderMap,
}

impl Call {
    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).and_then(|value| value.to_str().ok()).unwrap_or_default()
    }

    pub fn parameter(&self, name: &str) -> Option<String> {
        let pairs: Vec<(String, String)> = serde_urlencoded::from_str(&self.query).ok()?;
        pairs.into_iter().find(|(key, _)| key == name).map(|(_, value)| value)
    }

    /// A text field of the JSON body, by its JSON pointer. It is empty if absent.
    pub fn text(&self, pointer: &str) -> &str {
        self.json.pointer(pointer).and_then(Value::as_str).unwrap_or_default()
    }
}

pub struct Answer {
    pub status: u16,
    pub headers: Vec<(String, String)>,
    pub body: Vec<u8>,
}

impl Answer {
    pub fn json(status: u16, body: Value) -> Self {
        Self { status, headers: Vec::new(), body: body.to_string().into() }.with("content-type", "application/json")
    }

    pub fn error(status: u16, message: &str) -> Self {
        Self::json(status, json!({ "message": message }))
    }

    pub fn not_found() -> Self {
        Self::error(404, "Not Found")
    }

    pub fn with(mut self, name: &str, value: impl ToString) -> Self {
        self.headers.push((name.to_owned(), value.to_string()));
        self
    }
}

pub async fn serve(axum::extract::State(github): axum::extract::State<GitHub>, request: Request) -> Response {
    let (parts, body) = request.into_parts();
    let bytes = axum::body::to_bytes(body, usize::MAX).await.unwrap_or_default();
    let call = Call {
        method: parts.method.to_string(),
        path: percent_encoding::percent_decode_str(parts.uri.path()).decode_utf8_lossy().into_owned(),
        query: parts.uri.query().unwrap_or_default().to_owned(),
        json: serde_json::from_slice(&bytes).unwrap_or_default(),
        bytes,
        headers: parts.headers,
    };
    let (fault, refusal) = {
        let mut state = github.state();
        state.requests.push(format!("{} {}", call.method, call.path));
        let fault = state.spring(&call.method, &format!("{}#{}", call.path, call.text("/query")));
        let refusal = match fault {
            Some(Fault::Refuse(status)) => Some(Answer::error(status, "Refused")),
            // The App's own requests and git's are counted apart from an installation's.
            _ if call.path.contains("/app/") || call.path.contains(".git/") => None,
            _ => state.limited(&call.path, fault.as_ref()),
        };
        (fault, refusal)
    };
    let mut answer = match refusal {
        Some(refusal) => refusal,
        None => {
            let github = github.clone();
            tokio::task::spawn_blocking(move || route(&github, &call)).await.expect("the stand-in does not panic")
        }
    };
    tokio::spawn(async move { github.flush().await });
    match fault {
        Some(Fault::LoseAnswer) => answer = Answer::error(502, "Server Error"),
        Some(Fault::CutShort) => answer.body.truncate(answer.body.len() / 2),
        Some(Fault::Hold(gate)) => gate.pass().await,
        _ => {}
    }
    let response = Response::builder().status(answer.status);
    let response = answer.headers.into_iter().fold(response, |response, (name, value)| response.header(name, value));
    response.body(Body::from(answer.body)).expect("a well-formed answer")
}

fn route(github: &GitHub, call: &Call) -> Answer {
    if call.header("user-agent").is_empty() {
        return Answer::error(403, "Please make sure your request has a User-Agent header");
    }
    if let Some((name, service)) = call.path[1..].split_once(".git/") {
        return git(github, call, name, service);
    }
    if call.path.ends_with("/settings/apps/new") {
        return rest::app::register(&mut github.state(), call);
    }
    if let Some(step) = call.path.strip_prefix("/login/oauth/") {
        return rest::users::sign_in(&mut github.state(), call, step);
    }
    let (rest, graphql) = if github.0.options.enterprise { ("/api/v3", "/api/graphql") } else { ("", "/graphql") };
    if call.path == graphql {
        return graphql::answer(&mut github.state(), call).unwrap_or_else(|refusal| refusal);
    }
    let Some(path) = call.path.strip_prefix(rest) else { return Answer::not_found() };
    let answer = rest::answer(&mut github.state(), call, path).unwrap_or_else(|refusal| refusal);
    // A redirect leads to `/repositories/ID`, which the description leaves out.
    if let Some(description) = &github.0.options.description
        && !path.starts_with("/repositories/")
        && let Err(why) = openapi::check(description, call, path, &answer)
    {
        github.state().violations.push(format!("{} {path}: {why}", call.method));
    }
    answer
}

fn git(github: &GitHub, call: &Call, name: &str, service: &str) -> Answer {
    let state = github.state();
    let Some(repository) = state.named(name) else { return Answer::not_found() };
    let anonymous = call.header("authorization").is_empty();
    if (repository.private || !anonymous) && auth::git(&state, call) != Some(repository.installation) {
        return Answer::error(401, "Bad credentials").with("www-authenticate", "Basic realm=\"GitHub\"");
    }
    let git = repository.git.clone();
    drop(state);
    git.serve(call, service)
}
