//! JSON in and out of octocrab, which signs JWTs, renews tokens and follows redirects.

use std::marker::PhantomData;
use std::sync::Arc;
use std::time::Duration;

use axum::http::{HeaderMap, Method, Request};
use jsonwebtoken::EncodingKey;
use octocrab::Octocrab;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use secrecy::SecretString;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::{Error, Result};

const TIMEOUT: Duration = Duration::from_secs(30);

/// Text as one part of a URL's path or query.
pub fn segment(text: &str) -> String {
    const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');
    utf8_percent_encode(text, RESERVED).to_string()
}

/// Clones share one token. Those of `Octocrab` would each mint their own.
#[derive(Clone)]
pub struct Client(Arc<Octocrab>);

impl Client {
    pub fn new(base: &str, app: Option<(u64, EncodingKey)>) -> Result<Self> {
        let mut builder = Octocrab::builder().base_uri(base)?;
        if let Some((id, key)) = app {
            builder = builder.app(id.into(), key);
        }
        Ok(Self(builder.set_connect_timeout(Some(TIMEOUT)).set_read_timeout(Some(TIMEOUT)).build()?.into()))
    }

    pub fn installation(&self, id: i64) -> Result<Self> {
        Ok(Self(self.0.installation(id.cast_unsigned().into())?.into()))
    }

    pub fn with_token(&self, token: SecretString) -> Result<Self> {
        Ok(Self(self.0.user_access_token(token)?.into()))
    }

    pub async fn token(&self) -> Result<SecretString> {
        Ok(self.0.installation_token().await?)
    }

    async fn send<T: DeserializeOwned>(
        &self,
        method: Method,
        uri: &str,
        body: Option<Value>,
    ) -> Result<(T, HeaderMap)> {
        let request = Request::builder().method(method).uri(uri).header("accept", "application/json");
        let response = self.0.execute(self.0.build_request(request, body.as_ref())?).await?;
        let (status, headers) = (response.status(), response.headers().clone());
        let text = self.0.body_to_string(response).await?;
        if !status.is_success() {
            let answer: Value = serde_json::from_str(&text).unwrap_or_default();
            let details = answer.get("errors").map(|errors| format!(" {errors}")).unwrap_or_default();
            let message = format!("{}{details}", answer["message"].as_str().unwrap_or_default());
            return Err(Error::from_answer(status.as_u16(), &headers, message));
        }
        let answer = serde_json::from_str(if text.is_empty() { "null" } else { &text });
        Ok((answer.map_err(|error| Error::Unavailable(format!("its answer is malformed: {error}")))?, headers))
    }

    pub async fn get<T: DeserializeOwned>(&self, uri: &str) -> Result<T> {
        Ok(self.send(Method::GET, uri, None).await?.0)
    }

    /// Like `get`, with `None` for a 404.
    pub async fn find<T: DeserializeOwned>(&self, uri: &str) -> Result<Option<T>> {
        match self.get(uri).await {
            Err(error) if error.is_not_found() => Ok(None),
            result => result.map(Some),
        }
    }

    pub async fn post<T: DeserializeOwned>(&self, uri: &str, body: Value) -> Result<T> {
        Ok(self.send(Method::POST, uri, Some(body)).await?.0)
    }

    pub async fn post_nothing<T: DeserializeOwned>(&self, uri: &str) -> Result<T> {
        Ok(self.send(Method::POST, uri, None).await?.0)
    }

    pub async fn patch<T: DeserializeOwned>(&self, uri: &str, body: Value) -> Result<T> {
        Ok(self.send(Method::PATCH, uri, Some(body)).await?.0)
    }

    pub fn pages<T>(&self, uri: &str) -> Pages<'_, T> {
        Pages { client: self, next: Some(uri.to_owned()), page: PhantomData }
    }

    /// Runs an operation with another client's token, and gives the part of its `data` at `pointer`.
    pub async fn graphql<T: DeserializeOwned>(
        &self,
        holder: &Self,
        query: &str,
        variables: Value,
        pointer: &str,
    ) -> Result<T> {
        let client = self.with_token(holder.token().await?)?;
        let body = json!({ "query": query, "variables": variables });
        let (answer, headers): (Value, _) = client.send(Method::POST, "/graphql", Some(body)).await?;
        if let Some(error) = answer["errors"].get(0) {
            // These come with status 200. Each is given the status that REST would use.
            let status = match error["type"].as_str().unwrap_or_default() {
                "RATE_LIMITED" | "RATE_LIMIT" => 429,
                "FORBIDDEN" => 403,
                "NOT_FOUND" => 404,
                "STALE_DATA" => 409,
                "" | "INTERNAL" | "SERVICE_UNAVAILABLE" => 500,
                _ => 422,
            };
            return Err(Error::from_answer(status, &headers, error["message"].as_str().unwrap_or_default().to_owned()));
        }
        let data = answer["data"].pointer(pointer).unwrap_or(&Value::Null);
        T::deserialize(data).map_err(|error| Error::Unavailable(format!("its answer is malformed: {error}")))
    }
}

pub struct Pages<'a, T> {
    client: &'a Client,
    next: Option<String>,
    page: PhantomData<fn() -> T>,
}

impl<T: DeserializeOwned> Pages<'_, T> {
    pub async fn next(&mut self) -> Result<Option<T>> {
        let Some(uri) = self.next.take() else { return Ok(None) };
        let (page, headers) = self.client.send(Method::GET, &uri, None).await?;
        let mut links = headers.get("link").and_then(|value| value.to_str().ok()).unwrap_or_default().split(',');
        let next = links.find_map(|link| link.trim().strip_prefix('<')?.strip_suffix(">; rel=\"next\""));
        self.next = next.map(str::to_owned);
        Ok(Some(page))
    }

    pub async fn all<Item>(mut self, items: impl Fn(T) -> Vec<Item>) -> Result<Vec<Item>> {
        let mut all = Vec::new();
        while let Some(page) = self.next().await? {
            all.extend(items(page));
        }
        Ok(all)
    }
}
