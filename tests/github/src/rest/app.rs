//! What the App does in its own name: registering, minting tokens, and asking for deliveries again.

use chrono::{SecondsFormat, TimeDelta, Utc};
use serde_json::{Value, json};

use super::{Outcome, number, page};
use crate::http::{Answer, Call};
use crate::state::{Delivery, State};
use crate::{APP_ID, CLIENT_ID, CLIENT_SECRET, WEBHOOK_SECRET, auth, shapes};

const CODE: &str = "one-time-code";

pub fn answer(state: &mut State, call: &Call, segments: &[&str]) -> Outcome {
    if let ("POST", ["app-manifests", CODE, "conversions"]) = (call.method.as_str(), segments) {
        let manifest = state.manifest.take().ok_or_else(Answer::not_found)?;
        state.webhook_url = manifest["hook_attributes"]["url"].as_str().unwrap_or_default().to_owned();
        let app = json!({
            "id": APP_ID,
            "html_url": format!("{}/apps/cmedic", state.url),
            "pem": auth::private_key(),
            "webhook_secret": WEBHOOK_SECRET,
            "client_id": CLIENT_ID,
            "client_secret": CLIENT_SECRET,
        });
        return Ok(Answer::json(201, app));
    }
    auth::app(call)?;
    match (call.method.as_str(), &segments[1..]) {
        ("GET", []) => {
            let mut app = state.app.clone();
            app["html_url"] = format!("{}/apps/cmedic", state.url).into();
            Ok(Answer::json(200, app))
        }
        ("GET", ["hook", "config"]) => Ok(Answer::json(200, json!({ "url": state.webhook_url, "secret": "********" }))),
        ("GET", ["installations"]) => {
            let all = state.installations.keys().filter_map(|id| shapes::installation(state, *id)).collect();
            Ok(page(state, call, all, Value::Array))
        }
        ("GET", ["installations", id]) => {
            Ok(Answer::json(200, shapes::installation(state, number(id)?).ok_or_else(Answer::not_found)?))
        }
        ("POST", ["installations", id, "access_tokens"]) => mint(state, number(id)?),
        ("GET", ["hook", "deliveries"]) => {
            Ok(page(state, call, state.deliveries.iter().rev().map(attempt).collect(), Value::Array))
        }
        ("POST", ["hook", "deliveries", id, "attempts"]) => {
            let id = number(id)?;
            let delivery = state.deliveries.iter().find(|it| it.id == id).ok_or_else(Answer::not_found)?;
            state.outbox.push(delivery.clone());
            Ok(Answer::json(202, json!({})))
        }
        _ => Err(Answer::not_found()),
    }
}

fn mint(state: &mut State, id: u64) -> Outcome {
    if state.installations.get(&id).ok_or_else(Answer::not_found)?.suspended {
        return Err(Answer::error(403, "This installation has been suspended"));
    }
    let token = format!("ghs_{APP_ID}_{}.{}", "eyJhbGciOiJSUzI1NiJ9".repeat(12), state.next_id());
    state.tokens.insert(token.clone(), (id, true));
    let expires_at = (Utc::now() + TimeDelta::hours(1)).to_rfc3339_opts(SecondsFormat::Secs, true);
    Ok(Answer::json(201, json!({ "token": token, "expires_at": expires_at, "permissions": {} })))
}

fn attempt(delivery: &Delivery) -> Value {
    json!({
        "id": delivery.id,
        "guid": delivery.guid,
        "delivered_at": delivery.at.to_rfc3339_opts(SecondsFormat::Secs, true),
        "event": delivery.event,
        "status": match delivery.status {
            0 => "failed to connect to host".to_owned(),
            200..300 => "OK".to_owned(),
            status => format!("Invalid HTTP Response: {status}"),
        },
        "status_code": delivery.status,
    })
}

/// The page to which a browser posts a manifest. The person there agrees at once.
pub fn register(state: &mut State, call: &Call) -> Answer {
    let form: Vec<(String, String)> = serde_urlencoded::from_bytes(&call.bytes).unwrap_or_default();
    let manifest = form.iter().find(|(name, _)| name == "manifest");
    let manifest: Value = manifest.and_then(|(_, text)| serde_json::from_str(text).ok()).unwrap_or_default();
    let (Some(_), Some(back)) = (manifest["url"].as_str(), manifest["redirect_url"].as_str()) else {
        return Answer::error(422, "The manifest lacks a URL");
    };
    let location = format!("{back}?code={CODE}&state={}", call.parameter("state").unwrap_or_default());
    state.manifest = Some(manifest);
    Answer::error(302, "Found").with("location", location)
}
