//! Signing a person in through the App, to learn which of its repositories they may read.

use aws_lc_rs::digest::{SHA256, digest};
use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use secrecy::{ExposeSecret, SecretString};
use serde::Deserialize;
use serde_json::{Value, json};

use super::client::{Client, segment};
use super::{Error, Result, User};
use crate::server::settings::Settings;

pub struct SignIn {
    client_id: String,
    client_secret: SecretString,
    web_url: String,
    web: Client,
    api: Client,
}

#[derive(Deserialize)]
struct Identified {
    id: i64,
    #[serde(default)]
    permissions: Value,
}

/// Someone who has signed in, with the ids of their repositories.
pub struct Person {
    pub login: String,
    pub readable: Vec<i64>,
    pub writable: Vec<i64>,
}

#[derive(Deserialize)]
struct Page {
    #[serde(alias = "installations", alias = "repositories")]
    items: Vec<Identified>,
}

impl SignIn {
    pub fn new(settings: &Settings, (client_id, client_secret): (String, SecretString)) -> Result<Self> {
        let web_url = settings.web_url();
        let (web, api) = (Client::new(&web_url, None)?, Client::new(settings.api_url(), None)?);
        Ok(Self { client_id, client_secret, web_url, web, api })
    }

    /// Where to send the browser. GitHub sends it back to the App's callback URL.
    pub fn url(&self, state: &str, verifier: &str) -> String {
        let (id, challenge) =
            (segment(&self.client_id), BASE64_URL_SAFE_NO_PAD.encode(digest(&SHA256, verifier.as_bytes())));
        let query = format!("client_id={id}&state={state}&code_challenge={challenge}&code_challenge_method=S256");
        format!("{}/login/oauth/authorize?{query}", self.web_url)
    }

    /// The person's token is used for this alone.
    pub async fn finish(&self, code: &str, verifier: &str) -> Result<Person> {
        let secret = self.client_secret.expose_secret();
        let trade =
            json!({ "client_id": self.client_id, "client_secret": secret, "code": code, "code_verifier": verifier });
        let answer: Value = self.web.post("/login/oauth/access_token", trade).await?;
        // A refusal comes with status 200.
        let refusal = || Error::Refused { status: 400, message: answer["error"].to_string() };
        let api = self.api.with_token(answer["access_token"].as_str().ok_or_else(refusal)?.into())?;

        let list = async |uri: String| api.pages(&uri).all(|page: Page| page.items).await;
        let mut repositories = Vec::new();
        for Identified { id, .. } in list("/user/installations?per_page=100".to_owned()).await? {
            repositories.extend(list(format!("/user/installations/{id}/repositories?per_page=100")).await?);
        }
        Ok(Person {
            login: api.get::<User>("/user").await?.login,
            readable: repositories.iter().map(|it| it.id).collect(),
            writable: repositories.iter().filter(|it| it.permissions["push"] == true).map(|it| it.id).collect(),
        })
    }
}
