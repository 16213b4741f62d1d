//! Errors, as pages and as JSON.

use axum::Json;
use axum::extract::Request;
use axum::http::{StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use maud::{Markup, html};
use schemars::JsonSchema;
use serde::Serialize;

use super::{frame, parts};

#[derive(Clone, Serialize, JsonSchema)]
pub struct Problem {
    #[serde(skip)]
    status: StatusCode,
    /// What went wrong.
    error: &'static str,
    /// What to do about it.
    advice: String,
    #[serde(skip)]
    account: Markup,
}

impl Problem {
    pub fn new(status: StatusCode, error: &'static str, advice: impl Into<String>) -> Self {
        Self { status, error, advice: advice.into(), account: Markup::default() }
    }

    pub(super) fn with_account(self, account: Markup) -> Self {
        Self { account, ..self }
    }
}

impl<E: Into<anyhow::Error>> From<E> for Problem {
    fn from(error: E) -> Self {
        tracing::error!(error = format!("{:#}", error.into()), "could not make a page");
        Self::new(
            StatusCode::INTERNAL_SERVER_ERROR,
            "Something went wrong",
            "Try again. The server's log has the reason.",
        )
    }
}

impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        let body = html! {
            section.card.empty {
                p.code { (self.status.as_u16()) }
                h1 { (self.error) }
                p.muted { (parts::prose(&self.advice)) }
                p { a href="/" { "Go to the repositories" } }
            }
        };
        let policy = [(header::CONTENT_SECURITY_POLICY, crate::server::http::policy(""))];
        (self.status, policy, axum::Extension(self.clone()), frame(self.error, &self.account, body)).into_response()
    }
}

pub(super) async fn as_json_in_the_api(request: Request, next: Next) -> Response {
    let is_api = request.uri().path().starts_with("/api/");
    let mut response = next.run(request).await;
    match response.extensions_mut().remove::<Problem>() {
        Some(problem) if is_api => (problem.status, Json(problem)).into_response(),
        _ => response,
    }
}
